"""What the cell says of the load, and which of its messages say something new.

A scale may publish all the time, with noise. So a mass is new only if it differs from the mean
since the last new one by more than the arm resolves, and by more than that noise explains.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from dense_armor_ros._common.blas import Vector

_UNKNOWN_BELOW = -0.5  # kg: -1 stands for an unknown mass, and a scale may read a little under 0
_SCALE_GAP = (
    0.5  # s: no cell changes parts this quickly, so only such messages show a scale's noise
)
_STREAM_GAP = 2.0  # s: messages that follow each other sooner than this can be a stream
_NOISE_LIMIT = 6.0  # times the mean difference from the level, which is about five of its stddev
_FEWEST = 10  # messages over which that is averaged at the least, so that one part is no noise
_MEMORY = 50  # messages, the same at the most


class Announcement(NamedTuple):
    """A mass in kg, or None if it is not known, and its centre in the tip frame.

    Attributes:
        of_part: Whether it is the part's own, or else that of the whole load beyond the URDF.
    """

    mass: float | None
    com: Vector | None = None
    of_part: bool = False

    @classmethod
    def of(cls, mass: float | None, com: Vector | None, of_part: bool) -> Announcement:
        """Read a message's mass."""
        return cls(None if mass is None or mass < _UNKNOWN_BELOW else mass, com, of_part)


class Stream(NamedTuple):
    """The messages of one topic.

    Attributes:
        level, messages: The mean mass since the last new one, and the number of messages in it.
        noise, differences: The usual difference from that mean, and the number that it rests on.
    """

    time: float = -math.inf
    level: float | None = None
    messages: int = 0
    noise: float = 0.0
    differences: int = 0

    def heard(
        self, time: float, mass: float | None, resolution: float, still_true: bool
    ) -> tuple[Stream, bool]:
        """Take a message, and tell whether it is new.

        After a missed grip the last mass is no longer true, so a single repeat is a second try.
        """
        streaming = abs(time - self.time) < _STREAM_GAP
        fresh = self._replace(time=time, level=mass, messages=1)
        if mass is None or self.level is None:
            return fresh, True
        difference = abs(mass - self.level)
        if not streaming:
            return fresh, bool(difference) or not still_true
        if abs(time - self.time) >= _SCALE_GAP:
            return fresh, difference > resolution or not still_true
        limit = max(resolution, _NOISE_LIMIT * self.noise)
        differences = min(self.differences + 1, _MEMORY)
        noise = self.noise + (min(difference, limit) - self.noise) / max(differences, _FEWEST)
        if difference > limit:
            return Stream(time, mass, 1, noise, differences), True
        messages = min(self.messages + 1, _MEMORY)
        level = self.level + (mass - self.level) / messages
        return Stream(time, level, messages, noise, differences), False
