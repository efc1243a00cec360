"""Keep a bounded record of the arm's motion and effort."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._signals import Mean
from dense_armor_ros._signals.friction import SHARP_SPEED
from dense_armor_ros._signals.means import Means
from dense_armor_ros._signals.motion import Motion

BASE_SIGNALS = 12
"""The base's spatial acceleration, less that of the given gravity, and then its velocity."""

_SHORTEST, _LONGEST = 5, 40  # windows in a move
_MOST = 1000  # windows kept: over a minute of motion


class Survey:
    """Records moves: a few seconds of motion with no stop, and so with one load.

    A standing arm is left out, since stiction or brakes hold it. When the record is full every
    other move goes, so that it reaches back ever more thinly.

    Attributes:
        seconds: Of motion, since the start.
    """

    def __init__(self, robot: Robot) -> None:
        """Start empty."""
        self._moves: list[Vector] = []
        self.seconds = 0.0
        self._robot = robot
        self._means = Means(robot, robot.size + BASE_SIGNALS)
        self._last: Mean | None = None
        self._rows: list[Vector] = []

    def add(self, time: float, motion: Motion, effort: Vector) -> None:
        """Take a sample."""
        position = motion.position
        if motion.base:
            beyond_gravity = motion.base.acceleration - self._robot.fixed_base.acceleration
            effort = np.concatenate((effort, beyond_gravity, motion.base.velocity))
        if not (mean := self._means.add(time, position, effort)):
            return
        last = self._last or mean
        self._last = mean
        travel = math.dist(mean.position, last.position)
        step = mean.time - last.time
        moving = mean.follows and travel > SHARP_SPEED * step
        if not moving or len(self._rows) == _LONGEST:
            self._end_move()
        if moving:
            self._rows.append(np.concatenate(([mean.time], mean.position, mean.value)))

    def moves(self, without_effort: NDArray[np.bool_]) -> list[Vector]:
        """Return the moves. A row has a window's time, positions, efforts and the base's motion.

        The effort of the joints `without_effort` is zero, which gives them no say in a fit.
        """
        moves = self._moves + [np.array(self._rows)] * (len(self._rows) >= _SHORTEST)
        kept = np.r_[np.ones(1 + len(without_effort)), ~without_effort, np.ones(BASE_SIGNALS)]
        return [rows * kept for rows in moves]

    def _end_move(self) -> None:
        rows = self._rows
        self._rows = []
        if len(rows) >= _SHORTEST:
            if sum(map(len, self._moves)) > _MOST:
                del self._moves[::2]
            self._moves.append(np.array(rows))
            self.seconds += rows[-1][0] - rows[0][0]
