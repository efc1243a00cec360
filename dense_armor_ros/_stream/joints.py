"""Find the arm's joints in a URDF, and under whatever names a driver gives them."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Sequence

from dense_armor_ros._robot.arms import arm_of
from dense_armor_ros._robot.tool import moving_links
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros.errors import SettingError

_FRANKAS = "panda|fer|fp3|fr3v2_1|fr3v2|fr3"  # all have the same kinematics
_FRANKA = re.compile(rf"(.*)(?:{_FRANKAS})_(joint\d)")
_FRANKA_LINK = re.compile(rf".*(?:{_FRANKAS})_(.+)")


def arm_joints(urdf: Urdf, settings: Settings) -> tuple[str, ...]:
    """Return the `joints` that are set, or those of the one arm that `joint_prefix` leaves."""
    for joint, count in Counter(settings.joints).items():
        if count > 1:
            raise SettingError(f"joints names '{joint}' twice")
    return tuple(arm_of(urdf, settings.joints or None, settings.joint_prefix))


def effort_scales(joints: Sequence[str], settings: Settings) -> dict[str, float]:
    """Return each joint's `effort_scale`, which is in the order of `joints` where that is set."""
    joints = settings.joints or joints
    scales = settings.effort_scale or (1.0,)
    if len(scales) not in (1, len(joints)):
        raise SettingError(
            f"effort_scale has {len(scales)} values. Give one for all joints, "
            f"or {len(joints)} for {', '.join(joints)}"
        )
    return dict(zip(joints, itertools.cycle(scales)))


def arms_in(names: Sequence[str], joints: Sequence[str], prefix: str) -> list[dict[str, str]]:
    """Return, for each arm that has at least half of `joints` among `names`, its name for each.

    A name is a joint's own, or that with `prefix` before it, in any case. A Franka's joint also
    answers to any name that ends in `jointN` after the name of any of Franka's arms.
    """
    prefix = prefix.lower()
    own = {joint.lower(): joint for joint in joints}
    franka = {found[2]: own[key] for key in own if (found := _FRANKA.fullmatch(key))}
    if len(franka) < len(own):  # not one Franka alone
        franka = {}

    arms: dict[str, dict[str, str]] = {}
    for name in names:
        key = name.lower()
        if not key.startswith(prefix):
            continue
        rest = key[len(prefix) :].lstrip("_/")
        found = _FRANKA.fullmatch(key)
        if joint := own.get(key):
            arms.setdefault("", {})[joint] = name
        elif joint := (own.get(rest) or franka.get(rest) if prefix else None):
            arms.setdefault(prefix, {})[joint] = name
        elif found and (joint := franka.get(found[2])):
            arms.setdefault(key[: found.start(2)], {})[joint] = name
    return [
        {joint: arm[joint] for joint in joints if joint in arm}
        for arm in arms.values()
        if 2 * len(arm) >= len(joints)
    ]


def driver_prefixes(joints: Sequence[str], names: Sequence[str]) -> tuple[str, str]:
    """Return how a Franka's names start in the URDF, and in the messages. Else both are empty."""
    if not (names and _FRANKA.fullmatch(joints[0]) and _FRANKA.fullmatch(names[0])):
        return "", ""
    return joints[0].rpartition("joint")[0], names[0].rpartition("joint")[0]


def urdf_frame(urdf: Urdf, frame: str, frame_prefix: str = "") -> str:
    """Return the URDF's own name for a link: without tf's prefix, and under any Franka's name."""
    if not urdf.model.existFrame(frame):
        frame = frame.removeprefix(frame_prefix.lstrip("/"))
    found = _FRANKA_LINK.fullmatch(frame)
    if not found or urdf.model.existFrame(frame):
        return frame
    alike = [
        link
        for link in moving_links(urdf.model)
        if (own := _FRANKA_LINK.fullmatch(link)) and own[1] == found[1]
    ]
    return alike[0] if len(alike) == 1 else frame


def chained(urdf: Urdf, joints: Sequence[str], arm: Sequence[str]) -> list[str]:
    """Return those of `joints` that carry a joint of the `arm`, or are carried by one."""
    names = list(urdf.model.names)
    above = {
        name: {names[i] for i in urdf.model.supports[index]} for index, name in enumerate(names)
    }
    return [j for j in joints if any(j in above[own] or own in above[j] for own in arm)]
