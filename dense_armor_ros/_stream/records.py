"""Turn a pipeline's samples and events into what the journal and `~/events` hold."""

from __future__ import annotations

from datetime import datetime, timezone

import numpy as np

from dense_armor_ros._common.events import Event
from dense_armor_ros._common.message import Message
from dense_armor_ros._storage.journal import STATUS, Record, Row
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
        """Keep the message that has just been learned from. Tell whether a batch is full."""
        pipeline = self._pipeline
        layout = pipeline.input.layout
        time = pipeline.input.clock.latest_stamp
        carriers = pipeline.base.heard
        table = np.full((3, len(carriers) + len(layout.index)), np.nan)
        for place, name in enumerate(carriers):
            table[:2, place] = pipeline.base.readings.get(name, np.nan)
        for row, values in zip(table, message[3:6], strict=True):
            if len(values) >= layout.length:
                row[len(carriers) :] = np.asarray(values, np.float64)[layout.index]
        said = pipeline.announced
        load = said.mass if said and not said.of_part else None
        part = said.mass if said and said.of_part else None
        names = (*carriers, *layout.names)
        results = self._results(len(carriers))
        imu = pipeline.base.imu_reading
        self._rows.append(Row(time, names, table.tobytes(), results, load, part, imu))
        return abs(time - self._rows[0].time) >= BATCH

    def take_rows(self) -> list[Row]:
        """Hand over the samples so far."""
        rows = self._rows
        self._rows = []
        return rows

    def record(self, event: Event, now: float) -> Record:
        """Return an event with its times. `now` is the UTC of the latest sample, as Unix time."""
        clock = self._pipeline.input.clock
        ago = clock.elapsed - event.start
        times: Record = {
            "time": _as_text(now - ago),
            "start": round(clock.latest_stamp - ago, 6),
        }
        if event.kind == "contact":  # both of its records must have the very same start
            if self._contact and self._contact[0] == event.start:
                times = self._contact[1]
            self._contact = event.start, times
        end = None if event.end is None else round(times["start"] + event.end - event.start, 6)
        return {"time": times["time"], **event, **times, "end": end}

    def status(self, now: float, state: str) -> Record:
        """Return a record that says that the learner has run until then, and what holds."""
        pipeline = self._pipeline
        warnings: list[Record] = [
            {"kind": "wear", "message": f"The {each.sentence}.", "quantity": each.quantity}
            | {"joint": pipeline.driver_name(each.joint)}
            for each in pipeline.estimator.wear()
            if each.alarming
        ]
        warnings += [
            {
                "kind": "setup",
                "message": f"The set-up is wrong: {each.message}.",
                "cause": each.cause,
            }
            for each in pipeline.findings()
            if each.cause != "motion"
        ]
        warnings += [{"kind": "ready", "message": "The model is not ready."}] * (not pipeline.ready)
        facts = {"state": state, "warnings": warnings, "announces": pipeline.has_announcements}
        return {"kind": STATUS, "time": _as_text(now), **facts}

    def _results(self, carriers: int) -> bytes:
        pipeline = self._pipeline
        estimator = pipeline.estimator
        results = np.full(carriers + estimator.robot.size + 3, np.nan)
        results[carriers:-3] = pipeline.input.as_effort(estimator.latest.torque)
        if np.isfinite(pipeline.effort).all():
            results[-3:] = estimator.wrench().value[:3]
        return results.tobytes()


def _as_text(unix_time: float) -> str:
    when = datetime.fromtimestamp(max(unix_time, 0.0), timezone.utc)
    return when.isoformat(timespec="microseconds").replace("+00:00", "Z")
