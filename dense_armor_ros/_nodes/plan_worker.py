"""Fill in a plan's torques. This runs in a process of its own."""

from __future__ import annotations

from array import array

import numpy as np
from rclpy.serialization import deserialize_message, serialize_message
from trajectory_msgs.msg import JointTrajectory

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.text import listed
from dense_armor_ros._robot.arms import carriers_of
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._stream.joints import arms_in
from dense_armor_ros.arm._internal import State, restore, torques_by_term
from dense_armor_ros.errors import SampleError

MOST_POINTS = 10_000
_FIELDS = ("positions", "velocities", "accelerations")


def fill_in(
    data: bytes,
    snapshot: State,
    terms: tuple[str, ...],
    prefix: str,
    followed: list[str],
    gravity: Vector | None,
) -> bytes:
    """Take a serialized `JointTrajectory`, and return it with those terms as `effort`.

    Its joints have the URDF's names, or those `followed` in the joint states. Until there have been
    any, they may have whatever names a joint state may.
    """
    plan = deserialize_message(data, JointTrajectory)
    names = list(plan.joint_names)
    joints = snapshot.facts["joints"]
    if not 0 < len(plan.points) <= MOST_POINTS:
        raise SampleError(f"it has {len(plan.points)} points; give 1 to {MOST_POINTS}")
    if carriers := [
        name for name in carriers_of(Urdf(snapshot.facts["urdf"]), joints) if name in names
    ]:
        raise SampleError(
            f"it moves {listed(carriers)}, which carries the arm. Torques are for a base that "
            "stands still: plan the arm's joints alone"
        )
    arms = arms_in(names, joints, prefix)
    another_arm = followed and set(names) not in (set(followed), set(joints))
    if another_arm or not arms or not len(arms[0]) == len(joints) == len(names):
        wanted = listed(followed or joints)
        raise SampleError(f"its joints are {listed(names)}; give {wanted}, in any order")
    for index, point in enumerate(plan.points):
        for field in _FIELDS:
            if (count := len(getattr(point, field))) != len(names):
                raise SampleError(f"point {index} has {count} {field} for {len(names)} joints")

    order = [names.index(arms[0][joint]) for joint in joints]
    motion = np.array([[getattr(point, field) for point in plan.points] for field in _FIELDS])
    model = restore(snapshot).physical_model
    parts = torques_by_term(model, motion[..., order], gravity=gravity)
    torques = np.sum([parts[term] for term in set(terms)], axis=0)
    _check_limits(model.regressor.robot, torques)
    with_what_the_arm_adds = sum(parts.values()) - parts["offset"]
    _check_limits(model.regressor.robot, with_what_the_arm_adds)
    for point, torque in zip(plan.points, torques[:, np.argsort(order)], strict=True):
        point.effort = array("d", torque.tobytes())
    return serialize_message(plan)


def _check_limits(robot: Robot, torques: Vector) -> None:
    """Refuse torques beyond the URDF's limits, or beyond the estimated ones where it gives none."""
    limits = np.where(robot.model.effortLimit > 0.0, robot.model.effortLimit, robot.effort_limit)
    point, joint = np.unravel_index(np.argmax(abs(torques) / limits), torques.shape)
    if not abs(torques[point, joint]) <= limits[joint]:
        raise SampleError(
            f"point {point} needs {torques[point, joint]:.0f} Nm of {robot.names[joint]}, whose "
            f"limit is {limits[joint]:.0f} Nm: plan a slower motion"
        )
