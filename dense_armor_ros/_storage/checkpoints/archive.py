"""Read and write the ZIP archive."""

from __future__ import annotations

import contextlib
import dataclasses
import datetime
import json
import math
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._storage.checkpoints import format_1, format_2, format_3, format_4
from dense_armor_ros._storage.files import replacing
from dense_armor_ros.arm._internal import Estimator, State, restore
from dense_armor_ros.errors import CheckpointError
from dense_armor_ros.optim import Optimizer, RecursiveLeastSquares
from dense_armor_ros.optim._presets import RLS, name_of

FORMAT = 5
_MIGRATIONS = (format_1.migrate, format_2.migrate, format_3.migrate, format_4.migrate)
_LARGEST = 256 << 20  # bytes unpacked; a Panda's takes 0.6 MiB
_LARGEST_FACTS = 8 << 20
_MOST_MEMBERS = 1000
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, AttributeError, EOFError, LookupError),
    *(OverflowError, RuntimeError, TypeError, ValueError),
)


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a checkpoint's content into one error that names the file."""
    try:
        yield
    except CheckpointError:
        raise
    except OSError as error:
        raise CheckpointError(f"cannot read checkpoint '{path}': {error.strerror}") from None
    except _DAMAGE as error:
        raise CheckpointError(
            f"checkpoint '{path}' is corrupt, or not a checkpoint ({error}). "
            "Move it away, or choose another file"
        ) from None


def read_estimator(path: Path) -> Estimator:
    """Return the estimator of a checkpoint, with all of it checked."""
    with reading(path):
        return restore(read_state(path))


def read_facts(path: Path) -> dict[str, Any]:
    """Return a checkpoint's facts as they are in the file. Call it in `reading`."""
    with zipfile.ZipFile(path) as archive:
        return _facts(archive, path)


def read_state(path: Path) -> State:
    """Return a checkpoint's content in today's format. Call it, and use that, in `reading`."""
    with zipfile.ZipFile(path) as archive:
        facts = _facts(archive, path)
        sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
        names = (name for name in sizes if name.endswith(".npy"))
        arrays = {name[:-4]: _array(archive.open(name), sizes[name]) for name in names}
        facts.setdefault("saved", datetime.datetime(*archive.infolist()[0].date_time).isoformat())
    rls = RecursiveLeastSquares(**facts["rls"]) if "rls" in facts else RLS
    state = State(facts, arrays, revive(facts["optimizer"], facts["hyper_parameters"], rls), rls)
    for migrate in _MIGRATIONS[int(facts["format"]) - 1 :]:
        state = migrate(state)
    return state


def write_state(state: State, path: Path) -> None:
    """Write a checkpoint atomically, whatever is there. `saving.save_state` takes more care."""
    facts = state.facts | {
        "format": FORMAT,
        "saved": datetime.datetime.now().astimezone().isoformat(timespec="seconds"),
        "optimizer": name_of(type(state.optimizer)),
        "hyper_parameters": hyper_parameters(state.optimizer),
        "rls": hyper_parameters(state.rls),
    }
    try:
        with replacing(path, "wb") as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr("facts.json", json.dumps(facts))
            for name, array in state.arrays.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)
    except OSError as error:
        raise CheckpointError(f"cannot write checkpoint '{path}': {error.strerror}") from None
    except (TypeError, ValueError) as error:
        raise CheckpointError(
            f"cannot write checkpoint '{path}': an optimizer's fields must be what JSON holds, "
            f"and its state a flat tuple of numbers and arrays ({error})"
        ) from None


def _facts(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
    too_large = sum(sizes.values()) > _LARGEST or sizes["facts.json"] > _LARGEST_FACTS
    if too_large or len(sizes) > _MOST_MEMBERS:
        raise ValueError(
            f"it holds over {_LARGEST >> 20} MiB, {_LARGEST_FACTS >> 20} MiB of facts "
            f"or {_MOST_MEMBERS} files"
        )
    facts = json.loads(archive.read("facts.json"))
    if facts["format"] not in range(1, FORMAT + 1):
        raise CheckpointError(
            f"checkpoint '{path}' has format {facts['format']}, and this version reads up to "
            f"format {FORMAT}. A newer version wrote it: upgrade, or choose another file"
        )
    return facts


def _array(member: IO[bytes], size: int) -> Vector:
    """Read an array, but not one that declares more than its file holds: NumPy allocates first."""
    np.lib.format.read_magic(member)
    shape, _, dtype = np.lib.format.read_array_header_1_0(member)
    if math.prod(shape) * max(dtype.itemsize, 1) > size:
        raise ValueError(f"an array declares the shape {shape}, and holds {size} bytes")
    member.seek(0)
    return np.lib.format.read_array(member, allow_pickle=False)


def hyper_parameters(optimizer: Optimizer) -> dict[str, Any]:
    """Return the arguments that make this optimizer."""
    return {f.name: getattr(optimizer, f.name) for f in dataclasses.fields(optimizer) if f.init}


def revive(name: str, arguments: dict[str, Any], otherwise: Optimizer) -> Optimizer:
    """Make the optimizer of that name. A user's own is found if its class has been defined."""
    for kind in reversed(list(_descendants(Optimizer))):
        if name_of(kind) == name:
            return kind(**arguments)
    warnings.warn(f"the checkpoint's optimizer {name} is not defined here: using rls", stacklevel=2)
    return otherwise


def _descendants(kind: type[Any]) -> Iterator[type[Any]]:
    for child in kind.__subclasses__():
        yield child
        yield from _descendants(child)
