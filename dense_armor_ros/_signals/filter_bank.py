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
        # The signals are the two inputs, and then each low-pass, which has an earlier one as input.
        sources, time_constants, outputs = [], [], []
        for each in FILTERS.values():
            signal = each.source
            for time_constant in each.time_constants:
                sources.append(signal)
                time_constants.append(time_constant)
                signal = 1 + len(sources)
            outputs.append(signal)
        self._sources = np.array(sources, np.intp)
        self._outputs = np.array(outputs, np.intp)
        self._time_constants = np.array(time_constants)
        self._gains = np.zeros(len(sources))
        self._step_of_gains = 0.0
        self._signals = np.zeros((2 + len(sources), len(velocity)))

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

        for stage in range(len(self._sources)):
            if rounded != self._step_of_gains:
                self._gains[stage] = 1.0 - math.exp(-rounded / self._time_constants[stage])
            source, gain = self._sources[stage], self._gains[stage]
            for j in range(joints):
                signals[2 + stage, j] += gain * (signals[source, j] - signals[2 + stage, j])
        self._step_of_gains = rounded
        for row in range(len(self._outputs)):
            source = self._outputs[row]
            for j in range(joints):
                out[row, j] = signals[source, j] - (out[0, j] if row else 0.0)
