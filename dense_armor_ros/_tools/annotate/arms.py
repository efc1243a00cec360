"""Find which of a data set's columns belong to which arm, and to which of its joints."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dense_armor_ros._common.message import Message
from dense_armor_ros._common.text import listed
from dense_armor_ros._robot.arms import arms_among
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._storage.datasets import Episode, Keys
from dense_armor_ros._stream.joints import arm_joints
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros.errors import RecordingError

_GRIPPER = re.compile("grip|finger|jaw")
_SIGNAL = re.compile(r"_(pos|position|vel|velocity|eff|effort|torque|tau|current)$")
_MOST_FINGERS = 2  # columns after each arm's own


class Arm(NamedTuple):
    """One arm of a data set.

    Attributes:
        name: What the names of its new columns start with; empty if it is the only one.
        columns, widths: For each signal: the places of its joints, and the number of all columns.
    """

    name: str
    joints: Sequence[str]
    columns: Keys
    widths: Keys

    def messages(self, episode: Episode, start: float = 0.0) -> Iterator[Message]:
        """Yield the frames as a driver would send them, from a time on."""
        signals = []
        for values, columns, width in zip(episode[2:], self.columns, self.widths, strict=True):
            if values is not None and values.shape[1] != width:
                raise RecordingError(f"{episode.name} has {values.shape[1]} columns, not {width}")
            signals.append([()] * len(episode.time) if values is None else values[:, columns])
        names = list(self.joints)
        stamps = (start + 1.0 + episode.time - episode.time[:1]).tolist()  # 0 means no stamp
        for stamp, *arrays in zip(stamps, *signals, strict=True):
            yield Message(stamp, stamp, names, *arrays)


def arms_in(first: Episode, names: Keys, settings: Sequence[Settings]) -> list[Arm]:
    """Go by the columns' names if they are the joints', and else by their order.

    `settings` are those of each arm, or else one for all.
    """
    chains = list(dict.fromkeys(chain for each in settings for chain in _chains(each)))
    widths = Keys(*(None if each is None else each.shape[1] for each in first[2:]))
    found = [
        _places(chains, own or (names.position if width == widths.position else None), width)
        for own, width in zip(names, widths, strict=True)
        if width
    ]
    if len(set(map(len, found))) > 1:
        raise RecordingError("the position, velocity and effort are of different numbers of arms")
    arms = []
    for index, name in enumerate(found[0]):
        own = iter(list(each.values())[index] for each in found)
        columns = Keys(*(next(own) if width else None for width in widths))
        arms.append(Arm(name * (len(found[0]) > 1), chains[index % len(chains)], columns, widths))
    return arms


def _chains(settings: Settings) -> list[tuple[str, ...]]:
    urdf = Urdf(settings.urdf)
    if settings.joints or settings.joint_prefix:
        return [arm_joints(urdf, settings)]
    chains = map(tuple, arms_among(urdf, urdf.arm_joints))
    return sorted(chains, key=lambda chain: urdf.moving_joints.index(chain[-1]))


def _places(
    chains: Sequence[Sequence[str]], names: Sequence[str] | None, width: int
) -> dict[str, list[int]]:
    """Return each arm's columns. One model may stand for two like arms."""
    plain = [_SIGNAL.sub("", _plain(name)) for name in names or ()]
    if by_name := _by_name(chains, plain):
        return by_name
    free = [place for place in range(width) if not (plain and _GRIPPER.search(plain[place]))]
    size = len(chains[0])
    for count in (1, 2) if len(chains) == 1 else (len(chains),):
        each, rest = divmod(len(free), count)
        if not rest and size <= each <= size + _MOST_FINGERS and each < 2 * size:
            labels = ("left", "right") if count == 2 else [f"arm{n + 1}" for n in range(count)]
            return {label: free[n * each :][:size] for n, label in enumerate(labels)}
    raise RecordingError(
        f"the data has {width} columns{f' ({listed(names)})' if names else ''}, which do not "
        f"fit one or two arms with the joints {listed(chains[0])}: check --urdf, or set joints in "
        "--params"
    )


def _by_name(chains: Sequence[Sequence[str]], names: list[str]) -> dict[str, list[int]]:
    found = {}
    for chain in chains:
        joints = list(map(_plain, chain))
        for prefix in [name.removesuffix(joints[0]) for name in names if name.endswith(joints[0])]:
            if all(prefix + joint in names for joint in joints):
                label = prefix.strip("_") or joints[0].partition("_")[0]
                found[label if label not in found else joints[0]] = [
                    names.index(prefix + joint) for joint in joints
                ]
    return found if len(chains) in (1, len(found)) else {}


def _plain(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", name.lower())
