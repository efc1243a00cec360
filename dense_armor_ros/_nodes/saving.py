"""Write checkpoints off the sample path: periodically, on `~/save`, and at the end."""

from __future__ import annotations

import contextlib
import datetime
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from rclpy.node import Node

from dense_armor_ros._common.text import printable
from dense_armor_ros._nodes.background import STEADY, Background
from dense_armor_ros._nodes.deferred import Answer, DeferredTrigger
from dense_armor_ros._storage.checkpoints.saving import (
    CheckpointKeptError,
    check_replaceable,
    keep_history,
    save_state,
)
from dense_armor_ros._storage.files import claiming
from dense_armor_ros._stream.diagnostics.monitor import Status
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros.arm._internal import State
from dense_armor_ros.errors import CheckpointError


class Saver:
    """Takes a snapshot between two samples, and has a thread write it.

    Attributes:
        path: The checkpoint, or None if there is to be none.
    """

    def __init__(
        self,
        node: Node,
        settings: Settings,
        background: Background,
        snapshot: Callable[[], State | None],
    ) -> None:
        """Claim the file, and offer `~/save`. `snapshot` returns None until the arm is known."""
        self.path = Path(settings.checkpoint).expanduser() if settings.checkpoint else None
        self._background = background
        self._snapshot = snapshot
        self._logger = node.get_logger()
        self._days = settings.checkpoint_history
        self._thread = ThreadPoolExecutor(1)
        self._job: Future[None] | None = None
        self._saves = 0
        self._error = ""
        self._version = _version(self.path) if self.path else None
        self._claim = contextlib.ExitStack()
        self._claimed = False
        self._service = DeferredTrigger(node, "~/save", self._on_save)
        if self.path:
            if error := self._take(self.path):
                self._error = error
                node.get_logger().error(printable(f"{error}; nothing learned will be kept"))
            node.create_timer(settings.checkpoint_period, self._on_timer, clock=STEADY)

    def status(self) -> Status:
        """Report the latest save."""
        found = {"checkpoint": f"{self._error}; learning goes on"} if self._error else {}
        values = {"path": self.path or "", "saves": self._saves}
        return Status(
            "checkpoint", f"{self._saves} saves" if self.path else "off", found, values, severe=True
        )

    def close(self) -> None:
        """Save once more, and wait for it. Raise CheckpointError if that fails."""
        self._service.close()
        with self._claim, self._thread:
            try:
                if job := self._start():
                    job.result()
            except CheckpointKeptError as reason:
                self._logger.warning(printable(reason))

    def _take(self, path: Path) -> str:
        """Claim the file. Return why it cannot be written for now, or raise if it is another's."""
        try:
            if not self._claimed:
                self._claim.enter_context(claiming(path))
        except OSError as error:
            return f"cannot write checkpoint '{path}': {error.strerror}"
        self._claimed = True
        return ""

    def _start(self) -> Future[None] | None:
        if not self.path or not (snapshot := self._snapshot()):
            return None
        self._job = self._thread.submit(self._write, snapshot, self.path)
        return self._job

    def _write(self, snapshot: State, path: Path) -> None:
        """Check a file that someone else has put there. That is too slow to do every time."""
        if error := self._take(path):
            raise CheckpointError(error)
        if _version(path) not in (None, self._version):
            check_replaceable(snapshot.robot(), path)
        if remark := save_state(snapshot, path):
            self._logger.warning(printable(remark))
        self._version = _version(path)
        keep_history(path, self._days, datetime.date.today())

    def _finish(self, job: Future[None]) -> None:
        try:
            job.result()
            self._saves = self._saves + 1
            self._error = ""
        except CheckpointError as error:
            self._error = str(error)

    def _on_timer(self) -> None:
        if (not self._job or self._job.done()) and (job := self._start()):
            self._background.when_done(job, self._finish)

    def _on_save(self, answer: Answer) -> None:
        def reply(job: Future[None]) -> None:
            self._finish(job)
            answer.set_result((not self._error, self._error or f"saved '{self.path}'"))

        if job := self._start():
            self._background.when_done(job, reply)
        elif self.path:
            answer.set_result((False, "nothing to save: no joint states yet"))
        else:
            advice = "start the node with the parameter `checkpoint`"
            answer.set_result((False, f"nowhere to save: {advice}"))


def _version(path: Path) -> tuple[int, int, int] | None:
    """Return what changes whenever the file does, or None if there is none."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns
