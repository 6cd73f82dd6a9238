"""What the user can say about another tracker's table."""

import math
from dataclasses import dataclass
from typing import Literal

from cabwatch.errors import CabwatchError


@dataclass(frozen=True)
class TableSettings:
    column: str | None = None  # the eye signal; names joined by commas are averaged
    time_column: str | None = None
    time_unit: Literal["s", "ms", "us", "ns"] | None = None  # None: as the column's name says, else seconds
    invert: bool = False  # the signal rises as the eyes shut, as a blink score does
    # The signal's values for normally open and for shut eyes. None: from the table itself.
    open_level: float | None = None
    shut_level: float | None = None

    def __post_init__(self) -> None:
        levels = [level for level in (self.open_level, self.shut_level) if level is not None]
        if not all(map(math.isfinite, levels)) or len(set(levels)) < len(levels):
            raise CabwatchError("open_level and shut_level must be different, finite numbers")
