"""A bank of low-pass filters, each of which gives an estimate of the acceleration.

Each is a chain of first-order low-passes, y += (1 - exp(-step / T)) (x - y), on the difference of
the velocity or on the second difference of the position. They are all linear, so one matrix
product advances the whole bank.
"""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np

from dense_armor_ros._blas import Vector, add_scaled, scale
from dense_armor_ros._friction import GEAR_HYSTERESIS, PRESLIDING

# The state has a column for each joint. Its rows are these five inputs, three sums of the travel,
# each low-pass, and the outputs.
_VELOCITY, _SLOPE, _OF_VELOCITY, _OF_POSITION, _TRAVEL, _SUMS = range(6)
_PER_TRAVEL = 1 / GEAR_HYSTERESIS, 1 / PRESLIDING, 1.0


class Filter(NamedTuple):
    """A filter's input, its time constants in s, and its worst noise in speed limits a second."""

    source: int
    time_constants: tuple[float, ...]
    noise: float = 0.35


FILTERS = {
    "main": Filter(_OF_VELOCITY, (0.005, 0.005), 0.0),
    "unfiltered": Filter(_OF_VELOCITY, (), 3.0),
    "4 ms": Filter(_OF_VELOCITY, (0.004,), 0.7),
    "12 ms": Filter(_OF_VELOCITY, (0.012,)),
    "12 ms twice": Filter(_OF_VELOCITY, (0.012, 0.012)),
    "35 ms": Filter(_OF_VELOCITY, (0.035,)),
    "35 ms twice": Filter(_OF_VELOCITY, (0.035, 0.035)),
    "100 ms twice": Filter(_OF_VELOCITY, (0.1, 0.1)),
    "100 ms": Filter(_OF_VELOCITY, (0.1,)),
    "position, 4 ms": Filter(_OF_POSITION, (0.004,), 30.0),
    "position, 10 ms": Filter(_OF_POSITION, (0.01,), 12.0),
    "position, 40 ms": Filter(_OF_POSITION, (0.04,), 3.0),
}
"""In the order of `Motion.accelerations`. They are part of the checkpoint's format."""

_CHAINS = [Filter(_SLOPE, (0.01,)), *FILTERS.values()]  # the first hides an encoder's steps
_POLES = _SUMS + len(_PER_TRAVEL)
_OUTPUTS = _POLES + sum(len(chain.time_constants) for chain in _CHAINS)
_STEPS_PER_E_FOLD = 24  # the matrix is cached for time steps that are 4% apart


def picking(name: str) -> Vector:
    """Return the weights that pick one filter's row out of `Motion.accelerations`."""
    return np.eye(len(FILTERS))[list(FILTERS).index(name)]


@functools.cache
def _transition(log_step: int) -> Vector:
    """Build the matrix from the rows before the outputs to those after the inputs."""
    step = math.exp(log_step / _STEPS_PER_E_FOLD)
    matrix, pole = np.eye(_OUTPUTS + len(_CHAINS)), _POLES
    matrix[_SUMS:_POLES, _TRAVEL] = _PER_TRAVEL
    for output, (source, time_constants, _) in enumerate(_CHAINS, _OUTPUTS):
        for time_constant in time_constants:
            keep = math.exp(-step / time_constant)
            matrix[pole] = keep * matrix[pole] + (1.0 - keep) * matrix[source]
            source, pole = pole, pole + 1
        matrix[output] = matrix[source]
    matrix[_OUTPUTS + 2 :] -= matrix[_OUTPUTS + 1]
    return matrix[_SUMS:, :_OUTPUTS].copy()


class FilterBank:
    """The filters' state. The attributes are views of it, which each sample overwrites.

    Attributes:
        velocity, slope: The latest velocity; the position's slope, smoothed.
        accelerations: The main filter's estimate, then each other one's difference from that.
        hysteresis: The travel in widths of the gears' hysteresis, and in those of presliding.
        displacement: The travel since the caller last set this to zero.
    """

    def __init__(self, velocity: Vector) -> None:
        """Start from a steady velocity."""
        state = np.zeros((_OUTPUTS + len(_CHAINS), len(velocity)))
        state[[_VELOCITY, _SLOPE, _POLES]] = velocity
        self.velocity, self._slope, self._travel = state[_VELOCITY], state[_SLOPE], state[_TRAVEL]
        self._speeds, self._differences = state[:_TRAVEL].reshape(2, -1)
        self._read, self._written = state[:_OUTPUTS], state[_SUMS:]
        self.hysteresis, self.displacement = state[_SUMS : _SUMS + 2], state[_SUMS + 2]
        self.slope, self.accelerations = state[_OUTPUTS], state[_OUTPUTS + 1 :]

    def advance(self, step: float, travel: Vector, velocity: Vector, derivable: bool) -> None:
        """Take a sample. It is not `derivable` if the velocity before it was unknown."""
        self._differences[...] = self._speeds
        self.velocity[...] = velocity
        self._slope[...] = self._travel[...] = travel
        scale(1.0 / step, self._slope)
        scale(-1.0 / step if derivable else 0.0, add_scaled(self._differences, self._speeds, -1.0))
        self._written[...] = _transition(round(math.log(step) * _STEPS_PER_E_FOLD)).dot(self._read)
