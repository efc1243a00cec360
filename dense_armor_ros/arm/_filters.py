"""The linear part of the differentiator: one matrix product advances all of its filters."""

from __future__ import annotations

import functools
import math

import numpy as np

from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm import _constants as c
from dense_armor_ros.arm._blas import add_scaled, scale

ALTERNATIVES = len(c.VELOCITY_FILTERS) + len(c.POSITION_FILTERS)

# The state has a column for each joint, and as rows the inputs, the sums of the travel, each
# low-pass, and the outputs.
_VELOCITY, _SLOPE, _OF_VELOCITY, _OF_SLOPE, _TRAVEL, _SUMS = range(6)
_PER_TRAVEL = 1 / c.HYSTERESIS, 1 / c.PRESLIDING, 1.0
_CHAINS = [
    (_SLOPE, c.TRAVEL_FILTER),
    *((_OF_VELOCITY, chain) for chain in (c.MAIN_FILTER, *c.VELOCITY_FILTERS)),
    *((_OF_SLOPE, chain) for chain in c.POSITION_FILTERS),
]
_POLES = _SUMS + len(_PER_TRAVEL)
_OUTPUTS = _POLES + sum(len(chain) for _, chain in _CHAINS)
_RUNGS = 24  # for each e-fold of the step: coefficients are cached for steps 4% apart


@functools.cache
def _transition(rung: int) -> Vector:
    """Build the matrix from the rows before the outputs to those after the inputs."""
    step = math.exp(rung / _RUNGS)
    matrix, pole = np.eye(_OUTPUTS + len(_CHAINS)), _POLES
    matrix[_SUMS:_POLES, _TRAVEL] = _PER_TRAVEL
    for output, (source, chain) in enumerate(_CHAINS, _OUTPUTS):
        for time_constant in chain:
            keep = math.exp(-step / time_constant)
            matrix[pole] = keep * matrix[pole] + (1.0 - keep) * matrix[source]
            source, pole = pole, pole + 1
        matrix[output] = matrix[source]
    matrix[_OUTPUTS + 2 :] -= matrix[_OUTPUTS + 1]
    return matrix[_SUMS:, :_OUTPUTS].copy()


class FilterBank:
    """Low-passes of the velocity's and the position's differences, and sums of the travel.

    The attributes are views of the state, which each sample overwrites.

    Attributes:
        velocity, slope: The latest velocity; the position's slope, smoothed.
        accelerations: The main estimate, then each of the `ALTERNATIVES` less the main one.
        sides, away: The travel in units of hysteresis and of presliding, and in its own.
    """

    def __init__(self, velocity: Vector) -> None:
        """Start from a steady velocity."""
        state = np.zeros((_OUTPUTS + len(_CHAINS), len(velocity)))
        state[[_VELOCITY, _SLOPE, _POLES]] = velocity
        self.velocity, self._slope, self._travel = state[_VELOCITY], state[_SLOPE], state[_TRAVEL]
        self._speeds, self._differences = state[:_TRAVEL].reshape(2, -1)
        self._read, self._written = state[:_OUTPUTS], state[_SUMS:]
        self.sides, self.away = state[_SUMS : _SUMS + 2], state[_SUMS + 2]
        self.slope, self.accelerations = state[_OUTPUTS], state[_OUTPUTS + 1 :]

    def advance(self, step: float, travel: Vector, velocity: Vector, derivable: bool) -> None:
        """Take a sample. It is not `derivable` if the velocity before it was unknown."""
        self._differences[...] = self._speeds
        self.velocity[...] = velocity
        self._slope[...] = self._travel[...] = travel
        scale(1.0 / step, self._slope)
        scale(-1.0 / step if derivable else 0.0, add_scaled(self._differences, self._speeds, -1.0))
        self._written[...] = _transition(round(math.log(step) * _RUNGS)).dot(self._read)
