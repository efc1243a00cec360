"""Follow the motion of the arm's base, from the joints that carry it and from an IMU.

Each source comes at its own rate, and holds until its next reading. The acceleration that they give
together is low-passed twice. The first result is used. The second differs from it by about as much
as it lags itself, plus some noise, and so that difference gives the variance. An IMU also errs by
a share of each quick acceleration, since a base flexes, and the IMU's place is not quite known.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.message import ImuReading, Message
from dense_armor_ros._common.text import listed
from dense_armor_ros._robot.base import BaseMotion
from dense_armor_ros._robot.carrier import ROOT, Carrier
from dense_armor_ros._robot.model import GRAVITY, Robot
from dense_armor_ros._stream.imu_noise import ImuNoise
from dense_armor_ros._stream.joints import urdf_frame
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros.arm._internal import Model
from dense_armor_ros.errors import SampleError, SettingError

_SMOOTHING = 0.015  # s, of each low-pass
_VARIANCE_MEMORY = 0.08  # s
_TILT_MEMORY = 0.5  # s over which the acceleration averages to gravity alone
_IMU_ERROR = 0.25  # of how far the linear acceleration is from that average
_LONGEST_PERIOD = 1.0  # s between two readings of a joint, beyond which they give no derivative
_IMU_SILENCE = 0.15  # s without a reading, after which the IMU has stopped
_JOINT_SILENCE = 5.0  # periods, the same for a joint, and at least as long
_STANDING = 0.02  # rad/s or m/s below which a joint or the base stands
_STEADY = 0.3  # m/s² or rad/s² within which a standing base's acceleration stays
_LARGEST = 1e3  # in SI units: a greater velocity or acceleration is no reading
_GRAVITY_FACTOR = 2.0  # within which an accelerometer's mean must be 9.81 m/s²


class _Signal:
    """A value that comes at its own rate, and its derivative."""

    def __init__(self, zero: Any) -> None:
        self.value = self.slope = self._zero = zero
        self.period = 0.0
        self.age = math.inf  # in the time of the arm's samples
        self._stamp = math.nan

    def take(self, value: Any, stamp: float) -> None:
        step = self.age if stamp == self._stamp else stamp - self._stamp  # stamps can be stuck
        if 0.0 < step <= _LONGEST_PERIOD:
            self.slope = (value - self.value) / step
            self.period = step
        elif step:
            self.slope = self._zero
        self.value = value
        self.age = 0.0
        self._stamp = stamp


class _CarrierJoint:
    """A joint's latest position and velocity. Without a reported velocity, it is derived."""

    def __init__(self, position: float, turns: bool) -> None:
        self.position = _Signal(0.0)
        self.position.value = position
        self.velocity = _Signal(0.0)
        self.heard = False
        self._turns = turns
        self._reports_velocity = False

    def take(self, position: float, velocity: float, stamp: float) -> None:
        if self._turns and self.heard:
            before = self.position.value
            position = before + math.remainder(position - before, math.tau)
        self.heard = True
        self.position.take(position, stamp)
        self._reports_velocity |= 0.0 < abs(velocity) < _LARGEST
        reported = self._reports_velocity and abs(velocity) < _LARGEST
        self.velocity.take(velocity if reported else self.position.slope, stamp)

    @property
    def silent(self) -> bool:
        return self.position.age > max(_JOINT_SILENCE * self.position.period, _IMU_SILENCE)

    @property
    def lost(self) -> bool:
        """Whether it fell silent in motion. A joint that stands need not report."""
        return self.silent and abs(self.velocity.value) > _STANDING

    def advance(self, step: float) -> tuple[float, float, float]:
        """Return the position, velocity and acceleration at this sample."""
        velocity = self.velocity
        state = self.position.value, 0.0, 0.0
        if not self.silent:
            state = state[0] + velocity.value * velocity.age, velocity.value, velocity.slope
        self.position.age += step
        velocity.age += step
        return state


