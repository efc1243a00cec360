"""Gather the `contact_events` of a replay, which give a typical force where events give a peak."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from dense_armor_ros._stream.step import Step


class ContactEvents:
    """An event's link is the likeliest at its end, when all of the evidence is in.

    Its force is the mean weighted by itself, so that the onset and the tail count for little.

    Attributes:
        events: Each with `start` and `end` in s, `link`, and `force` in N.
    """

    def __init__(self) -> None:
        """Start with none."""
        self.events: list[dict[str, Any]] = []
        self._sums: dict[str, Any] = {}

    def add(self, step: Step) -> None:
        """Take in a step that had an effort."""
        if self._sums:
            self.events[-1]["end"] = step.time
        if step.touch is None:
            self._sums = {}
            return
        if not self._sums:
            self.events.append({"start": step.time, "end": step.time})
            self._sums = defaultdict(float)
        link, force = step.touch.link, float(np.linalg.norm(step.touch.force))
        self._sums[link] += np.array([force**2, force + 1e-12])
        self.events[-1] |= {"link": link, "force": float(np.divide(*self._sums[link]))}
