"""Find the arms among a whole robot's joints, and the joints that carry an arm."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence

from dense_armor_ros._common.declare import unknown
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros.errors import SettingError

_FEWEST_JOINTS = 4  # of a branch that is an arm beside a longer one; a head or a caster has fewer


def chain_to(urdf: Urdf, joint: str) -> list[str]:
    """Return the moving joints from the root to that one, with it."""
    model = urdf.model
    return [model.names[index] for index in model.supports[model.getJointId(joint)] if index]


def carriers_of(urdf: Urdf, joints: Sequence[str]) -> list[str]:
    """Return the other joints that move all of these together, from the root on."""
    shared = _shared_start([chain_to(urdf, joint) for joint in joints])
    return list(itertools.takewhile(lambda joint: joint not in joints, shared))


def arms_among(urdf: Urdf, joints: Sequence[str]) -> list[list[str]]:
    """Return the chain of each arm, with any joints that it shares with another. Longest first."""
    chains = [[each for each in chain_to(urdf, joint) if each in joints] for joint in joints]
    arms: list[list[str]] = []
    for chain in sorted(chains, key=len, reverse=True):
        own = _not_in(chain, arms)
        if not arms or len(own) >= min(_FEWEST_JOINTS, max(len(_not_in(arms[0], [chain])), 2)):
            arms.append(chain)
    return arms


def arm_of(urdf: Urdf, chosen: Sequence[str] | None = None, prefix: str = "") -> list[str]:
    """Return the joints that are `chosen`, or else the chain of the only arm with that prefix.

    Raise SettingError, with the choices, if that would be more than one arm.
    """
    for joint in chosen or ():
        if joint not in urdf.moving_joints:
            raise unknown("joint", joint, urdf.moving_joints)
    if chosen is None:
        picked = [joint for joint in urdf.arm_joints if joint.startswith(prefix)]
        arms = arms_among(urdf, picked or urdf.arm_joints)
    else:
        arms = arms_among(urdf, chosen)
    if len(arms) <= 1:
        return arms[0] if chosen is None else [j for j in urdf.moving_joints if j in chosen]
    own = [_not_in(arm, [other for other in arms if other is not arm]) for arm in arms]
    prefixes = sorted(re.sub(r"(?<=[_/])[^_/]*$", "", "".join(_shared_start(each))) for each in own)
    problem = f"the robot '{urdf.name}' has {len(arms)} arms, and a learner takes one"
    if all(sum(joint.startswith(each) for joint, *_ in own) == 1 for each in prefixes):
        raise SettingError(
            f"{problem}: set joint_prefix to {' or '.join(prefixes)}, "
            f"or launch a learner for each with arms:={','.join(prefixes)}"
        )
    choices = " or ".join(f"[{', '.join(each)}]" for each in own)
    raise SettingError(f"{problem}: set joints to {choices}")


def _not_in(chain: Sequence[str], others: Sequence[Sequence[str]]) -> list[str]:
    return [joint for joint in chain if not any(joint in other for other in others)]


def _shared_start(sequences: Sequence[Sequence[str]]) -> list[str]:
    alike = itertools.takewhile(lambda items: len(set(items)) == 1, zip(*sequences, strict=False))
    return [items[0] for items in alike]
