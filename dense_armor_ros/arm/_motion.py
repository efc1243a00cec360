"""From a sample to the arm's state of motion, using no later sample, at any rate."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from dense_armor_ros._blas import Vector, add_scaled, dot
from dense_armor_ros._friction import sliding_shapes
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.ranges import ABSURD, check_state
from dense_armor_ros._timing import LONGEST_STEP
from dense_armor_ros._timing.repeats import is_last_reading
from dense_armor_ros._timing.steps import StepEstimator
from dense_armor_ros._velocity.filtering import StandstillGate, without_glitch
from dense_armor_ros.arm._filters import FILTERS, FilterBank
from dense_armor_ros.errors import SampleError

MOVING_SPEED = 0.1  # rad/s or m/s, over all joints, from which the activity is 1
SETTLING_TIME = 0.3  # s over which the activity falls after a stop, while the arm still vibrates
_LEAST_ACTIVITY = 0.1  # of an arm that moves; one that gives way to a firm touch has 0.01
_DERIVED_VELOCITY_LAG = 0.002  # s of low-pass, which hides an encoder's steps at 1 kHz
_SAME_POSE = 0.02  # rad or m within which the arm has not left its pose
_POSE_LEARNED = 1.0  # s in one pose, after which more samples of it tell little


class Motion(NamedTuple):
    """The arm's state at one sample.

    Attributes:
        accelerations: A row for each of the `FILTERS`: the main one, then differences from that.
        hysteresis: The h of `_friction`, from -1 to 1: a row for the gears, one for presliding.
        step, age: Seconds since the sample before, and since the filters started.
        activity: From 0 for an arm that has come to rest to 1 for one that moves.
        rest: Seconds in this pose.
    """

    position: Vector
    velocity: Vector
    accelerations: Vector
    hysteresis: Vector
    step: float = 0.0
    age: float = 0.0
    activity: float = 1.0
    rest: float = 0.0

    @property
    def moving(self) -> bool:
        """Whether the arm moves by its drives, and does not merely give way to a touch."""
        return self.activity > _LEAST_ACTIVITY

    @property
    def weight(self) -> float:
        """The weight in learning. Hours in one pose must not outweigh the motion before them."""
        return 1.0 / (1.0 + (self.rest / _POSE_LEARNED) ** 2)

    @classmethod
    def exact(cls, position: Vector, velocity: Vector, acceleration: Vector) -> Motion:
        """Return a planned state, in which no filter disagrees with another."""
        accelerations, shapes = np.zeros((len(FILTERS), len(position))), sliding_shapes(velocity)
        accelerations[0] = acceleration
        hysteresis = np.array([shapes["hysteresis"], shapes["presliding"]])
        return cls(position, velocity, accelerations, hysteresis)


class MotionFilter:
    """Runs the filter bank. No one filter suits every sensor, so the model learns their mix."""

    def __init__(self, robot: Robot) -> None:
        """Start with no sample seen."""
        self._robot, self._top_speed = robot, float(robot.speed.max())
        self._motion: Motion
        self._reported: Vector | None
        self._bank: FilterBank
        self._restart(0.0, np.clip(0.0, robot.lower, robot.upper), None)
        self._time = -math.inf

    def update(self, time: float, position: Vector, velocity: Vector | None) -> Motion:
        """Take a sample. A bad one raises and changes nothing; a gap or a jump sets `age` to 0."""
        last, stamped, bank = self._motion, time - self._time, self._bank
        travel = self._robot.unwrapped(position, last.position) - last.position
        distance, fastest = dot(travel, travel), ABSURD * self._top_speed
        if not distance and is_last_reading(stamped, velocity, self._reported, bank.velocity):
            return last._replace(step=0.0)
        plausible = velocity is None or dot(velocity, velocity) < fastest**2
        longest = stamped if stamped > last.step else last.step
        if not (
            1e-6 < stamped <= LONGEST_STEP and plausible and distance < (fastest * longest) ** 2
        ):
            return self._restart(time, position, velocity)

        derivable = last.age > 0.0 or self._reported is not None
        self._time, self._reported = time, velocity
        if velocity is None:
            step = self._steps.step(stamped, travel, bank.velocity, None)
            keep = math.exp(-step / _DERIVED_VELOCITY_LAG) if last.age else 0.0
            velocity = add_scaled(keep * bank.velocity, travel, (1.0 - keep) / step)
        else:
            velocity = without_glitch(velocity, bank.velocity, travel, longest, self._top_speed)
            step = self._steps.step(stamped, travel, bank.velocity, velocity)
        bank.advance(step, travel, velocity, derivable)

        bank.hysteresis[...] = hysteresis = np.minimum(np.maximum(bank.hysteresis, -1.0), 1.0)
        rest = last.rest + step
        if dot(bank.displacement, bank.displacement) > _SAME_POSE**2:
            bank.displacement[...] = rest = 0.0
        activity = min(dot(bank.slope, bank.slope) / MOVING_SPEED**2, 1.0) ** 2
        activity = max(activity, last.activity * math.exp(-step / SETTLING_TIME))
        velocity, accelerations = self._gate.apply(velocity, bank.accelerations, bank.slope, step)
        self._motion = Motion(
            position, velocity, accelerations, hysteresis, step, last.age + step, activity, rest
        )
        return self._motion

    def _restart(self, time: float, position: Vector, velocity: Vector | None) -> Motion:
        if not math.isfinite(time):
            raise SampleError(f"time must be finite, not {time}")
        check_state(self._robot, position, velocity)
        speed = np.zeros(len(position)) if velocity is None else velocity
        self._bank, self._steps = FilterBank(speed), StepEstimator()
        self._gate = StandstillGate(speed)
        self._time, self._reported = time, velocity
        zeros = np.zeros((len(FILTERS), len(position)))
        self._motion = Motion(position, speed, zeros, zeros[:2], activity=0.0)
        return self._motion
