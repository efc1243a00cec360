"""Decide whether a sample's effort can be used, and how much time it stands for."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._signals import LONGEST_STEP
from dense_armor_ros._signals.brakes import drives_are_off
from dense_armor_ros._signals.dead_band import DeadBand
from dense_armor_ros._signals.motion import Prediction
from dense_armor_ros._signals.saturation import Saturation

WARM_UP = 0.3  # s after a start in motion: three time constants of the slowest filter
_WARM_UP_AT_REST = 0.03  # s, the same for a standing arm, whose filters need hardly any


class Clean(NamedTuple):
    """A sample as it is to be learned.

    Attributes:
        target: The effort less the URDF's torque.
        step: The seconds since the sample before.
        silent: The joints whose effort is clipped, stuck or in a dead band, if there are any.
        unusable: Why it cannot be learned, or empty.
        resumes: Whether it is the first usable one after some that were not.
    """

    sample: Prediction
    target: Vector
    step: float
    silent: NDArray[np.bool_] | None
    unusable: str
    resumes: bool


class EffortLimits(NamedTuple):
    """How the driver reports each joint's effort.

    Attributes:
        dead_band, zeros, samples: The least effort that was not zero; how many were, of how many.
        clipped_at, stuck_at: Where it saturates; the last reading that stuck. Else zero.
        both_signs: Whether it has had both.
    """

    dead_band: Vector
    zeros: Vector
    samples: int
    clipped_at: Vector
    stuck_at: Vector
    both_signs: NDArray[np.bool_]


class Gate:
    """Keeps what is needed to clean the next sample.

    Attributes:
        time: That of the latest sample.
        interrupted: Whether the next usable sample starts anew.
    """

    def __init__(self, robot: Robot) -> None:
        """Start before the first sample."""
        self.time = -math.inf
        self.interrupted = False
        self._robot = robot
        self._age = self._seconds_off = 0.0
        self.forget()

    def forget(self) -> None:
        """Know nothing of how the driver clips or rounds its efforts."""
        self.dead_band = DeadBand(self._robot.size)
        self.saturation = Saturation(self._robot.nominal_error)

    def limits(self) -> EffortLimits:
        """Return what has been seen so far."""
        band, held = self.dead_band, self.saturation
        of_band = band.width, band.zeros, band.samples
        return EffortLimits(*of_band, held.levels.max(0), held.stuck_at, held.extremes.min(0) > 0.0)

    def restart(self) -> None:
        """Go on with filters that start again."""
        self.interrupted = False
        self._age = 0.0

    def clean(self, time: float, sample: Prediction, effort: Vector, touched: bool) -> Clean:
        """Take the next sample."""
        motion = sample.motion
        step = min(motion.age - self._age, LONGEST_STEP)
        self.time = time
        self._age = motion.age
        unusable = ""
        silent = None
        if drives_are_off(self._robot, sample, effort, touched):
            unusable = "drives_off"
            self._seconds_off += step
        else:
            given = sample
            sample, effort = self.saturation.uncensored(sample, effort)
            sample, effort = self.dead_band.uncensored(sample, effort)
            if sample is not given:
                silent = np.count_nonzero(sample.rows, axis=0) == 0
            if step < 0.0 or motion.age < (WARM_UP if motion.moving else _WARM_UP_AT_REST):
                unusable = "warm_up"
        resumes = self.interrupted and not unusable
        # A press can bear the arm's weight for a moment. Drives are never off so briefly.
        is_brief = unusable == "drives_off" and self._seconds_off < LONGEST_STEP
        self.interrupted = self.interrupted if is_brief else bool(unusable)
        self._seconds_off *= bool(unusable)
        return Clean(sample, effort - sample.urdf, step, silent, unusable, resumes)
