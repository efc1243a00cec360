"""Causal estimates of velocity and acceleration, at any sample rate."""

from __future__ import annotations

import functools
import math

import numpy as np
from scipy.linalg.blas import daxpy, ddot, dscal

from dense_armor_ros._robot.model import Robot, Vector
from dense_armor_ros.arm._blend import blend
from dense_armor_ros.errors import SampleError

LONGEST_STEP = 0.25
"""Seconds between two samples beyond which the filters start afresh."""

# Each filter is a chain of low-passes, given by their time constants in seconds. No one filter
# suits every sensor, so the learner also gets the others' differences from the main one.
_MAIN = (0.005, 0.005)
_OF_VELOCITY = (
    (),
    (0.004,),
    (0.012,),
    (0.012, 0.012),
    (0.035,),
    (0.035, 0.035),
    (0.1, 0.1),
    (0.1,),
)
_OF_POSITION = ((0.004,), (0.01,), (0.04,))
ALTERNATIVES = len(_OF_VELOCITY) + len(_OF_POSITION)
DISAGREEMENT = np.array([3.0, 0.7] + 6 * [0.35] + [30.0, 12.0, 3.0])
"""How far each may stray, in velocity limits a second: the quick ones amplify jittered stamps."""
PLAIN = _OF_VELOCITY.index((0.035,))
"""Which alternative the URDF's own torque uses: the best before any mix is learned."""
FAST = _OF_VELOCITY.index((0.012,))
"""Which alternative sees a start first."""
QUIET = _OF_VELOCITY.index((0.035, 0.035))
"""Which alternative serves a standing arm."""
SLOW = _OF_VELOCITY.index((0.1,))
"""Which alternative lags most plainly, so that its difference measures the jerk."""

_DERIVED_VELOCITY = 0.002  # s
_REVERSAL = 0.005  # rad or m of travel over which friction changes sides
_TOO_FAST = 20.0  # times the largest velocity limit
_STEPS_PER_E_FOLD = 24  # the filters' coefficients are cached for steps 4% apart

# Rows of the filters' state: the reported velocity and the position's slope; the slopes of these
# two; one row for each low-pass; then the outputs.
_FIRST_SLOPE, _FIRST_POLE = 2, 4
_CHAINS = [(2, _MAIN), *((2, c) for c in _OF_VELOCITY), *((3, c) for c in _OF_POSITION)]
_MAIN_ROW = _FIRST_POLE + sum(len(chain) for _, chain in _CHAINS)
_ROWS = _MAIN_ROW + len(_CHAINS)


@functools.cache
def _transition(rung: int) -> Vector:
    """Build the matrix from slopes and low-passes to low-passes and outputs, for one step size."""
    step = math.exp(rung / _STEPS_PER_E_FOLD)
    matrix, pole = np.eye(_ROWS), _FIRST_POLE
    for output, (source, chain) in enumerate(_CHAINS, _MAIN_ROW):
        for time_constant in chain:
            keep = math.exp(-step / time_constant)
            matrix[pole] = keep * matrix[pole] + (1.0 - keep) * matrix[source]
            source, pole = pole, pole + 1
        matrix[output] = matrix[source]
    matrix[_MAIN_ROW + 1 :] -= matrix[_MAIN_ROW]
    return matrix[_FIRST_POLE:, _FIRST_SLOPE:_MAIN_ROW].copy()


