"""Notice when the samples are too far apart for the motion. This module is compiled.

A policy's torque may jump and settle between two samples. Their mean is then not the interval's,
and the residual jumps from sample to sample, as no force does for long. No low-pass removes that
error. With the second differences d, and intervals of T, its variance is taken as

    π / 8 × mean |d_k d_(k-3)| × (T² / (T² + settling time²))²

The mean is the bipower variation, in which the single edge of a force counts for next to nothing.
d is the residual's or the effort's, whichever is less, since a coarse encoder roughens only the
one, and a quick motion only the other. What the drives' own noise does not explain of this variance
is added to the next sample's `doubt`.
"""

import math

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._signals.motion import Prediction
from dense_armor_ros.arm._model.noise import DRIVE_TERMS, PREDICTION, Noise
from dense_armor_ros.arm._model.noise_terms import squared_terms

_SETTLING = 0.015  # s in which a servo answers a step; far shorter intervals miss nothing of it
_MEMORY = 0.3  # s
_KEPT = 6  # values, which give two second differences that share none
_OF_NOISE = 8.0  # times the drives' variance: a noisy velocity gives 2.5, and the mean scatters


class Aliasing:
    """Follows each joint's unfiltered residual and effort."""

    def __init__(self, joints: int) -> None:
        """Start with no doubt."""
        self._kept = np.zeros((2, joints, _KEPT))
        self._excess = np.zeros(joints)
        self._count = 0
        self._age = 0.0
        self._is_present = False

    def add(
        self, residual: Vector, target: Vector, sample: Prediction, step: float, noise: Noise
    ) -> None:
        """Take an interval of that length, and its sample's effort less the URDF's torque."""
        self._count += 1
        self._age = sample.motion.age
        urdf = sample.typed_urdf
        terms = squared_terms(sample, noise.speed)
        weights = noise.weights[PREDICTION]
        scale = math.pi / 8.0 * (step**2 / (step**2 + _SETTLING**2)) ** 2
        rate = max(step / (step + _MEMORY), 1.0 / max(self._count - _KEPT + 1, 1))
        self._is_present = False
        for j in range(len(residual)):
            of_residual = self._product(0, j, residual[j])
            of_effort = self._product(1, j, target[j] + urdf[j])
            if self._count >= _KEPT:
                excess = scale * min(of_residual, of_effort)
                for term in range(DRIVE_TERMS):
                    excess -= _OF_NOISE * terms[term, j] * weights[term, j]
                self._excess[j] += rate * (excess - self._excess[j])
                self._is_present |= self._excess[j] > 0.0

    def add_to(self, sample: Prediction) -> None:
        """Give a new prediction that doubt, unless the efforts have stopped coming."""
        if self._is_present and sample.motion.age - self._age < _MEMORY:
            sample.doubt = sample.doubt + np.maximum(self._excess, 0.0)

    def _product(self, signal: int, j: int, value: float) -> float:
        """Keep a signal's next value, and return |d_k d_(k-3)|."""
        kept = self._kept[signal, j]
        for age in range(_KEPT - 1, 0, -1):
            kept[age] = kept[age - 1]
        kept[0] = value
        return float(abs((value - 2.0 * kept[1] + kept[2]) * (kept[3] - 2.0 * kept[4] + kept[5])))
