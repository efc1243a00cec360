"""Hand samples and events to the helper process that writes the journal."""

from __future__ import annotations

from concurrent.futures import Future
from pathlib import Path

from dense_armor_ros._nodes.helper import Helper
from dense_armor_ros._storage.journal import Record, Row
from dense_armor_ros._storage.journal.writer import ANOTHER_LEARNER, write_batch

_MOST_WITH_SAMPLES = 100  # batches that may wait, beyond which only events are queued: 10 s
_MOST_WAITING = 10_000  # batches, beyond which events are dropped too
_TIME_TO_FINISH = 3.0  # s that the process is given at the end


class JournalProcess:
    """No sample waits for the disk."""

    def __init__(self, folder: Path, limit_mb: float) -> None:
        """Start the process, which opens the folder."""
        self._folder = folder.absolute()
        self._limit_mb = limit_mb
        self._helper = Helper(niceness=5)
        self._error = ""
        self._submit([], [])

    @property
    def error(self) -> str:
        """What is wrong at present, or empty."""
        slow = self._helper.waiting >= _MOST_WITH_SAMPLES
        return "the journal's disk is too slow, so clips lose samples" if slow else self._error

    def write(self, rows: list[Row], records: list[Record]) -> None:
        """Queue a batch."""
        waiting = self._helper.waiting
        rows = rows if waiting < _MOST_WITH_SAMPLES else []
        if (rows or records) and waiting < _MOST_WAITING and ANOTHER_LEARNER not in self._error:
            self._submit(rows, records)

    def close(self) -> None:
        """Let the process finish, but do not wait for a disk that hangs."""
        self._helper.close(_TIME_TO_FINISH)

    def _submit(self, rows: list[Row], records: list[Record]) -> None:
        job = self._helper.submit(write_batch, self._folder, self._limit_mb, rows, records)
        job.add_done_callback(self._on_done)

    def _on_done(self, job: Future[str]) -> None:
        if not job.cancelled():
            self._error = str(job.exception() or job.result())
