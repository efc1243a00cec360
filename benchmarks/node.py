"""What the node costs over DDS, beside a node that only echoes."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from array import array
from collections.abc import Iterator
from typing import Any

import numpy as np
import psutil
import rclpy
from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from benchmarks.report import print_table
from dense_armor_ros._nodes.main import fastest_executor
from dense_armor_ros.datasets import Fault, SyntheticArm

_COMMANDS = {
    "echo": ["benchmarks.echo"],
    "torque_learner": ["dense_armor_ros._nodes.main", "torque_learner"],
}


class Subject:
    """A node in a process and a namespace of its own, and a driver for it."""

    def __init__(
        self, name: str, rate: float, driver: Any, stack: contextlib.ExitStack, *arguments: str
    ) -> None:
        """Start the node, and wait until it is connected."""
        self.topics = f"/bench_{name}_{rate:.0f}/{name}"
        namespace = self.topics.rpartition("/")[0]
        ros = ["--ros-args", "-r", f"__ns:={namespace}", "--log-level", "error", *arguments]
        process = stack.enter_context(
            subprocess.Popen([sys.executable, "-m", *_COMMANDS[name], *ros])
        )
        stack.callback(process.kill if name == "echo" else process.terminate)
        self.process = psutil.Process(process.pid)
        self._driver = driver
        self._rate = rate
        self._publisher = driver.create_publisher(JointState, f"{namespace}/joint_states", 10)
        driver.create_subscription(JointState, f"{self.topics}/predicted", self._on_answer, 1000)
        self.arm = SyntheticArm("panda", 10.0, rate, None)
        self.readings = self.arm.readings()
        self._sent = {}
        self._trips: list[float] = []
        while not self._publisher.get_subscription_count():
            time.sleep(0.1)
        time.sleep(1.0)

    def run(self, seconds: float) -> tuple[list[float], float]:
        """Drive the node. Return the round trips in µs, and its share of a core."""
        messages = [self._message() for _ in range(round(seconds * self._rate))]
        self._trips = []
        cpu = sum(self.process.cpu_times()[:2])
        began = time.perf_counter()
        for index, message in enumerate(messages):
            self._spin_until(began + index / self._rate)
            self._sent[message.header.stamp.nanosec] = time.perf_counter()
            self._publisher.publish(message)
        share = (sum(self.process.cpu_times()[:2]) - cpu) / seconds
        self._spin_until(time.perf_counter() + 0.05)
        return self._trips, share

    def megabytes(self) -> float:
        """Return the node's resident memory."""
        return self.process.memory_info().rss / 2**20

    def _spin_until(self, deadline: float) -> None:
        while (left := deadline - time.perf_counter()) > 0:
            self._driver.executor.spin_once(timeout_sec=left)

    def _message(self) -> JointState:
        reading = next(self.readings)
        message = JointState(name=self.arm.joint_names)
        stamp = message.header.stamp
        stamp.sec, stamp.nanosec = divmod(round((reading.time + 1) * 1e9), 10**9)
        message.position, message.velocity, message.effort = (array("d", v) for v in reading[1:4])
        return message

    def _on_answer(self, message: JointState) -> None:
        self._trips.append(1e6 * (time.perf_counter() - self._sent[message.header.stamp.nanosec]))


def _row(measure: str, own: float, echo: float) -> list[Any]:
    return [measure, own, echo, own / echo]


def _in_turns(echo: Subject, learner: Subject, rate: float) -> tuple[list[list[Any]], float]:
    """Return the rows of the comparison, and the learner's first round trip."""
    trips: dict[Subject, list[float]] = {learner: [], echo: []}
    shares: dict[Subject, list[float]] = {learner: [], echo: []}
    for _ in range(60):
        for subject in trips:
            found, share = subject.run(0.5)
            trips[subject] += found
            shares[subject].append(100 * share)
    rows = [
        _row(
            f"Round trip at {rate:.0f} Hz, {name}, µs",
            *(np.percentile(t, q) for t in trips.values()),
        )
        for name, q in (("median", 50), ("p99", 99))
    ]
    if rate > 100:
        rows.append(_row("CPU at 1000 Hz, % of a core", *map(np.mean, shares.values())))
    return rows, trips[learner][0] / trips[echo][0]


