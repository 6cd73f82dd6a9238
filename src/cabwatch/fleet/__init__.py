"""Many recordings: finding them, sharing them out, resuming, and the review queue."""

from cabwatch.fleet.job import Options, Outcome
from cabwatch.fleet.run import Batch

__all__ = ["Batch", "Options", "Outcome"]
