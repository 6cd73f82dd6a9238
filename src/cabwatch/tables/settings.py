"""What the user can say about another tracker's table."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class TableSettings:
    column: str | None = None  # the eye signal; names joined by commas are averaged
    time_column: str | None = None
    time_unit: Literal["s", "ms", "us", "ns"] | None = None  # None: as the column's name says, else seconds
    invert: bool = False  # the signal rises as the eyes shut, as a blink score does
    # The signal's values for normally open and for shut eyes. None: from the table itself.
    open_level: float | None = None
    shut_level: float | None = None
