"""Rigid-body dynamics of the arm's joints, and the scales that follow from them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np
import pinocchio as pin

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.declare import Spec, unknown
from dense_armor_ros._robot.base import BaseMotion, FloatingArm
from dense_armor_ros._robot.tool import carrier, find_tip, finger_links
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros.errors import SettingError

GRAVITY = (0.0, 0.0, -9.81)
NOMINAL_ERROR = 0.005  # of the effort limit: about the error that a good model leaves
_MOST_JOINTS = 48
_USUAL_BUILD = 12.0  # kg of arm per m² of reach, where the URDF gives no mass
_FASTEST = 15.0  # rad/s or m/s; a larger velocity limit is a placeholder
_USUAL_SPEED = 2.0
_MOST_TURNS = 1e5  # rad through which a joint may have turned, if it may be endless
_FULL_TURN = 6.2  # rad; URDFs give endless joints limits of ±pi or ±2 pi, rounded either way


class Robot:
    """The chosen joints of a URDF. The others are locked, and their links ride along.

    Attributes:
        names: The joints, parents first. Every vector has one entry for each, in this order.
        continuous, endless: Which joints are of that type; which have no real end stops.
        full_turn: Which joints can turn all the way round, and so may in truth be endless.
        lower, upper, middle: Position limits, one turn for an endless joint; their mean.
        plausible: For each joint, the two positions beyond which a reading cannot be true.
        speed_limit, effort_limit: The URDF's, or estimates where those are implausible.
        nominal_error: Each joint's unit of torque, in which one constant suits arms of any size.
        tip, tip_frame: The id and the name of the frame where wrench and payload are given.
        tip_placement: That frame's pose in the link that carries it.
        tip_link, tip_parameters: That link's index, and the regressor's columns for it.
        load_to_link: Turns a row of ten parameters in the tip frame into those of that link.
        inertial: The URDF's ten parameters for each link, in pinocchio's order.
        gravity, load_gravity: What acts on the links, as far as the effort shows; and on a load.
            They differ if the driver takes the arm's own weight off the effort.
        reach: The length of the stretched arm.
        masses, mass: The links' masses, or a guess at them if the URDF has none; their sum.
    """

    def __init__(
        self,
        urdf: Urdf,
        joints: Iterable[str] | None = None,
        gravity: Sequence[float] = GRAVITY,
        tip_frame: str = "",
        load_gravity: Sequence[float] = GRAVITY,
    ) -> None:
        """Reduce the URDF's model to `joints`, by default all of the arm's."""
        self.urdf = urdf
        self.model = model = _reduce(urdf, urdf.arm_joints if joints is None else list(joints))
        self.names: tuple[str, ...] = tuple(model.names)[1:]
        self.size = len(self.names)
        self.data = model.createData()
        self.tip = find_tip(model, tip_frame, finger_links(urdf.model, urdf.arm_joints))
        self.tip_frame: str = model.frames[self.tip].name
        self.tip_placement = model.frames[self.tip].placement.copy()
        self.tip_link = carrier(model, self.tip) - 1
        self.tip_parameters = slice(10 * self.tip_link, 10 * self.tip_link + 10)
        self.load_to_link = _change_of_frame(self.tip_placement)
        self.inertial = np.array([link.toDynamicParameters() for link in model.inertias][1:])
        lengths = [*list(model.jointPlacements)[2:], self.tip_placement]
        self.reach = max(sum(math.hypot(*pose.translation) for pose in lengths), 0.1)
        self.masses = self.inertial[:, 0]
        self._solid = model
        if not self.masses.any():
            self.masses = (
                _USUAL_BUILD * self.reach**2 / self.size * np.linspace(1.5, 0.5, self.size)
            )
            self._solid = model.copy()
            for joint, mass in enumerate(self.masses, 1):
                self._solid.inertias[joint] = pin.Inertia.FromSphere(mass, 0.1 * self.reach)

        self.mass = float(self.masses.sum())
        self._slots = np.array(list(model.idx_qs)[1:])
        self.continuous = np.array(list(model.nqs)[1:]) == 2
        self._has_continuous = model.nq != model.nv
        lower = model.lowerPositionLimit[self._slots]
        upper = model.upperPositionLimit[self._slots]
        self.endless = endless = self.continuous | (upper <= lower) | (upper - lower > 100.0)
        self.lower = np.where(endless, -np.pi, lower)
        self.upper = np.where(endless, np.pi, upper)
        self.full_turn = self.upper - self.lower > _FULL_TURN
        slack = np.where(self.full_turn, _MOST_TURNS, 2 * np.pi)
        self.plausible = np.transpose([self.lower - slack, self.upper + slack]).tolist()
        self.middle = (self.lower + self.upper) / 2
        speed = model.velocityLimit
        self.speed_limit = np.where((speed > 0) & (speed <= _FASTEST), speed, _USUAL_SPEED)
        self.effort_limit = self._plausible_effort_limit()
        self.nominal_error = NOMINAL_ERROR * self.effort_limit
        self.gravity = tuple(gravity)
        self.load_gravity = self.gravity if any(gravity) else tuple(load_gravity)
        self.fixed_base = BaseMotion.at_rest(gravity)
        self._still = np.zeros(self.size)
        self._weightless, self._under_load_gravity = model.copy(), model.copy()
        self._weightless.gravity.linear = np.zeros(3)
        self._under_load_gravity.gravity.linear = np.array(self.load_gravity, dtype=float)
        model.gravity.linear = np.array(gravity, dtype=float)

    @cached_property
    def bearing_joint(self) -> int:
        """The revolute joint that bears the most weight, which is where a counterbalance goes."""
        turns = ["ModelP" not in joint.shortname() for joint in list(self.model.joints)[1:]]
        return int(np.argmax(self._weight_borne * turns))

    @property
    def weightless_joints(self) -> list[str]:
        """Those to which gravity gives no torque in any pose, such as an upright first joint."""
        return [name for name, own in zip(self.names, self._weight_borne, strict=True) if not own]

    @cached_property
    def _weight_borne(self) -> Vector:
        still = np.zeros(self.size)
        weights = [self.torque(state[0], still, still).copy() for state in self.typical_states(30)]
        return np.linalg.norm(weights, axis=0).round(6)

    @property
    def is_chain(self) -> bool:
        """Whether the joints form one arm, and no tree."""
        return list(self.model.parents)[1:] == list(range(self.size))

    def configuration(self, position: Vector) -> Vector:
        """Convert to pinocchio's form, where a continuous joint is a cosine and a sine."""
        if not self._has_continuous:
            return position
        slots = self._slots[self.continuous]
        angles = position[self.continuous]
        configuration = np.empty(self.model.nq)
        configuration[self._slots] = position
        configuration[slots] = np.cos(angles)
        configuration[slots + 1] = np.sin(angles)
        return configuration

    def unwrapped(self, position: Vector, near: Vector) -> Vector:
        """Add whole turns to the continuous joints, to bring them as close as can be to `near`."""
        if not self._has_continuous:
            return position
        return position - 2 * np.pi * self.continuous * np.round((position - near) / (2 * np.pi))

    def torque(self, position: Vector, velocity: Vector, acceleration: Vector) -> Vector:
        """Return the inverse dynamics."""
        return pin.rnea(self.model, self.data, self.configuration(position), velocity, acceleration)

    def dynamics(
        self, position: Vector, velocity: Vector, acceleration: Vector
    ) -> tuple[Vector, Vector]:
        """Return the torque per unit of each link's ten parameters, and the mass matrix."""
        model = self.model
        data = self.data
        if self._has_continuous:
            position = self.configuration(position)
        regressor = pin.computeJointTorqueRegressor(model, data, position, velocity, acceleration)
        inertia = pin.crba(self._solid, data, position)
        if self.size == 1:  # pinocchio gives a matrix of one row as a vector
            return regressor.reshape(1, -1), inertia.reshape(1, 1)
        return regressor, inertia

    def acceleration_regressor(self, position: Vector, acceleration: Vector) -> Vector:
        """Return the part of the links' regressor that is in proportion to the acceleration."""
        return self._regressor_at_rest(self._weightless, position, acceleration)

    def gravity_regressor(self, position: Vector, base: BaseMotion | None = None) -> Vector:
        """Return the links' regressor for an arm that stands, on its own base or on that one."""
        if base:
            return self.dynamics_on(base, position, self._still, self._still)[0]
        return self._regressor_at_rest(self.model, position, self._still)

    def weight_regressor(self, position: Vector) -> Vector:
        """Return the torques that hold a load's mass and first moments against `load_gravity`."""
        links = self._regressor_at_rest(self._under_load_gravity, position, self._still)
        return self.load_to_link[:4] @ links[:, self.tip_parameters].T

    def _regressor_at_rest(
        self, model: pin.Model, position: Vector, acceleration: Vector
    ) -> Vector:
        state = self.configuration(position), self._still, acceleration
        return pin.computeJointTorqueRegressor(model, self.data, *state).reshape(self.size, -1)

    def dynamics_on(
        self, base: BaseMotion, position: Vector, velocity: Vector, acceleration: Vector
    ) -> tuple[Vector, Vector, Vector]:
        """Return the same on a moving base, and the torques per unit of its acceleration."""
        return self._floating.dynamics(self.configuration(position), velocity, acceleration, base)

    def torque_from(self, base: BaseMotion, position: Vector, velocity: Vector) -> Vector:
        """Return what a base's motion adds to the torque on one that is fixed."""
        state = self.configuration(position), velocity, 0.0 * velocity
        return self._floating.torque(*state, base) - self._floating.torque(*state, self.fixed_base)

    def gravity_from_mount(self, gravity: Sequence[float]) -> Vector:
        """Turn gravity from the axes of the link that the arm stands on into those of the root."""
        frames = self.model.frames
        mount = frames[self.model.getFrameId(self.names[0], pin.FrameType.JOINT)]
        link = mount.parentFrame if hasattr(mount, "parentFrame") else mount.previousFrame
        return frames[link].placement.rotation @ np.array(gravity, float)

    @cached_property
    def _floating(self) -> FloatingArm:
        return FloatingArm(self._solid)

    def tip_jacobian(self, position: Vector, base_axes: bool = False) -> Vector:
        """Return the 6-row Jacobian of the tip, in its own axes or in the base's."""
        axes = pin.LOCAL_WORLD_ALIGNED if base_axes else pin.LOCAL
        configuration = self.configuration(position)
        jacobian = pin.computeFrameJacobian(self.model, self.data, configuration, self.tip, axes)
        return jacobian.reshape(6, self.size)

    def rotation_to(self, frame: int, position: Vector) -> Vector:
        """Return the matrix that turns a vector from the tip's axes into those of a frame."""
        pin.framesForwardKinematics(self.model, self.data, self.configuration(position))
        return self.data.oMf[frame].rotation.T @ self.data.oMf[self.tip].rotation

    def tip_position(self, position: Vector) -> Vector:
        """Return where the tip is, in the base's frame."""
        pin.forwardKinematics(self.model, self.data, self.configuration(position))
        return pin.updateFramePlacement(self.model, self.data, self.tip).translation.copy()

    def distance(self, position: Vector, other: Vector) -> float:
        """Return how far two poses are apart, over all joints."""
        return math.dist(self.unwrapped(position, other).tolist(), other.tolist())

    def kilogram_at(self, centre: Vector, radius: float = 0.0) -> Vector:
        """Return the ten parameters of a ball of 1 kg, given its centre in the tip frame."""
        ball = pin.Inertia(1.0, centre, 0.4 * radius**2 * np.eye(3))
        return self.tip_placement.act(ball).toDynamicParameters()

    def typical_states(self, count: int) -> Vector:
        """Spread positions, velocities and accelerations over the limits, the same each call."""
        unit = np.random.RandomState(0).uniform(-1.0, 1.0, (count, 3, self.size))
        half_range = [(self.upper - self.lower) / 2, 0.6 * self.speed_limit, 1.5 * self.speed_limit]
        states = unit * half_range
        states[:, 0] += self.middle
        return states

    def moves_like(self, other: Robot) -> bool:
        """Tell whether a robot with the same joints has the same dynamics and scales."""
        scales = [np.r_[robot.effort_limit, robot.speed_limit] for robot in (self, other)]
        return np.allclose(scales[0], scales[1]) and all(
            np.allclose(self.torque(*state), other.torque(*state), rtol=1e-6, atol=1e-6)
            for state in self.typical_states(5)
        )

    def _plausible_effort_limit(self) -> Vector:
        """Hold the effort limits, often 0 or 1000 in a URDF, near what the links' weight needs."""
        needed = np.max([np.abs(self.torque(*state)) for state in self.typical_states(100)], axis=0)
        limits = self.model.effortLimit
        outstretched = 0.25 * 9.81 * self.masses.sum() * self.reach
        most = max(needed.max(), outstretched)
        believable = (limits > 0) & (limits < 10.0 * most)
        # Where a limit is not believed, the joint is still as strong as those that it carries.
        subtrees = [np.array(list(joints)) - 1 for joints in list(self.model.subtrees)[1:]]
        carried = [np.max(limits[joints] * believable[joints]) for joints in subtrees]
        guess = np.maximum(np.maximum(2.0 * needed, 0.4 * most), carried)
        return np.where(believable, np.maximum(limits, needed), guess)


