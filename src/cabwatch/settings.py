"""Every setting, and the TOML file that changes them. Each section is defined beside the code it steers."""

import dataclasses
import difflib
import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args, get_type_hints

from cabwatch.anomaly import AnomalySettings
from cabwatch.errors import CabwatchError
from cabwatch.fatigue import FatigueSettings
from cabwatch.tables import TableSettings
from cabwatch.thermal.settings import ThermalSettings
from cabwatch.vision.settings import VisionSettings


@dataclass(frozen=True)
class Settings:
    vision: VisionSettings = field(default_factory=VisionSettings)
    fatigue: FatigueSettings = field(default_factory=FatigueSettings)
    table: TableSettings = field(default_factory=TableSettings)
    anomaly: AnomalySettings = field(default_factory=AnomalySettings)
    thermal: ThermalSettings = field(default_factory=ThermalSettings)

    def changed(self, **sections: Mapping[str, Any]) -> "Settings":
        """A checked copy, as in `changed(vision={"driver": "left"})`. None changes nothing."""
        return _changed(self, sections, "", Path())

    def as_dict(self) -> dict[str, Any]:
        """The settings that a video's or a table's result depends on, as plain values for JSON."""
        sections = dataclasses.asdict(
            self, dict_factory=lambda items: {k: str(v) if isinstance(v, Path) else v for k, v in items}
        )
        del sections["thermal"]
        return sections


def load_settings(path: str | Path | None = None, **sections: Mapping[str, Any]) -> Settings:
    """The defaults, changed by a TOML file if there is one, and then as by `Settings.changed`."""
    settings = Settings()
    if path is not None:
        path = Path(path)
        try:
            settings = _changed(settings, tomllib.loads(path.read_text("utf-8-sig")), "", path.parent)
        except OSError as error:
            raise CabwatchError(f"{path}: {error.strerror}") from error
        except UnicodeDecodeError as error:
            raise CabwatchError(f"{path}: not UTF-8 text, which TOML requires") from error
        except (tomllib.TOMLDecodeError, CabwatchError) as error:
            raise CabwatchError(f"{path}: {error}") from error
    return settings.changed(**sections)


def _changed(section: Any, values: Mapping[str, Any], prefix: str, folder: Path) -> Any:
    """A copy of a dataclass with `values` put in. Relative paths start from `folder`."""
    types = get_type_hints(type(section))
    changes = {}
    for key, value in values.items():
        name = prefix + key
        if key not in types:
            raise CabwatchError(f"unknown setting {name}: {_hint(name, [prefix + known for known in types])}")
        if dataclasses.is_dataclass(current := getattr(section, key)):
            if not isinstance(value, Mapping):
                raise CabwatchError(f"{name} is a section: write [{name}] above its settings")
            changes[key] = _changed(current, value, f"{name}.", folder)
        elif value is not None:
            changes[key] = _convert(name, value, types[key], folder)
    return dataclasses.replace(section, **changes)  # each section checks its own ranges


def _convert(name: str, value: Any, expected: Any, folder: Path) -> Any:
    import msgspec

    if expected == Path | None:
        path = (
            folder
            / Path(value if isinstance(value, Path) else _convert(name, value, str, folder)).expanduser()
        )
        if not path.is_file():
            raise CabwatchError(f"{name}: no such file: {path}")
        return path.absolute()
    if isinstance(value, float) and not math.isfinite(value):
        raise CabwatchError(f"{name} = {value}: expected a finite number")
    try:
        return msgspec.convert(value, expected)
    except msgspec.ValidationError as error:
        choices = [repr(choice) for choice in _choices(expected)]
        cause = f"expected one of {', '.join(choices)}" if choices else str(error).lower().replace("`", "")
        raise CabwatchError(f"{name} = {value!r}: {cause}") from error


def _choices(expected: Any) -> list[str]:
    return (
        [expected]
        if isinstance(expected, str)
        else [c for part in get_args(expected) for c in _choices(part)]
    )


def _hint(name: str, siblings: list[str]) -> str:
    """Point to the setting that was probably meant, which may be in another section."""
    by_key = {key: f"{section}.{key}" for section, keys in Settings().as_dict().items() for key in keys}
    by_key |= {sibling.rpartition(".")[2]: sibling for sibling in siblings}
    close = difflib.get_close_matches(name.rpartition(".")[2].lower(), by_key, n=1)
    return f"did you mean {by_key[close[0]]}?" if close else f"expected one of {', '.join(siblings)}"
