"""Learn nothing from an effort that its driver has clipped. This module is compiled.

A real effort has noise, so it does not come back to its greatest value sample after sample while
other joints' efforts change. One that does says only that the torque is at least that large. The
level is proved once the URDF's torque has changed clearly during such a run.
"""

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros.arm._signals.motion import Prediction

_RUN = 2  # repeats from which an effort may be clipped
_PROOF = 3.0  # nominal errors by which the URDF's torque must change
_DOUBT = 10.0  # nominal errors by which the torque may then differ from the predicted one


class Saturation:
    """Keeps each joint's extremes.

    Attributes:
        extremes: A row of the greatest efforts, and one of the least, negated. Both start at 0.
        levels: The same where they are proved to be clipped, and else 0.
        active: Whether the latest sample is at such a level.
    """

    def __init__(self, nominal_error: Vector) -> None:
        """Start with no sample seen."""
        joints = len(nominal_error)
        self._unit = nominal_error
        self.extremes = self._extremes = np.zeros((2, joints))
        self.levels = self._levels = np.zeros((2, joints))
        self.active = False
        self._before, self._repeats, self._first_torque = np.zeros((3, joints))

    def uncensored(self, sample: Prediction, effort: Vector) -> tuple[Prediction, Vector]:
        """Return the sample and the effort to learn from. A clipped joint has no rows."""
        values = effort
        urdf = sample.urdf
        torque = sample.torque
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
            if not (at_extreme and values[j] == self._before[j]):
                self._repeats[j] = 0.0
                self._first_torque[j] = urdf[j]
            elif changed:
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
        return self._without(clipped, sample, effort) if clipped else (sample, effort)

    def _without(
        self, joints: list[int], sample: Prediction, effort: Vector
    ) -> tuple[Prediction, Vector]:
        silent = np.zeros(len(effort), bool)
        silent[joints] = True
        urdf = np.where(silent, sample.torque, sample.urdf)
        doubt = sample.doubt + (_DOUBT * np.asarray(self._unit) * silent) ** 2
        rows = sample.rows * ~silent
        without = Prediction(sample.torque, urdf, sample.motion, rows, sample.inertia, doubt)
        return without, np.where(silent, sample.torque, effort)
