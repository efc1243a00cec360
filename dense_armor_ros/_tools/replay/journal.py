"""Write the journal of a replay, as the node would have."""

from __future__ import annotations

import time
from collections.abc import Iterable
from pathlib import Path

from dense_armor_ros._common.events import Event
from dense_armor_ros._common.message import Message, as_date
from dense_armor_ros._storage.journal.writer import JournalWriter
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.records import Recorder
from dense_armor_ros.errors import RecordingError

_LATEST = 1e10  # Unix time that a journal can hold


class ReplayJournal:
    """Takes UTC from the stamps if those are dates, and else counts it from the replay's start."""

    def __init__(self, pipeline: Pipeline, folder: Path) -> None:
        """Open the journal. Raise RecordingError if it cannot be written."""
        self._clock = pipeline.input.clock
        self._recorder = Recorder(pipeline)
        self._began = time.time()
        self._has_begun = False
        self._writer = JournalWriter(folder, pipeline.settings.journal_limit_mb)
        if self._writer.error:
            raise RecordingError(self._writer.error)

    def add(self, message: Message, events: Iterable[Event]) -> None:
        """Take the message that has just been learned from, and its events."""
        if self._recorder.add(message) or events or not self._has_begun:
            self._write(events, "" if self._has_begun else "running")
            self._has_begun = True

    def close(self, events: Iterable[Event]) -> str:
        """Write the last events. Return why that, or an earlier write, has failed."""
        self._write(events, "replayed")
        self._writer.close()
        return self._writer.error

    def _write(self, events: Iterable[Event], state: str) -> None:
        now = as_date(self._clock.latest_stamp) or min(self._began + self._clock.elapsed, _LATEST)
        records = [self._recorder.record(event, now) for event in events]
        if state:
            records.append(self._recorder.status(now, state))
        self._writer.write(self._recorder.take_rows(), records)
