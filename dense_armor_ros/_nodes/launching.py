"""What the two launch files share."""

from __future__ import annotations

import difflib
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from launch.actions import DeclareLaunchArgument, LogInfo
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.utilities import make_namespace_absolute, prefix_namespace

from dense_armor_ros._common.declare import specs
from dense_armor_ros._common.text import printable
from dense_armor_ros._nodes import windows
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._robot.visuals import with_visuals
from dense_armor_ros._storage.params_file import LEARNER, read_params, without_ros_own
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros.errors import SettingError

_PACKAGE = "dense_armor_ros"
_OWN = {name: spec.doc for name, spec in specs(Settings).items()}
_INPUTS = ("joint_states", "robot_description")
_OVERRIDES = (*_OWN, "use_sim_time")


def arguments(namespace: str) -> list[DeclareLaunchArgument]:
    """Declare the learner's launch arguments. An empty one leaves the parameter as it is."""
    described = {
        "params_file": ("", "A parameter file, such as one from this package's config folder."),
        **{name: ("", f"{text} Overrides params_file.") for name, text in _OWN.items()},
        "arms": ("", "Joint prefixes, such as left_,right_, to start a learner for each."),
        "joint_states": ("joint_states", "The JointState topic."),
        "namespace": (namespace, "The nodes' namespace."),
        "use_sim_time": ("", "true to follow /clock."),
        "plot": ("false", "true opens rqt_plot with the torques, and with the shadows' errors."),
        "plot_joint": ("0", "Index of the joint to plot, from 0."),
        "rviz": ("false", "true opens RViz with the arm and the markers."),
        "rviz_frame": ("", "RViz's fixed frame, if not the URDF's root link."),
    }
    return [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in described.items()
    ]


def settings(given: dict[str, str]) -> Settings:
    """Check the parameters now, since launch_ros only warns of a missing file."""
    try:
        file = given["params_file"]
        values = read_params(file, LEARNER, _namespace(given)) if file else {}
        values |= {name: given[name] for name in _OVERRIDES if given[name]}
        return Settings().changed(without_ros_own(values))
    except SettingError as error:
        raise SettingError(printable(error)) from None


def node(executable: str, given: dict[str, str], names: tuple[str, ...], file: str = "") -> Node:
    """Describe a node with those of the launch arguments `names` that are set."""
    texts = {name: ParameterValue(given[name], value_type=str) for name in names if given[name]}
    return Node(
        package=_PACKAGE,
        executable=executable,
        namespace=_namespace(given),
        parameters=[str(Path(file).expanduser())] * bool(file) + [texts] * bool(texts),
        remappings=[(topic, given.get(topic, topic)) for topic in _INPUTS],
        output="screen",
        on_exit=_fail_with_node,
    )


def learner(given: dict[str, str], viewed: Mapping[str, str] | None = None) -> list[Any]:
    """Return the learner or one for each of the `arms`, and the windows that are wanted.

    `viewed` remaps RViz's topics.
    """
    prefixes = re.findall(r"[^\s,\[\]'\"]+", given["arms"])
    arms = [_of_arm(given, prefix) for prefix in prefixes]
    if len({arm["namespace"] for arm in arms}) < len(arms):
        raise SettingError(f"arms names an arm twice: '{given['arms']}'")
    actions: list[Any] = _misspelled(given)
    for arm in arms or [given]:
        chosen = settings(arm)
        namespace = _namespace(arm)
        actions.append(node(LEARNER, arm, _OVERRIDES, arm["params_file"]))
        if is_true(arm, "plot"):
            actions += windows.plots(chosen, namespace, arm["plot_joint"])
        if is_true(arm, "rviz"):
            topics = {"robot_description": arm.get("robot_description", "robot_description")}
            sim_time = bool(arm["use_sim_time"]) and is_true(arm, "use_sim_time")
            topics |= viewed or {}
            actions.append(windows.rviz(chosen, namespace, arm["rviz_frame"], topics, sim_time))
    return actions


def simulated_view(given: dict[str, str], urdf: str) -> tuple[Node, dict[str, str]]:
    """Return a publisher of a simulated arm's frames and looks, and where RViz finds those.

    They stay within the namespace, since on `/tf` they would mix with a real robot's frames.
    """
    namespace = PurePosixPath(_namespace(given))
    topics = {
        "/tf": str(namespace / "tf"),
        "/tf_static": str(namespace / "tf_static"),
        "robot_description": str(namespace / "visible_description"),
    }
    description = ParameterValue(with_visuals(Urdf(urdf)), value_type=str)
    publisher = Node(
        package="robot_state_publisher",
        executable="robot_state_publisher",
        namespace=str(namespace),
        parameters=[{"robot_description": description}],
        remappings=[*topics.items(), ("joint_states", given["joint_states"])],
    )
    return publisher, topics


def is_true(given: dict[str, str], name: str) -> bool:
    """Read a launch argument that switches something on."""
    if given[name].lower() not in ("true", "1", "false", "0"):
        raise SettingError(f"{name} must be true or false, not '{given[name]}'")
    return given[name].lower() in ("true", "1")


def _of_arm(given: dict[str, str], prefix: str) -> dict[str, str]:
    """Give an arm its own namespace, checkpoint and journal. Its inputs stay those of the robot."""
    name = re.sub(r"[^A-Za-z0-9]+", "_", prefix).strip("_")
    if not name[:1].isalpha():
        raise SettingError(f"arms must be joint prefixes such as left_,right_, not '{prefix}'")
    robot = PurePosixPath(_namespace(given))
    arm = {**given, "namespace": str(robot / name), "joint_prefix": prefix}
    own = settings(arm)
    arm |= {topic: str(robot / given.get(topic, topic)) for topic in _INPUTS}
    if own.imu:
        arm["imu"] = str(robot / own.imu)
    if own.checkpoint:
        path = Path(own.checkpoint)
        arm["checkpoint"] = str(path.with_stem(f"{path.stem}-{name}"))
    if own.journal:
        arm["journal"] = str(Path(own.journal) / name)
    return arm


def _misspelled(given: dict[str, str]) -> list[LogInfo]:
    """Only remark on a near miss: an including launch file's own arguments are given here too."""
    known = [argument.name for argument in arguments("")]
    return [
        LogInfo(msg=f"ignoring the argument '{name}'. Did you mean '{nearest}'?")
        for name in given.keys() - known
        for nearest in difflib.get_close_matches(name, known, n=1, cutoff=0.8)
    ]


def _namespace(given: dict[str, str]) -> str:
    """Return the full namespace. A relative one is within that of any `PushRosNamespace`."""
    pushed = given.get("ros_namespace") or ""
    return make_namespace_absolute(prefix_namespace(pushed, given["namespace"]))


def _fail_with_node(event: Any, context: Any) -> None:
    """End the launch, with a non-zero exit, if a node has failed."""
    if event.returncode and not context.is_shutdown:
        raise RuntimeError(f"{event.process_name} stopped: its message is above")
