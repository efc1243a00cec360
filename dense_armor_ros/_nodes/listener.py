"""Listen to a running learner, for the demo."""

from __future__ import annotations

import ast
import contextlib
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Inertia, InertiaStamped, WrenchStamped
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool

from dense_armor_ros._common.events import Event
from dense_armor_ros._nodes.configured import LATCHED
from dense_armor_ros._nodes.events import LAST_EVENTS
from dense_armor_ros._stream.step import Step
from dense_armor_ros.arm._internal import Wrench

_FIELDS: dict[str, Callable[[str], Any]] = {
    "mass": float,
    "before": float,
    "part": float,
    "force": float,
    "link": str,
    "ready": ast.literal_eval,
}


class Listener:
    """Turns a learner's topics back into steps.

    Attributes:
        values: The latest diagnostics, by key.
    """

    def __init__(self, learner: str) -> None:
        """Subscribe to the topics of the node with that full name."""
        self._learner = learner
        self._node = rclpy.create_node("_torques_demo")
        self.values: dict[str, str] = {}
        self._latest = Step(0.0, contact=False, payload_mass=0.0)
        self._start = None
        self._steps: deque[Step] = deque()
        self._halves: dict[float, dict[str, JointState]] = {}
        subscribe = self._node.create_subscription
        subscribe(JointState, f"{learner}/predicted", lambda m: self._on_half("predicted", m), 100)
        subscribe(JointState, f"{learner}/measured", lambda m: self._on_half("measured", m), 100)
        subscribe(Bool, f"{learner}/contact", self._on_contact, LATCHED)
        subscribe(InertiaStamped, f"{learner}/payload", self._on_payload, 10)
        subscribe(DiagnosticArray, "/diagnostics", self._on_diagnostics, 10)
        subscribe(WrenchStamped, f"{learner}/external_wrench", self._on_wrench, 100)
        subscribe(DiagnosticArray, f"{learner}/events", self._on_event, LAST_EVENTS)
        self._events: list[Event] = []
        self._load = self._node.create_publisher(InertiaStamped, f"{learner}/load", 1)

    def announce_load(self) -> None:
        """Tell the learner that the load changes, to a mass unknown."""
        self._load.publish(InertiaStamped(inertia=Inertia(m=-1.0)))

    def ready(self) -> bool:
        """Tell whether the learner is up."""
        return bool(self._node.count_publishers(f"{self._learner}/predicted"))

    def poll(self) -> Iterator[Step]:
        """Wait briefly, and yield the steps that have come."""
        rclpy.spin_once(self._node, timeout_sec=0.05)
        while self._steps:
            yield self._steps.popleft()

    def _on_half(self, kind: str, state: JointState) -> None:
        stamp = state.header.stamp.sec + 1e-9 * state.header.stamp.nanosec
        halves = self._halves.setdefault(stamp, {})
        halves[kind] = state
        if len(halves) == 2:
            del self._halves[stamp]
            self._start = self._start or stamp
            measured, predicted = (np.array(halves[k].effort) for k in ("measured", "predicted"))
            events = self._events
            self._events = []
            torques = {"names": state.name, "predicted": predicted, "measured": measured}
            self._steps.append(
                self._latest._replace(time=stamp - self._start, events=events, **torques)
            )

    def _on_contact(self, message: Bool) -> None:
        self._latest = self._latest._replace(contact=message.data)

    def _on_wrench(self, message: WrenchStamped) -> None:
        force = np.array([getattr(message.wrench.force, axis) for axis in "xyz"])
        self._latest = self._latest._replace(wrench=Wrench(force, np.nan * force))

    def _on_event(self, message: DiagnosticArray) -> None:
        """Keep an event for the next step, in seconds from the first one."""
        (status,) = message.status
        texts = {pair.key: pair.value for pair in status.values}
        fields = {key: read(texts[key]) for key, read in _FIELDS.items() if key in texts}
        start = float(texts["start"])
        first = self._start or float(texts["start"])
        end = float(texts["end"]) - first if texts["end"] else None
        self._events.append(Event.of(status.name, start - first, status.message, end, **fields))

    def _on_payload(self, message: InertiaStamped) -> None:
        self._latest = self._latest._replace(payload_mass=message.inertia.m)

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            if status.name.startswith(f"{self._learner[1:]}:"):
                self.values |= {pair.key: pair.value for pair in status.values}


@contextlib.contextmanager
def listening(learner: str) -> Iterator[Listener]:
    """Run ROS for as long as the listener is needed."""
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        yield Listener(learner)
    finally:
        rclpy.try_shutdown()
