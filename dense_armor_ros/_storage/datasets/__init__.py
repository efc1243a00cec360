"""Data sets for robot learning: read their joints' signals, and write a copy with more columns."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.text import listed
from dense_armor_ros.errors import RecordingError

_LINKED = (".mp4", ".mkv", ".avi", ".mov", ".webm", ".png", ".jpg", ".jpeg", ".tiff")


class Keys(NamedTuple):
    """Where the signals are. None stands for the format's usual key, or for no velocity."""

    position: Any = None
    velocity: Any = None
    effort: Any = None

    def among(self, usual: Keys, present: Collection[str], where: Path) -> Keys:
        """Return the keys to read. Raise RecordingError if one that is needed is not there."""
        found = [given or default for given, default in zip(self, usual, strict=True)]
        if not self.velocity and usual.velocity not in present:
            found[1] = None
        for signal, key in zip(self._fields, found, strict=True):
            if key is not None and key not in present:
                raise RecordingError(
                    f"'{where}' has no {signal} under '{key}'. Its keys are {', '.join(present)}. "
                    f"If one of them is the joints' {signal}, give it with --{signal}-key"
                )
        return Keys(*found)


class Episode(NamedTuple):
    """Each array has a row for each frame, and the data set's own columns."""

    name: str
    time: Vector
    position: Vector
    velocity: Vector | None
    effort: Vector

    @classmethod
    def of(cls, name: str, time: Any, signals: Iterable[Any]) -> Episode:
        """Check the arrays' shapes."""
        try:
            arrays: list[Any] = [
                None if each is None else np.array(each, float) for each in signals
            ]
        except (TypeError, ValueError):
            raise RecordingError(f"{name} has joints' signals that are not numbers") from None
        shapes = [array.shape for array in arrays if array is not None]
        if any(len(shape) != 2 or shape[0] != len(time) for shape in shapes):
            raise RecordingError(
                f"{name} has {len(time)} frames, and signals of the shapes "
                f"{listed(list(map(str, shapes)))}: each needs a row for each frame"
            )
        return cls(name, np.array(time, float), *arrays)


Columns = Mapping[str, Vector]
"""What is added to an episode, by a name such as `external_torque`: a row for each frame."""

Annotate = Callable[[Iterable[Episode]], Iterator[Columns]]
"""Yields the columns for each episode, in order. It may read some episodes ahead."""


class DataSet(Protocol):
    """What both formats offer.

    Attributes:
        count: Of the episodes.
        names: Those of each signal's columns, as far as the data set has any.
    """

    count: int
    names: Keys

    def episodes(self, wanted: Collection[int] | None = None) -> Iterator[Episode]:
        """Yield all episodes, or those at some places in the order, one at a time."""

    def write(self, folder: Path, annotate: Annotate, names: Mapping[str, Sequence[str]]) -> None:
        """Write the copy into an empty folder. `names` has those of the new columns."""


def copy_others(source: Path, folder: Path, written: Collection[Path]) -> None:
    """Copy the files that are not `written` anew. Videos and images are linked if possible."""
    for path in _files_in(source, ()):
        relative = path.relative_to(source)
        target = folder / relative
        if not (path in written or target.exists() or relative.parts[0] in (".git", ".cache")):
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                (os.link if path.suffix.lower() in _LINKED else shutil.copyfile)(
                    path.resolve(), target
                )
            except OSError:  # a link cannot lead to another file system
                shutil.copyfile(path, target)


def _files_in(folder: Path, parents: tuple[Path, ...]) -> Iterator[Path]:
    """Follow links to folders too, as to videos on another disk, but not in a circle."""
    if (real := folder.resolve()) not in parents:
        for path in folder.iterdir():
            yield from (
                _files_in(path, (*parents, real)) if path.is_dir() else [path] * path.is_file()
            )
