"""Run the learner on a real arm."""

from typing import Any

from launch import LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction

from dense_armor_ros._nodes import launching


def _nodes(context: LaunchContext) -> list[Any]:
    return launching.learner(context.launch_configurations)


def generate_launch_description() -> LaunchDescription:
    """Describe the launch; `--show-args` lists its arguments."""
    return LaunchDescription([*launching.arguments(namespace=""), OpaqueFunction(function=_nodes)])
