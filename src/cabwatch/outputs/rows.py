"""The table with a row for each frame, gathered in flat memory."""

import tempfile
from contextlib import suppress
from enum import IntEnum
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np

from cabwatch.fatigue import READING, Eyes, Readings
from cabwatch.observations import OBSERVATION, Observations, View

if TYPE_CHECKING:
    import polars as pl

_ROW = np.dtype([("observed", OBSERVATION), ("read", READING)])
_SPILL_BYTES = 1 << 20
_CHUNK_BYTES = _ROW.itemsize << 15
_NAMED_CODES: dict[str, type[IntEnum]] = {"eyes": Eyes, "view": View}


class RowStore:
    """Rows as packed bytes: the older ones in a temporary file, the newer ones in memory."""

    def __init__(self, spill_dir: Path | None = None) -> None:
        self._spill_dir = spill_dir
        self._older: IO[bytes] | None = None
        self._newer = bytearray()

    def append(self, observations: Observations, readings: Readings) -> None:
        count = len(observations)
        halves = (
            np.frombuffer(half.tobytes(), np.uint8).reshape(count, half.itemsize)
            for half in (observations, readings)
        )
        self._newer += np.concatenate(tuple(halves), axis=1).tobytes()
        if len(self._newer) >= _SPILL_BYTES:
            with suppress(OSError):  # a full disk must not stop a live alarm: the rows then stay in memory
                self._older = self._older or tempfile.TemporaryFile(buffering=0, dir=self._spill_dir)  # noqa: SIM115
                del self._newer[: self._older.write(self._newer)]

    def table(self) -> "pl.DataFrame":
        """Hand over every row, with null for what was not measured. This empties the store."""
        import polars as pl

        pieces, rest = [], b""
        if self._older:
            with self._older as file:
                file.seek(0)
                while len(rest := file.read(_CHUNK_BYTES)) == _CHUNK_BYTES:
                    pieces.append(_piece(rest))
        pieces.append(_piece(rest + self._newer))
        self._older, self._newer = None, bytearray()
        return pl.concat(pieces, rechunk=False)


def _piece(packed: bytes) -> "pl.DataFrame":
    import polars as pl

    rows = np.frombuffer(packed, _ROW)
    columns = {"time_s": rows["observed"]["time_s"]}
    for half in (rows["read"], rows["observed"]):
        columns |= {name: half[name] for name in half.dtype.names or ()}

    def series(name: str, values: np.ndarray) -> pl.Series:
        if name in _NAMED_CODES:
            return pl.Series(name, [code.name.lower() for code in _NAMED_CODES[name]]).gather(values)
        return pl.Series(name, values, nan_to_null=True)

    return pl.DataFrame([series(name, values.copy()) for name, values in columns.items()])
