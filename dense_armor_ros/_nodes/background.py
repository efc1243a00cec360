"""Hand the results of other threads and processes back to the node's own thread."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

STEADY = Clock(clock_type=ClockType.STEADY_TIME)
"""For timers that must tick even when simulated time stands still."""


class Background:
    """Polls jobs on a timer that runs only while there are some."""

    def __init__(self, node: Node) -> None:
        """Start idle."""
        self._jobs: list[tuple[Future[Any], Callable[[Future[Any]], None]]] = []
        self._timer = node.create_timer(0.005, self._poll, clock=STEADY)
        self._timer.cancel()

    def when_done(self, job: Future[Any], callback: Callable[[Future[Any]], None]) -> None:
        """Call `callback` with the job, between two samples, once it has finished."""
        self._jobs.append((job, callback))
        self._timer.reset()

    def _poll(self) -> None:
        if not self._jobs:
            self._timer.cancel()
        for entry in [entry for entry in self._jobs if entry[0].done()]:
            self._jobs.remove(entry)
            entry[1](entry[0])
