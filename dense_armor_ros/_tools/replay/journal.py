"""Write the journal of a replay, as the node would have."""

from __future__ import annotations

import time
from collections.abc import Iterable
from pathlib import Path

from dense_armor_ros._common.events import Event
from dense_armor_ros._common.message import Message
from dense_armor_ros._storage.journal.writer import JournalWriter
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.records import Recorder
from dense_armor_ros.errors import RecordingError

_EARLIEST_DATE, _LATEST_DATE = (
    1e9,
    1e10,
)  # Unix times, 2001 and 2286, between which a stamp is a date


class ReplayJournal:
    """Takes UTC from the stamps if those are dates, and else counts it from the replay's start."""

    def __init__(self, pipeline: Pipeline, folder: Path) -> None:
        """Open the journal. Raise RecordingError if it cannot be written."""
        self._clock = pipeline.input.clock
        self._recorder = Recorder(pipeline)
        self._began = time.time()
        self._writer = JournalWriter(folder, pipeline.settings.journal_limit_mb)
        if self._writer.error:
            raise RecordingError(self._writer.error)

    def add(self, message: Message, events: Iterable[Event]) -> None:
        """Take the message that has just been learned from, and its events."""
        if self._recorder.add(message) or events:
            self._write(events)

    def close(self, events: Iterable[Event]) -> str:
        """Write the last events. Return why that, or an earlier write, has failed."""
        self._write(events)
        self._writer.close()
        return self._writer.error

    def _write(self, events: Iterable[Event]) -> None:
        stamp = self._clock.latest_stamp
        now = stamp if _EARLIEST_DATE < stamp < _LATEST_DATE else self._began + self._clock.elapsed
        records = [self._recorder.record(event, min(now, _LATEST_DATE)) for event in events]
        self._writer.write(self._recorder.take_rows(), records)
