"""`torques demo`: an arm stops and goes, is pushed, picks up a part, and drops it."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import signal
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from dense_armor_ros._cli.outputs import print_written
from dense_armor_ros._common.events import Event
from dense_armor_ros._nodes.main import NO_ROS
from dense_armor_ros._storage.journal.reader import Journals
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._stream.step import Step
from dense_armor_ros._tools.pages.shift import write_shift_page
from dense_armor_ros._tools.pictures.models import Trace
from dense_armor_ros._tools.shift.shift import Shift
from dense_armor_ros.errors import Error, SettingError

_PUSH_AT, _LOAD_AT, _DROP_AT = 0.35, 0.6, 0.8  # of the duration
_EARLIEST_PUSH, _EARLIEST_LOAD, _EARLIEST_DROP = 4.0, 7.5, 11.0  # s
_NOTICE = 0.4  # s by which the part is announced: a gripper closes before it lifts
_PATIENCE = 30.0  # s without a message


def run(options: Namespace) -> None:
    """Run both nodes as processes, narrate what the learner publishes, and draw it."""
    optimizer = Settings(options.optimizer or "rls").optimizer
    if importlib.util.find_spec("rclpy") is None:
        raise SettingError(NO_ROS)
    _stay_on_this_computer()
    from dense_armor_ros._nodes.listener import listening

    namespace = f"/synthetic/demo_{os.getpid()}"
    push = max(_PUSH_AT * options.duration, _EARLIEST_PUSH)
    load = max(_LOAD_AT * options.duration, _EARLIEST_LOAD)
    drop = max(_DROP_AT * options.duration, _EARLIEST_DROP)
    print(
        f"A simulated Panda stops and goes for {options.duration:g} s, learning with {optimizer}."
    )
    for when, event in (push, "is pushed with 10 N"), (load, "picks up 0.5 kg"), (drop, "drops it"):
        if when < options.duration:
            print(f"It {event} at {when:g} s.", flush=True)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    trace = Trace()
    narrator = Narrator()
    scratch = tempfile.TemporaryDirectory()
    journal = Path(scratch.name, "Simulated Panda")
    parameters = {"optimizer": optimizer} | ({"journal": str(journal)} if options.html else {})
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(listening(f"{namespace}/torque_learner"))
        nodes = [stack.enter_context(_node("torque_learner", namespace, **parameters))]
        stack.enter_context(contextlib.suppress(KeyboardInterrupt))  # Ctrl-C still draws
        heard = time.monotonic()
        announced = load >= options.duration
        while narrator.time < options.duration:
            if len(nodes) == 1 and listener.ready():
                faults = {
                    "fault": "push,payload",
                    "fault_time": f"[{push},{load}]",
                    "fault_duration": f"[0.0,{drop - load}]",
                    "motion": "moves",
                }
                nodes.append(stack.enter_context(_node("synthetic_arm", namespace, **faults)))
            for step in listener.poll():
                heard = time.monotonic()
                trace.add(step)
                narrator.tell(step, listener.values)
            if not announced and narrator.time >= load - _NOTICE:
                announced = True
                listener.announce_load()
                narrator.expect_load()
            if any(node.poll() for node in nodes) or time.monotonic() - heard > _PATIENCE:
                raise Error("the nodes stopped, or cannot hear each other: is loopback up?")
    if narrator.time >= 0:
        trace.draw(
            options.plot, f"A simulated Panda over DDS, learning with {optimizer}", narrator.events
        )
        narrator.sum_up()
        if options.html:
            write_shift_page(options.html, Shift(Journals(journal)))
        print_written(options)
    scratch.cleanup()


def _stay_on_this_computer() -> None:
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    for variable in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(variable, None)
    if os.environ.get("ROS_DISTRO") == "humble":  # which has no discovery range
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


@contextlib.contextmanager
def _node(executable: str, namespace: str, **parameters: str) -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-m", "dense_armor_ros._nodes.main", executable, "--ros-args"]
    command += ["-r", f"__ns:={namespace}", "--log-level", "error"]
    for name, value in parameters.items():
        command += ["-p", f"{name}:={value}"]
    with subprocess.Popen(command) as process:
        try:
            yield process
        finally:
            process.terminate()


class Narrator:
    """Prints the error and the latency each second, and each contact and load as it happens."""

    def __init__(self) -> None:
        """Start before the first step."""
        self.time = -1.0
        self.events: list[Event] = []
        self._squares: list[float] = []

    def expect_load(self) -> None:
        """Say that a load has been announced."""
        self._say("the cell announces a part, but not its mass")

    def tell(self, step: Step, diagnostics: dict[str, str]) -> None:
        """Take in one step."""
        assert step.payload_mass is not None
        second_over = int(step.time) > max(int(self.time), 0)
        self.time = step.time
        self._squares.append(float(((step.measured - step.predicted) ** 2).mean()))
        for event in step.events:
            self._tell_event(event)
        if second_over and "urdf_rmse_nm" in diagnostics:
            self._say(
                f"error over 1 s {(sum(self._squares) / len(self._squares)) ** 0.5:5.2f} Nm   "
                f"URDF alone over 5 s {float(diagnostics['urdf_rmse_nm']):5.2f} Nm   "
                f"latency {float(diagnostics['latency_p50_us']):4.0f} us   "
                f"payload {step.payload_mass:+.2f} kg"
            )
            self._squares = []

    def sum_up(self) -> None:
        """List the events."""
        print("The events, as ~/events gave them:")
        for event in sorted(self.events, key=lambda event: event.start):
            print(f"{event.start:5.1f} s  {event.kind:8} {event.message}")

    def _tell_event(self, event: Event) -> None:
        if event.kind == "contact" and event.end is None:
            self._say("contact: learning pauses")
            return
        self.events.append(event)
        if event.kind == "contact":
            self._say(f"contact over: up to {event.force:.0f} N on {event.link}")
        elif event.kind == "ready" and event.ready:
            self._say("ready: every joint has moved enough")
        elif event.kind == "load" and event.mass > event.before:
            self._say(f"the part weighs {event.part:.2f} kg")
        elif event.kind == "dropped":
            self._say(f"the part has fallen: {event.mass:.2f} kg is gone")

    def _say(self, text: str) -> None:
        print(f"{self.time:5.1f} s  {text}", flush=True)
