"""Decide whether a checkpoint may be replaced, and keep copies of what it replaces."""

from __future__ import annotations

import datetime
import itertools
import os
import re
from pathlib import Path
from typing import Any

from dense_armor_ros._robot.model import Robot
from dense_armor_ros._storage.checkpoints.archive import (
    FORMAT,
    read_estimator,
    read_facts,
    reading,
    write_state,
)
from dense_armor_ros._storage.files import replacing
from dense_armor_ros.arm._internal import State
from dense_armor_ros.errors import CheckpointError


class CheckpointKeptError(CheckpointError):
    """A sound checkpoint stays as it is, since the model that was to replace it is not sound."""


def save_state(state: State, path: Path) -> str:
    """Write a checkpoint over one of the same robot, or where there is none, and lose no model.

    Return a sentence if the old file had to be kept beside the new one, and else an empty string.
    """
    remark = ""
    if path.is_file():
        with reading(path):
            old = read_facts(path)
            if (fault := _fault(state.facts)) and not _fault(old):
                raise CheckpointKeptError(f"checkpoint '{path}' is kept as it was, since {fault}")
            loss = _what_would_be_lost(old, state.facts)
        if loss:
            remark = f"the old checkpoint {loss}, so it is kept as '{keep_beside(path)}'"
    write_state(state, path)
    return remark


def keep_beside(path: Path) -> Path:
    """Copy a file to the first free name such as `arm.old-1.npz`, unless a copy is there."""
    try:
        data = path.read_bytes()
        names = (path.with_name(f"{path.stem}.old-{n}{path.suffix}") for n in itertools.count(1))
        copy = next(name for name in names if not name.exists() or name.read_bytes() == data)
        with replacing(copy, "wb") as file:
            file.write(data)
    except OSError as error:
        raise CheckpointError(
            f"cannot write checkpoint '{error.filename}': {error.strerror}"
        ) from None
    return copy


def _fault(facts: dict[str, Any]) -> str:
    """Say why a model is not known to be sound, if it is not."""
    if facts.get("findings"):
        return f"the set-up is wrong: {facts['findings'][0]}"
    if facts.get("spoiled"):
        return "the model is far worse than the URDF"
    if facts.get("in_doubt"):
        return "the model has changed greatly, and needs more motion to check the set-up by"
    return ""


def _what_would_be_lost(old: dict[str, Any], new: dict[str, Any]) -> str:
    if old["format"] != FORMAT:
        return f"has format {old['format']}, which its own version can read"
    goes_on = (
        old.get("lineage") == new["lineage"] and old["seconds_learned"] <= new["seconds_learned"]
    )
    return (
        "holds what the new one has not learned" if old["seconds_learned"] and not goes_on else ""
    )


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
    elif theirs.load_gravity != ours.load_gravity:
        difference = f"its load_gravity is {list(theirs.load_gravity)}"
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
