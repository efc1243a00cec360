"""Find the arm's joints in a URDF, and follow them through messages with any other names."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from dense_armor_ros._common.declare import unknown
from dense_armor_ros._robot.tool import moving_links
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros.errors import SettingError

_FRANKA = re.compile(r"(.*)(?:panda|fer|fr3|fr3v2)_(joint\d)")
_FRANKA_LINK = re.compile(r".*(?:panda|fer|fr3|fr3v2)_(.+)")


def arm_joints(urdf: Urdf, settings: Settings) -> tuple[str, ...]:
    """Return the `joints` that are set, or those of the arm that `joint_prefix` picks, or all."""
    for joint, count in Counter(settings.joints).items():
        if joint not in urdf.moving_joints:
            raise unknown("joint", joint, urdf.moving_joints)
        if count > 1:
            raise SettingError(f"joints names '{joint}' twice")
    picked = tuple(joint for joint in urdf.arm_joints if joint.startswith(settings.joint_prefix))
    return tuple(j for j in urdf.moving_joints if j in settings.joints) or picked or urdf.arm_joints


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
    answers to any name that ends in `jointN` after `panda_`, `fer_`, `fr3_` or `fr3v2_`.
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


def urdf_frame(urdf: Urdf, frame: str) -> str:
    """Return the URDF's own name for a Franka's link, whichever prefix the driver gives it."""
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


class Layout:
    """Where the model's joints are in a message. The first arm seen is the one followed.

    Attributes:
        joints: The URDF's joints that are looked for.
        modelled, names: Those in the model, and the messages' names for them once seen.
        seen, others: The names in the arm's latest message, and in the latest that was not its.
        index, length: The joints' places in a message's arrays, and how long those must be.
    """

    def __init__(self, joints: Sequence[str], prefix: str, loaded: Sequence[str] = ()) -> None:
        """Look for `joints`. The joints of a `loaded` model are all needed."""
        self.joints = joints
        self._prefix = prefix
        self._loaded = bool(loaded)
        self.modelled = tuple(loaded or joints)
        self.names: list[str] = []
        self.seen: Sequence[str] | None = None
        self.others: Sequence[str] = ()
        self.index = np.zeros(0, int)
        self.length = 0

    def find(self, names: Sequence[str], settled: bool) -> str | None:
        """Work out where the joints are in messages with these names, or why they are not.

        Joints that the messages lack are left out of the model, unless they turn up before it
        has `settled`.
        """
        if not any(names):
            return "no_names"
        known = set(self.names)
        if not (known and (self._loaded or settled)):
            arms = arms_in(names, self.joints, self._prefix)
            if len(arms) > 1 and not known:
                self.others = names
                return "several_arms"
            for arm in arms:
                if self._loaded:
                    self.names = [arm.get(joint, joint) for joint in self.modelled]
                elif known < set(arm.values()):
                    self.modelled = tuple(arm)
                    self.names = list(arm.values())
                    self.seen = None
        present = [name for name in self.names if name in names]
        if not present or len(present) < len(self.names):
            self.others = names
            return "missing_joints" if present else "other_joints"
        self.index = np.array([names.index(name) for name in self.names])
        self.seen = names[:]
        self.length = int(self.index.max()) + 1
        return None

    def late(self) -> dict[str, str]:
        """Return the arm's joints that the messages have and the model lacks, with their names."""
        arms = arms_in(self.seen or (), self.joints, self._prefix)
        own = [arm for arm in arms if set(self.names) < set(arm.values())]
        return {joint: name for arm in own for joint, name in arm.items() if name not in self.names}

    def absent(self) -> list[str]:
        """Return the joints that neither the model nor the messages have."""
        there = {*self.modelled, *self.late()}
        return [joint for joint in self.joints if joint not in there]
