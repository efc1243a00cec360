"""Decide whether a checkpoint may be replaced, and keep copies of what it replaces."""

from __future__ import annotations

import datetime
import os
import re
from pathlib import Path

from dense_armor_ros._robot.model import Robot
from dense_armor_ros._storage.checkpoints.archive import read_estimator
from dense_armor_ros._storage.files import replacing
from dense_armor_ros.errors import CheckpointError


def check_replaceable(robot: Robot, path: Path) -> None:
    """Refuse a file that is there, and is not a sound checkpoint of this robot."""
    if os.path.exists(path):
        check_same_robot(read_estimator(path).robot, robot, path)


def check_same_robot(theirs: Robot, ours: Robot, path: Path) -> None:
    """Refuse a checkpoint of the robot `theirs`, and name the difference."""
    if theirs.names != ours.names:
        difference = f"its joints are {', '.join(theirs.names)}, not {', '.join(ours.names)}"
    elif theirs.gravity != ours.gravity:
        difference = f"its gravity is {list(theirs.gravity)}, not {list(ours.gravity)}"
    elif theirs.tip_link != ours.tip_link:
        difference = f"its tip_frame is '{theirs.tip_frame}', not '{ours.tip_frame}'"
    elif not theirs.moves_like(ours):
        difference = "its URDF has other lengths, masses or limits"
    else:
        return
    raise CheckpointError(
        f"checkpoint '{path}' is for another robot, '{theirs.urdf.name}': {difference}. "
        "Use the settings it was saved with, or choose another file"
    )


def keep_history(path: Path, days: int, today: datetime.date) -> None:
    """Copy the checkpoint as today's, and remove the oldest copies beyond that number."""
    if not days:
        return
    copy = path.with_name(f"{path.stem}-{today.isoformat()}{path.suffix}")
    dated = re.compile(rf"{re.escape(path.stem)}-\d{{4}}-\d\d-\d\d{re.escape(path.suffix)}")
    try:
        with replacing(copy, "wb") as file:
            file.write(path.read_bytes())
        others = [each for each in path.parent.iterdir() if dated.fullmatch(each.name)]
        others.remove(copy)
        for old in sorted(others, reverse=True)[days - 1 :]:
            old.unlink()
    except OSError as error:
        raise CheckpointError(
            f"saved '{path}', but cannot keep its history in '{error.filename}': {error.strerror}"
        ) from None
