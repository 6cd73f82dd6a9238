"""The alarm in the cab: the engine of `analyze` on the newest frame, and outputs that cannot delay it."""

from cabwatch.live.monitor import Monitor

__all__ = ["Monitor"]
