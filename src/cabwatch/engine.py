"""The one loop that files, tables and cameras share: the networks measure, the rules decide."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from cabwatch.anomaly import load_scorer
from cabwatch.events import Alert, Event
from cabwatch.fatigue import Readings, Rules
from cabwatch.observations import Frame, Observations, unseen
from cabwatch.outputs.result import Result, summarize
from cabwatch.outputs.rows import RowStore
from cabwatch.outputs.thumbnails import Thumbnails
from cabwatch.settings import Settings

if TYPE_CHECKING:
    from cabwatch.vision import Observer


class Engine:
    """Follows one recording. Memory stays flat: older rows wait in a nameless file in `spill_dir`."""

    def __init__(
        self, settings: Settings | None = None, spill_dir: Path | None = None, thumbnails: bool = True
    ) -> None:
        self.settings = settings or Settings()
        self._scorer = load_scorer(self.settings.anomaly)
        self.rules = Rules(self.settings.fatigue, self._scorer)
        self.latest = unseen([])  # the observations of the last call
        self._rows = RowStore(spill_dir)
        self._thumbnails = Thumbnails()
        self._takes_thumbnails = thumbnails

    @cached_property
    def observer(self) -> "Observer":
        """The vision networks, which a table never loads."""
        from cabwatch.vision import Observer

        return Observer(self.settings.vision)

    @property
    def weight_hashes(self) -> dict[str, str]:
        """Of the networks that have been loaded."""
        vision = self.observer.weight_hashes if "observer" in vars(self) else {}
        return {**vision, "anomaly": self._scorer.weight_hash}

    def see(self, frames: Sequence[Frame]) -> tuple[Readings, list[Alert]]:
        """Measure and judge the next frames."""
        observations = self.observer.observe(frames)
        if self._scorer.needs_frames:
            self._scorer.see(frames, observations)
        readings, alerts = self.take(observations)
        if alerts and self._takes_thumbnails:
            self._thumbnails.take(frames, observations, alerts)
        return readings, alerts

    def take(self, observations: Observations) -> tuple[Readings, list[Alert]]:
        """Judge the next observations, which were measured elsewhere."""
        readings, alerts = self.rules.update(observations)
        self._rows.append(observations, readings)
        self.latest = observations
        return readings, alerts

    def finish(self, source: str, suppress: Callable[[Event], bool] | None = None) -> Result:
        """End the recording, named `source`. Events that `suppress` accepts do not sway the verdict."""
        events = self.rules.finish()
        if suppress:
            events = [replace(event, suppressed=suppress(event)) for event in events]
        frames = self._rows.table()
        summary = summarize(source, events, self.rules.seen_s, self.rules.unseen_s)
        summary |= {"frames": len(frames), "settings": self.settings.as_dict(), "weights": self.weight_hashes}
        summary["anomaly_threshold"] = self._scorer.threshold
        return Result(frames, events, summary, self._thumbnails.of(events))
