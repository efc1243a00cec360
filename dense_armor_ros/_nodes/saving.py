"""Write checkpoints off the sample path: periodically, on `~/save`, and at the end."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from rclpy.node import Node
from std_srvs.srv import Trigger

from dense_armor_ros import checkpoint
from dense_armor_ros._nodes.background import STEADY, Background
from dense_armor_ros._settings import Settings
from dense_armor_ros._stream.status import Status
from dense_armor_ros.arm._snapshot import Snapshot, rebuild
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
        snapshot: Callable[[], Snapshot | None],
    ) -> None:
        """Offer `~/save`. `snapshot` returns None until the arm is known."""
        self.path = Path(settings.checkpoint).expanduser() if settings.checkpoint else None
        self._node, self._background, self._snapshot = node, background, snapshot
        self._thread = ThreadPoolExecutor(1)
        self._job: Future[None] | None = None
        self._saves, self._error = 0, ""
        self._version = _version(self.path) if self.path else None
        # Samples must go on while a request waits for the disk, and Jazzy's EventsExecutor cannot
        # await a callback. So the response is held back where the executor would send it.
        service: Any = node.create_service(Trigger, "~/save", lambda _, response: response)
        self._send, service.send_response = service.send_response, self._on_save
        if self.path:
            node.create_timer(settings.checkpoint_period, self._on_timer, clock=STEADY)

    def status(self) -> Status:
        """Report the latest save."""
        found = {"checkpoint": f"{self._error}; learning goes on"} if self._error else {}
        values = {"path": self.path or "", "saves": self._saves}
        return Status(
            "checkpoint", f"{self._saves} saves" if self.path else "off", found, values, severe=True
        )

    def close(self) -> None:
        """Save once more, and wait for it."""
        job = self._start()
        self._thread.shutdown()
        if job and (error := job.exception()):
            self._node.get_logger().error(str(error))

    def _start(self) -> Future[None] | None:
        if not self.path or not (snapshot := self._snapshot()):
            return None
        self._job = self._thread.submit(self._write, snapshot, self.path)
        return self._job

    def _write(self, snapshot: Snapshot, path: Path) -> None:
        """Check a file that someone else has put there. That is too slow to do every time."""
        if _version(path) not in (None, self._version):
            checkpoint._check_replaceable(rebuild(snapshot), path)
        checkpoint._write(snapshot, path)
        self._version = _version(path)

    def _finish(self, job: Future[None]) -> None:
        try:
            job.result()
            self._saves, self._error = self._saves + 1, ""
        except CheckpointError as error:
            self._error = str(error)

    def _on_timer(self) -> None:
        if (not self._job or self._job.done()) and (job := self._start()):
            self._background.when_done(job, self._finish)

    def _on_save(self, response: Any, request_id: Any) -> None:
        def answer(job: Future[None]) -> None:
            self._finish(job)
            response.success = not self._error
            response.message = self._error or f"saved '{self.path}'"
            self._send(response, request_id)

        if job := self._start():
            self._background.when_done(job, answer)
            return
        response.message = (
            "nothing to save: no joint states yet"
            if self.path
            else "nowhere to save: start the node with the parameter `checkpoint`"
        )
        self._send(response, request_id)


def _version(path: Path) -> tuple[int, int, int] | None:
    """Return what changes whenever the file does, or None if there is none."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns
