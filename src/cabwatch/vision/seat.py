"""Which of the faces in the cab is the driver's."""

import math
from typing import NamedTuple

from cabwatch.vision.faces import Face

_MEMORY_S = 20.0  # the seat is where the driver's face has been over about this long
_REACH = 1.25  # face heights to either side; the next seat is about two away
_SIZES = (0.68, 1.8)  # of the usual face height; a rear passenger is about half
_SETTLING_S = 1.0  # until then, a larger face that was missed at first takes the seat
_NEW_S = 5.0
_REAR_HEIGHT = 0.2  # of the picture's shorter side
_MOVED_CAMERA_S = 60.0
# Both networks must be sure of a face that takes the seat: a headrest would hide the driver for a minute.
_CERTAIN_PRESENCE, _CERTAIN_SCORE = 0.98, 0.6


class Place(NamedTuple):
    """A face's place across the picture and its height, in shares that a change of resolution keeps."""

    x: float
    height: float
    height_across: float  # in the unit of x

    @classmethod
    def of(cls, face: Face, shape: tuple[int, ...]) -> "Place":
        return cls(float(face.centre[0]) / shape[1], face.height / min(shape), face.height / shape[1])

    def holds(self, other: "Place") -> bool:
        near = abs(other.x - self.x) < _REACH * self.height_across
        return near and _SIZES[0] < other.height / self.height < _SIZES[1]


class Seat:
    """Takes the largest face on the driver's side, and then keeps to that seat even while it is empty."""

    def __init__(self, side: str) -> None:
        self._side = side
        self._place: Place | None = None
        self._passengers: list[Place] = []
        self._larger: list[Place] = []
        self._was_certain = False  # of a face in this seat
        self._held_s = 0.0
        self._seen_s = -math.inf

    @property
    def is_settled(self) -> bool:
        """Whether no face elsewhere in the picture could soon take the seat over."""
        in_front = self._place is not None and self._place.height >= _REAR_HEIGHT
        return in_front and self._was_certain and self._held_s >= _SETTLING_S

    @property
    def is_new(self) -> bool:
        """Whether it is worth looking often for a driver who was missed at first."""
        return not self.is_settled and self._held_s < _NEW_S

    def choose(self, faces: list[Face], shape: tuple[int, ...], now_s: float) -> Face | None:
        """The driver among all the faces in view."""
        places = [(Place.of(face, shape), face) for face in sorted(faces, key=lambda face: -face.height)]
        places = [(place, face) for place, face in places if self._on_side(place)]
        claims = [place for place, face in places if _is_certain(face)]
        if self._place is None:  # a doubtful face may take a free seat, if no surer one of its size does
            claims = [
                place for place, _ in places if not claims or place in claims or _dwarfs(place, claims[0])
            ]
        elif self._place.height < _REAR_HEIGHT:
            claims = self._in_front(places, self._place) + claims
        if claims and self._gives_way_to(claims[0], now_s):
            self._place, self._passengers, self._held_s, self._seen_s = claims[0], [], 0.0, now_s
            self._was_certain = False
        seat = self._place
        if seat is None or not (seated := [pair for pair in places if seat.holds(pair[0])]):
            return None
        # Someone who leans into the driver's seat is still a passenger.
        taken, driver = min(seated, key=lambda pair: _unlikeness(pair[0], seat))
        if any(_unlikeness(taken, other) < _unlikeness(taken, seat) for other in self._passengers):
            return None
        self._was_certain |= _is_certain(driver)
        for place, face in places:
            if face is not driver and not seat.holds(place) and not self._is_passenger(place):
                self._passengers.append(place)
        return driver

    def keep(self, face: Face, shape: tuple[int, ...], now_s: float) -> None:
        """Learn from a face that has been followed since it was chosen."""
        assert self._place is not None
        step_s = min(now_s - self._seen_s, 0.25)
        self._held_s, self._seen_s = self._held_s + step_s, now_s
        share = step_s / min(self._held_s + 0.1, _MEMORY_S)
        pairs = zip(self._place, Place.of(face, shape), strict=True)
        self._place = Place(*(old + share * (new - old) for old, new in pairs))

    def _in_front(self, places: list[tuple[Place, Face]], seat: Place) -> list[Place]:
        """Faces much larger than the one held, for the second search running.

        A driver behind a fringe or a hand may never be certain, while a rear passenger is.
        """
        before = self._larger
        self._larger = [p for p, face in places if _dwarfs(p, seat) and face.presence > _CERTAIN_PRESENCE]
        return [place for place in self._larger if any(other.holds(place) for other in before)]

    def _on_side(self, place: Place) -> bool:
        overlap = 0.15 * place.height_across  # a face on the middle line is on both sides
        return {"left": place.x < 0.5 + overlap, "right": place.x > 0.5 - overlap}.get(self._side, True)

    def _is_passenger(self, place: Place) -> bool:
        return any(passenger.holds(place) for passenger in self._passengers)

    def _gives_way_to(self, largest: Place, now_s: float) -> bool:
        if self._place is None:
            return True
        if self._place.holds(largest):
            return False
        larger = largest.height / self._place.height
        just_started = self._held_s < _SETTLING_S and larger > 1.15
        took_the_rear_seat = _dwarfs(largest, self._place)
        vacant = (now_s - self._seen_s > _MOVED_CAMERA_S or not self._was_certain) and larger > _SIZES[0]
        vanished = not self._was_certain and self._held_s < _SETTLING_S < now_s - self._seen_s
        return just_started or took_the_rear_seat or vanished or (vacant and not self._is_passenger(largest))


def _is_certain(face: Face) -> bool:
    return face.presence > _CERTAIN_PRESENCE and face.score > _CERTAIN_SCORE


def _dwarfs(place: Place, other: Place) -> bool:
    """Whether the other is a rear passenger beside this one."""
    return other.height < _REAR_HEIGHT and place.height > 1.5 * other.height


def _unlikeness(place: Place, seat: Place) -> float:
    return abs(place.x - seat.x) / seat.height_across + 2 * abs(math.log(place.height / seat.height))
