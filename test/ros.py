"""Run the nodes as processes, and talk to them over DDS."""

import itertools
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from unittest import mock

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import InertiaStamped, WrenchStamped
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, Float64
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from dense_armor_ros._nodes.configured import LATCHED
from dense_armor_ros._nodes.events import LAST_EVENTS
from test.forked import Forked
from test.messages import JOINTS

TYPES = defaultdict(
    lambda: JointState,
    latency_us=Float64,
    contact=Bool,
    ready=Bool,
    rmse=Float64,
    contact_force=WrenchStamped,
    external_torque=JointState,
    external_wrench=WrenchStamped,
    external_wrench_stddev=WrenchStamped,
    events=DiagnosticArray,
    payload=InertiaStamped,
    markers=MarkerArray,
    plan_torques=JointTrajectory,
)
_numbers = itertools.count()
_PROFILE = dict.fromkeys(
    ["FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE"],
    str(Path(__file__).parent / "data/dds.xml"),
)


def command(executable, namespace, parameters=(), arguments=()):
    pairs = (("-p", f"{name}:={value}") for name, value in dict(parameters).items())
    ros = ["--ros-args", "-r", f"__ns:={namespace}", *itertools.chain(*pairs), *map(str, arguments)]
    return [sys.executable, "-m", "dense_armor_ros._nodes.main", executable, *ros]


def joint_state(message):
    state = JointState(name=list(message.names))
    state.header.stamp.sec, state.header.stamp.nanosec = divmod(round(message.stamp * 1e9), 10**9)
    state.position, state.velocity, state.effort = (list(map(float, part)) for part in message[3:6])
    return state


class Process:
    def __init__(self, command, log, fresh=True):
        """A `fresh` one has its own interpreter, from the first import to the last clean-up."""
        self._log = log
        with log.open("w") as file:
            self.popen = (
                subprocess.Popen(command, stdout=file, stderr=file)
                if fresh
                else Forked(command, log)
            )

    @property
    def log(self):
        return self._log.read_text()

    def stop(self, *numbers):
        for number in numbers or [signal.SIGINT]:
            self.popen.send_signal(number)
        return self.popen.wait(30)


class Ros:
    """The test's own node, and the processes that it starts."""

    def __init__(self, folder):
        self._folder, self._processes = folder, []
        with mock.patch.dict(os.environ, _PROFILE):  # the nodes under test keep the defaults
            self.node = rclpy.create_node(f"test_{next(_numbers)}")
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)

    def namespace(self):
        return f"/test_{os.getpid()}_{next(_numbers)}"

    def start(self, executable, namespace, parameters=(), arguments=(), fresh=False, prelude=""):
        """`prelude` is Python that the process runs first, to bring about a fault."""
        log = self._folder / f"{executable}_{next(_numbers)}.log"
        line = command(executable, namespace, parameters, arguments)
        if prelude:
            line[1:4] = "-c", f"from {line[2]} import {executable}\n{prelude}\n{executable}()"
        self._processes.append(Process(line, log, fresh or bool(prelude)))
        return self._processes[-1]

    def learner(self, parameters=(), arguments=(), topics=(), best_effort=False, **options):
        namespace = self.namespace()
        process = self.start("torque_learner", namespace, parameters, arguments, **options)
        return Learner(self, namespace, process, topics, best_effort)

    def refusal(self, parameters=(), arguments=(), executable="torque_learner"):
        """Return the one message with which a node refuses to start."""
        process = self.start(executable, self.namespace(), parameters, arguments)
        assert process.popen.wait(60) == 1
        assert "Traceback" not in process.log
        (message,) = [line for line in process.log.splitlines() if line.startswith("error: ")]
        return message

    def holds(self, condition, seconds):
        deadline = time.monotonic() + seconds
        while not (result := condition()) and time.monotonic() < deadline:
            self._executor.spin_once(timeout_sec=0.02)
        return result

    def until(self, condition):
        result = self.holds(condition, 40.0)
        assert result, "timed out:\n" + "\n".join(process.log for process in self._processes)
        return result

    def meet(self, node):
        """Wait until a node runs, and knows of every publisher, subscription and client so far.

        DDS announces them in order, so it does once it has answered a client that is newer. Fast
        DDS drops an answer to a client that it has not found within 0.1 s, so this asks again.
        """
        client = self.node.create_client(GetParameters, f"{node}/get_parameters")
        self.until(client.service_is_ready)
        self.until(lambda: self.holds(client.call_async(GetParameters.Request()).done, 2.0))
        self.node.destroy_client(client)

    def call(self, kind, node, service, request):
        client = self.node.create_client(kind, f"{node}/{service}")
        self.until(client.service_is_ready)
        self.meet(node)
        future = client.call_async(request)
        self.until(future.done)
        self.node.destroy_client(client)
        return future.result()

    def close(self):
        """Stop one process at a time: PyPI's Fast DDS can hang if two leave together."""
        for process in self._processes:
            process.stop(signal.SIGTERM)
        self._executor.shutdown()
        self.node.destroy_node()


