"""Read bags and CSV files as a stream of joint states, without ROS."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path

from dense_armor_ros._common.message import Message
from dense_armor_ros._storage.recordings.bag import read_bag
from dense_armor_ros._storage.recordings.table import read_table
from dense_armor_ros.errors import RecordingError


def read_recording(
    path: Path, joints: Sequence[str], topic: str | None = None, imu: str = ""
) -> Iterator[tuple[Message, float]]:
    """Yield each message with the share of the file read so far. `joints` are the URDF's.

    `imu` is the topic of an IMU in a bag. A CSV's columns of one are always read.
    """
    if not path.exists():
        raise RecordingError(f"recording '{path}' does not exist")
    if path.is_dir() or path.suffix.lower() in (".db3", ".mcap", ".bag", ".zstd"):
        return read_bag(path, topic, imu)
    return read_table(path, joints, topic)
