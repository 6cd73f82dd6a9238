"""Whether eyes that can be seen are open or closed."""

from math import isnan

from cabwatch.fatigue.settings import FatigueSettings


def is_closed(openness: float, closed_chance: float, was_closed: bool, settings: FatigueSettings) -> bool:
    """Decide from personal openness and, unless it is NaN, the networks' probability of shut lids.

    That probability slides the limit on openness. A glance down shows as little of the eye as a closure
    does, but with a low probability; an eye that looks shut to the networks must still be well under this
    driver's open level.
    """
    limit = settings.closed_below + (settings.reopen_margin if was_closed else 0.0)
    if isnan(closed_chance):
        return openness < limit
    return closed_chance >= settings.open_for_sure and (
        openness < limit + settings.closed_weight * (closed_chance - 0.5)
    )
