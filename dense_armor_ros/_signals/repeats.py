"""Tell an old reading under a fresh stamp from an arm that stands still.

A prediction must not use its own sample's effort. So `is_last_reading` and `Repeats.held` go by
position and velocity alone, and only learning is stopped by `Repeats.copies`.
"""

from __future__ import annotations

import math

from dense_armor_ros._common.blas import Vector, dot
from dense_armor_ros._signals import LONGEST_STEP

_LONGEST_HOLD = LONGEST_STEP / 2  # s: a driver that reads more rarely than this has stopped
_STANDSTILL = 1e-4  # rad/s or m/s: less than the noise of any measured velocity
_SUDDEN_STOP = 0.1  # rad/s or m/s from which no arm comes to rest between two samples


def is_last_reading(
    stamped: float, velocity: Vector | None, reported_before: Vector | None, speed_before: Vector
) -> bool:
    """Tell whether a sample with an unchanged position is the last reading again.

    `stamped` is the step between the stamps. `speed_before` is the last velocity, even if derived.
    """
    if not 0.0 < stamped < LONGEST_STEP:
        return stamped == 0.0
    if velocity is None or reported_before is None:
        return math.hypot(*speed_before) > _SUDDEN_STOP
    return velocity.tobytes() == reported_before.tobytes() and not stands_still(velocity)


def stands_still(velocity: Vector) -> bool:
    """Tell whether unchanged values are to be expected, as from a simulator without noise."""
    return dot(velocity, velocity) < _STANDSTILL**2


class Repeats:
    """Follows a driver that publishes faster than it reads, or that has stopped reading.

    Attributes:
        copies, seconds: How often, and for how long, the latest values have come again.
    """

    def __init__(self) -> None:
        """Start before the first sample."""
        self.copies = 0
        self.seconds = 0.0
        self._hold = 0.0
        self._values = self._position = b""
        self._changed = self._moved = -math.inf

    def add(self, time: float, position: Vector, effort: Vector) -> None:
        """Take a sample."""
        values = effort.tobytes() + position.tobytes()
        if values == self._values:
            self.copies = self.copies + 1
            self.seconds = time - self._changed
        else:
            self._hold = self.seconds if self.seconds < _LONGEST_HOLD else 0.0
            self._values = values
            self._changed = time
            self.copies = 0
            self.seconds = 0.0

    def held(self, time: float, position: Vector) -> bool:
        """Tell a copy by its position, and by how long the reading before was held."""
        before = self._position
        self._position = position.tobytes()
        hold = 1.5 * self._hold or _LONGEST_HOLD * (0.0 < self.seconds < _LONGEST_HOLD)
        if self._position == before and time - self._moved < hold:
            return True
        self._moved = time
        return False
