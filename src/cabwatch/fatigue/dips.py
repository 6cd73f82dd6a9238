"""Quick dips of the head. To a camera above, lids that follow a look at the lap seem shut."""

from math import inf, isnan

from cabwatch.fatigue.settings import FatigueSettings

_SINKING = 0.15  # face heights a second: a head that sinks this slowly makes no dip
_STILL_DOWN = 0.5  # of the drop that starts a dip


class Dips:
    def __init__(self, settings: FatigueSettings) -> None:
        self._settings = settings
        self._upright_y = inf
        self.down = False  # when last seen
        self.start_s = self.until_s = -inf  # of the latest dip

    def see(self, now_s: float, row_s: float, face_y: float, face_height: float) -> None:
        if isnan(face_y + face_height):
            return
        drop, limit = (face_y - self._upright_y) / face_height, self._settings.dip_depth
        if self.down:
            self.down = drop > _STILL_DOWN * limit and now_s - self.start_s < self._settings.sleep_s
            if not self.down:
                self._upright_y = face_y
        elif drop > limit:
            self.down, self.start_s = True, now_s
        else:
            self._upright_y = min(face_y, self._upright_y + _SINKING * face_height * row_s)
        if self.down:
            self.until_s = now_s + row_s
