"""Save a learner to a file, and load it again. docs/checkpoints.md describes the format."""

from __future__ import annotations

import json
import os
import zipfile
import zlib
from pathlib import Path

import numpy as np

from dense_armor_ros._files import replacing
from dense_armor_ros.arm import ArmLearner
from dense_armor_ros.arm._snapshot import Snapshot, rebuild, take_snapshot
from dense_armor_ros.errors import CheckpointError

__all__ = ["load", "save"]

_FORMAT = 1
_LARGEST = 256 << 20  # bytes unpacked; a Panda's takes a quarter of a megabyte
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    AttributeError,
    EOFError,
    KeyError,
    RuntimeError,
    TypeError,
    ValueError,
)


def save(learner: ArmLearner, path: str | os.PathLike[str]) -> None:
    """Write a checkpoint atomically. A file already there must be a checkpoint of this robot."""
    _check_replaceable(learner, Path(path).expanduser())
    _write(take_snapshot(learner), Path(path).expanduser())


def load(path: str | os.PathLike[str]) -> ArmLearner:
    """Return the learner as it was saved. The file holds its URDF, so nothing else is needed."""
    try:
        return rebuild(_read(Path(path).expanduser()))
    except CheckpointError:
        raise
    except OSError as error:
        raise CheckpointError(f"cannot read checkpoint '{path}': {error.strerror}") from None
    except _DAMAGE as error:
        raise CheckpointError(
            f"checkpoint '{path}' is corrupt, or not a checkpoint ({error}). "
            "Move it away, or choose another file"
        ) from None


def _read(path: Path) -> Snapshot:
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > _LARGEST:
            raise ValueError(f"it holds over {_LARGEST >> 20} MiB")
        facts = json.loads(archive.read("facts.json"))
        if facts["format"] != _FORMAT:
            raise CheckpointError(
                f"checkpoint '{path}' has format {facts['format']}, and this version reads "
                f"format {_FORMAT}. A newer version wrote it: upgrade, or choose another file"
            )
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        read = np.lib.format.read_array
        return Snapshot(facts, {n[:-4]: read(archive.open(n), allow_pickle=False) for n in names})


def _write(snapshot: Snapshot, path: Path) -> None:
    try:
        with replacing(path, "wb") as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr("facts.json", json.dumps({"format": _FORMAT, **snapshot.facts}))
            for name, array in snapshot.arrays.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)
    except OSError as error:
        raise CheckpointError(f"cannot write checkpoint '{path}': {error.strerror}") from None


def _check_replaceable(learner: ArmLearner, path: Path) -> None:
    if os.path.exists(path):
        _check_same_robot(load(path), learner, path)


def _check_same_robot(stored: ArmLearner, wanted: ArmLearner, path: Path) -> None:
    theirs, ours = stored._robot, wanted._robot
    if theirs.names != ours.names:
        difference = f"its joints are {', '.join(theirs.names)}, not {', '.join(ours.names)}"
    elif theirs.gravity != ours.gravity:
        difference = f"its gravity is {list(theirs.gravity)}, not {list(ours.gravity)}"
    elif theirs.tip_parameters != ours.tip_parameters:
        difference = f"its tip_frame is '{theirs.tip_frame}', not '{ours.tip_frame}'"
    elif not theirs.moves_like(ours):
        difference = "its URDF has other lengths, masses or limits"
    else:
        return
    raise CheckpointError(
        f"checkpoint '{path}' is for another robot, '{theirs.urdf.name}': {difference}. "
        "Use the settings it was saved with, or choose another file"
    )
