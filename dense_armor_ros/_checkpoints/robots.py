"""Keep one robot's checkpoint from being used for, or replaced by, another's."""

from __future__ import annotations

import os
from pathlib import Path

from dense_armor_ros._checkpoints.archive import read_estimator
from dense_armor_ros._robot.model import Robot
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
