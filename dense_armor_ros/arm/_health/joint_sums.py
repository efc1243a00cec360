"""Sort each joint's residual by its angle and by time, in constant memory. This module is compiled.

A sample only adds to a few sums. `ripple.py`, `vibration.py` and `binding.py` read them later.
Angles are counted over one turn about each joint's `centre`. Arrays are by joint, and then by the
direction of motion, forward first.
"""

import math

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._signals.motion import Motion

ANGLE_BINS = 4096  # of a turn: enough for 1000 cycles
FRICTION_BINS = 256  # of a turn
TIME_BINS = 256  # of a second
CORNER_ORDER = 20.0  # cycles a turn below which the residual is taken out: that is no ripple
_TURN = 2.0 * np.pi
_CORNER_RATE = 10.0  # rad/s, the same for vibration
_SLIDING = 0.03  # rad/s or m/s from which a joint counts
_LARGEST_GAIN = 0.1  # of those high-passes for one sample, lest a slow stream lose its lines
_SPIKE = 4.0  # times the usual size, at which a residual is clipped
_PASS_GAIN = 0.3  # by which one pass through a bin moves its friction toward what it shows


class JointSums:
    """Keeps the sums.

    Attributes:
        ripple, travel: By angle: the high-passed residual times the travel; the travel alone.
        friction, passes: By angle: the residual along the motion; how often the bin was crossed.
        largest_step: The most that one pass can show beyond twice the friction so far.
        by_time: The high-passed residual times the time step, over the present second.
        seconds, samples, speed_in_second: How much of that second there is, and the travel in it.
        touched: Whether it had a contact or a stop.
        sliding: Rows of seconds slid, and of speed and absolute torque times those seconds.
        agreement: Rows of the predicted ripple times the residual, and times itself.
    """

    def __init__(self, centre: Vector, usual_error: Vector) -> None:
        """Start empty. Errors of different joints are compared in units of `usual_error`."""
        joints = len(centre)
        self.centre = self._centre = centre
        self.usual_error = self._usual_error = usual_error.copy()
        self.largest_step = self._largest_step = np.full(joints, np.inf)
        self.ripple = self._ripple = np.zeros((joints, 2, ANGLE_BINS))
        self.travel = self._travel = np.zeros((joints, 2, ANGLE_BINS))
        self.friction = self._friction = np.zeros((joints, 2, FRICTION_BINS))
        self.passes = self._passes = np.zeros((joints, 2, FRICTION_BINS))
        self.by_time = self._by_time = np.zeros((joints, TIME_BINS))
        self.speed_in_second = self._speed_in_second = np.zeros(joints)
        self.sliding = self._sliding = np.zeros((3, joints))
        self.agreement = self._agreement = np.zeros((2, joints))
        self._slow = np.zeros((2, joints))  # the low-passes: over travel, and over time
        self._size = usual_error.copy()
        self.start_second()

    def start_second(self) -> None:
        """Clear the sums by time."""
        self.by_time[:] = 0.0
        self.speed_in_second[:] = 0.0
        self.seconds = 0.0
        self.samples = 0
        self.touched = False

    def add(
        self,
        motion: Motion,
        torque: Vector,
        residual: Vector,
        predicted_ripple: Vector,
        step: float,
        touched: bool,
    ) -> None:
        """Take a sample. The residual has all of the ripple in it."""
        position = motion.typed_position
        velocity = motion.typed_velocity
        energy = 0.0
        for j in range(len(residual)):
            energy += (residual[j] / self._usual_error[j]) ** 2
        self._add_by_time(residual, velocity, step)
        self.touched |= touched or not motion.moving
        for j in range(len(residual)):
            speed = abs(velocity[j])
            if speed < _SLIDING:
                continue
            way = 0 if velocity[j] > 0.0 else 1
            turns = (position[j] - self._centre[j]) / _TURN + 0.5
            turns -= math.floor(turns)
            own = (residual[j] / self._usual_error[j]) ** 2
            if energy - own < max(0.25 * own, 4.0 * len(residual)):  # else a force is at work
                self._add_friction(j, way, turns, (1 - 2 * way) * residual[j], speed * step)
            if not touched:
                fast = self._add_ripple(j, way, turns, residual[j], speed * step)
                self._agreement[0, j] += step * predicted_ripple[j] * fast
                self._agreement[1, j] += step * predicted_ripple[j] ** 2
                self._sliding[0, j] += step
                self._sliding[1, j] += step * speed
                self._sliding[2, j] += step * abs(torque[j])

    def _add_by_time(self, residual: Vector, velocity: Vector, step: float) -> None:
        bins = self._by_time.shape[1]
        place = min(int(self.seconds * bins + 0.5), bins - 1)
        for j in range(len(residual)):
            self._slow[1, j] += min(_CORNER_RATE * step, _LARGEST_GAIN) * (
                residual[j] - self._slow[1, j]
            )
            self._by_time[j, place] += step * (residual[j] - self._slow[1, j])
            self._speed_in_second[j] += step * abs(velocity[j])
        self.seconds += step
        self.samples += 1

    def _add_ripple(self, j: int, way: int, turns: float, residual: float, travel: float) -> float:
        """Also return the high-passed residual."""
        self._slow[0, j] += min(CORNER_ORDER * travel, _LARGEST_GAIN) * (
            residual - self._slow[0, j]
        )
        fast = residual - self._slow[0, j]
        largest = _SPIKE * self._size[j]
        self._size[j] += min(travel, _LARGEST_GAIN) * (abs(fast) - self._size[j])
        fast = min(max(fast, -largest), largest)
        bins = self._ripple.shape[2]
        place = min(int(turns * bins), bins - 1)
        self._ripple[j, way, place] += travel * fast
        self._travel[j, way, place] += travel
        return fast

    def _add_friction(self, j: int, way: int, turns: float, friction: float, travel: float) -> None:
        bins = self._friction.shape[2]
        place = min(int(turns * bins), bins - 1)
        share = min(travel * bins / _TURN, 1.0)
        before = self._friction[j, way, place]
        most = self._largest_step[j] + abs(before)  # so that one push each way is no binding
        change = min(max(friction - before, -most), most)
        self._friction[j, way, place] += _PASS_GAIN * share * change
        self._passes[j, way, place] += share
