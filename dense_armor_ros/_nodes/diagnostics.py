"""`/diagnostics`, and a throttled log line for each problem."""

from __future__ import annotations

from collections.abc import Iterable

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from dense_armor_ros._common.text import listed, printable
from dense_armor_ros._stream.diagnostics.monitor import Status

_LOG_PERIOD = 30  # reports between two log lines on one problem


class Diagnostics:
    """Publishes statuses as REP 107 asks."""

    def __init__(self, node: Node) -> None:
        """Create the publisher."""
        self._node = node
        self._name = node.get_fully_qualified_name().lstrip("/")
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._reports = 0
        self._quiet_until: dict[str, int] = {}

    def publish(self, hardware: str, statuses: Iterable[Status]) -> None:
        """Publish one report."""
        self._reports += 1
        array = DiagnosticArray()
        array.header.stamp = self._node.get_clock().now().to_msg()
        for status in statuses:
            for key, text in status.problems.items():
                if not status.logged and self._reports >= self._quiet_until.get(key, 0):
                    self._quiet_until[key] = self._reports + _LOG_PERIOD
                    self._node.get_logger().warning(printable(text))
            trouble = DiagnosticStatus.ERROR if status.severe else DiagnosticStatus.WARN
            array.status.append(
                DiagnosticStatus(
                    level=trouble if status.problems else DiagnosticStatus.OK,
                    name=f"{self._name}: {status.part}",
                    message="; ".join(status.problems.values()) or status.summary,
                    hardware_id=hardware,
                    values=[KeyValue(key=k, value=_text(v)) for k, v in status.values.items()],
                )
            )
        self._publisher.publish(array)


def _text(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


_OUTPUTS = ("/predicted", "/measured", "/residual", "/stddev", "/external_torque")


def explain_silence(node: Node, has_urdf: bool, heard: bool) -> str | None:
    """Return what the node is waiting for and how to provide it, or None if it is not waiting."""
    if not has_urdf:
        topic = node.resolve_topic_name("robot_description")
        return f"no URDF on {topic}: start robot_state_publisher, or set urdf to a file"
    if heard:
        return None
    own = node.resolve_topic_name("joint_states")
    topics = [
        name
        for name, types in node.get_topic_names_and_types()
        if "sensor_msgs/msg/JointState" in types
        and not name.endswith(_OUTPUTS)
        and node.count_publishers(name)
    ]
    advice = "start the driver"
    if own in topics:
        topics.remove(own)
        advice = "it has a publisher, so check that the driver runs and its controller is active"
    offer = f", or launch with joint_states:= one of {listed(sorted(topics))}" * bool(topics)
    return f"no messages on {own}: {advice}{offer}"
