"""Check the set-up as the arm moves. A check takes a second, so another process does it."""

from __future__ import annotations

import pickle
import subprocess
from concurrent.futures import Future, ThreadPoolExecutor

from rclpy.node import Node

from dense_armor_ros._common.findings import Finding
from dense_armor_ros._common.text import printable
from dense_armor_ros._nodes.helper import start_helper
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.setup.diagnosis import LEAST_MOTION, Case
from dense_armor_ros._stream.setup.survey import Survey

_LONGEST_PAUSE = 300.0  # s of motion between two checks


class Inspector:
    """Checks again each time that the motion seen has doubled. No process stays in between."""

    def __init__(self, node: Node) -> None:
        """Start idle."""
        self._node, self._thread = node, ThreadPoolExecutor(1)
        self._job: Future[list[Finding]] | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._survey: Survey | None = None
        self._due = LEAST_MOTION

    def tend(self, pipeline: Pipeline) -> None:
        """Hand the pipeline the findings of a check that has ended, and start one that is due."""
        if self._job and not self._job.done():
            return
        job, self._job, survey = self._job, None, pipeline.survey
        if survey is not self._survey:  # of other joints
            self._survey, self._due = survey, LEAST_MOTION
        elif job and (error := job.exception()):
            self._node.get_logger().warning(printable(f"cannot check the set-up: {error}"))
        elif job:
            pipeline.diagnosis = job.result()
        if survey.seconds >= self._due:
            self._due = survey.seconds + min(survey.seconds, _LONGEST_PAUSE)
            self._job = self._thread.submit(self._diagnose, pipeline.case())

    def close(self) -> None:
        """End a check that is under way."""
        if self._process:
            self._process.kill()
        self._thread.shutdown()

    def _diagnose(self, case: Case) -> list[Finding]:
        self._process = process = start_helper(
            "dense_armor_ros._stream.setup.worker", stderr=subprocess.PIPE
        )
        findings, errors = process.communicate(pickle.dumps(case))
        if process.returncode:
            last = errors.decode(errors="replace").strip().rpartition("\n")[2]
            raise ChildProcessError(last or f"its process ended with {process.returncode}")
        return pickle.loads(findings)
