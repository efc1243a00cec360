"""Write episodes as the tools of robot learning do, for trying `torques annotate`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

Episode = Mapping[str, np.ndarray]
"""By `qpos`, and by `qvel` and `effort` if it has them: a row for each frame."""

_LEROBOT_KEYS = {
    "qpos": "observation.state",
    "qvel": "observation.velocity",
    "effort": "observation.effort",
}


def cut(
    position: np.ndarray, velocity: np.ndarray, effort: np.ndarray, frames: int
) -> list[Episode]:
    """Cut a log into episodes of so many frames."""
    signals = {"qpos": position, "qvel": velocity, "effort": effort}
    starts = range(0, len(position), frames)
    return [{key: own[start:][:frames] for key, own in signals.items()} for start in starts]


def write_aloha(folder: Path, episodes: Iterable[Episode]) -> Path:
    """Write a file for each episode, with no time in it."""
    folder.mkdir()
    for index, episode in enumerate(episodes):
        with h5py.File(folder / f"episode_{index}.hdf5", "w") as file:
            file["action"] = episode["qpos"]
            for key, values in episode.items():
                file[f"observations/{key}"] = values
    return folder


def write_lerobot(
    folder: Path,
    episodes: Sequence[Episode],
    rate: float,
    version: str = "v3.0",
    names: Sequence[str] | None = None,
) -> Path:
    """Write the frames, and those parts of `meta/` that say something of the features."""
    for part in ("data/chunk-000", "meta/episodes/chunk-000" if version == "v3.0" else "meta"):
        (folder / part).mkdir(parents=True)
    tables = [_table(index, episode, rate) for index, episode in enumerate(episodes)]
    if version == "v3.0":
        pq.write_table(pa.concat_tables(tables), folder / "data/chunk-000/file-000.parquet")
        listing = pa.table({"episode_index": range(len(tables))})
        pq.write_table(listing, folder / "meta/episodes/chunk-000/file-000.parquet")
        (folder / "meta/stats.json").write_text("{}")
    else:
        for index, table in enumerate(tables):
            pq.write_table(table, folder / f"data/chunk-000/episode_{index:06}.parquet")
        lines = (json.dumps({"episode_index": index, "stats": {}}) for index in range(len(tables)))
        (folder / "meta/episodes_stats.jsonl").write_text("\n".join(lines) + "\n")
    features = {
        _LEROBOT_KEYS[key]: {"dtype": "float32", "shape": [values.shape[1]], "names": names}
        for key, values in episodes[0].items()
    }
    info = {"codebase_version": version, "fps": rate, "total_episodes": len(tables)}
    (folder / "meta/info.json").write_text(json.dumps(info | {"features": features}))
    return folder


def column(folder: Path, name: str) -> np.ndarray:
    """Return a column that has been added, such as `contact`, of all episodes in either format."""
    if tables := [pq.read_table(path) for path in sorted(folder.glob("data/*/*.parquet"))]:
        return np.array(pa.concat_tables(tables)[f"observation.{name}"].to_pylist())
    parts = []
    for index in range(len(list(folder.glob("*.hdf5")))):
        with h5py.File(folder / f"episode_{index}.hdf5") as file:
            parts.append(file[f"observations/{name}"][()])
    return np.concatenate(parts)


def _table(index: int, episode: Episode, rate: float) -> pa.Table:
    frames = len(episode["qpos"])
    columns = {_LEROBOT_KEYS[key]: list(values.astype("f4")) for key, values in episode.items()}
    time = (np.arange(frames) / rate).astype("f4")
    return pa.table(columns | {"timestamp": time, "episode_index": [index] * frames})
