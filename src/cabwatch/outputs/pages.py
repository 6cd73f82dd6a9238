"""The one way that HTML is made. Every template extends `base.html`, and every value is escaped."""

import base64
from functools import cache
from pathlib import Path

import jinja2

from cabwatch.files import atomic


def render(template: str, **values: object) -> str:
    """Fill a template. Its name is a path within the package, as in "outputs/templates/report.html"."""
    return _environment().get_template(template).render(values)


def write_page(path: Path, template: str, **values: object) -> None:
    with atomic(path) as partial:
        partial.write_text(render(template, **values), encoding="utf-8", errors="replace")


def data_uri(content: bytes, media_type: str = "image/jpeg") -> str:
    """A picture as the `src` of an `img`, so that the page stands alone."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def clock(seconds: float) -> str:
    """A time in a recording as a player shows it: 1:05 or 2:01:05. A Unix time shows as its time of day."""
    if seconds < 0:
        return f"-{clock(-seconds)}"
    minutes, second = divmod(int(seconds % 86_400 if seconds > 1e9 else seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def duration(seconds: float) -> str:
    """A length of time in words: 4.2 s, 3 min 5 s or 2 h 1 min."""
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes} min {second} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def words(kind: str) -> str:
    return kind.replace("_", " ")


@cache
def _environment() -> jinja2.Environment:
    package = Path(__file__).parents[1]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([package / "outputs" / "templates", package]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(data_uri=data_uri, clock=clock, duration=duration, words=words)
    return environment
