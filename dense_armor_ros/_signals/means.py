"""Average a stream over short windows, which takes out noise and the stamps' jitter.

This module is compiled.
"""

import math

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._signals import LONGEST_STEP, Mean

WINDOW = 0.075  # s


class Means:
    """Averages the positions, with continuous joints unwrapped, and some more values."""

    def __init__(self, robot: Robot, values: int) -> None:
        """Start before the first sample. A sample may leave out the last values, if they are 0."""
        self._robot = robot
        self._position = np.zeros(robot.size)
        self._sums = self._typed_sums = np.zeros(robot.size + values)  # of positions, then values
        self._time = self._start = self._times = -math.inf
        self._count = 0
        self._follows = False

    def add(self, time: float, position: Vector, value: Vector) -> Mean | None:
        """Take a sample. If it is the first of a window, return the window before."""
        mean = None if time - self._start < WINDOW else self._next_window(time)
        self._position = unwrapped = self._robot.unwrapped(position, self._position)
        joints = len(unwrapped)
        for j in range(joints):
            self._typed_sums[j] += unwrapped[j]
        for j in range(len(value)):
            self._typed_sums[joints + j] += value[j]
        self._time = time
        self._times = self._times + time
        self._count = self._count + 1
        return mean

    def _next_window(self, time: float) -> Mean | None:
        mean = None
        unbroken = time - self._time <= LONGEST_STEP
        if unbroken:
            means = self._sums / self._count
            joints = len(self._position)
            mean = Mean(self._times / self._count, means[:joints], means[joints:], self._follows)
        self._start = time
        self._follows = unbroken
        self._sums[:] = 0.0
        self._times = 0.0
        self._count = 0
        return mean
