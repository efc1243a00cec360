"""From a sample to a `Motion`, using no later sample, at any rate. This module is compiled."""

import math

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.base import BaseMotion
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.ranges import ABSURD, check_state
from dense_armor_ros._signals import LONGEST_STEP
from dense_armor_ros._signals.filter_bank import FilterBank
from dense_armor_ros._signals.friction import (
    BREAKAWAY_SPEED,
    GEAR_HYSTERESIS,
    PRESLIDING,
    RELAXING_TIME,
)
from dense_armor_ros._signals.motion import MOVING_SPEED, SETTLING_TIME, Motion
from dense_armor_ros._signals.motion_table import (
    ACCELERATIONS,
    HYSTERESIS,
    POSITION,
    ROWS,
    STANDING,
    VELOCITY,
    motion_table,
)
from dense_armor_ros._signals.repeats import is_last_reading
from dense_armor_ros._signals.steps import StepEstimator
from dense_armor_ros._signals.velocity_filter import VelocityFilter
from dense_armor_ros.errors import SampleError

_SHORTEST_STEP = 1e-6  # s: a derivative over less than this is all noise
_SAME_POSE = 0.02  # rad or m within which the arm has not left its pose


class MotionFilter:
    """Runs the filter bank. No one filter suits every sensor, so the model learns their mix."""

    def __init__(self, robot: Robot) -> None:
        """Start with no sample seen."""
        self._robot = robot
        self._top_speed = float(robot.speed_limit.max())
        self._restart(0.0, np.clip(0.0, robot.lower, robot.upper), None, None)
        self._time = -math.inf

    def _restart(
        self, time: float, position: Vector, reported: Vector | None, base: BaseMotion | None
    ) -> Motion:
        if not math.isfinite(time):
            raise SampleError(f"time must be finite, not {time}")
        check_state(self._robot, position, reported)
        joints = len(position)
        velocity = np.zeros(joints) if reported is None else reported
        self._bank = FilterBank(velocity)
        self._steps = StepEstimator()
        self._velocity = VelocityFilter(velocity, self._top_speed)
        self._time = time
        self._reported = reported
        self._step = self._age = self._activity = self._rest = 0.0
        self._travel = np.zeros(joints)
        self._from_pose = np.zeros(joints)
        self._standing = np.zeros(joints)
        self._motion = Motion(motion_table(position, velocity, 0.0, 0.0), activity=0.0, base=base)
        return self._motion

    def update(
        self, time: float, position: Vector, reported: Vector | None, base: BaseMotion | None = None
    ) -> Motion:
        """Take a sample. A bad one raises and changes nothing; a gap or a jump sets `age` to 0."""
        last = self._motion
        stamped = time - self._time
        bank = self._bank
        distance = self._measure_travel(position)
        if not distance and is_last_reading(stamped, reported, self._reported, bank.velocity):
            return last
        longest = max(stamped, self._step)
        fastest = ABSURD * self._top_speed
        table = typed = np.empty((ROWS, len(position)))  # the second name is typed when compiled
        cleaned = typed[VELOCITY]
        filtered = typed[ACCELERATIONS:]
        plausible = reported is None or _copy(reported, cleaned) < fastest * fastest
        if not (_SHORTEST_STEP < stamped <= LONGEST_STEP and plausible):
            return self._restart(time, position, reported, base)
        if not distance < fastest * longest:
            return self._restart(time, position, reported, base)

        table[POSITION] = position
        travel = self._travel
        before = bank.velocity
        if reported is None:
            # An unchanged position may be a held reading, which tells nothing of the arm's period.
            step = self._steps.step(stamped, travel, before, None) if distance else stamped
            self._velocity.derive(cleaned, before, travel, step, self._age > 0.0)
        else:
            self._velocity.remove_glitches(cleaned, before, travel, longest)
            step = self._steps.step(stamped, travel, before, cleaned)
        bank.advance(step, travel, cleaned, self._age > 0.0 or self._reported is not None, filtered)
        self._velocity.gate_standstill(cleaned, filtered, bank.slope, step)

        self._time = time
        self._reported = reported
        self._step = step
        self._age += step
        self._follow_rest(step)
        self._follow_hysteresis(typed[HYSTERESIS:ACCELERATIONS])
        self._follow_standing(cleaned, step, typed[STANDING])
        self._motion = Motion(table, self._age, self._activity, self._rest, base, reported is None)
        return self._motion

    def _measure_travel(self, position: Vector) -> float:
        """Set each joint's travel since the last sample, and return its length."""
        before = self._motion.typed_position
        now = self._robot.unwrapped(position, self._motion.position)
        squares = 0.0
        for j in range(len(self._travel)):
            self._travel[j] = now[j] - before[j]
            squares += self._travel[j] * self._travel[j]
        return math.sqrt(squares)

    def _follow_rest(self, step: float) -> None:
        """Update the activity, and the time in one pose."""
        squared_speed = squared_distance = 0.0
        for j in range(len(self._travel)):
            self._from_pose[j] += self._travel[j]
            squared_distance += self._from_pose[j] ** 2
            squared_speed += self._bank.slope[j] ** 2
        self._rest += step
        if squared_distance > _SAME_POSE**2:
            self._from_pose[:] = 0.0
            self._rest = 0.0
        activity = min(squared_speed / MOVING_SPEED**2, 1.0) ** 2
        self._activity = max(activity, self._activity * math.exp(-step / SETTLING_TIME))

    def _follow_hysteresis(self, out: Vector) -> None:
        """Write the h of `friction.py`: the travel in widths, held between -1 and 1."""
        before = self._motion.typed_hysteresis
        for row in range(2):
            width = PRESLIDING if row else GEAR_HYSTERESIS
            for j in range(len(self._travel)):
                moved = before[row, j] + self._travel[j] / width
                out[row, j] = min(max(moved, -1.0), 1.0)

    def _follow_standing(self, velocity: Vector, step: float, out: Vector) -> None:
        """Write `Motion.typed_standing`."""
        keep = math.exp(-step / RELAXING_TIME)
        for j in range(len(velocity)):
            stands = abs(velocity[j]) < BREAKAWAY_SPEED
            self._standing[j] = keep * self._standing[j] + (1.0 - keep) * stands
            out[j] = stands * self._standing[j]


def _copy(values: Vector, out: Vector) -> float:
    """Copy a vector, and return its squared length."""
    squares = 0.0
    for j in range(len(out)):
        out[j] = values[j]
        squares += values[j] * values[j]
    return squares
