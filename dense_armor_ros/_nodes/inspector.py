"""Check the set-up as the arm moves. A check takes a second, so a helper process does it."""

from __future__ import annotations

from concurrent.futures import Future

from rclpy.node import Node

from dense_armor_ros._common.text import printable
from dense_armor_ros._nodes.helper import Helper
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.setup.diagnosis import Diagnosis, diagnose
from dense_armor_ros._stream.setup.survey import Survey


class Inspector:
    """Runs the checks that the pipeline asks for."""

    def __init__(self, node: Node) -> None:
        """Start idle."""
        self._logger = node.get_logger()
        self._helper = Helper(niceness=10, stays=False)
        self._job: Future[Diagnosis] | None = None
        self._survey: Survey | None = None

    def poll(self, pipeline: Pipeline) -> None:
        """Hand the pipeline the findings of a check that has ended, and start one that is due."""
        if self._job and not self._job.done():
            return
        if self._job and pipeline.setup.survey is self._survey:  # else the result is out of date
            if error := self._job.exception():
                self._logger.warning(printable(f"cannot check the set-up: {error}"))
            else:
                pipeline.end_check(self._job.result())
        self._job = None
        if pipeline.setup.check_is_due:
            self._survey = pipeline.setup.survey
            self._job = self._helper.submit(diagnose, pipeline.begin_check())

    def close(self) -> None:
        """End a check that is under way."""
        self._helper.close()
