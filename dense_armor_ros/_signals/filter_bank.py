"""Run the filters of `filters.py` over the samples. This module is compiled."""

import math

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._signals.filters import FILTERS, OF_POSITION, OF_VELOCITY

_SLOPE_SMOOTHING = 0.01  # s of low-pass on the position's slope, which hides an encoder's steps
_STEPS_PER_E_FOLD = 24.0  # the gains are for time steps 4% apart; stored models were learned so


class FilterBank:
    """Keeps the state of every low-pass, with a column for each joint.

    Attributes:
        velocity, slope: The latest velocity; the position's slope, smoothed.
    """

    def __init__(self, velocity: Vector) -> None:
        """Start from a steady velocity."""
        self.velocity = velocity.copy()
        self.slope = velocity.copy()
        self._raw_slope = velocity.copy()
        self._chains = [(each.source, each.time_constants) for each in FILTERS.values()]
        stages = sum([len(time_constants) for _, time_constants in self._chains])
        self._signals = np.zeros((2 + stages, len(velocity)))  # the two inputs, then each low-pass

    def advance(
        self, step: float, travel: Vector, velocity: Vector, derivable: bool, out: Vector
    ) -> None:
        """Take a sample. It is not `derivable` if the velocity before it was unknown.

        `out` receives the main filter's estimate, and then each other one's difference from that.
        """
        signals = self._signals
        joints = len(travel)
        rounded = math.exp(math.floor(math.log(step) * _STEPS_PER_E_FOLD + 0.5) / _STEPS_PER_E_FOLD)
        per_step = derivable / step
        keep = math.exp(-rounded / _SLOPE_SMOOTHING)
        for j in range(joints):
            slope = travel[j] / step
            signals[OF_VELOCITY, j] = (velocity[j] - self.velocity[j]) * per_step
            signals[OF_POSITION, j] = (slope - self._raw_slope[j]) * per_step
            self.slope[j] = slope + keep * (self.slope[j] - slope)
            self.velocity[j] = velocity[j]
            self._raw_slope[j] = slope

        stage = 2
        for row, (source, time_constants) in enumerate(self._chains):
            for time_constant in time_constants:
                gain = 1.0 - math.exp(-rounded / time_constant)
                for j in range(joints):
                    signals[stage, j] += gain * (signals[source, j] - signals[stage, j])
                source = stage
                stage = stage + 1
            for j in range(joints):
                out[row, j] = signals[source, j] - (out[0, j] if row else 0.0)
