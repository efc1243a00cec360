"""ROS 2 bags (a folder, `.db3` or `.mcap`) and ROS 1 bags."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dense_armor_ros._common.message import ImuReading, Message
from dense_armor_ros._common.text import how_to_install
from dense_armor_ros._storage.recordings.topics import announcing, choose_topic, imu_topic
from dense_armor_ros.errors import RecordingError

_JOINT_STATE = "sensor_msgs/msg/JointState"
_INERTIA = "geometry_msgs/msg/InertiaStamped"
_NUMBER = "std_msgs/msg/Float64"
_IMU = "sensor_msgs/msg/Imu"
_MOST_IMU_READINGS = 100  # that wait for a joint state


def read_bag(path: Path, topic: str | None, imu: str) -> Iterator[tuple[Message, float]]:
    """Yield the messages of one JointState topic, each with the share read so far."""
    try:
        from dense_armor_ros._storage.recordings.bag_reader import open_bag
    except ImportError:
        raise RecordingError(f"reading a bag needs rosbags. {how_to_install('rosbags')}") from None
    try:
        parts = _parts(path)
        waiting = dict[str, Any]()
        for done, part in enumerate(parts):
            reader, unpack = open_bag(part)
            with reader:
                for message, share in _messages(reader, unpack, path, topic, imu, waiting):
                    yield message, (done + share) / len(parts)
    except RecordingError:
        raise
    except Exception as error:  # each storage format, and its compression, has errors of its own
        raise RecordingError(
            f"bag '{path}' is truncated or damaged: {error}. Try `ros2 bag reindex`, "
            "`mcap recover` or `rosbag reindex`. For a compressed bag, give its folder"
        ) from None


def _parts(path: Path) -> list[Path]:
    """Return the bag itself, or the files of a folder whose recorder left no metadata."""
    if not path.is_dir() or (path / "metadata.yaml").exists():
        return [path]
    files = [file for file in path.iterdir() if file.suffix in (".db3", ".mcap")]
    if not files:
        raise RecordingError(f"folder '{path}' is not a bag: it has no .db3 or .mcap file")
    return sorted(files, key=lambda file: [int(n) for n in re.findall(r"\d+", file.stem)])


def _connections(reader: Any, path: Path, wanted: str | None, imu: str) -> list[Any]:
    """Choose the arm's joint states, and the topics that go with them."""
    arms, loads, numbers, imus = (
        {c.topic for c in reader.connections if c.msgtype == kind}
        for kind in (_JOINT_STATE, _INERTIA, _NUMBER, _IMU)
    )
    if not arms:
        topics = ", ".join(sorted(reader.topics)) or "none"
        raise RecordingError(f"bag '{path}' has no JointState topic. Its topics: {topics}")
    topic = choose_topic(path, arms, wanted)
    chosen = {
        _JOINT_STATE: [topic],
        _INERTIA: announcing("load", topic, arms, loads),
        _NUMBER: announcing("part", topic, arms, numbers),
        _IMU: [imu_topic(path, imus, imu)] if imu else [],
    }
    return [c for c in reader.connections if c.topic in chosen.get(c.msgtype, ())]


def _messages(
    reader: Any, unpack: Any, path: Path, wanted: str | None, imu: str, waiting: dict[str, Any]
) -> Iterator[tuple[Message, float]]:
    """Read one file. What other topics say is `waiting` for the next joint state to carry it."""
    connections = _connections(reader, path, wanted, imu)
    total = max(sum(connection.msgcount for connection in connections), 1)
    for count, (connection, arrival, data) in enumerate(reader.messages(connections), 1):
        content = unpack(data, connection.msgtype)
        if connection.msgtype == _INERTIA:
            com = content.inertia.com
            waiting["load_frame"] = content.header.frame_id
            waiting.update(load=content.inertia.m, load_com=(com.x, com.y, com.z))
        elif connection.msgtype == _NUMBER:
            waiting["part"] = content.data
        elif connection.msgtype == _IMU:
            waiting["imu"] = [*waiting.get("imu", ())[-_MOST_IMU_READINGS:], ImuReading.of(content)]
        else:
            stamp = content.header.stamp.sec + 1e-9 * content.header.stamp.nanosec
            arrays = content.position, content.velocity, content.effort
            yield Message(stamp, 1e-9 * arrival, content.name, *arrays, **waiting), count / total
            waiting.clear()
