"""Noticing that a camera keeps sending the same picture."""

from collections import deque

import cv2
import numpy as np

from cabwatch.observations import Grey

FROZEN_AFTER_S = 3.5  # with the rules' 5 s for a camera fault, this stays within Euro NCAP's 10 s
_SAMPLE_WH = (160, 120)
_PATCHES_WH = (40, 30)
_MOVE_LEVELS = 8  # an encoder changes a frozen patch by up to about 5, a seated person by 25 or more
_TOUCHED_SHARE = 0.02  # of pixels, which an encoder may go on refining in a frame that repeats
_REPEATS_TO_FREEZE = 0.7  # share of frames; a camera that doubles its frames repeats half of them
_REPEATS_TO_THAW = 0.3


class FreezeWatch:
    """A picture is frozen when nothing in it moves and its frames repeat.

    Neither sign is enough: a still driver does not move but has sensor noise, and a slow camera repeats
    frames. Not every frame need repeat, since an encoder after the fault codes the picture afresh at times.
    """

    def __init__(self) -> None:
        self._sample = np.zeros(_SAMPLE_WH[::-1], np.uint8)
        self._patches = np.zeros(_PATCHES_WH[::-1], np.uint8)  # as they were at the last movement
        self._recent: deque[tuple[float, bool]] = deque()  # time and repetition of each frame since then
        self._repeats = 0
        self._frozen = False

    def is_frozen(self, grey: Grey, time_s: float) -> bool:
        """Take the next frame."""
        sample = cv2.resize(grey, _SAMPLE_WH, interpolation=cv2.INTER_NEAREST)
        repeats = bool(np.count_nonzero(sample != self._sample) < _TOUCHED_SHARE * sample.size)
        np.copyto(self._sample, sample)
        recent = self._recent
        if not (repeats or self._repeats):  # a working camera, nearly always
            recent.clear()
            return False
        patches = cv2.resize(sample, _PATCHES_WH, interpolation=cv2.INTER_AREA)
        if cv2.norm(patches, self._patches, cv2.NORM_INF) > _MOVE_LEVELS:
            np.copyto(self._patches, patches)
            recent.clear()
            self._repeats, self._frozen = 0, False
        recent.append((time_s, repeats))
        self._repeats += repeats
        if time_s - recent[0][0] < FROZEN_AFTER_S:
            return False
        while time_s - recent[1][0] >= FROZEN_AFTER_S:
            self._repeats -= recent.popleft()[1]
        needed = _REPEATS_TO_THAW if self._frozen else _REPEATS_TO_FREEZE
        self._frozen = self._repeats >= needed * len(recent)
        return self._frozen
