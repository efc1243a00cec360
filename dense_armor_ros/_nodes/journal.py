"""Hand samples and events to the process that writes the journal. No sample waits for the disk."""

from __future__ import annotations

import contextlib
import pickle
import queue
import subprocess
import threading
from pathlib import Path

from dense_armor_ros._nodes.helper import start_helper
from dense_armor_ros._storage.journal import Record, Row

_MOST_WITH_SAMPLES = 100  # batches that may wait, beyond which only events are queued: 10 s
_MOST_WAITING = 10_000  # batches, beyond which events are dropped too
_TIME_TO_FINISH = 3.0  # s that the process is given at the end


class JournalProcess:
    """A thread feeds the process, and starts another one if it has been killed."""

    def __init__(self, folder: Path, limit_mb: float) -> None:
        """Start the process."""
        self._arguments = str(folder.absolute()), str(limit_mb)
        self._batches: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._error = ""
        self._start()
        self._feeder = threading.Thread(target=self._feed, daemon=True)
        self._feeder.start()

    @property
    def error(self) -> str:
        """What is wrong at present, or empty."""
        slow = self._batches.qsize() >= _MOST_WITH_SAMPLES
        return "the journal's disk is too slow, so clips lose samples" if slow else self._error

    def write(self, rows: list[Row], records: list[Record]) -> None:
        """Queue a batch."""
        waiting = self._batches.qsize()
        rows = rows if waiting < _MOST_WITH_SAMPLES else []
        if (rows or records) and waiting < _MOST_WAITING:
            self._batches.put(pickle.dumps((rows, records)))

    def close(self) -> None:
        """Let the process finish, but do not wait for a disk that hangs."""
        self._batches.put(b"")
        self._feeder.join(_TIME_TO_FINISH)
        try:
            self._process.wait(_TIME_TO_FINISH)
        except subprocess.TimeoutExpired:
            self._process.kill()

    def _start(self) -> None:
        self._process = process = start_helper(
            "dense_armor_ros._storage.journal.worker", *self._arguments
        )
        threading.Thread(target=self._listen, args=(process,), daemon=True).start()

    def _listen(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout
        with process.stdout:
            for line in process.stdout:
                self._error = line.decode().strip()

    def _feed(self) -> None:
        while batch := self._batches.get():
            if self._process.poll() is not None:
                self._start()
            assert self._process.stdin
            with contextlib.suppress(BrokenPipeError):
                self._process.stdin.write(batch)
                self._process.stdin.flush()
        assert self._process.stdin
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.close()
