"""From the options that the commands share to settings, messages and safe output paths."""

from __future__ import annotations

import contextlib
import json
import os
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from dense_armor_ros._cli.terminal import progress
from dense_armor_ros._common.message import Message
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._storage.params_file import read_params, without_ros_own
from dense_armor_ros._storage.recordings import read_recording
from dense_armor_ros._stream.joints import arm_joints
from dense_armor_ros._stream.settings import PARAMETERS, Settings
from dense_armor_ros.errors import RecordingError, SettingError

_Format = TypeVar("_Format")
_PICTURES = (".png", ".svg", ".pdf")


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


def kept_values(options: Namespace) -> dict[str, Any]:
    """Return the given parameters, to write out again. `urdf: topic` stays, despite `--urdf`."""
    settings = settings_of(options)
    written = read_params(options.params) if options.params else {}
    values = {name: _typed(text) for name, text in written.items() if name not in PARAMETERS}
    values |= {name: settings.value(name) for name in given_values(options)}
    if written.get("urdf") == "topic":
        return values | {"urdf": "topic"}
    if settings.urdf != "panda":
        values["urdf"] = str(Path(settings.urdf).expanduser().resolve())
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
        for message, share in read_recording(options.recording, joints, options.topic):
            advance(share)
            empty = False
            yield message
    if empty:
        raise RecordingError(f"'{options.recording}' holds no samples")


def check_outputs(options: Namespace, checkpoints: Iterable[Path] = ()) -> None:
    """Refuse, before any work, an output that would destroy an input or cannot be written."""
    given = vars(options)
    taken = {
        Path(given[name]).resolve(): name
        for name in ("recording", "urdf", "params", "load")
        if given.get(name)
    }
    taken |= {path.resolve(): "checkpoint" for path in checkpoints}
    for name in ("out", "plot", "save"):
        if not (path := given.get(name)):
            continue
        target = path.resolve()
        other = taken.get(target) or (taken.get(target.parent) if target.exists() else None)
        updates = (name, other) == ("save", "load") or (
            other == "params" and options.command in ("tune", "check")
        )
        if other and not updates:
            raise SettingError(
                f"--{name} '{path}' would overwrite the {other}: choose another file"
            )
        if os.path.isdir(path):
            raise SettingError(f"--{name} '{path}' is a folder: give a file's name")
        if name == "plot" and path.suffix.lower() not in _PICTURES:
            raise SettingError(f"--plot '{path}' must end in one of {', '.join(_PICTURES)}")
        taken[target] = f"--{name} file"


def format_of(path: Path, formats: Mapping[str, _Format]) -> _Format:
    """Choose by the suffix."""
    if path.suffix.lower() not in formats:
        raise SettingError(f"--out '{path}' must end in one of {', '.join(formats)}")
    return formats[path.suffix.lower()]
