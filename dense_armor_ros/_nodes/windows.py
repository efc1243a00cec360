"""The windows that a launch can open beside the learner: rqt_plot and RViz."""

import importlib.util
import sys
from collections.abc import Mapping
from pathlib import Path

from ament_index_python import get_package_share_directory
from launch.actions import ExecuteProcess
from launch_ros.actions import Node

from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._robot.visuals import root_link
from dense_armor_ros._storage.params_file import LEARNER
from dense_armor_ros._stream.joints import driver_prefixes
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros.errors import SettingError


def plots(settings: Settings, namespace: str, joint: str) -> list[ExecuteProcess]:
    """Return a window for a joint's torques. The shadows' far smaller errors get another."""
    if importlib.util.find_spec("rqt_plot") is None:
        raise SettingError("plot:=true needs rqt_plot: apt install ros-$ROS_DISTRO-rqt-plot")
    if not joint.isdecimal():
        raise SettingError(f"plot_joint must be an index from 0, not '{joint}'")
    topics = f"{namespace.rstrip('/')}/{LEARNER}"
    curves = {
        "rqt_plot": [f"{topics}/plot/{kind}/effort[{joint}]" for kind in ("measured", "predicted")]
    }
    if settings.shadows:
        names = dict.fromkeys((settings.optimizer, *settings.shadows))
        curves["rqt_shadows"] = [f"{topics}/shadow/{name}/rmse/data" for name in names]
    command = [sys.executable, "-m", f"{__package__}.plot"]
    return [
        ExecuteProcess(cmd=[*command, *own], name=name, output="screen")
        for name, own in curves.items()
    ]


def rviz(
    settings: Settings, namespace: str, frame: str, topics: Mapping[str, str], sim_time: bool
) -> Node:
    """Return RViz with this package's configuration, and with `topics` remapped."""
    configuration = Path(get_package_share_directory("dense_armor_ros"), "config", "learner.rviz")
    finder = f"{sys.executable} -m {__package__}.franka_frame {namespace.rstrip('/')}/{LEARNER}"
    may_differ = not (frame or settings.joint_prefix) and settings.urdf == "panda"
    return Node(
        prefix=finder if may_differ else None,
        package="rviz2",
        executable="rviz2",
        namespace=namespace,
        arguments=[
            "-d",
            str(configuration),
            "-f",
            frame or settings.frame_prefix + _root_frame(settings),
        ],
        parameters=[{"use_sim_time": sim_time}],
        remappings=list(topics.items()),
    )


def _root_frame(settings: Settings) -> str:
    if settings.urdf == "topic":
        raise SettingError("with urdf:=topic, rviz:=true needs rviz_frame, such as base_link")
    urdf = Urdf(settings.urdf)
    ours, theirs = driver_prefixes(urdf.arm_joints, [f"{settings.joint_prefix}joint1"])
    root = root_link(urdf)
    return theirs + root.removeprefix(ours) if root.startswith(ours) else root
