"""The motion of an arm's base, and the arm's dynamics on such a base.

The arm's model has the joints that carry it locked. When they move, or the whole robot does, the
model's root frame is taken to move with the link that the arm stands on. Six-vectors are spatial
(Featherstone 2008), in that frame, with the linear part first.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from dense_armor_ros._common.blas import Vector

_UNKNOWN = np.repeat([1.5, 1.5], 3) ** 2  # in m/s² and rad/s²: a brisk mobile base's accelerations
_NEUTRAL = np.eye(7)[6]  # a free joint's position and quaternion


class BaseMotion(NamedTuple):
    """How the base moves at one sample.

    Attributes:
        acceleration: With gravity as an upward acceleration, as an accelerometer reads it.
        variance: Of that acceleration's error.
        from_imu: Whether it has an accelerometer's bias.
        known: False if it is a mere guess, from which nothing may be learned.
    """

    velocity: Vector
    acceleration: Vector
    variance: Vector
    from_imu: bool = False
    known: bool = True

    @classmethod
    def at_rest(cls, gravity: Sequence[float] | Vector) -> BaseMotion:
        """Return a base that stands still."""
        return cls(np.zeros(6), np.r_[np.negative(gravity), np.zeros(3)], np.zeros(6))

    def in_doubt(self) -> BaseMotion:
        """Allow for any motion beside this one."""
        return self._replace(variance=_UNKNOWN, known=False)


class FloatingArm:
    """An arm's model with a free joint under it."""

    def __init__(self, arm: pin.Model) -> None:
        """Copy the arm's joints and links."""
        self._model = model = pin.Model()
        model.gravity = pin.Motion.Zero()
        model.addJoint(0, pin.JointModelFreeFlyer(), pin.SE3.Identity(), "")
        for index in range(1, arm.njoints):
            placement = arm.jointPlacements[index]
            joint = model.addJoint(
                arm.parents[index] + 1, arm.joints[index], placement, arm.names[index]
            )
            model.appendBodyToJoint(joint, arm.inertias[index], pin.SE3.Identity())
        self._data = model.createData()

    def dynamics(
        self, configuration: Vector, velocity: Vector, acceleration: Vector, base: BaseMotion
    ) -> tuple[Vector, Vector, Vector]:
        """Return the links' regressor, the mass matrix, and the torques per base acceleration."""
        state = _with_base(configuration, velocity, acceleration, base)
        regressor = pin.computeJointTorqueRegressor(self._model, self._data, *state)
        inertia = pin.crba(self._model, self._data, state[0])
        return regressor[6:, 10:], inertia[6:, 6:], inertia[:6, 6:].T

    def torque(
        self, configuration: Vector, velocity: Vector, acceleration: Vector, base: BaseMotion
    ) -> Vector:
        """Return the inverse dynamics."""
        state = _with_base(configuration, velocity, acceleration, base)
        return pin.rnea(self._model, self._data, *state)[6:]


def _with_base(
    configuration: Vector, velocity: Vector, acceleration: Vector, base: BaseMotion
) -> tuple[Vector, Vector, Vector]:
    return (
        np.concatenate((_NEUTRAL, configuration)),
        np.concatenate((base.velocity, velocity)),
        np.concatenate((base.acceleration, acceleration)),
    )
