"""`/diagnostics`, and a throttled log line for each problem."""

from __future__ import annotations

from collections.abc import Iterable

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from dense_armor_ros._diagnostics.monitor import Status
from dense_armor_ros._text import printable

_LOG_PERIOD = 30  # reports between two log lines on one problem


class Diagnostics:
    """Publishes statuses as REP 107 asks."""

    def __init__(self, node: Node) -> None:
        """Create the publisher."""
        self._node, self._name = node, node.get_fully_qualified_name().lstrip("/")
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