def _endurance(echo: Subject, learner: Subject, driver: Any) -> tuple[list[Any], list[list[Any]]]:
    """Run for a minute at 1 kHz, then check the reported latency against the CPU time used."""
    before = learner.megabytes()
    trips, share = learner.run(60.0)
    memory = _row("Resident memory, MiB", learner.megabytes(), echo.megabytes())
    rows = [
        ["Samples answered in 60 s at 1 kHz", f"{len(trips) / 600:.3f}%"],
        ["Median round trip in the first second, µs", np.median(trips[:1000])],
        ["Median round trip in the last second, µs", np.median(trips[-1000:])],
        ["Growth of resident memory in that minute, MiB", learner.megabytes() - before],
        ["CPU time a sample beyond the echo's, from outside, µs", 1e3 * (share - echo.run(5.0)[1])],
    ]
    reported: list[float] = []
    topic = f"{learner.topics}/latency_us"
    driver.create_subscription(Float64, topic, lambda message: reported.append(message.data), 1000)
    learner.run(5.0)
    return memory, [*rows, ["Mean of `~/latency_us`", np.mean(reported)]]


def _under_way(driver: Any, stack: contextlib.ExitStack) -> Iterator[list[Any]]:
    """Give the step and the round trip at 1 kHz, over 10 s of each thing that can go on."""
    checkpoint = f"checkpoint:={stack.enter_context(tempfile.TemporaryDirectory())}/arm.npz"
    learner = Subject("torque_learner", 1000.0, driver, stack, "-p", checkpoint)
    loads = [Fault("payload", start, 2.0, 1.0) for start in range(20, 30, 2)]
    pushes = [Fault("push", start, duration=1.0) for start in range(30, 40, 2)]
    learner.readings = SyntheticArm("panda", 10.0, 1000.0, None, faults=loads + pushes).readings()

    steps: list[float] = []
    driver.create_subscription(
        Float64, f"{learner.topics}/latency_us", lambda step: steps.append(step.data), 1000
    )
    point = JointTrajectoryPoint(
        positions=next(learner.arm.readings()).position,
        velocities=[0.1] * 7,
        accelerations=[0.0] * 7,
    )
    plan = JointTrajectory(joint_names=learner.arm.joint_names, points=[point] * 1000)
    plan = serialize_message(plan)
    plans = f"{learner.topics}/plan"
    planner = driver.create_publisher(JointTrajectory, plans, 10)
    saver = driver.create_client(Trigger, f"{learner.topics}/save")
    learner.run(10.0)
    for title, each_second in {
        "Motion": None,
        "A load changes each second": None,
        "A contact every other second": None,
        "A plan of 1000 points each second": lambda: planner.publish(plan),
        "A save each second": lambda: saver.call_async(Trigger.Request()),
    }.items():
        steps.clear()
        trips = []
        for _ in range(10):
            if each_second:
                each_second()
            trips += learner.run(1.0)[0]
        yield [title, *np.percentile(steps, [50, 99, 99.9]), np.percentile(trips, 99), len(trips)]


def main() -> None:
    """Print the tables."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    rclpy.init()
    driver = rclpy.create_node("driver")
    executor = fastest_executor()
    executor.add_node(driver)
    rows = []
    for rate in (50.0, 1000.0):
        with contextlib.ExitStack() as stack:
            echo, learner = (Subject(name, rate, driver, stack) for name in _COMMANDS)
            compared, first = _in_turns(echo, learner, rate)
            rows += compared
            if rate > 100:
                memory, facts = _endurance(echo, learner, driver)
    print_table("Over DDS", ["Measure", "Learner", "Echo", "Ratio"], [*rows, memory])
    facts.append(["The first sample's round trip, over the echo's", first])
    print_table("Endurance", ["Measure", "Result"], facts)
    heads = [
        "At 1 kHz",
        "Step, median, µs",
        "p99, µs",
        "p99.9, µs",
        "Round trip, p99, µs",
        "Answered",
    ]
    with contextlib.ExitStack() as stack:
        print_table("While other things go on", heads, _under_way(driver, stack))
    rclpy.try_shutdown()


if __name__ == "__main__":
    main()
