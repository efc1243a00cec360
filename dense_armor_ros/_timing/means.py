"""Average a stream over short windows, which takes out noise and the stamps' jitter."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from dense_armor_ros._robot.model import Robot, Vector
from dense_armor_ros._timing import LONGEST_STEP

WINDOW = 0.075  # s


class Mean(NamedTuple):
    """One window. It `follows` the window before, unless a gap lies between them."""

    time: float
    position: Vector
    value: Vector
    follows: bool


class Means:
    """Averages the positions, with continuous joints unwrapped, and one more value a joint."""

    def __init__(self, robot: Robot) -> None:
        """Start before the first sample."""
        self._robot = robot
        self._position = self._positions = self._values = np.zeros(robot.size)
        self._time = self._start = self._times = -math.inf
        self._count, self._follows = 0, False

    def add(self, time: float, position: Vector, value: Vector) -> Mean | None:
        """Take a sample. If it is the first of a window, return the window before."""
        mean, count = None, self._count
        position = self._robot.unwrapped(position, self._position)
        if time - self._start < WINDOW:
            self._count += 1
            self._times += time
            self._positions += position
            self._values += value
        else:
            if unbroken := time - self._time <= LONGEST_STEP:
                sums = self._times, self._positions, self._values
                mean = Mean(sums[0] / count, sums[1] / count, sums[2] / count, self._follows)
            self._count, self._start, self._follows = 1, time, unbroken
            self._times, self._positions, self._values = time, position.copy(), value.copy()
        self._time, self._position = time, position
        return mean
