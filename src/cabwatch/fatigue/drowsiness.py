"""The drowsiness score."""

from math import nan

from cabwatch.fatigue.settings import FatigueSettings
from cabwatch.fatigue.signs import Signs


def drowsiness(signs: Signs, settings: FatigueSettings) -> float:
    if not signs.seen_s:
        return nan
    return signs.long_closures_s / (signs.long_closures_s + 0.03 * settings.window_s)


def explain(signs: Signs) -> str:
    return f"{signs.long_closures_s:.1f} s in long closures"
