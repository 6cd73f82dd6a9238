"""Dividing a picture into classes of temperature."""

from cabwatch.thermal.clustering.methods import Classes, segment
from cabwatch.thermal.clustering.search import Convergence

__all__ = ["Classes", "Convergence", "segment"]
