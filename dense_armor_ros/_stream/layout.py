"""Follow the arm's joints through messages that have any others, in any order."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

import numpy as np

from dense_armor_ros._common.message import Message
from dense_armor_ros._stream.joints import arms_in

_SHORTEST_ARM = 3  # joints with effort that must follow those without, for these to carry them
_WHOLE_ARM = 6  # the same, after a joint without effort that itself follows one with


class Layout:
    """Where the model's joints are in a message. The first arm seen is the one followed.

    Attributes:
        joints: The URDF's joints that are looked for.
        modelled, names: Those in the model, and the messages' names for them once seen.
        seen, others: The names in the arm's latest message, and in the latest that was not its.
        index, length: The joints' places in a message's arrays, and how long those must be.
        awaited: The places of joints whose first effort would change which are modelled.
        weightless: The joints whose zero effort is believed. None are once the arm has moved.
    """

    def __init__(
        self,
        joints: Sequence[str],
        prefix: str,
        loaded: Sequence[str] = (),
        weightless: Collection[str] = (),
    ) -> None:
        """Look for `joints`. The joints of a `loaded` model are all needed.

        Gravity gives the `weightless` joints no torque, so at rest their zero may be true.
        """
        self.weightless = self._may_idle = weightless
        self.joints = joints
        self._prefix = prefix
        self._loaded = bool(loaded)
        self.modelled = tuple(loaded or joints)
        self.names: list[str] = []
        self.seen: Sequence[str] | None = None
        self.others: Sequence[str] = ()
        self.index = np.zeros(0, int)
        self.length = 0
        self.awaited: list[int] = []
        self._had_effort: set[str] = set()

    def fits(self, message: Message) -> bool:
        """Tell whether a message is laid out as the arm's latest was."""
        if message.names != self.seen:
            return False
        return not (self.awaited and any(_has_effort(message, place) for place in self.awaited))

    def find(self, message: Message, settled: bool) -> str | None:
        """Work out where the joints are in such messages, or why they are not.

        Joints that the messages lack, or that carry the arm and have no effort, are left out of the
        model, unless they turn up before it has `settled`. A servo that bears no weight may idle at
        zero for any time, so its joint is taken in whenever it has an effort.
        """
        names = message.names
        if not any(names):
            return "no_names"
        if not (self.names and (self._loaded or (settled and not self._wakes(message)))):
            arms = self._arms_in(names)
            if len(arms) > 1 and not self.names:
                self.others = names
                return "several_arms"
            for arm in arms:
                self._consider(arm, message)
        present = [name for name in self.names if name in names]
        if not present or len(present) < len(self.names):
            self.others = names
            return "missing_joints" if present else "other_joints"
        self.index = np.array([names.index(name) for name in self.names])
        self.seen = names[:]
        self.length = int(self.index.max()) + 1
        arm_names = self._whole_arm().values()
        self._had_effort |= {name for name in arm_names if _has_effort(message, names.index(name))}
        left_out = [name for name in arm_names if name not in {*self.names, *self._had_effort}]
        self.awaited = [names.index(name) for name in (left_out if self._had_effort else arm_names)]
        return None

    def notice_motion(self) -> None:
        """Motion loads every joint. If one that may carry the arm still reports zero, look anew."""
        named = zip(self.modelled, self.names, strict=False)
        if any(joint in self.weightless and name not in self._had_effort for joint, name in named):
            self.names = []
            self.seen = None
            self._had_effort = set()
        self.weightless = ()

    def late(self) -> dict[str, str]:
        """Return the joints that the messages have with effort and the model lacks, with names."""
        arm = self._whole_arm()
        learnable = _without_carriers(arm, self._had_effort)
        return {joint: name for joint, name in learnable.items() if name not in self.names}

    def absent(self) -> list[str]:
        """Return the joints that neither the model nor the arm's messages have."""
        there = {*self.modelled, *self._whole_arm()}
        return [joint for joint in self.joints if joint not in there]

    def _wakes(self, message: Message) -> bool:
        """Tell whether a joint has its first effort, whose zero so far may have been true."""
        idle = (name for joint, name in self._whole_arm().items() if joint in self._may_idle)
        left_out = (name for name in idle if name in message.names and name not in self.names)
        return any(_has_effort(message, message.names.index(name)) for name in left_out)

    def _arms_in(self, names: Sequence[str]) -> list[dict[str, str]]:
        """Leave out a message that has only the joints nearest to the root."""
        outer = set(self.joints[len(self.joints) // 2 :])
        return [arm for arm in arms_in(names, self.joints, self._prefix) if outer & set(arm)]

    def _whole_arm(self) -> dict[str, str]:
        arms = self._arms_in(self.seen or ())
        return next((arm for arm in arms if set(self.names) <= set(arm.values())), {})

    def _consider(self, arm: dict[str, str], message: Message) -> None:
        """Go over to an arm that has more joints than the present one, or the first efforts."""
        if self._loaded:
            self.names = [arm.get(joint, joint) for joint in self.modelled]
            return
        if not set(self.names) <= set(arm.values()):
            return
        now = {name for name in arm.values() if _has_effort(message, message.names.index(name))}
        zeros = {
            name
            for joint, name in arm.items()
            if joint in self.weightless and _effort(message, message.names.index(name)) == 0.0
        }
        arm = _without_carriers(arm, now | zeros | self._had_effort)
        grows = set(self.names) < set(arm.values())
        if grows or (not self._had_effort and self.names != list(arm.values())):
            self.modelled = tuple(arm)
            self.names = list(arm.values())


def _has_effort(message: Message, place: int) -> bool:
    return 0.0 < abs(_effort(message, place)) < math.inf


def _effort(message: Message, place: int) -> float:
    return message.effort[place] if place < len(message.effort) else math.nan


def _without_carriers(arm: dict[str, str], with_effort: set[str]) -> dict[str, str]:
    """Leave out the joints up to the last one that has no effort and carries an arm."""
    has_effort = [name in with_effort for name in arm.values()]
    first = 0
    for place, own in enumerate(has_effort):
        needed = _WHOLE_ARM if any(has_effort[:place]) else _SHORTEST_ARM
        if not own and sum(has_effort[place:]) >= needed:
            first = place + 1
    return dict(list(arm.items())[first:])