class Learner:
    """A running `torque_learner`, with a publisher to it and what it has published."""

    def __init__(self, ros, namespace, process, topics=(), best_effort=False):
        self.ros, self.namespace, self.process = ros, namespace, process
        self.name, self.got, self.reports = f"{namespace}/torque_learner", defaultdict(list), []
        self._qos, self.publisher = qos_profile_sensor_data if best_effort else 1000, None
        for topic in ("predicted", *topics):
            qos = {"contact": LATCHED, "ready": LATCHED, "events": LAST_EVENTS}.get(topic, 1000)
            ros.node.create_subscription(
                TYPES[topic.rpartition("/")[2]], f"{self.name}/{topic}", self.got[topic].append, qos
            )
        ros.node.create_subscription(DiagnosticArray, "/diagnostics", self._on_report, 100)
        ros.meet(self.name)

    def _on_report(self, array):
        if array.status[0].name.startswith(f"{self.name[1:]}: "):
            self.reports.append({status.name.split(": ")[1]: status for status in array.status})

    def report(self):
        """Wait for the next diagnostics."""
        self.ros.holds(lambda: False, 0.05)
        count = len(self.reports)
        self.ros.until(lambda: len(self.reports) > count)
        return self.reports[-1]

    def values(self):
        return {pair.key: pair.value for status in self.report().values() for pair in status.values}

    def complaint(self, text, messages=()):
        """Wait for a status that is not OK and says `text`, while sending `messages` slowly."""
        messages = iter(messages)

        def found():
            if message := next(messages, None):
                self.publish(message)
                time.sleep(0.004)
            statuses = (status for report in self.reports for status in report.values())
            return next(
                (s.message for s in statuses if s.level != s.OK and text in s.message), None
            )

        return self.ros.until(found)

    def connect(self):
        """Become a new driver, and wait until the node has found it: it asks for nothing twice."""
        if self.publisher:
            self.ros.node.destroy_publisher(self.publisher)
        topic = f"{self.namespace}/joint_states"
        self.publisher = self.ros.node.create_publisher(JointState, topic, self._qos)
        self.ros.until(self.publisher.get_subscription_count)
        self.ros.meet(self.name)

    def publish(self, message):
        if not self.publisher:
            self.connect()
        self.publisher.publish(joint_state(message))

    def send(self, messages):
        """Send each message once the one before has its prediction, and return the predictions."""
        predicted, start = self.got["predicted"], len(self.got["predicted"])
        for count, message in enumerate(messages, start + 1):
            self.publish(message)
            self.ros.until(lambda count=count: len(predicted) >= count)
        return np.array([state.effort for state in predicted[start:]]).reshape(-1, len(JOINTS))

    def efforts(self, topic):
        return np.array([state.effort for state in self.got[topic]]).reshape(-1, len(JOINTS))

    def set(self, name, value):
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        return self.ros.call(SetParameters, self.name, "set_parameters", request).results[0]

    def trigger(self, service):
        return self.ros.call(Trigger, self.name, service, Trigger.Request())
