"""Make the learner that the settings ask for: from the URDF, or from a checkpoint."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._storage.checkpoints.archive import read_state, reading
from dense_armor_ros._storage.checkpoints.saving import check_same_robot
from dense_armor_ros._stream.joints import arm_joints, urdf_frame
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros.arm._internal import Estimator, State, restore
from dense_armor_ros.errors import CheckpointError


class Start(NamedTuple):
    """A learner, the joints to look for in messages, and the faults that it was learned under."""

    estimator: Estimator
    joints: tuple[str, ...]
    findings: list[str]


def fresh(urdf: Urdf, settings: Settings, joints: Sequence[str]) -> Estimator:
    """Return a learner of those joints that knows only the URDF."""
    return Estimator(_robot(urdf, settings, joints), settings.chosen)


def start(urdf: Urdf, settings: Settings, load: Path | State | None) -> Start:
    """Load the checkpoint if there is one, and refuse one of another robot."""
    if load is None:
        joints = arm_joints(urdf, settings)
        return Start(fresh(urdf, settings, joints), joints, [])
    checkpoint = Path("of this arm") if isinstance(load, State) else load
    with reading(checkpoint):
        state = load if isinstance(load, State) else read_state(load)
        stored = state.robot()
        findings = list(state.facts.get("findings", ()))
        scale = list(state.facts.get("arm", {}).get("effort_scale", settings.effort_scale))
        if not np.allclose(scale or 1.0, settings.effort_scale or 1.0):
            raise CheckpointError(
                f"checkpoint '{checkpoint}' was learned with effort_scale {scale}: "
                "use that, or choose another file"
            )
    joints = _joints_beside(stored, urdf, settings)
    modelled = stored.names if set(stored.names) <= set(joints) else joints
    robot = _robot(urdf, settings, modelled, stored.tip_frame * (stored.tip_frame in urdf.text))
    check_same_robot(stored, robot, checkpoint)
    with reading(checkpoint):
        return Start(restore(state, robot), joints, findings)


def _joints_beside(stored: Robot, urdf: Urdf, settings: Settings) -> tuple[str, ...]:
    """Let a stored model of a whole tree of joints go on, unless the settings pick others."""
    if not stored.is_chain and set(stored.names) <= set(urdf.moving_joints):
        picked = [joint for joint in urdf.arm_joints if joint.startswith(settings.joint_prefix)]
        wanted = settings.joints or picked or urdf.arm_joints
        return tuple(joint for joint in urdf.moving_joints if joint in wanted)
    return arm_joints(urdf, settings)


def _robot(urdf: Urdf, settings: Settings, joints: Sequence[str], tip_frame: str = "") -> Robot:
    tip_frame = urdf_frame(urdf, settings.tip_frame, settings.frame_prefix) or tip_frame
    return Robot(urdf, joints, settings.gravity, tip_frame, settings.load_gravity)
