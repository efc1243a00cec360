"""The node `synthetic_arm`."""

from __future__ import annotations

import itertools
import time
from array import array
from collections.abc import Sequence

from rclpy.duration import Duration
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from dense_armor_ros._common.declare import Spec
from dense_armor_ros._nodes.background import STEADY
from dense_armor_ros._nodes.configured import LATCHED, ConfiguredNode
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._stream.settings import read_values
from dense_armor_ros.datasets import Fault, SyntheticArm
from dense_armor_ros.errors import SettingError

PARAMETERS = {
    "urdf": Spec("panda", "`panda`, or a URDF's path."),
    "rate_hz": Spec(50.0, "Messages a second.", at_least=1, at_most=5000),
    "seed": Spec(0, "Picks the motion, the model's errors and the noise.", at_least=0),
    "period_s": Spec(10.0, "Period of the slowest sine.", above=0),
    "motion": Spec("sines", "`sines`, or `moves` that stop and go."),
    "fault": Spec("", "`payload`, `friction` or `push`; several with commas between."),
    "fault_time": Spec((10.0,), "Seconds from the start, for each fault.", at_least=0),
    "fault_size": Spec((0.0,), "Kg, a factor or N for each; 0 gives 0.5, 2 or 10.", at_least=0),
    "fault_duration": Spec(
        (0.0,), "Seconds for each; 0 gives 2 for a push, else for good.", at_least=0
    ),
}
_CATCH_UP = 5  # overdue samples that are still sent, in a burst


class SyntheticArmNode(ConfiguredNode):
    """Publishes a `SyntheticArm` in real time, from when its first subscriber appears."""

    def __init__(self, files: Sequence[str]) -> None:
        """Publish the URDF, and start the stream."""
        super().__init__("synthetic_arm", files)
        values = {name: spec.default for name, spec in PARAMETERS.items()}
        values |= read_values(PARAMETERS, self.given)
        self.declare(PARAMETERS, values)
        urdf = Urdf(values["urdf"]).text
        self._rate = values["rate_hz"]
        faults = _faults(
            values["fault"], *(values[f"fault_{n}"] for n in ("time", "size", "duration"))
        )
        arm = SyntheticArm(
            urdf,
            values["period_s"],
            self._rate,
            None,
            values["seed"],
            faults=faults,
            motion=values["motion"],
        )

        self.create_publisher(String, "robot_description", LATCHED).publish(String(data=urdf))
        self._publisher = self.create_publisher(JointState, "joint_states", 10)
        self._message = JointState(name=arm.joint_names)
        self._readings = arm.readings()
        self._sent = 0
        self._started: float | None = None
        self.create_timer(1.0 / self._rate, self._send, clock=STEADY)

    def _send(self) -> None:
        """Send what is due, with the stamp of the time it was due."""
        if self._started is None:
            if not self._publisher.get_subscription_count():
                return
            self._started = time.monotonic()
            self._first_stamp = self.get_clock().now()
        due = round((time.monotonic() - self._started) * self._rate)
        for index in range(self._sent, due):
            reading = next(self._readings)
            message = self._message
            if index >= due - _CATCH_UP:
                stamp = self._first_stamp + Duration(seconds=reading.time + 1.0 / self._rate)
                message.header.stamp = stamp.to_msg()
                arrays = (array("d", values.tobytes()) for values in reading[1:4])
                message.position, message.velocity, message.effort = arrays
                self._publisher.publish(message)
        self._sent = due


def _faults(kinds: str, *columns: Sequence[float]) -> list[Fault]:
    """Make the faults from their times, sizes and durations."""
    names = [name.strip().lower() for name in kinds.split(",") if name.strip()]
    if names and not set(map(len, columns)) <= {1, len(names)}:
        raise SettingError(
            f"fault_time and fault_size need 1 or {len(names)} values each, as does fault_duration"
        )
    rows = zip(names, *map(itertools.cycle, columns), strict=False)
    return [Fault(name, time, size or None, length or None) for name, time, size, length in rows]
