"""Point-to-point moves with stops between them, as in a work cell."""

from __future__ import annotations

import numpy as np

from dense_armor_ros._blas import Vector
from dense_armor_ros._robot.model import Robot

_RANGE_USED = 0.35
_SPEED_USED = 0.7
_MOVING = 0.7  # of the time
_MOVES_A_PERIOD = 5


class Moves:
    """Minimum-jerk moves between random poses."""

    def __init__(self, robot: Robot, period_s: float, rng: np.random.Generator) -> None:
        """Draw the poses, as far apart as the limits allow."""
        self._interval = period_s / _MOVES_A_PERIOD
        reachable = _SPEED_USED * robot.speed_limit * _MOVING * self._interval / (2 * 1.875)
        reach = np.minimum(_RANGE_USED * (robot.upper - robot.lower) / 2, reachable)
        self._poses = robot.middle + rng.uniform(-reach, reach, (997, robot.size))

    def at(self, time: float) -> tuple[Vector, Vector, Vector]:
        """Return position, velocity and acceleration."""
        move, elapsed = divmod(time, self._interval)
        start, end = self._poses.take([int(move), int(move) + 1], axis=0, mode="wrap")
        duration, way = _MOVING * self._interval, end - start
        s = min(elapsed / duration, 1.0)
        return (
            start + way * s**3 * (10 - 15 * s + 6 * s**2),
            way * 30 * s**2 * (1 - s) ** 2 / duration,
            way * 60 * s * (1 - s) * (1 - 2 * s) / duration**2,
        )