def _change_of_frame(placement: pin.SE3) -> Vector:
    """Return the linear map of a body's ten parameters, as a row, into the parent's frame."""
    ball = pin.Inertia.FromSphere(1.0, 1.0).toDynamicParameters()  # keeps each mass above zero
    bodies = (pin.Inertia.FromDynamicParameters(p) for p in [ball, *(ball + np.eye(10))])
    base, *moved = (placement.act(body).toDynamicParameters() for body in bodies)
    return np.array(moved) - base


def checked_gravity(gravity: Iterable[float], name: str = "gravity") -> tuple[float, ...]:
    """Refuse anything but three finite numbers."""
    values = Spec(GRAVITY, "Gravity.").check(name, gravity)
    if len(values) != 3:
        raise SettingError(f"{name} must have 3 values, not {len(values)}")
    return tuple(values)


def locked_pose(model: pin.Model) -> Vector:
    """Return where joints are locked: at zero, or at the limit nearest to it."""
    return np.clip(pin.neutral(model), model.lowerPositionLimit, model.upperPositionLimit)


def _reduce(urdf: Urdf, joints: Sequence[str]) -> pin.Model:
    """Lock every other joint."""
    for name in joints:
        if name not in urdf.moving_joints:
            raise unknown("joint", name, urdf.moving_joints)
    if not joints:
        raise SettingError(f"joints is empty; choose from {', '.join(urdf.arm_joints)}")
    if len(joints) > _MOST_JOINTS:
        raise SettingError(
            f"{len(joints)} joints are over the {_MOST_JOINTS} that one learner takes: "
            "pick an arm with joints or joint_prefix"
        )
    full = urdf.model.copy()
    locked = [index for index in range(1, full.njoints) if full.names[index] not in joints]
    # The reduction finds frames by name alone, and a link may have the name of a joint.
    _rename_links(full, lambda name: f"link {name}")
    reduced = pin.buildReducedModel(full, locked, locked_pose(full))
    _rename_links(reduced, lambda name: name.removeprefix("link "))
    return reduced


def _rename_links(model: pin.Model, rename: Callable[[str], str]) -> None:
    for index, frame in enumerate(model.frames):
        if frame.type == pin.FrameType.BODY:
            model.frames[index].name = rename(frame.name)
