"""Sum up how far an arm's forces can be trusted, without keeping them."""

from __future__ import annotations

from typing import Any

import numpy as np

from dense_armor_ros._tools.annotate.forces import Forces

_QUIETEST = 10  # percent of an episode's frames
_FAR = 4.0  # standard deviations that those must be from zero, for the episode not to fit
_MOST_UNUSABLE = 0.05  # of an episode's frames
_MOST_NAMED = 1000  # episodes


class Trust:
    """Takes one arm's episodes."""

    def __init__(self) -> None:
        """Start with none."""
        self._frames = self._touched = self._free = self._misfits = 0
        self._squares = np.zeros(2)
        self._named: dict[str, str] = {}

    def add(self, name: str, forces: Forces) -> None:
        """Take an episode."""
        columns = forces.columns
        usable = forces.usable > 0.0
        touched = columns["contact"][:, 0] > 0.0
        force, stddev = (
            columns[key][:, :3] for key in ("external_wrench", "external_wrench_stddev")
        )
        free = usable & ~touched & (forces.moving > 0.0)
        self._frames += len(force)
        self._touched += int(touched.sum())
        self._free += int(free.sum())
        self._squares += [np.sum(each[free] ** 2) for each in (force, stddev)]
        if (~usable).sum() > _MOST_UNUSABLE * len(usable):
            self._misfit(name, f"{1 - usable.mean():.0%} of its frames have no usable joint state")
        elif usable.any() and np.percentile(abs(force / stddev).max(1)[usable], _QUIETEST) > _FAR:
            newtons = np.percentile(np.linalg.norm(force[usable], axis=1), _QUIETEST)
            text = (
                f"it is never under {newtons:.1f} N: it is touched throughout, or the arm differs"
            )
            self._misfit(name, text)

    def summary(self) -> dict[str, Any]:
        """Return the figures. Those of free motion are None if there was none."""
        error, stddev = np.sqrt(self._squares / self._free).tolist() if self._free else (None, None)
        return {
            "frames": self._frames,
            "free_motion_error": error,
            "free_motion_stddev": stddev,
            "contact_share": self._touched / max(self._frames, 1),
            "misfits": self._misfits,
            "episodes_that_do_not_fit": self._named,
        }

    def _misfit(self, name: str, reason: str) -> None:
        self._misfits += 1
        if len(self._named) < _MOST_NAMED:
            self._named[name] = reason