class Base:
    """Takes readings as they come, and gives the base's motion for each sample of the arm.

    Attributes:
        has_imu: Whether one is set, or has been heard.
        motion: That of the latest sample, or None for a fixed base.
        readings: For clips: each carrier joint's position and velocity that came with that sample.
        imu_reading: The same for the IMU, if there is one, with NaN if nothing came.
    """

    def __init__(self, robot: Robot, settings: Settings) -> None:
        """Start with no reading."""
        self._robot = robot
        self._prefix = settings.joint_prefix
        self._carrier = carrier = Carrier(robot)
        joints = map(_CarrierJoint, carrier.locked.tolist(), carrier.turns)
        self._joints = dict(zip(carrier.names, joints, strict=True))
        self.has_imu = bool(settings.imu)
        self._given_frame = settings.imu_frame
        self._frame_prefix = settings.frame_prefix
        self._imu_frame = self._imu_link = ""
        self._imu_place = ROOT
        if settings.imu_frame:
            try:
                self._place_imu(settings.imu_frame)
            except SampleError as error:
                raise SettingError(f"imu_frame cannot be used: {error}") from None
        self._imu_error = ""
        self._gyroscope = _Signal(np.zeros(3))
        self._accelerometer = robot.fixed_base.acceleration[:3]
        self._noise = ImuNoise(_SMOOTHING)
        self._new_imu: list[Vector] = []
        self._new_readings: dict[str, tuple[float, float]] = {}
        self._filtered: Vector | None = None  # rows: once, twice, and over `_TILT_MEMORY`
        self._variance = np.zeros(6)
        self._mean_force = -GRAVITY[2]
        self.motion: BaseMotion | None = None
        self.readings: dict[str, tuple[float, float]] = {}
        self.imu_reading: ImuReading | None = None

    @property
    def heard(self) -> list[str]:
        """The carrier's joints that have been reported."""
        return [name for name, joint in self._joints.items() if joint.heard]

    @property
    def is_moving(self) -> bool:
        """Whether the base moves, or may."""
        if self.motion is None or self._filtered is None:
            return self.motion is not None
        accelerates = abs(self._filtered[1] - self._filtered[2]).max() > _STEADY
        turns = abs(self.motion.velocity[3:]).max() > 2.0 * _STANDING
        return bool(accelerates or turns or not self.motion.known)

    def gravity(self, model: Model) -> Vector | None:
        """Return the present gravity in the axes of the arm's root, or None for a fixed base."""
        if self._filtered is None:
            return None
        bias = model.regressor.named(model.kalman.mean)["imu_bias"]
        return bias * self.has_imu - self._filtered[2, :3]

    def take_joints(self, message: Message) -> None:
        """Take any joint state, whether it has joints of the carrier or not."""
        if not self._joints:
            return
        for index, name in enumerate(message.names[: len(message.position)]):
            name = name if name in self._joints else name.removeprefix(self._prefix)
            if name in self._joints and math.isfinite(position := float(message.position[index])):
                velocity = (
                    float(message.velocity[index]) if index < len(message.velocity) else math.nan
                )
                self._joints[name].take(position, velocity, message.stamp)
                self._new_readings[name] = position, velocity

    def take_imu(self, reading: ImuReading) -> None:
        """Take a reading. One that is of no use counts as none."""
        self.has_imu = True
        values = np.array(reading.values, float)
        try:
            if not self._given_frame and reading.frame != self._imu_frame:
                self._place_imu(reading.frame)
            if not abs(values).max() < _LARGEST:
                raise SampleError("its linear acceleration or angular velocity is missing")
        except SampleError as error:
            self._imu_error = str(error)
            return
        self._mean_force += 0.02 * (math.hypot(*values[:3].tolist()) - self._mean_force)
        if not 1.0 / _GRAVITY_FACTOR < self._mean_force / -GRAVITY[2] < _GRAVITY_FACTOR:
            self._imu_error = "its acceleration must be in m/s², with gravity: 9.81 upward at rest"
            return
        self._imu_error = ""
        self._noise.add(values)
        self._gyroscope.take(values[3:], reading.stamp)
        self._new_imu = [*self._new_imu[-100:], values]

    def advance(self, step: float) -> BaseMotion | None:
        """Go on to a sample of the arm, that many seconds after the one before."""
        if not (self.has_imu or (self._joints and self.heard)):
            return None
        self.readings = self._new_readings
        self._new_readings = {}
        if self.has_imu:
            self._take_new_imu()
        known = not any(self.problems())
        periods = [joint.position.period for joint in self._joints.values() if not joint.silent]
        velocity, acceleration = self._combined(step)
        if known:
            self._filter(acceleration, step, max([self._gyroscope.period, *periods]))
            assert self._filtered is not None
            once, _, slow = self._filtered
            if self.has_imu:
                once = slow + self._noise.kept(once - slow, step, self._gyroscope.period)
            self.motion = BaseMotion(velocity, once, self._variance, self.has_imu)
        elif self._filtered is None:
            self.motion = self._robot.fixed_base.in_doubt()
        else:
            tilted = BaseMotion.at_rest(-self._filtered[2, :3])
            self.motion = tilted._replace(from_imu=self.has_imu).in_doubt()
        return self.motion

    def problems(self) -> Iterator[tuple[str, str]]:
        """Yield a key and a sentence for each reason why the base's motion is not known."""
        result = "so nothing is learned, and only hard contacts are felt"
        if self.has_imu and self._gyroscope.age > _IMU_SILENCE:
            if self._imu_error:
                yield "imu", f"the IMU cannot be used, {result}: {self._imu_error}"
            else:
                state = "has stopped" if self._gyroscope.age < math.inf else "has sent nothing"
                yield "imu", f"the IMU {state}, {result}: check its driver, and the parameter imu"
        if lost := [name for name, joint in self._joints.items() if joint.lost]:
            yield "carrier", f"{listed(lost)} fell silent in motion, {result}: check its driver"

    def _place_imu(self, frame: str) -> None:
        """Find the IMU's link. Gazebo calls a sensor's frame `model::link::sensor`."""
        parts = frame.split("::")
        link = parts[-2] if len(parts) > 2 else frame
        link = urdf_frame(self._robot.urdf, link, self._frame_prefix)
        self._imu_place = self._carrier.place_of(link)
        self._imu_frame = frame
        self._imu_link = link

    def _take_new_imu(self) -> None:
        """Average the accelerations that have come since the sample before."""
        values = np.full(6, math.nan)
        if self._new_imu:
            self._accelerometer = np.add.reduce(self._new_imu)[:3] / len(self._new_imu)
            values = np.concatenate((self._accelerometer, self._gyroscope.value))
        self._new_imu = []
        frame = "" if self._imu_place.is_root else self._imu_link
        self.imu_reading = ImuReading(math.nan, frame, values)

    def _combined(self, step: float) -> tuple[Vector, Vector]:
        """Return the base's velocity and acceleration by the latest readings."""
        velocity, acceleration = self._robot.fixed_base[:2]
        if self.has_imu:
            velocity = np.concatenate((np.zeros(3), self._gyroscope.value))
            acceleration = np.concatenate((self._accelerometer, self._gyroscope.slope))
            self._gyroscope.age += step
        joints = np.array([joint.advance(step) for joint in self._joints.values()]).T
        velocity, acceleration = self._carrier.motion_of_base(
            self._imu_place, velocity, acceleration, joints
        )
        if self.has_imu and not any(self._robot.gravity):  # the driver takes gravity off the effort
            acceleration[:3] += GRAVITY
        return velocity, acceleration

    def _filter(self, acceleration: Vector, step: float, period: float) -> None:
        before = np.tile(acceleration, (3, 1)) if self._filtered is None else self._filtered
        keep = math.exp(-step / _SMOOTHING)
        once = acceleration + keep * (before[0] - acceleration)
        twice = once + keep * (before[1] - once)
        slow = acceleration + math.exp(-step / _TILT_MEMORY) * (before[2] - acceleration)
        self._filtered = np.array((once, twice, slow))
        # A derivative is half a period late when it comes, and is then held for a whole one.
        squares = np.square((once - twice) * (1.0 + period / _SMOOTHING))
        if self.has_imu:
            squares[:3] += np.square(_IMU_ERROR * (once - slow)[:3])
        self._variance = squares + math.exp(-step / _VARIANCE_MEMORY) * (self._variance - squares)
