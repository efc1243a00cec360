"""Turn a pipeline's samples and events into what the journal and `~/events` hold."""

from __future__ import annotations

from datetime import datetime, timezone

import numpy as np

from dense_armor_ros._common.events import Event
from dense_armor_ros._common.message import Message
from dense_armor_ros._storage.journal import Record, Row
from dense_armor_ros._stream.pipeline import Pipeline

BATCH = 0.1  # s of samples that are handed to the journal together


class Recorder:
    """Gathers the samples for clips, and gives events the time of the samples' stamps."""

    def __init__(self, pipeline: Pipeline) -> None:
        """Start with no sample."""
        self._pipeline = pipeline
        self._rows = list[Row]()
        self._contact: tuple[float, Record] | None = None

    def add(self, message: Message) -> bool:
        """Keep the message that has just been predicted. Tell whether a batch is full."""
        layout = self._pipeline.layout
        time = self._pipeline.clock.latest_stamp
        values = b"".join(
            np.asarray(part, np.float64)[layout.index].tobytes()
            if len(part) >= layout.length
            else np.full(len(layout.index), np.nan).tobytes()
            for part in (message.position, message.velocity, message.effort)
        )
        self._rows.append(Row(time, tuple(layout.names), values, self._pipeline.announced))
        return abs(time - self._rows[0].time) >= BATCH

    def take_rows(self) -> list[Row]:
        """Hand over the samples so far."""
        rows = self._rows
        self._rows = []
        return rows

    def record(self, event: Event, now: float) -> Record:
        """Return an event with its times. `now` is the UTC of the latest sample, as Unix time."""
        clock = self._pipeline.clock
        ago = clock.elapsed - event.start
        when = datetime.fromtimestamp(max(now - ago, 0.0), timezone.utc).isoformat(
            timespec="microseconds"
        )
        times: Record = {
            "time": when.replace("+00:00", "Z"),
            "start": round(clock.latest_stamp - ago, 6),
        }
        if event.kind == "contact":  # both of its records must have the very same start
            if self._contact and self._contact[0] == event.start:
                times = self._contact[1]
            self._contact = event.start, times
        end = None if event.end is None else round(times["start"] + event.end - event.start, 6)
        return {"time": times["time"], **event, **times, "end": end}
