"""The statistics that LeRobot keeps of each feature: for each episode, and for all of them."""

from __future__ import annotations

import json
import shelve
from pathlib import Path
from typing import Any

import numpy as np

from dense_armor_ros._storage.datasets import Columns

_PERCENTS = (1, 10, 50, 90, 99)

Figures = dict[str, dict[str, list[Any]]]
"""By feature, and then by statistic."""


class Statistics:
    """Keeps each episode's figures on disk, and their sums in memory."""

    def __init__(self, scratch: Path, with_quantiles: bool) -> None:
        """Start with no episode. `scratch` is a folder for this object's own files."""
        self._episodes = shelve.open(str(scratch / "statistics"))  # noqa: SIM115
        self._percents = _PERCENTS if with_quantiles else ()
        self._sums: dict[str, dict[str, Any]] = {}

    def add(self, episode: int, columns: Columns) -> None:
        """Take an episode's new features."""
        figures = {}
        for key, values in columns.items():
            own = {"min": values.min(0), "max": values.max(0)}
            own |= {"mean": values.mean(0), "std": values.std(0), "count": np.array([len(values)])}
            own |= {f"q{each:02}": np.percentile(values, each, 0) for each in self._percents}
            figures[key] = {name: value.tolist() for name, value in own.items()}
            sums = self._sums.setdefault(key, {"min": np.inf, "max": -np.inf})
            sums["min"] = np.minimum(sums["min"], own.pop("min"))
            sums["max"] = np.maximum(sums["max"], own.pop("max"))
            own |= {"std": own["std"] ** 2 + own["mean"] ** 2, "count": np.ones(1, int)}
            sums |= {name: sums.get(name, 0) + len(values) * value for name, value in own.items()}
        self._episodes[str(episode)] = json.dumps(figures)

    def of_episode(self, episode: int) -> Figures:
        """Return an episode's figures. Raise KeyError if it has had no frames."""
        figures: Figures = json.loads(self._episodes[str(episode)])
        return figures

    def of_all(self) -> Figures:
        """Return the figures of all frames. As in LeRobot, a quantile is the episodes' mean."""
        figures = {}
        for key, sums in self._sums.items():
            own = {name: value / sums["count"] for name, value in sums.items()}
            own["std"] = np.sqrt(np.maximum(own["std"] - own["mean"] ** 2, 0.0))
            own |= {name: sums[name] for name in ("min", "max", "count")}
            figures[key] = {name: value.tolist() for name, value in own.items()}
        return figures

    def close(self) -> None:
        """Let go of the files."""
        self._episodes.close()
