"""Publish, log, count and journal the pipeline's events."""

from __future__ import annotations

import time
from collections import Counter
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from dense_armor_ros._common.events import KINDS
from dense_armor_ros._common.message import Message
from dense_armor_ros._common.text import printable
from dense_armor_ros._nodes.journal import JournalProcess
from dense_armor_ros._storage.journal import Record
from dense_armor_ros._stream.diagnostics.monitor import Status
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.records import Recorder
from dense_armor_ros._stream.settings import Settings

LAST_EVENTS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_LOG_BURST = 10  # lines that may be logged at once; one more is allowed with each report
_STATUS_PERIOD = 10.0  # s between two notes in the journal that the learner still runs
_LATEST_STAMP = 2**31 - 1  # s that a header holds


class Events:
    """Takes the events after each sample, and once a second."""

    def __init__(self, node: Node, settings: Settings) -> None:
        """Create the publisher, and start the journal if there is to be one."""
        self._node = node
        self._folder = settings.journal
        self._publisher = node.create_publisher(DiagnosticArray, "~/events", LAST_EVENTS)
        self._journal: JournalProcess | None = None
        if settings.journal:
            folder = Path(settings.journal).expanduser()
            self._journal = JournalProcess(folder, settings.journal_limit_mb)
        self._pipeline: Pipeline | None = None
        self._counts: Counter[str] = Counter()
        self._lines_allowed = _LOG_BURST
        self._unlogged = 0
        self._sampled_at = time.time()
        self._has_sampled = False
        self._status_due = 0.0

    def follow(self, pipeline: Pipeline) -> None:
        """Start on the pipeline."""
        self._pipeline = pipeline
        self._recorder = Recorder(pipeline)

    def after_sample(self, message: Message) -> None:
        """Take the message that has just been learned from."""
        self._sampled_at = time.time()
        self._has_sampled = True
        self._pass_on(flush=self._journal is not None and self._recorder.add(message))

    def report(self) -> Status:
        """Pass on what has come between samples, and return the counts."""
        self._pass_on(flush=True)
        if not self._status_due - _STATUS_PERIOD <= self._sampled_at < self._status_due:
            self._write_status("running")
        self._lines_allowed = min(self._lines_allowed + 1, _LOG_BURST)
        if self._unlogged and self._lines_allowed == _LOG_BURST:
            self._node.get_logger().info(f"{self._unlogged} events were not logged: see ~/events")
            self._unlogged = 0
        error = self._journal.error if self._journal else ""
        values = {f"events_{kind}": self._counts[kind] for kind in KINDS} | {
            "journal": self._folder
        }
        problems = {"journal": f"{error}; learning goes on"} if error else {}
        return Status("events", f"{self._counts.total()} events", problems, values)

    def close(self) -> None:
        """Finish the journal."""
        if self._journal:
            self._pass_on(flush=True)
            self._write_status("stopped")
            self._journal.close()

    def _write_status(self, state: str) -> None:
        if self._journal and self._has_sampled:
            self._status_due = self._sampled_at + _STATUS_PERIOD
            self._journal.write([], [self._recorder.status(self._sampled_at, state)])

    def _pass_on(self, flush: bool) -> None:
        if self._pipeline is None:
            return
        events = self._pipeline.take_events()
        if not (events or flush):
            return
        records = [self._recorder.record(event, self._sampled_at) for event in events]
        if self._journal:
            self._journal.write(self._recorder.take_rows(), records)
        if any(record["kind"] in ("wear", "setup", "ready") for record in records):
            self._status_due = 0.0
        for record in records:
            self._publisher.publish(_message(record, self._pipeline.estimator.robot.urdf.name))
            if record["kind"] != "contact" or record["end"] is None:  # a contact comes twice
                self._counts[record["kind"]] += 1
            self._log(record)

    def _log(self, record: Record) -> None:
        """Limit the log's rate. Loads may change all day, so they get only half the allowance."""
        kind = KINDS[record["kind"]]
        if kind.lasts:  # the diagnostics log it
            return
        if self._lines_allowed <= (_LOG_BURST // 2 if kind.routine else 0):
            self._unlogged += 1
            return
        self._lines_allowed -= 1
        self._node.get_logger().info(printable(f"{record['kind']}: {record['message']}"))


def _message(record: Record, hardware: str) -> DiagnosticArray:
    routine = KINDS[record["kind"]].routine or record.get("ready")
    fields = {key: value for key, value in record.items() if key not in ("kind", "message")}
    status = DiagnosticStatus(
        level=DiagnosticStatus.OK if routine else DiagnosticStatus.WARN,
        name=record["kind"],
        message=record["message"],
        hardware_id=hardware,
        values=[KeyValue(key=k, value="" if v is None else str(v)) for k, v in fields.items()],
    )
    array = DiagnosticArray(status=[status])
    start = min(max(record["start"], 0.0), _LATEST_STAMP)
    array.header.stamp.sec, microseconds = divmod(round(1e6 * start), 10**6)
    array.header.stamp.nanosec = 1000 * microseconds
    return array
