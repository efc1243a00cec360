"""The node `torque_learner`."""

from __future__ import annotations

import contextlib
import os
import struct
import time
from collections.abc import Sequence
from typing import Any

from geometry_msgs.msg import InertiaStamped
from rcl_interfaces.msg import SetParametersResult
from rclpy.exceptions import InvalidTopicNameException
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Float64, String
from std_srvs.srv import Trigger

from dense_armor_ros._common.message import ImuReading
from dense_armor_ros._common.text import printable
from dense_armor_ros._nodes.background import STEADY, Background
from dense_armor_ros._nodes.configured import LATCHED, ConfiguredNode
from dense_armor_ros._nodes.diagnostics import Diagnostics, explain_silence
from dense_armor_ros._nodes.events import Events
from dense_armor_ros._nodes.inspector import Inspector
from dense_armor_ros._nodes.markers import Markers
from dense_armor_ros._nodes.outputs import Outputs
from dense_armor_ros._nodes.overload import LoadShedder
from dense_armor_ros._nodes.planning import Planner
from dense_armor_ros._nodes.saving import Saver
from dense_armor_ros._nodes.wire import Reader
from dense_armor_ros._signals.compiled import COMPILED, NOT_COMPILED
from dense_armor_ros._storage.params_file import LEARNER
from dense_armor_ros._stream.diagnostics.monitor import Monitor, Status
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import PARAMETERS, Settings
from dense_armor_ros._stream.warm_up import warm_up
from dense_armor_ros.arm._internal import State
from dense_armor_ros.errors import Error, SettingError, UrdfError

# Best effort hears reliable publishers too. A full queue drops its oldest sample.
_INPUT = QoSProfile(depth=50, reliability=ReliabilityPolicy.BEST_EFFORT)


