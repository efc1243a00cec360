"""Find the arm's tool: which joints are fingers, and at which link the wrench is given."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping

import numpy as np
import pinocchio as pin

from dense_armor_ros._common.declare import unknown

_TOOL_POINT = re.compile("tcp|tool_?cent|grasp|grip_site$", re.IGNORECASE)
_BESIDE_THE_TOOL = re.compile(
    "finger|knuckle|thumb|jaw|camera|cam_|_cam$|optical|depth|realsense|lidar|imu|cable|collision",
    re.IGNORECASE,
)
_USUAL_ENDINGS = ("tcp", "tool0", "ee_link", "end_effector_link", "flange")


def carrier(model: pin.Model, frame_id: int) -> int:
    """Return the joint that moves a frame, or 0 if none does."""
    frame = model.frames[frame_id]
    return int(frame.parentJoint if hasattr(frame, "parentJoint") else frame.parent)


def moving_links(model: pin.Model) -> dict[str, int]:
    """Return the frame id of each link that a joint moves."""
    return {
        frame.name: index
        for index, frame in enumerate(model.frames)
        if frame.type == pin.FrameType.BODY and carrier(model, index)
    }


def finger_links(model: pin.Model, arm_joints: Collection[str]) -> set[str]:
    """Return the links that a finger's joint moves."""
    names = list(model.names)
    links = moving_links(model).items()
    return {link for link, frame in links if names[carrier(model, frame)] not in arm_joints}


def find_tip(model: pin.Model, wanted: str, fingers: Collection[str]) -> int:
    """Return the frame id of the link `wanted`, or if that is empty, of the likeliest tool.

    Of the links on the deepest joint, that is one named as a tool centre point, or else the
    farthest that is no finger or camera. Names such as `tool0` decide between links in one place.
    """
    links = moving_links(model)
    if wanted:
        if wanted not in links:
            raise unknown("tip_frame", wanted, links)
        return links[wanted]

    def likelihood(name: str) -> tuple[bool, bool, bool, float, list[bool]]:
        distance = np.linalg.norm(model.frames[links[name]].placement.translation)
        return (
            name not in fingers,
            bool(_TOOL_POINT.search(name)),
            not _BESIDE_THE_TOOL.search(name),
            round(float(distance), 4),
            [name.endswith(ending) for ending in _USUAL_ENDINGS],
        )

    last = max(range(1, model.njoints), key=lambda joint: len(model.supports[joint]))
    carried = [name for name, index in links.items() if carrier(model, index) == last]
    return links[max(carried, key=likelihood)]


_FINGER = re.compile("finger|gripper|knuckle|thumb|jaw", re.IGNORECASE)


def without_fingers(model: pin.Model, mimics: Mapping[str, str]) -> tuple[str, ...]:
    """Drop mimic joints, and fingers: joints that look like one and carry no arm joint.

    A joint looks like a finger by its name, by having a mimic, or by being part of a hand.
    `mimics` gives, for each mimic joint, the one that it follows.
    """
    names = list(model.names)
    arm = set[int]()
    free = [joint for joint in range(1, model.njoints) if names[joint] not in mimics]
    hands = _in_hands(model, free)
    for joint in reversed(free):
        finger = joint in hands or names[joint] in mimics.values() or _FINGER.search(names[joint])
        if not finger or arm.intersection(model.subtrees[joint]):
            arm.add(joint)
    return tuple(names[joint] for joint in sorted(arm))


def _in_hands(model: pin.Model, free: list[int]) -> set[int]:
    """Return the joints past a fork whose branches are all shorter than the chain before it.

    A torso forks too, but into arms that are longer than itself.
    """
    parents = list(model.parents)
    depths = [len(chain) - 1 for chain in model.supports]
    forks = [parents[joint] for joint in free]
    found = set[int]()
    for palm in {joint for joint in forks if joint and forks.count(joint) > 1}:
        beyond = list(model.subtrees[palm])[1:]
        if max(depths[joint] for joint in beyond) - depths[palm] < depths[palm]:
            found.update(beyond)
    return found
