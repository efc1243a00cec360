"""From a driver's messages to clean samples of the arm's joints."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.message import Message
from dense_armor_ros._signals.clock import Clock
from dense_armor_ros._signals.repeats import Repeats
from dense_armor_ros._signals.velocity_guard import VelocityGuard
from dense_armor_ros._stream.layout import Layout
from dense_armor_ros.arm._internal import Estimator


class SampleReader:
    """Keeps what is known of the stream.

    Attributes:
        layout, clock, repeats, velocity: The owners of names, time, copies and the velocity.
        interval: The least time between two samples used, from `max_rate`.
    """

    velocity: VelocityGuard

    def __init__(self, layout: Layout, scales: Mapping[str, float]) -> None:
        """Start before the first message. `scales` has each joint's `effort_scale`."""
        self.layout = layout
        self.scales = scales
        self.clock = Clock()
        self.repeats = Repeats()
        self.interval = 0.0
        self._scale: Vector | None = None
        self._due = -math.inf

    def begin(self, estimator: Estimator) -> None:
        """Read samples for that learner from now on, and check its velocity afresh."""
        robot = estimator.robot
        self.velocity = VelocityGuard(robot, estimator)
        scale = np.array([self.scales[joint] for joint in robot.names])
        self._scale = None if (scale == 1.0).all() else scale

    def admit(self, message: Message) -> str | None:
        """Advance to a message that has the arm's joints. Return why it is no sample, if so."""
        clock = self.clock
        if cause := clock.tick(message.stamp, message.arrival):
            return cause
        if self.interval:
            if clock.time < self._due - 0.5 * clock.period:
                return "max_rate"
            self._due = max(self._due, clock.time - 0.5 * self.interval) + self.interval
        return "no_position" if len(message.position) < self.layout.length else None

    def state(self, message: Message) -> tuple[Vector, Vector | None]:
        """Return a sample's position, and its velocity unless the learner is to derive that."""
        index = self.layout.index
        position = np.asarray(message.position, np.float64)[index]
        reported = None
        if len(message.velocity) >= self.layout.length:
            reported = np.asarray(message.velocity, np.float64)[index]
        return position, self.velocity.usable(self.clock.time, position, reported)

    def effort(self, message: Message) -> Vector:
        """Return a sample's effort in Nm, with NaN where it is missing."""
        if len(message.effort) < self.layout.length:
            return np.full(len(self.layout.index), math.nan)
        effort = np.asarray(message.effort, np.float64)[self.layout.index]
        return effort if self._scale is None else effort * self._scale

    def as_effort(self, torque: Vector) -> Vector:
        """Return torques in the driver's own unit of effort."""
        return torque if self._scale is None else torque / self._scale
