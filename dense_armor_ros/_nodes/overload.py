"""Keep the executor's queue short when samples come faster than they are answered.

An EventsExecutor queues an event for every message, even for one that DDS drops afterwards. Under
a lasting overload that queue grows without end, and timers and services wait at the back of it.
"""

from __future__ import annotations

from rclpy.node import Node


class LoadShedder:
    """Sends a marker through that queue now and then, and counts the samples ahead of it."""

    def __init__(self, node: Node, depth: int) -> None:
        """Allow a queue of `depth` samples, which is what the subscription holds."""
        self._node = node
        self._depth = depth
        self._samples = 0

    def sheds(self) -> bool:
        """Count a sample, and tell whether to drop it so that the queue drains."""
        self._samples += 1
        if self._samples == self._depth:
            self._node.executor.create_task(self._on_marker)
        return self._samples > 2 * self._depth

    def _on_marker(self) -> None:
        self._samples = 0
