"""Learn from an arm whose driver reports small torques as exactly zero.

Such a zero says only that the torque is smaller than any other that this joint has reported. It is
a censored measurement: if the prediction is within that band too, there is nothing to learn.
This module is compiled.
"""

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._signals.motion import Prediction


class DeadBand:
    """Keeps each joint's band.

    Attributes:
        width: The smallest effort that was not zero; infinite until there has been one.
        zeros, samples: How many efforts were zero, by joint; how many there were.
    """

    def __init__(self, joints: int) -> None:
        """Start with no sample seen."""
        self.width = self._typed_width = np.full(joints, np.inf)
        self.zeros = np.zeros(joints)
        self.samples = 0

    def uncensored(self, sample: Prediction, effort: Vector) -> tuple[Prediction, Vector]:
        """Return the sample and the effort to learn from. A censored joint has no rows."""
        self.samples += 1
        values = effort
        any_zero = False
        for j in range(len(values)):
            if values[j]:
                self._typed_width[j] = min(self._typed_width[j], abs(values[j]))
            else:
                any_zero = True
        if not any_zero:
            return sample, effort
        zero = effort == 0.0
        self.zeros += zero
        silent = zero & (abs(sample.torque) <= self.width)
        effort = np.where(zero, np.clip(sample.torque, -self.width, self.width), effort)
        urdf = np.where(silent, effort, sample.urdf)
        rows = sample.rows * ~silent
        motion, inertia = sample.motion, sample.inertia
        without = Prediction(sample.torque, urdf, motion, rows, inertia, sample.doubt, sample.gain)
        return without, effort
