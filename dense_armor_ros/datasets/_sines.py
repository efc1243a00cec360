"""A smooth path that never repeats and stays inside the limits."""

from __future__ import annotations

import numpy as np

from dense_armor_ros._blas import Vector
from dense_armor_ros._robot.model import Robot

_HARMONICS = np.array([[1.0], [1.7], [2.9], [4.3]])
_RANGE_USED = 0.8
_SPEED_USED = 0.7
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
            _RANGE_USED * (robot.upper - self._centre) / weights.sum(0),
            _SPEED_USED * robot.speed_limit / (weights * rate).sum(0),
            robot.speed_limit / _TIME_TO_FULL_SPEED / (weights * rate**2).sum(0),
        ]
        self._amplitude = weights * np.min(allowed, axis=0)

    def at(self, time: float) -> tuple[Vector, Vector, Vector]:
        """Return position, velocity and acceleration."""
        angle = self._rate * time + self._phase
        sine, cosine = self._amplitude * np.sin(angle), self._amplitude * np.cos(angle)
        return (
            self._centre + sine.sum(0),
            (cosine * self._rate).sum(0),
            -(sine * self._rate**2).sum(0),
        )
