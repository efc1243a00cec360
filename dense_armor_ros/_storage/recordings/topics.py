"""Choose among a recording's topics."""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path, PurePosixPath

from dense_armor_ros.errors import RecordingError


def choose_topic(path: Path, topics: Collection[str], wanted: str | None) -> str:
    """Return the wanted topic, or the only one."""
    matching = [topic for topic in topics if not wanted or topic.strip("/") == wanted.strip("/")]
    if len(matching) == 1:
        return matching[0]
    problem = f"no JointState topic '{wanted}'" if wanted else "several JointState topics"
    choices = ", ".join(sorted(topics))
    raise RecordingError(f"'{path}' has {problem}. Pass --topic with one of: {choices}")


def announcing(name: str, arm: str, arms: Collection[str], topics: Collection[str]) -> list[str]:
    """Return the topics that end in that name, but for those in another arm's namespace."""

    def shared(first: str, second: str) -> int:
        return len(set(PurePosixPath(first).parents) & set(PurePosixPath(second).parents))

    return [
        topic
        for topic in topics
        if topic.rpartition("/")[2] == name
        and shared(topic, arm) == max(shared(topic, other) for other in arms)
    ]


def imu_topic(path: Path, topics: Collection[str], wanted: str) -> str:
    """Return the topic of that name. A relative name may be in any namespace."""
    exact = [topic for topic in topics if topic.strip("/") == wanted.strip("/")]
    matching = exact or [topic for topic in topics if topic.endswith(f"/{wanted}")]
    if len(matching) != 1:
        raise RecordingError(
            f"'{path}' has no single Imu topic '{wanted}'. "
            f"Set imu to one of: {', '.join(sorted(topics)) or 'none'}"
        )
    return matching[0]
