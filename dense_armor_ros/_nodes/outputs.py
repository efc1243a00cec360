"""The learner's topics. A message that nobody subscribes to is not built."""

from __future__ import annotations

import time
from typing import Any

from geometry_msgs.msg import InertiaStamped, WrenchStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64

from dense_armor_ros._nodes.configured import LATCHED
from dense_armor_ros._nodes.wire import STAMP, Writer
from dense_armor_ros._robot.model import Vector
from dense_armor_ros._stream.pipeline import Pipeline

_DEPTH = 100
_SLOW_PERIOD = 0.038  # s between payloads and between points to plot
_JOINT_TOPICS = ("predicted", "measured", "residual", "stddev", "plot/predicted", "plot/measured")


class Outputs:
    """Publishes a sample's results: the prediction at once, the rest after learning."""

    def __init__(self, node: Node) -> None:
        """Create the publishers, and say that there is no contact."""
        joints = [node.create_publisher(JointState, f"~/{name}", _DEPTH) for name in _JOINT_TOPICS]
        self._predicted, self._measured, self._residual, self._stddev, *self._plots = joints
        self._latency = node.create_publisher(Float64, "~/latency_us", _DEPTH)
        self._wrench = node.create_publisher(WrenchStamped, "~/external_wrench", _DEPTH)
        self._payload = node.create_publisher(InertiaStamped, "~/payload", _DEPTH)
        self._contact = node.create_publisher(Bool, "~/contact", LATCHED)
        self._writer, self._stamp = Writer([]), b""
        self._touched, self._slow_due = False, 0.0
        self._contact.publish(Bool(data=False))

    def before_learning(self, stamp: bytes, pipeline: Pipeline, predicted: Vector) -> None:
        """Publish what must not depend on the sample's effort."""
        if pipeline.names is not self._writer.names:
            self._writer = Writer(pipeline.names)
        self._stamp = stamp
        self._send(self._predicted, predicted)
        if self._stddev.get_subscription_count():
            self._send(self._stddev, pipeline.learner.stddev)

    def after_learning(
        self, pipeline: Pipeline, predicted: Vector, measured: Vector | None, seconds: float
    ) -> None:
        """Publish the rest. `measured` is None if the sample had no usable effort."""
        self.contact(pipeline.learner.contact)
        if self._latency.get_subscription_count():
            self._latency.publish(Float64(data=1e6 * seconds))
        if measured is not None:
            if self._measured.get_subscription_count():
                self._send(self._measured, measured)
            if self._residual.get_subscription_count():
                self._send(self._residual, measured - predicted)
            if self._wrench.get_subscription_count():
                self._send_wrench(pipeline)
        if (now := time.monotonic()) >= self._slow_due:
            self._slow_due = now + _SLOW_PERIOD
            if self._payload.get_subscription_count():
                self._send_payload(pipeline)
            self._send_plots(predicted, measured)

    def contact(self, touched: bool) -> None:
        """Publish a change of contact."""
        if touched != self._touched:
            self._touched = touched
            self._contact.publish(Bool(data=touched))

    def _send(self, publisher: Any, torque: Vector) -> None:
        publisher.publish(self._writer.write(self._stamp, torque))

    def _at_tip(self, message: Any, pipeline: Pipeline) -> Any:
        message.header.stamp.sec, message.header.stamp.nanosec = STAMP.unpack(self._stamp)
        message.header.frame_id = pipeline.learner.tip_frame
        return message

    def _send_wrench(self, pipeline: Pipeline) -> None:
        message = self._at_tip(WrenchStamped(), pipeline)
        force, torque = message.wrench.force, message.wrench.torque
        wrench = pipeline.learner.external_wrench.tolist()
        force.x, force.y, force.z, torque.x, torque.y, torque.z = wrench
        self._wrench.publish(message)

    def _send_payload(self, pipeline: Pipeline) -> None:
        message, payload = self._at_tip(InertiaStamped(), pipeline), pipeline.learner.payload
        inertia = message.inertia
        inertia.m = payload.mass
        inertia.com.x, inertia.com.y, inertia.com.z = payload.com.tolist()
        self._payload.publish(message)

    def _send_plots(self, *torques: Vector | None) -> None:
        """Stamp with the wall clock, which is rqt_plot's x axis whatever the driver's stamps."""
        for publisher, torque in zip(self._plots, torques, strict=True):
            if torque is not None and publisher.get_subscription_count():
                stamp = STAMP.pack(*divmod(time.time_ns(), 10**9))
                publisher.publish(self._writer.write(stamp, torque))
