"""Follow one arm through messages whose names come in any order, among any others."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dense_armor_ros._stream.joints import arms_in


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
        self.joints, self._prefix, self._loaded = joints, prefix, bool(loaded)
        self.modelled = tuple(loaded or joints)
        self.names: list[str] = []
        self.seen: Sequence[str] | None = None
        self.others: Sequence[str] = ()
        self.index, self.length = np.zeros(0, int), 0

    def find(self, names: Sequence[str], settled: bool) -> str | None:
        """Work out where the joints are in messages with these names, or why they are not.

        Joints that the messages lack are left out of the model, unless they turn up before it
        has `settled`.
        """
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
                    self.modelled, self.names, self.seen = tuple(arm), list(arm.values()), None
        present = [name for name in self.names if name in names]
        if not present or len(present) < len(self.names):
            self.others = names
            return "missing_joints" if present else "other_joints"
        self.index = np.array([names.index(name) for name in self.names])
        self.seen, self.length = names[:], int(self.index.max()) + 1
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
