"""From the paths that a user names to a list of recordings."""

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path, PurePosixPath

from cabwatch.outputs.result import CLIPS, EVENTS, FRAMES, OVERLAY

TABLE_SUFFIXES = frozenset({".csv", ".parquet", ".tsv"})
_SAMPLE_BYTES = 65_536


@dataclass(frozen=True)
class Recording:
    """One file, or the files of a trip."""

    origin: Path  # the file, or the trip's folder
    files: tuple[Path, ...]
    name: str  # as shown to users
    place: PurePosixPath  # where its result goes within the output folder, if nothing else is there

    @cached_property
    def size(self) -> int:
        return sum(path.stat().st_size for path in self.files if path.exists())

    @cached_property
    def fingerprint(self) -> str:
        """Knows the footage again after a move or a copy, without reading all of it. Empty if unreadable."""
        try:
            with self.files[0].open("rb") as file:
                head = file.read(_SAMPLE_BYTES)
                size = file.seek(0, os.SEEK_END)
                file.seek(max(0, size - _SAMPLE_BYTES))
                return hashlib.sha256(b"%d" % size + head + file.read()).hexdigest()[:16]
        except OSError:
            return ""


@dataclass
class Found:
    recordings: list[Recording] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    ignored: Counter[str] = field(default_factory=Counter)  # files in folders with other suffixes


def find_recordings(inputs: Sequence[Path], out: Path, suffixes: Collection[str], trips: bool) -> Found:
    """Each file once, however often it is named or linked. With `trips`, each folder's files are joined."""
    found = Found()
    inputs = list(dict.fromkeys(Path(os.path.abspath(path)) for path in inputs))  # noqa: PTH100 (keeps links)
    folders = [path for path in inputs if path.is_dir()]
    named: dict[Path, PurePosixPath] = {}
    for folder, base in _bases(folders).items():
        files = list(_walk(folder, out, suffixes, found))
        if not files:
            found.failures.append(f"{folder}: no file in it ends in {_some(suffixes)}")
        named |= {path: _relative(path, base if len(folders) > 1 else folder) for path in files}
    loose = [path for path in inputs if path not in named and path not in folders]
    named |= {path: _relative(path, base) for path, base in _bases(loose).items()}

    by_target = {os.path.realpath(path): path for path in sorted(named, key=_natural, reverse=True)}
    for path in sorted(by_target.values(), key=_natural):
        if path.is_file():
            found.recordings.append(Recording(path, (path,), _shown(named[path]), _place(named[path])))
        else:
            found.failures.append(f"{path}: {'not a file' if path.exists() else 'no such file or folder'}")
    if trips:
        found.recordings = list(_join(found.recordings))
    return found


def _bases(paths: list[Path]) -> dict[Path, Path]:
    """The folder to name each path from: its parent, or the one that it shares with its namesakes."""
    parents = defaultdict(list)
    for path in paths:
        parents[path.name].append(path.parent)
    shared = {name: Path(os.path.commonpath(folders)) for name, folders in parents.items()}
    return {path: shared[path.name] for path in paths}


def _walk(root: Path, out: Path, suffixes: Collection[str], found: Found) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        found.failures.append(f"{error.filename}: {error.strerror}")

    visited = {root.resolve(), out.resolve()}
    for parent, folders, files in os.walk(root, onerror=unreadable, followlinks=True):
        ours = {CLIPS, OVERLAY, EVENTS} if FRAMES in files else set()  # results are not inputs
        entered = []
        for name in sorted(set(folders) - ours):
            if not name.startswith(".") and (target := Path(parent, name).resolve()) not in visited:
                visited.add(target)
                entered.append(name)
        folders[:] = entered
        for path in (Path(parent, name) for name in files if name not in ours and not name.startswith(".")):
            if path.suffix.lower() in suffixes:
                yield path
            else:
                found.ignored[path.suffix.lower() or "no suffix"] += 1


def _join(recordings: list[Recording]) -> Iterator[Recording]:
    for folder, group in groupby(recordings, lambda recording: recording.origin.parent):
        parts = list(group)
        place = parts[0].place.parent if parts[0].place.parent.name else PurePosixPath(folder.name or "trip")
        yield Recording(folder, tuple(part.origin for part in parts), f"{_shown(place)}/", place)


def _natural(path: Path) -> tuple[Path, list[str | int]]:
    """Sorts clip2 before clip10."""
    pieces = re.split(r"([0-9]+)", path.stem.casefold())
    return path.parent, [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]


def _relative(path: Path, base: Path) -> PurePosixPath:
    return PurePosixPath(path.relative_to(base).as_posix())


def _place(name: PurePosixPath) -> PurePosixPath:
    return name.parent / (name.stem.strip(". ") or "recording")


def _shown(name: PurePosixPath) -> str:
    return os.fsencode(name).decode(errors="replace")


def _some(suffixes: Collection[str]) -> str:
    return ".mp4, .avi, .mov or another video suffix" if ".mp4" in suffixes else ", ".join(sorted(suffixes))
