"""The simulated arm's motions: smooth sines, or moves that stop and go."""

from __future__ import annotations

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.model import Robot

_HARMONICS = np.array([[1.0], [1.7], [2.9], [4.3]])
_RANGE_OF_SINES = 0.8
_SPEED_OF_SINES = 0.7
_TIME_TO_FULL_SPEED = 0.4  # s


class Sines:
    """A sum of detuned sines on each joint, the slowest with about the given period."""

    def __init__(self, robot: Robot, period_s: float, rng: np.random.Generator) -> None:
        """Draw frequencies and phases, and take the largest amplitude that the limits allow."""
        shape = (len(_HARMONICS), robot.size)
        self._rate = rate = 2 * np.pi / period_s * _HARMONICS * rng.uniform(0.85, 1.15, shape)
        self._phase = rng.uniform(0, 2 * np.pi, shape)
        self._centre = robot.middle
        weights = rng.uniform(0.6, 1.0, shape) / _HARMONICS
        allowed = [
            _RANGE_OF_SINES * (robot.upper - self._centre) / weights.sum(0),
            _SPEED_OF_SINES * robot.speed_limit / (weights * rate).sum(0),
            robot.speed_limit / _TIME_TO_FULL_SPEED / (weights * rate**2).sum(0),
        ]
        self._amplitude = weights * np.min(allowed, axis=0)

    def at(self, time: float) -> tuple[Vector, Vector, Vector]:
        """Return position, velocity and acceleration."""
        angle = self._rate * time + self._phase
        sine = self._amplitude * np.sin(angle)
        cosine = self._amplitude * np.cos(angle)
        return (
            self._centre + sine.sum(0),
            (cosine * self._rate).sum(0),
            -(sine * self._rate**2).sum(0),
        )


_RANGE_OF_MOVES = 0.35
_SPEED_OF_MOVES = 0.7
_MOVING = 0.7  # of the time
_MOVES_A_PERIOD = 5


class Moves:
    """Minimum-jerk moves between random poses."""

    def __init__(self, robot: Robot, period_s: float, rng: np.random.Generator) -> None:
        """Draw the poses, as far apart as the limits allow."""
        self._interval = period_s / _MOVES_A_PERIOD
        reachable = _SPEED_OF_MOVES * robot.speed_limit * _MOVING * self._interval / (2 * 1.875)
        reach = np.minimum(_RANGE_OF_MOVES * (robot.upper - robot.lower) / 2, reachable)
        self._poses = robot.middle + rng.uniform(-reach, reach, (997, robot.size))

    def at(self, time: float) -> tuple[Vector, Vector, Vector]:
        """Return position, velocity and acceleration."""
        move, elapsed = divmod(time, self._interval)
        start, end = self._poses.take([int(move), int(move) + 1], axis=0, mode="wrap")
        duration = _MOVING * self._interval
        way = end - start
        s = min(elapsed / duration, 1.0)
        return (
            start + way * s**3 * (10 - 15 * s + 6 * s**2),
            way * 30 * s**2 * (1 - s) ** 2 / duration,
            way * 60 * s * (1 - s) * (1 - 2 * s) / duration**2,
        )