class Kinematics:
    """The arm's motion up to the latest sample. The arrays are overwritten by each `update`.

    Attributes:
        position, velocity, acceleration: The main estimates.
        alternatives: The other estimates of acceleration, less the main one.
        direction: Each joint's last direction of travel, from -1 to 1.
        step: Seconds since the sample before, or 0 if the filters have just started.
        age: Seconds since the filters started.
    """

    def __init__(self, robot: Robot) -> None:
        """Start with no sample seen."""
        self._robot = robot
        self._wraps = bool(robot.continuous.any())
        self._fastest = _TOO_FAST * float(robot.speed.max())
        self._state = state = np.zeros((_ROWS, robot.size))
        self._speeds, self._slopes = state[:_FIRST_POLE].reshape(2, -1)
        self._unfiltered, self._filtered = state[_FIRST_SLOPE:_MAIN_ROW], state[_FIRST_POLE:]
        self._new = np.zeros(2 * robot.size)
        self._new_velocity, self._new_slope = np.split(self._new, 2)
        self._one, self._minus_one = np.ones(robot.size), -np.ones(robot.size)
        self._time = -math.inf
        self._derived = False
        self.position = np.zeros(robot.size)
        self.velocity, self.acceleration = state[0], state[_MAIN_ROW]
        self.alternatives = state[_MAIN_ROW + 1 :]
        self.direction = np.zeros(robot.size)
        self.step = self.age = 0.0

    def update(self, time: float, position: Vector, velocity: Vector | None) -> bool:
        """Take a sample, and tell whether it is new.

        A bad one raises and changes nothing. After a gap or a jump the filters start afresh.
        """
        step = time - self._time
        if not 1e-6 < step <= LONGEST_STEP:
            if step == 0 and np.array_equal(position, self.position):
                return False
            return self._restart(time, position, velocity)
        travel = position - self.position
        if self._wraps:
            travel -= self._robot.continuous * (2 * np.pi) * np.round(travel / (2 * np.pi))
        if not ddot(travel, travel) < (self._fastest * step) ** 2:
            return self._restart(time, position, velocity)
        if velocity is not None and not ddot(velocity, velocity) < self._fastest**2:
            return self._restart(time, position, velocity)

        size, rate, new = len(travel), 1.0 / step, self._new
        self._new_slope[:] = travel
        dscal(rate, self._new_slope)
        if velocity is None:
            self._new_velocity[:] = self.velocity
            share = -math.expm1(-step / _DERIVED_VELOCITY) if self.step else 1.0
            blend(self._new_velocity, self._new_slope, share)
        else:
            self._new_velocity[:] = velocity
        if self.step or not self._derived:  # else there is no velocity yet to take a slope from
            dscal(rate, np.subtract(new, self._speeds, self._slopes))
        self._speeds[:] = new
        transition = _transition(math.floor(math.log(step) * _STEPS_PER_E_FOLD + 0.5))
        self._filtered[:] = transition.dot(self._unfiltered)
        direction = daxpy(travel, self.direction, size, 1.0 / _REVERSAL)
        self.direction = np.maximum(np.minimum(direction, self._one), self._minus_one)
        self.position[:] = position
        self._time, self.step = time, step
        self.age += step
        return True

    def check(self, position: Vector, *rates: Vector | None) -> None:
        """Refuse what no arm can do: NaN, infinity, a spike, or degrees in place of radians."""
        robot = self._robot
        slack = np.where(robot.endless, 1e5, 2 * np.pi)
        if not ((position > robot.lower - slack) & (position < robot.upper + slack)).all():
            raise SampleError(f"position must be finite and near the limits: {position.tolist()}")
        limits = {"velocity": self._fastest, "acceleration": 1e3 * self._fastest}
        for (name, limit), rate in zip(limits.items(), rates, strict=False):
            if rate is not None and not ddot(rate, rate) < limit**2:
                raise SampleError(f"{name} must be finite and near the limits: {rate.tolist()}")

    def _restart(self, time: float, position: Vector, velocity: Vector | None) -> bool:
        if not math.isfinite(time):
            raise SampleError(f"time must be finite, not {time}")
        self.check(position, velocity)
        self._state[:] = 0.0
        self._state[:2] = 0.0 if velocity is None else velocity
        self._derived, self.direction = velocity is None, np.zeros(len(position))
        self.position[:] = position
        self._time, self.step, self.age = time, 0.0, 0.0
        return True
