"""The rules: observations in, readings and events out. Nothing here opens a file, a camera or a model."""

from cabwatch.fatigue.readings import READING, AnomalyScorer, Eyes, Readings
from cabwatch.fatigue.rules import Rules, verdict
from cabwatch.fatigue.settings import FatigueSettings

__all__ = ["READING", "AnomalyScorer", "Eyes", "FatigueSettings", "Readings", "Rules", "verdict"]
