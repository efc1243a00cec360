"""The kinematics of the joints that carry an arm, such as a rail, a torso or a mobile base."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pinocchio as pin

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.declare import unknown
from dense_armor_ros._robot.arms import carriers_of
from dense_armor_ros._robot.model import Robot, locked_pose
from dense_armor_ros._robot.tool import carrier
from dense_armor_ros.errors import SampleError


class Place(NamedTuple):
    """A link under the arm: how many of the carrier's joints move it, and its pose after those."""

    joints: int
    pose: pin.SE3

    @property
    def is_root(self) -> bool:
        """Whether the link is the root, or as good as that."""
        return not self.joints and bool(self.pose.isIdentity())


ROOT = Place(0, pin.SE3.Identity())


def axes_of(robot: Robot, link: str) -> int:
    """Return the frame of a link whose axes the arm's own joints fix, as seen from the tip."""
    whole = robot.urdf.model
    joints = {"universe", *carriers_of(robot.urdf, robot.names)[-1:], *robot.names}
    if len(joints) > robot.size + 1:  # the root may turn against the arm
        joints.remove("universe")
    links = [
        frame.name
        for index, frame in enumerate(whole.frames)
        if frame.type == pin.FrameType.BODY and whole.names[carrier(whole, index)] in joints
    ]
    if link not in links:
        raise unknown("wrench_frame", link, links)
    return int(robot.model.getFrameId(link, pin.FrameType.BODY))


class Carrier:
    """The joints between the URDF's root and the arm.

    Attributes:
        names, locked: Those joints from the root on, and the positions that the arm's model has.
        turns: Which of them are revolute, and so may wrap around.
    """

    def __init__(self, robot: Robot) -> None:
        """Make a model of those joints alone."""
        self._whole = whole = robot.urdf.model
        self.names = carriers_of(robot.urdf, robot.names)
        self._ids = [0, *(whole.getJointId(name) for name in self.names)]
        self._model = model = pin.Model()
        for parent, joint in enumerate(self._ids[1:]):
            model.addJoint(parent, whole.joints[joint], whole.jointPlacements[joint], str(joint))
        self._data = model.createData()
        self._neutral = pin.neutral(model)
        pose = pin.difference(whole, pin.neutral(whole), locked_pose(whole))
        self.locked = pose[[whole.idx_vs[joint] for joint in self._ids[1:]]]
        self.turns = ["ModelP" not in joint.shortname() for joint in list(model.joints)[1:]]
        self._mount = pin.SE3.Identity()
        if self.names:
            pin.forwardKinematics(
                model, self._data, pin.integrate(model, self._neutral, self.locked)
            )
            self._mount = self._data.oMi[len(self.names)].copy()

    def place_of(self, link: str) -> Place:
        """Find a link, or the root if there is no name. Raise SampleError if it is not of use."""
        if not link:
            return ROOT
        whole = self._whole
        if not whole.existFrame(link, pin.FrameType.BODY):
            raise SampleError(
                f"its frame '{link}' is no link of the URDF. Set imu_frame to the link along whose "
                "axes it measures, or frame_prefix if all frames in tf have one"
            )
        frame = whole.getFrameId(link, pin.FrameType.BODY)
        if (joint := carrier(whole, frame)) not in self._ids:
            raise SampleError(
                f"its link '{link}' moves with {whole.names[joint]}, not under the arm"
            )
        return Place(self._ids.index(joint), whole.frames[frame].placement.copy())

    def motion_of_base(
        self, place: Place, velocity: Vector, acceleration: Vector, joints: Vector
    ) -> tuple[Vector, Vector]:
        """Carry a link's velocity and acceleration through the joints after it, to the arm's base.

        `joints` has a row of positions, one of velocities and one of accelerations. With the
        joints' own share v and a, and the link's motion X v0 and X a0 as seen from the base:

            velocity = X v0 + v,    acceleration = X a0 + a + (X v0) × v
        """
        last = len(self.names)
        to_base = place.pose
        own_velocity = own_acceleration = pin.Motion.Zero()
        if place.joints < last:
            data = self._data
            rates = joints[1:] * (np.arange(last) >= place.joints)
            configuration = pin.integrate(self._model, self._neutral, joints[0])
            pin.forwardKinematics(self._model, data, configuration, *rates)
            to_base = data.oMi[last].actInv(data.oMi[place.joints] * place.pose)
            own_velocity = data.v[last]
            own_acceleration = data.a[last]
        carried = to_base.act(pin.Motion(velocity))
        whole = (
            to_base.act(pin.Motion(acceleration)) + own_acceleration + carried.cross(own_velocity)
        )
        mount = self._mount
        return mount.act(carried + own_velocity).vector.copy(), mount.act(whole).vector.copy()