class TorqueLearner(ConfiguredNode):
    """For each joint state: predict, publish, learn."""

    def __init__(self, files: Sequence[str]) -> None:
        """Check the parameters, load the checkpoint, and subscribe."""
        super().__init__(LEARNER, files)
        self._settings = settings = Settings().changed(self.given)
        self.declare(PARAMETERS, {name: settings.value(name) for name in PARAMETERS})
        if hasattr(self, "add_post_set_parameters_callback"):
            self.add_pre_set_parameters_callback(self._as_meant)
            self.add_on_set_parameters_callback(self._validate)
            self.add_post_set_parameters_callback(self._apply)
        else:  # Humble has only the one callback
            self.add_on_set_parameters_callback(self._validate_and_apply)

        if not COMPILED:
            self.get_logger().warning(NOT_COMPILED)
        self._pipeline: Pipeline | None = None
        self._arrival = self._ros_time if self.sim_time else time.monotonic
        self._heard = False
        self._age = 0.0
        self._measure_age = True
        self._reader = Reader()
        self._outputs = Outputs(self, settings)
        self._diagnostics = Diagnostics(self)
        background = Background(self)
        self._inspector = Inspector(self)
        self._saver = Saver(self, settings, background, self._worth_saving)
        self._events = Events(self, settings)
        if settings.urdf == "topic":
            self.create_subscription(String, "robot_description", self._on_description, LATCHED)
        else:
            self._start(settings.urdf)
        self._planner = Planner(self, settings.joint_prefix, background, lambda: self._pipeline)
        self._markers = Markers(self, lambda: self._pipeline)
        self.create_service(Trigger, "~/reset", self._on_reset)
        self.create_service(Trigger, "~/set_baseline", self._on_set_baseline)
        self.create_service(Trigger, "~/tare", self._on_tare)
        self.create_subscription(InertiaStamped, "~/load", self._on_load, 10)
        self.create_subscription(Float64, "~/part", self._on_part, 10)
        if settings.imu:
            self._subscribe_to_imu(settings.imu)
        self.create_timer(1.0, self._report, clock=STEADY)
        samples = self.create_subscription(
            JointState, "joint_states", self._on_joint_state, _INPUT, raw=True
        )
        self._shedder = LoadShedder(self, max(samples.qos_profile.depth, _INPUT.depth))

    def close(self) -> None:
        """Save the checkpoint, and finish the journal."""
        try:
            if self._pipeline:
                self._pipeline.estimator.end_contact()
            self._saver.close()
        finally:
            self._events.close()
            self._planner.close()
            self._inspector.close()

    def _on_joint_state(self, data: bytes) -> None:
        pipeline = self._pipeline
        self._heard = True
        if pipeline is None:
            return
        if self._shedder.sheds():
            pipeline.counts["overload"] += 1
            return
        try:
            message = self._reader.read(data, self._arrival())
        except (ValueError, RuntimeError, struct.error):
            pipeline.counts["malformed"] += 1
            return
        began = time.perf_counter()
        predicted = pipeline.predict(message)
        if predicted is None:
            return
        seconds = time.perf_counter() - began
        self._outputs.before_learning(self._reader.stamp, pipeline, predicted)
        began = time.perf_counter()
        measured = pipeline.effort if pipeline.learn() else None
        seconds += time.perf_counter() - began
        self._monitor.latencies.append(seconds)
        self._outputs.after_learning(pipeline, predicted, measured, seconds)
        self._events.after_sample(message)
        pipeline.shadows.catch_up()
        if self._measure_age:
            self._age = self._ros_time() - message.stamp
            self._measure_age = False

    def _start(self, urdf: str) -> None:
        path = self._saver.path
        load = path if path and os.path.exists(path) else None
        self._pipeline = pipeline = Pipeline(self._settings, urdf, load)
        warm_up(self._settings, urdf)
        self._monitor = Monitor(pipeline)
        self._outputs.flags(pipeline)
        self._events.follow(pipeline)
        pipeline.shadows.prepare()
        origin = f"checkpoint '{load}'" if load else "the URDF"
        self.get_logger().info(printable(f"learning with {self._settings.chosen}, from {origin}"))

    def _on_description(self, description: String) -> None:
        """Take the first description. A driver that restarts sends it again, to no effect."""
        if self._pipeline is None:
            try:
                if "<" not in description.data:
                    raise UrdfError("the robot description is not XML")
                self._start(description.data)
            except Error as error:
                self.failure = error

    def _as_meant(self, parameters: list[Parameter]) -> list[Parameter]:
        """Store `1e-3` as a number and `Adam` as `adam`. `_validate` refuses what is wrong."""
        with contextlib.suppress(Error):
            meant = self._settings.changed({p.name: p.value for p in parameters})
            return [Parameter(p.name, value=meant.value(p.name)) for p in parameters]
        return parameters

    def _with(self, parameters: list[Parameter]) -> Settings:
        return self._settings.changed({p.name: p.value for p in parameters if p.name in PARAMETERS})

    def _validate(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            self._with(parameters)
        except Error as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _apply(self, parameters: list[Parameter]) -> None:
        before = self._settings.chosen
        self._settings = self._with(parameters)
        if self._settings.chosen != before:
            self.get_logger().info(
                f"the optimizer changed from {before} to {self._settings.chosen}"
            )
        if self._pipeline:
            self._pipeline.apply(self._settings)

    def _validate_and_apply(self, parameters: list[Parameter]) -> SetParametersResult:
        result = self._validate(parameters)
        if result.successful:
            self._apply(parameters)
        return result

    def _on_reset(self, _: Any, response: Any) -> Any:
        if self._pipeline:
            self._pipeline.reset()
            self._outputs.flags(self._pipeline)
        response.success = True
        response.message = "all that was learned is discarded"
        return response

    def _on_set_baseline(self, _: Any, response: Any) -> Any:
        pipeline = self._pipeline
        count = pipeline.estimator.set_baseline() if pipeline else 0
        response.success = count > 0
        response.message = (
            f"baseline set for {count} joints" if count else "the arm has not moved enough"
        )
        return response

    def _on_tare(self, _: Any, response: Any) -> Any:
        response.success = bool(self._pipeline and self._pipeline.estimator.tare())
        done = "the wrench is zeroed, until the arm moves away"
        response.message = done if response.success else "cannot tare: no joint states yet"
        return response

    def _on_load(self, load: InertiaStamped) -> None:
        if self._pipeline:
            com = load.inertia.com
            self._pipeline.announce_load(
                load.inertia.m, (com.x, com.y, com.z), load.header.frame_id
            )

    def _on_part(self, part: Float64) -> None:
        if self._pipeline:
            self._pipeline.announce_part(part.data)

    def _subscribe_to_imu(self, topic: str) -> None:
        def on_imu(imu: Imu) -> None:
            if self._pipeline:
                self._pipeline.base.take_imu(ImuReading.of(imu))

        try:
            self.create_subscription(Imu, topic, on_imu, _INPUT)
        except InvalidTopicNameException:
            raise SettingError(f"imu must be the name of a topic, not '{topic}'") from None

    def _report(self) -> None:
        statuses = [Status("input", "", {}, {})]
        hardware = "unknown"
        if self._pipeline:
            self._inspector.poll(self._pipeline)
            self._outputs.flags(self._pipeline)
            statuses = self._monitor.report(self._age)
            hardware = self._pipeline.estimator.robot.urdf.name
        if silence := explain_silence(self, self._pipeline is not None, self._heard):
            statuses[0].problems["silence"] = silence
        self._diagnostics.publish(
            hardware,
            [*statuses, self._events.report(), self._saver.status(), self._planner.status()],
        )
        self._heard = False
        self._measure_age = True

    def _ros_time(self) -> float:
        return 1e-9 * self.get_clock().now().nanoseconds

    def _worth_saving(self) -> State | None:
        """Return no snapshot before the first sample, when the set of joints is still a guess."""
        pipeline = self._pipeline
        return pipeline.state() if pipeline and pipeline.arm_known else None
