"""Learn nothing from an effort that is clipped, or that sticks. This module is compiled.

A real effort has noise, so it does not come back to its greatest value sample after sample while
other joints' efforts change. One that does says only that the torque is at least that large. The
level is proved once the URDF's torque has changed clearly during such a run. Any other reading
that stays the same while the joint travels far, or its torque changes much, has stuck.
"""

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._signals.motion import Motion, Prediction

_RUN = 2  # repeats from which an effort may be clipped
_PROOF = 3.0  # nominal errors by which the URDF's torque must change
_STUCK_TIME = 0.5  # s: a driver that reads its efforts slowly holds them for less
_STUCK_TRAVEL = 0.5  # rad or m
_DOUBT = 10.0  # nominal errors by which the torque may then differ from the predicted one


class Saturation:
    """Keeps each joint's extremes.

    Attributes:
        extremes: A row of the greatest efforts, and one of the least, negated. Both start at 0.
        levels: The same where they are proved to be clipped, and else 0.
        stuck_at: Each joint's last reading that stuck, or 0.
        active: Whether the latest sample is at such a level.
    """

    def __init__(self, nominal_error: Vector) -> None:
        """Start with no sample seen."""
        joints = len(nominal_error)
        self._unit = nominal_error
        self.extremes = self._extremes = np.zeros((2, joints))
        self.levels = self._levels = np.zeros((2, joints))
        self.active = False
        self.stuck_at = self._stuck_at = np.zeros(joints)
        self._before, self._repeats, self._first_torque = np.zeros((3, joints))
        self._first_position, self._first_age, self._is_stuck = np.zeros((3, joints))

    def uncensored(self, sample: Prediction, effort: Vector) -> tuple[Prediction, Vector]:
        """Return the sample and the effort to learn from. A clipped joint has no rows."""
        values = effort
        urdf = sample.typed_urdf
        torque = sample.typed_torque
        motion = sample.motion
        changed = 0
        for j in range(len(values)):
            changed += values[j] != self._before[j]
        self.active = False
        clipped = []
        for j in range(len(values)):
            side = 0 if values[j] > 0.0 else 1
            if abs(values[j]) > self._extremes[side, j]:
                self._extremes[side, j] = abs(values[j])
                self._levels[side, j] = 0.0
            at_extreme = values[j] != 0.0 and abs(values[j]) == self._extremes[side, j]
            if values[j] != self._before[j] or not values[j]:
                self._repeats[j] = self._is_stuck[j] = 0.0
                self._first_torque[j] = urdf[j]
                self._first_position[j] = motion.typed_position[j]
                self._first_age[j] = motion.age
            elif at_extreme and changed:
                self._repeats[j] += 1.0
            self._before[j] = values[j]
            suspect = self._repeats[j] >= _RUN
            if suspect and abs(urdf[j] - self._first_torque[j]) > _PROOF * self._unit[j]:
                self._levels[side, j] = abs(values[j])
            if at_extreme and self._levels[side, j] > 0.0:
                self.active = True
                clipped.append(j)
            elif suspect and torque[j] / values[j] > 1.0:
                clipped.append(j)
            elif self._is_stuck[j] or self._has_stuck(j, motion, urdf[j]):
                self._is_stuck[j] = 1.0
                self._stuck_at[j] = values[j]
                clipped.append(j)
        return self._without(clipped, sample, effort) if clipped else (sample, effort)

    def _has_stuck(self, j: int, motion: Motion, urdf: float) -> bool:
        if motion.age - self._first_age[j] < _STUCK_TIME:
            return False
        loaded = abs(urdf - self._first_torque[j]) > _DOUBT * self._unit[j]
        return loaded or abs(motion.typed_position[j] - self._first_position[j]) > _STUCK_TRAVEL

    def _without(
        self, joints: list[int], sample: Prediction, effort: Vector
    ) -> tuple[Prediction, Vector]:
        silent = np.zeros(len(effort), bool)
        silent[joints] = True
        urdf = np.where(silent, sample.torque, sample.urdf)
        doubt = sample.doubt + (_DOUBT * np.asarray(self._unit) * silent) ** 2
        rows = sample.rows * ~silent
        motion, inertia = sample.motion, sample.inertia
        without = Prediction(sample.torque, urdf, motion, rows, inertia, doubt, sample.gain)
        return without, np.where(silent, sample.torque, effort)
