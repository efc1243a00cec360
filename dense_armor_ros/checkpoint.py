"""Save a learner to a file, and load it again. docs/formats.md describes the format."""

from __future__ import annotations

import os
import warnings
from pathlib import Path

from dense_armor_ros._storage.checkpoints.archive import read_estimator
from dense_armor_ros._storage.checkpoints.saving import check_replaceable, save_state
from dense_armor_ros._storage.files import claiming
from dense_armor_ros.arm import ArmLearner
from dense_armor_ros.arm._internal import estimator_of, learner_of, state_of
from dense_armor_ros.errors import CheckpointError

__all__ = ["load", "save"]


def save(learner: ArmLearner, path: str | os.PathLike[str]) -> None:
    """Write a checkpoint atomically. A file already there must be a checkpoint of this robot.

    Unless the learner has gone on from that one, it is kept beside the new file, with a warning.
    A file that a running node saves to is refused.
    """
    estimator = estimator_of(learner)
    target = Path(path).expanduser()
    try:
        with claiming(target):
            check_replaceable(estimator.robot, target)
            remark = save_state(state_of(estimator), target)
    except OSError as error:
        raise CheckpointError(f"cannot write checkpoint '{target}': {error.strerror}") from None
    if remark:
        warnings.warn(remark, stacklevel=2)


def load(path: str | os.PathLike[str]) -> ArmLearner:
    """Return the learner as it was saved. The file holds its URDF, so nothing else is needed."""
    return learner_of(read_estimator(Path(path).expanduser()))
