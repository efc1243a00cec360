"""Answer `~/plan` on `~/plan_torques`.

Merely unpacking a long trajectory holds the interpreter for many samples, so plans stay serialized
here and go to another process, which starts with the first of them.
"""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future

from rclpy.node import Node
from trajectory_msgs.msg import JointTrajectory

from dense_armor_ros._common.text import printable
from dense_armor_ros._nodes import plan_worker
from dense_armor_ros._nodes.background import Background
from dense_armor_ros._nodes.helper import Helper
from dense_armor_ros._regressor.terms import CHOOSE_TERMS
from dense_armor_ros._stream.diagnostics.monitor import Status
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros.arm._internal import state_of

_MOST_BYTES = 16 << 20
_MOST_WAITING = 10


class Planner:
    """Answers plans in order, each with the model as it was when the plan came."""

    def __init__(
        self,
        node: Node,
        prefix: str,
        background: Background,
        pipeline: Callable[[], Pipeline | None],
    ) -> None:
        """Subscribe. `pipeline` returns None until the URDF is known."""
        self._node = node
        self._prefix = prefix
        self._background = background
        self._pipeline = pipeline
        self._publisher = node.create_publisher(JointTrajectory, "~/plan_torques", _MOST_WAITING)
        node.create_subscription(JointTrajectory, "~/plan", self._on_plan, _MOST_WAITING, raw=True)
        # Someone waits for a plan, so its process has the node's own priority. At a low one, a
        # busy computer holds it up for minutes.
        self._helper = Helper(niceness=0)
        self._answered = self._refused = 0
        self._refusal = ""

    def status(self) -> Status:
        """Report the latest plan's fate."""
        found = {"plan": self._refusal} if self._refusal else {}
        values: dict[str, object] = {"answered": self._answered, "refused": self._refused}
        return Status("plans", f"{self._answered} answered", found, values, logged=True)

    def close(self) -> None:
        """End the other process, even if it has been stopped or hangs."""
        self._helper.close()

    def _on_plan(self, data: bytes) -> None:
        pipeline = self._pipeline()
        if len(data) > _MOST_BYTES:
            self._refuse(f"it is over {_MOST_BYTES >> 20} MiB, or {plan_worker.MOST_POINTS} points")
        elif self._helper.waiting >= _MOST_WAITING:
            self._refuse(f"{_MOST_WAITING} others are waiting")
        elif not pipeline:
            self._refuse("no robot_description has come yet")
        elif not pipeline.settings.plan_terms:
            self._refuse(f"the parameter plan_terms is not set. {CHOOSE_TERMS}")
        elif not pipeline.ready:
            self._refuse("the model is not ready: the diagnostics say why")
        elif pipeline.base.is_moving:
            self._refuse("the base is moving, and torques are for one that stands still")
        else:
            state = state_of(pipeline.estimator)
            arguments = data, state, pipeline.settings.plan_terms, self._prefix, pipeline.names
            gravity = pipeline.base.gravity(pipeline.estimator.physical_model)
            job = self._helper.submit(plan_worker.fill_in, *arguments, gravity)
            self._background.when_done(job, self._on_done)

    def _on_done(self, job: Future[bytes]) -> None:
        if error := job.exception():
            self._refuse(str(error))
        else:
            self._publisher.publish(job.result())
            self._answered = self._answered + 1
            self._refusal = ""

    def _refuse(self, reason: str) -> None:
        self._refused = self._refused + 1
        self._refusal = f"plan refused: {reason}"
        self._node.get_logger().warning(printable(self._refusal))
