"""ALOHA's layout: a folder with a file `episode_N.hdf5` for each episode."""

from __future__ import annotations

import contextlib
import re
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from dense_armor_ros._signals import LONGEST_STEP
from dense_armor_ros._storage.datasets import Annotate, Episode, Keys, copy_others
from dense_armor_ros.errors import RecordingError

_USUAL = Keys("observations/qpos", "observations/qvel", "observations/effort")
_TIMES = ("observations/timestamp", "timestamp", "time")


def episode_files(folder: Path) -> list[Path]:
    """Return the episodes' files, in the order of their numbers."""
    matches = (re.fullmatch(r"episode_(\d+)\.h(df)?5", path.name) for path in folder.iterdir())
    return [folder / match[0] for match in sorted(filter(None, matches), key=lambda m: int(m[1]))]


class Aloha:
    """A `DataSet`."""

    def __init__(self, folder: Path, keys: Keys, rate: float | None) -> None:
        """Find the files, and the keys in the first. `rate` is for episodes with no seconds."""
        self._folder = folder
        self._files = episode_files(folder)
        self._rate = rate
        self.count = len(self._files)
        self.names = Keys()
        with _opened(self._files[0]) as file:
            self._keys = keys.among(_USUAL, _keys_in(file), self._files[0])

    def episodes(self, wanted: Collection[int] | None = None) -> Iterator[Episode]:
        """Yield all episodes, or those at some places in the order."""
        for place, path in enumerate(self._files):
            if wanted is None or place in wanted:
                with _opened(path) as file:
                    keys = self._keys.among(self._keys, _keys_in(file), path)
                    signals = [file[key][()] if key else None for key in keys]
                    time = self._time(file, file[keys[0]].shape[:1], path)
                yield Episode.of(path.name, time, signals)

    def write(self, folder: Path, annotate: Annotate, names: Mapping[str, Sequence[str]]) -> None:
        """Copy each file whole, and add to the copy."""
        for path, columns in zip(self._files, annotate(self.episodes()), strict=True):
            with h5py.File(shutil.copyfile(path, folder / path.name), "r+") as file:
                group = file.require_group("observations")
                for key, values in columns.items():
                    group.pop(key, None)
                    group[key] = (values[:, 0] if values.shape[1] == 1 else values).astype("f4")
                    group[key].attrs["names"] = list(names[key])
        copy_others(self._folder, folder, set(self._files))

    def _time(self, file: Any, frames: tuple[int, ...], path: Path) -> Any:
        if key := next((key for key in _TIMES if key in _keys_in(file)), None):
            time = np.ravel(file[key][()])
            step = np.median(np.diff(time)) if len(time) > 1 else LONGEST_STEP
            if 0.0 < step <= LONGEST_STEP:
                return time
            if not self._rate:
                raise RecordingError(
                    f"'{key}' in '{path}' has steps of {step:g}, which are no seconds: give --rate"
                )
        if not (rate := self._rate or file.attrs.get("fps")):
            raise RecordingError(f"'{path}' has no time: give --rate, which for ALOHA is 50 Hz")
        return np.arange(sum(frames)) / float(rate)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with h5py.File(path, "r") as file:
            yield file
    except OSError as error:
        raise RecordingError(f"cannot read '{path}' as HDF5: {error}") from None


def _keys_in(file: Any) -> list[str]:
    keys: list[str] = []
    file.visit(keys.append)
    return [key for key in keys if isinstance(file[key], h5py.Dataset)]
