"""A service whose answer takes a while, during which the node's callbacks go on.

Jazzy's EventsExecutor cannot await a callback. So a hidden node does the waiting, in a thread.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_srvs.srv import Trigger

from dense_armor_ros._nodes.background import STEADY

Answer = Future[tuple[bool, str]]
"""A response's `success` and `message`, once they are known."""


class DeferredTrigger:
    """A `Trigger` service that calls `ask` in the node's own thread, and waits for its answer."""

    def __init__(self, node: Node, name: str, ask: Callable[[Answer], None]) -> None:
        """Offer the service. It answers from when the node spins."""
        self._node = node
        self._ask = ask
        self._closed = Answer()
        self._waiter = rclpy.create_node(
            f"_{node.get_name()}_waiter",
            namespace=node.get_namespace(),
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._waiter.create_service(Trigger, node.resolve_service_name(name), self._serve)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._waiter)
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._starter = node.create_timer(0.001, self._start, clock=STEADY)

    def close(self) -> None:
        """Answer a request that still waits, and stop."""
        self._closed.set_result((False, "the node is stopping"))
        self._executor.create_task(lambda: None)  # ends the `spin_once` that is waiting
        if self._thread.is_alive():
            self._thread.join()
        self._executor.shutdown()
        self._waiter.destroy_node()

    def _start(self) -> None:
        if not self._starter.is_canceled():
            self._starter.cancel()
            self._thread.start()

    def _spin(self) -> None:
        while not self._closed.done():
            self._executor.spin_once()

    def _serve(self, _: Any, response: Any) -> Any:
        answer = Answer()
        self._node.executor.create_task(self._ask, answer)
        done = wait([answer, self._closed], return_when=FIRST_COMPLETED).done
        response.success, response.message = done.pop().result()
        return response
