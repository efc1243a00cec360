"""Run the learner on a simulated arm, in a namespace that keeps it from a real robot's topics."""

from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction

from dense_armor_ros._nodes import launching
from dense_armor_ros._nodes.synthetic import PARAMETERS
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._robot.visuals import root_link

_OF_ARM = {name: spec.doc for name, spec in PARAMETERS.items() if name != "urdf"}


def _nodes(context: LaunchContext) -> list[Any]:
    given = context.launch_configurations
    urdf = launching.settings(given).urdf
    of_arm = {**given, "urdf": "" if urdf == "topic" else urdf}
    arm = launching.node("synthetic_arm", of_arm, (*PARAMETERS, "use_sim_time"))
    if not launching.is_true(given, "rviz"):
        return [*launching.learner(given), arm]
    urdf = of_arm["urdf"] or "panda"
    frames, topics = launching.simulated_view(given, urdf)
    framed = {**given, "rviz_frame": given["rviz_frame"] or root_link(Urdf(urdf))}
    return [*launching.learner(framed, topics), arm, frames]


def generate_launch_description() -> LaunchDescription:
    """Describe the launch; `--show-args` lists its arguments."""
    of_arm = [DeclareLaunchArgument(n, default_value="", description=d) for n, d in _OF_ARM.items()]
    shared = launching.arguments(namespace="synthetic")
    return LaunchDescription([*shared, *of_arm, OpaqueFunction(function=_nodes)])
