"""LeRobot's layout, in the versions 2.1 and 3.0.

Frames are in Parquet files under `data/`: one file for each episode in 2.1, and many episodes in
each in 3.0. `meta/` describes the features, and has their statistics.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import tempfile
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._storage.datasets import Annotate, Episode, Keys, copy_others
from dense_armor_ros._storage.datasets.statistics import Statistics
from dense_armor_ros.errors import RecordingError

INFO = Path("meta", "info.json")
_STATS = Path("meta", "stats.json")
_EPISODES_STATS = Path("meta", "episodes_stats.jsonl")  # of 2.1
_VERSIONS = ("v2.1", "v3.0")
_USUAL = Keys("observation.state", "observation.velocity", "observation.effort")
_BATCH = 256  # rows that are read at once


class LeRobot:
    """A `DataSet`."""

    def __init__(self, folder: Path, keys: Keys) -> None:
        """Read the description."""
        self._folder = folder
        with _reading(folder / INFO):
            self._info = json.loads((folder / INFO).read_text(encoding="utf-8-sig"))
            version, features = self._info["codebase_version"], self._info["features"]
            self.count = int(self._info["total_episodes"])
        if version not in _VERSIONS:
            raise RecordingError(
                f"'{folder}' is LeRobot {version}: convert it to {' or '.join(_VERSIONS)}"
            )
        self._keys = keys.among(_USUAL, features, folder)
        self.names = Keys(*(_names_of(features[key]) if key else None for key in self._keys))
        self._files = sorted(folder.glob("data/*/*.parquet"))
        if not self._files:
            raise RecordingError(f"'{folder}' has no Parquet files under data/")

    def episodes(self, wanted: Collection[int] | None = None) -> Iterator[Episode]:
        """Yield all episodes, or those at some places in the order."""
        columns = ["episode_index", "timestamp", *filter(None, self._keys)]
        tables = (table for path in self._files for table in _episodes_in(path, columns))
        for place, table in enumerate(tables):
            if wanted is None or place in wanted:
                signals = (table[key].to_pylist() if key else None for key in self._keys)
                time = np.ravel(table["timestamp"].to_pylist())
                yield Episode.of(f"episode {_index(table)}", time, signals)

    def write(self, folder: Path, annotate: Annotate, names: Mapping[str, Sequence[str]]) -> None:
        """Write the frames, then the statistics, and last the file that makes it a data set."""
        results = annotate(self.episodes())
        with_quantiles = self._info["codebase_version"] != "v2.1"
        with (
            tempfile.TemporaryDirectory(dir=folder) as scratch,
            contextlib.closing(Statistics(Path(scratch), with_quantiles)) as statistics,
        ):
            for path in self._files:
                with _Writer(self._target(path, folder)) as writer:
                    for table in _episodes_in(path):
                        new = {f"observation.{key}": own for key, own in next(results).items()}
                        statistics.add(_index(table), new)
                        writer.add(table, {key: _as_column(own) for key, own in new.items()})
            written = [*self._files, *self._write_statistics(folder, statistics)]
        deque(results, maxlen=0)
        copy_others(self._folder, folder, {*written, self._folder / INFO})
        features = self._info["features"] | {
            f"observation.{key}": {"dtype": "float32", "shape": [len(own)], "names": list(own)}
            for key, own in names.items()
        }
        text = json.dumps(self._info | {"features": features}, indent=4)
        self._target(self._folder / INFO, folder).write_text(text, encoding="utf-8")

    def _write_statistics(self, folder: Path, statistics: Statistics) -> Iterator[Path]:
        """Yield each file that has been written anew."""
        if (path := self._folder / _STATS).is_file():
            with _reading(path):
                figures = json.loads(path.read_text(encoding="utf-8-sig")) | statistics.of_all()
            self._target(path, folder).write_text(json.dumps(figures, indent=4), encoding="utf-8")
            yield path
        if (path := self._folder / _EPISODES_STATS).is_file():
            with _reading(path), path.open() as old, self._target(path, folder).open("w") as new:
                for entry in map(json.loads, filter(str.strip, old)):
                    entry["stats"] |= statistics.of_episode(entry["episode_index"])
                    print(json.dumps(entry), file=new)
            yield path
        for path in self._folder.glob("meta/episodes/*/*.parquet"):
            with _reading(path), _Writer(self._target(path, folder)) as writer:
                for batch in pq.ParquetFile(path).iter_batches(_BATCH):
                    rows = list(map(statistics.of_episode, batch["episode_index"].to_pylist()))
                    columns = {
                        f"stats/{key}/{name}": pa.array([row[key][name] for row in rows])
                        for key, own in rows[0].items()
                        for name in own
                    }
                    writer.add(pa.Table.from_batches([batch]), columns)
            yield path

    def _target(self, path: Path, folder: Path) -> Path:
        target = folder / path.relative_to(self._folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        return target


class _Writer(contextlib.ExitStack):
    """Writes a Parquet file piece by piece."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._writer: Any = None

    def add(self, table: Any, columns: Mapping[str, Any]) -> None:
        table = table.drop_columns([name for name in columns if name in table.column_names])
        for name, column in columns.items():
            table = table.append_column(name, column)
        if self._writer is None:
            self._writer = self.enter_context(pq.ParquetWriter(self._path, table.schema))
        self._writer.write_table(table)


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except RecordingError:
        raise
    except (pa.ArrowException, LookupError, TypeError, ValueError) as error:
        raise RecordingError(f"'{path}' is not as LeRobot writes it: {error!r}") from None


def _episodes_in(path: Path, columns: Sequence[str] | None = None) -> Iterator[Any]:
    """Yield a table for each run of frames with one `episode_index`."""
    with _reading(path), pq.ParquetFile(path) as file:
        if lacking := set(columns or ()) - set(file.schema_arrow.names):
            raise KeyError(*lacking)
        groups = (file.iter_batches(_BATCH, [each], columns) for each in range(file.num_row_groups))
        pieces = (
            piece for batch in itertools.chain.from_iterable(groups) for piece in _split(batch)
        )
        for _, own in itertools.groupby(pieces, _index):
            yield pa.Table.from_batches(own)


def _split(batch: Any) -> Iterator[Any]:
    starts = np.flatnonzero(np.diff(np.ravel(batch["episode_index"].to_pylist()), prepend=-1))
    for start, end in itertools.pairwise([*starts.tolist(), len(batch)]):
        yield batch.slice(start, end - start)


def _index(table: Any) -> int:
    return int(np.ravel(table["episode_index"][0].as_py())[0])


def _as_column(values: Vector) -> Any:
    """LeRobot stores a feature of one value as a plain number."""
    flat = pa.array(values.astype(np.float32).ravel())
    return (
        flat if values.shape[1] == 1 else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])
    )


def _names_of(feature: Mapping[str, Any]) -> list[str] | None:
    """Return the names of a feature's columns. Some data sets have them under a key: `motors`."""
    names = feature.get("names")
    if isinstance(names, dict):
        names = [name for each in names.values() if isinstance(each, list) for name in each]
    return list(map(str, names)) if names and [len(names)] == list(feature["shape"]) else None
