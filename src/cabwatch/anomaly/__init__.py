"""The anomaly score: how badly an autoencoder that knows only normal driving rebuilds the last minute."""

from cabwatch.anomaly.scorer import Scorer, load_scorer
from cabwatch.anomaly.settings import AnomalySettings

__all__ = ["AnomalySettings", "Scorer", "load_scorer"]
