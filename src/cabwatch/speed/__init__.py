"""A vehicle's speed log, which tells a parked nap from sleep at the wheel."""

from cabwatch.speed.limit import SpeedLimit

__all__ = ["SpeedLimit"]
