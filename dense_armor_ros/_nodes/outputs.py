"""The learner's topics. A message that nobody subscribes to is not built."""

from __future__ import annotations

import time
from typing import Any

from geometry_msgs.msg import InertiaStamped, WrenchStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._nodes.configured import LATCHED
from dense_armor_ros._nodes.wire import STAMP, Writer
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings

_DEPTH = 100
_SLOW_PERIOD = 0.038  # s between payloads and between points to plot
_COUNT_PERIOD = 0.01  # s between two counts of the subscribers, which are calls into DDS
_WRENCHES = "external_wrench", "external_wrench_stddev"
_PER_SAMPLE = {
    "measured": JointState,
    "residual": JointState,
    "stddev": JointState,
    "external_torque": JointState,
    "latency_us": Float64,
    "external_wrench": WrenchStamped,
    "external_wrench_stddev": WrenchStamped,
    "contact_force": WrenchStamped,
}


class Outputs:
    """Publishes a sample's results: the prediction at once, the rest after learning."""

    def __init__(self, node: Node, settings: Settings) -> None:
        """Create the publishers, and say that there is no contact and no model to trust."""

        def publisher(kind: Any, name: str) -> Any:
            return node.create_publisher(kind, f"~/{name}", _DEPTH)

        self._predicted = publisher(JointState, "predicted")
        self._per_sample = {name: publisher(kind, name) for name, kind in _PER_SAMPLE.items()}
        self._plots = [publisher(JointState, f"plot/{name}") for name in ("predicted", "measured")]
        self._payload = publisher(InertiaStamped, "payload")
        self._flags = [node.create_publisher(Bool, f"~/{n}", LATCHED) for n in ("contact", "ready")]
        self._shadows = {  # any optimizer may come to serve
            name: publisher(Float64, f"shadow/{name}/rmse")
            for name in (settings.optimizers if settings.shadows else ())
        }
        self._writer = Writer([])
        self._stamp = b""
        self._tip_frame = self._wrench_frame = ""
        self._wanted: dict[str, Any] = {}
        self._shown = (False, False)
        self._now = 0.0
        self._slow_due = 0.0
        self._count_due = 0.0
        for flag in self._flags:
            flag.publish(Bool(data=False))

    def before_learning(self, stamp: bytes, pipeline: Pipeline, predicted: Vector) -> None:
        """Publish what must not depend on the sample's effort."""
        if pipeline.names is not self._writer.names:
            self._writer = Writer(pipeline.names)
            self._tip_frame = pipeline.tf_frame(pipeline.estimator.robot.tip_frame)
            axes = pipeline.estimator.options.wrench_frame
            self._wrench_frame = pipeline.tf_frame(axes) if axes else self._tip_frame
        self._stamp = stamp
        self._send(self._predicted, predicted)
        self._now = time.monotonic()
        if self._now >= self._count_due:
            self._count_due = self._now + _COUNT_PERIOD
            self._wanted = {n: p for n, p in self._per_sample.items() if p.get_subscription_count()}
        if "stddev" in self._wanted:
            self._send(self._wanted["stddev"], pipeline.estimator.stddev())

    def after_learning(
        self, pipeline: Pipeline, predicted: Vector, measured: Vector | None, seconds: float
    ) -> None:
        """Publish the rest. `measured` is None if the sample had no usable effort."""
        self.flags(pipeline)
        wanted = self._wanted
        if "latency_us" in wanted:
            wanted["latency_us"].publish(Float64(data=1e6 * seconds))
        if wanted and measured is not None:
            if "measured" in wanted:
                self._send(wanted["measured"], measured)
            if "residual" in wanted:
                self._send(wanted["residual"], measured - predicted)
            if "external_torque" in wanted:
                self._send(wanted["external_torque"], pipeline.estimator.external_torque())
            if not wanted.keys().isdisjoint(_WRENCHES):
                for name, wrench in zip(_WRENCHES, pipeline.estimator.wrench(), strict=True):
                    if name in wanted:
                        wanted[name].publish(self._wrench(wrench, self._wrench_frame))
            if "contact_force" in wanted and (touch := pipeline.estimator.touch()):
                frame = pipeline.tf_frame(touch.link)
                wanted["contact_force"].publish(self._wrench(touch.wrench, frame))
        if self._now >= self._slow_due:
            self._slow_due = self._now + _SLOW_PERIOD
            if self._payload.get_subscription_count():
                self._payload.publish(self._inertia(pipeline))
            self._send_plots(predicted, measured)
            for name, rmse in pipeline.shadows.rmse.items():
                if self._shadows[name].get_subscription_count():
                    self._shadows[name].publish(Float64(data=rmse))

    def flags(self, pipeline: Pipeline) -> None:
        """Publish a change of contact or of readiness."""
        flags = pipeline.estimator.contact, pipeline.ready
        if flags != self._shown:
            for publisher, flag, shown in zip(self._flags, flags, self._shown, strict=True):
                if flag != shown:
                    publisher.publish(Bool(data=flag))
            self._shown = flags

    def _send(self, publisher: Any, torque: Vector) -> None:
        publisher.publish(self._writer.write(self._stamp, torque))

    def _stamped(self, message: Any, frame: str) -> Any:
        message.header.stamp.sec, message.header.stamp.nanosec = STAMP.unpack(self._stamp)
        message.header.frame_id = frame
        return message

    def _wrench(self, wrench: Vector, frame: str) -> WrenchStamped:
        message = self._stamped(WrenchStamped(), frame)
        force = message.wrench.force
        torque = message.wrench.torque
        force.x, force.y, force.z, torque.x, torque.y, torque.z = wrench.tolist()
        return message

    def _inertia(self, pipeline: Pipeline) -> InertiaStamped:
        message = self._stamped(InertiaStamped(), self._tip_frame)
        inertia = message.inertia
        payload = pipeline.estimator.payload
        inertia.m = payload.mass
        inertia.com.x, inertia.com.y, inertia.com.z = payload.com.tolist()
        return message

    def _send_plots(self, *torques: Vector | None) -> None:
        """Stamp with the wall clock, which is rqt_plot's x axis whatever the driver's stamps."""
        for publisher, torque in zip(self._plots, torques, strict=True):
            if torque is not None and publisher.get_subscription_count():
                stamp = STAMP.pack(*divmod(time.time_ns(), 10**9))
                publisher.publish(self._writer.write(stamp, torque))
