"""Find the arm's joints among a message's names."""

from __future__ import annotations

import re
from collections.abc import Sequence

_FRANKA = re.compile(r"(.*)(?:panda|fer|fr3)_(joint\d)")


def arm_joints(joints: Sequence[str], prefix: str) -> tuple[str, ...]:
    """Return the joints of the arm that `prefix` picks, if the URDF describes several."""
    return tuple(joint for joint in joints if joint.startswith(prefix)) or tuple(joints)


def arms_in(names: Sequence[str], joints: Sequence[str], prefix: str) -> list[dict[str, str]]:
    """Return, for each arm that has at least half of `joints` among `names`, its name for each.

    A name is a joint's own, or that with `prefix` before it, in any case. A Franka's joint also
    answers to any name that ends in `panda_jointN`, `fer_jointN` or `fr3_jointN`.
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
        rest, found = key[len(prefix) :].lstrip("_/"), _FRANKA.fullmatch(key)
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
