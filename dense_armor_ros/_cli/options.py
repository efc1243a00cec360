"""From the options that the commands share to settings and messages."""

from __future__ import annotations

import contextlib
import json
from argparse import Namespace
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from dense_armor_ros._cli.terminal import progress
from dense_armor_ros._common.message import Message
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._storage.checkpoints.archive import read_state, reading
from dense_armor_ros._storage.params_file import (
    is_params_file,
    read_params,
    without_ros_own,
    write_params,
)
from dense_armor_ros._storage.recordings import read_recording
from dense_armor_ros._stream.joints import arm_joints
from dense_armor_ros._stream.pipeline import ARM_SETTINGS
from dense_armor_ros._stream.settings import PARAMETERS, Settings
from dense_armor_ros.errors import RecordingError, SettingError
from dense_armor_ros.optim._presets import OPTIMIZERS, name_of


def given_values(options: Namespace) -> dict[str, Any]:
    """Return the parameters of `--params`, with `--urdf` and `--optimizer` over them."""
    values = without_ros_own(read_params(options.params)) if options.params else {}
    named = {name: getattr(options, name, None) for name in ("urdf", "optimizer")}
    return values | {name: value for name, value in named.items() if value is not None}


def settings_of(options: Namespace, base: Settings | None = None) -> Settings:
    """Apply the given values."""
    settings = (base or Settings()).changed(given_values(options))
    if settings.urdf == "topic":
        raise SettingError("urdf 'topic' needs a running robot: pass --urdf with a file")
    return settings


def stored_settings(options: Namespace, load: Path | None) -> Settings | None:
    """Go on with a loaded checkpoint's robot and optimizer, unless the options name others."""
    if not load:
        return None
    other_joints = {"joints", "joint_prefix"} & set(given_values(options))
    with reading(load):
        state = read_state(load)
        robot = state.robot()
        name = name_of(type(state.optimizer))
        optimizers = OPTIMIZERS | {"rls": state.rls, name: state.optimizer}
        name = name if name in OPTIMIZERS else "rls"
        stored = Settings(name, urdf=robot.urdf.text, gravity=robot.gravity, optimizers=optimizers)
        stored = stored.changed(asdict(state.options()))
        if not any(robot.gravity):
            stored = stored.changed({"load_gravity": robot.load_gravity})
        if arm := state.facts.get("arm"):
            arm = {name: arm[name] for name in ARM_SETTINGS}
        else:  # `ArmLearner` has no settings
            arm = {"joints": () if robot.names == robot.urdf.arm_joints else robot.names}
        return stored if other_joints else stored.changed(arm)


def write_parameters(
    options: Namespace, changes: Mapping[str, Any], remarks: Mapping[str, str]
) -> dict[str, Any]:
    """Write the given parameters to `--out`, with the changes over them, and return them all."""
    settings = settings_of(options)
    written = read_params(options.params) if options.params else {}
    values = {name: _typed(text) for name, text in written.items() if name not in PARAMETERS}
    values |= {name: settings.value(name) for name in given_values(options)}
    if written.get("urdf") == "topic":  # that stays, despite `--urdf`
        values["urdf"] = "topic"
    elif settings.urdf != "panda":
        values["urdf"] = str(Path(settings.urdf).expanduser().resolve())
    values |= changes

    new = values
    if options.out.is_file() and is_params_file(options.out):
        in_place = options.params and options.params.samefile(options.out)
        new = {n: v for n, v in values.items() if n in changes or not (in_place and n in written)}
        with contextlib.suppress(SettingError):  # the file may have no block for the learner yet
            if read_params(options.out).get("urdf") == "topic":
                new.pop("urdf", None)
            write_params(options.out, new, remarks)
            return values
    write_params(options.out, new or {"urdf": "panda"}, remarks)  # ROS refuses an empty block
    return values


def _typed(text: Any) -> Any:
    """Give one of ROS's own parameters, such as `use_sim_time`, its type back."""
    with contextlib.suppress(TypeError, ValueError):
        return json.loads(text.lower() if isinstance(text, str) else text)
    return text


def messages_of(options: Namespace, settings: Settings) -> Iterator[Message]:
    """Read the recording, with a progress bar."""
    joints = arm_joints(Urdf(settings.urdf), settings)
    prefix = settings.joint_prefix
    joints = tuple(joint if joint.startswith(prefix) else prefix + joint for joint in joints)
    empty = True
    with progress(options.recording.name) as advance:
        for message, share in read_recording(
            options.recording, joints, options.topic, settings.imu
        ):
            advance(share)
            empty = False
            yield message
    if empty:
        raise RecordingError(f"'{options.recording}' holds no samples")
