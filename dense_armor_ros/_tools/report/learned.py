"""What a report needs of each checkpoint."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from dense_armor_ros._tools.report.figures import Figures, joint_figures
from dense_armor_ros.arm._internal import Estimator, Model, Signatures, Wear


class Learned(NamedTuple):
    """One checkpoint.

    Attributes:
        wear: The changes since its baseline that are warned of.
        needs_motion: The joints that have not been learned yet.
    """

    path: Path
    saved: datetime
    model: Model
    figures: Figures
    signatures: Signatures
    wear: list[Wear]
    needs_motion: list[str]

    @classmethod
    def of(cls, path: Path, saved: datetime, estimator: Estimator) -> Learned:
        """Take it from a restored learner."""
        model = estimator.physical_model
        health = estimator.health
        wear = [entry for entry in estimator.wear() if entry.alarming]
        signatures = health.gears.signatures
        return cls(path, saved, model, joint_figures(model), signatures, wear, health.unready)


def spans_days(checkpoints: Sequence[Learned]) -> bool:
    """Tell whether to draw them by date, or else by name."""
    dates = [each.saved for each in checkpoints]
    return max(dates) - min(dates) > timedelta(days=1)


def short_names(checkpoints: Sequence[Learned]) -> list[str]:
    """Name each after its file, with the folder only where the file's name is not enough."""
    stems = [each.path.stem for each in checkpoints]
    if len(set(stems)) == len(stems):
        return stems
    return [str(each.path.with_suffix("")) for each in checkpoints]
