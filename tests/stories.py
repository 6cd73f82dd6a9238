"""Scripted drivers, as the networks would observe them."""

from dataclasses import dataclass

import numpy as np

from cabwatch.fatigue import FatigueSettings, Rules, verdict
from cabwatch.observations import MEASURES, unseen

SHUT = {"eye_opening": 0.002, "eye_closed": 0.95}
NO_FACE = dict.fromkeys(MEASURES, np.nan)
_AT_THE_WHEEL = {
    "eye_opening": 0.034,
    "eye_closed": 0.02,
    "mouth_opening": 0.02,
    "yaw_deg": 0,
    "pitch_deg": 0,
    "face_x": 400,
    "face_y": 240,
    "face_height": 160,
}


class Story:
    """A chain of scenes. Keywords are measures: those given here hold for the whole story."""

    def __init__(self, **usual):
        self.usual = _AT_THE_WHEEL | usual
        self.scenes = []
        self.end_s = 0.0

    def hold(self, seconds, **measures):
        self.scenes.append((self.end_s, self.usual | measures))
        self.end_s += seconds
        return self

    def shut(self, seconds, **measures):
        return self.hold(seconds, **SHUT | measures)

    def gone(self, seconds, **measures):
        return self.hold(seconds, **NO_FACE | measures)

    def drive(self, seconds, blink_s=0.15, every_s=4.0, lids=SHUT, **measures):
        """Eyes on the road, with a blink in the middle of every four seconds."""
        rounds, rest_s = divmod(seconds, every_s)
        for _ in range(int(rounds)):
            self.hold(every_s / 2, **measures).hold(blink_s, **measures | lids)
            self.hold(every_s / 2 - blink_s, **measures)
        return self.hold(rest_s, **measures)

    def observations(self, fps=30):
        rows = unseen(np.arange(round(self.end_s * fps)) / fps)
        starts = np.searchsorted(rows["time_s"], [start_s - 1e-6 for start_s, _ in self.scenes])
        for start, end, (_, measures) in zip(starts, [*starts[1:], None], self.scenes, strict=True):
            for name, value in measures.items():
                rows[name][start:end] = value
        rows["eye_opening"] *= np.random.default_rng(0).normal(1, 0.03, len(rows))
        return rows

    def run(self, fps=30, **settings):
        return judge(self.observations(fps), **settings)


@dataclass
class Outcome:
    readings: np.ndarray
    alerts: list
    events: list
    verdict: str
    seen_s: float
    unseen_s: float

    @property
    def kinds(self):
        """Of every event but blinks, in order."""
        return [event.kind for event in self.events if event.kind != "blink"]

    def only(self, kind):
        (event,) = [event for event in self.events if event.kind == kind]
        return event

    def span(self, kind):
        return self.only(kind).start_s, self.only(kind).end_s


def judge(observations, cuts=(), anomaly=None, **settings):
    rules = Rules(FatigueSettings(**settings), anomaly)
    parts = [rules.update(block) for block in np.split(observations, cuts)]
    events = rules.finish()
    return Outcome(
        np.concatenate([readings for readings, _ in parts]),
        [alert for _, alerts in parts for alert in alerts],
        events,
        verdict(events, rules.seen_s, rules.unseen_s),
        rules.seen_s,
        rules.unseen_s,
    )
