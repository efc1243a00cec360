"""Write events, and cut a clip around each contact and each fault of a part."""

from __future__ import annotations

import csv
import functools
import io
import json
import math
from array import array
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from dense_armor_ros._common.events import KINDS
from dense_armor_ros._common.message import imu_columns
from dense_armor_ros._common.text import inert
from dense_armor_ros._storage.journal import FORCE_COLUMNS, FORMAT, STATUS, Record, Row
from dense_armor_ros._storage.journal.runs import RunWriter
from dense_armor_ros._storage.journal.store import Store

_MARGIN = 3.0  # s of samples before an event, and after it
_LATEST_REPORT = 3.0  # s by which an event may be reported after its start
_LONGEST_CONTACT = 30.0  # s of a contact that its clip holds
_MOST_ROWS = 60_000  # kept, whatever the stamps say: six seconds at 10 kHz
_MOST_UNWRITTEN = 10_000  # events that wait for room on the disk; the oldest are dropped

ANOTHER_LEARNER = "another learner has it; give each a folder of its own"

_Key = tuple[str, float]  # an event's kind and start


@dataclass
class _Clip:
    """A clip that is being written: its path, the time up to which it goes, and `Row.columns`."""

    name: str
    until: float
    columns: tuple[tuple[str, ...], str | None] | None = None


class JournalWriter:
    """Takes samples and events in the order in which they came.

    Attributes:
        error: Why the latest write failed, or empty. Events are tried again, and clips given up.
    """

    def __init__(self, folder: Path, limit_mb: float) -> None:
        """Open the folder. If that fails, it is tried again with each batch."""
        self._folder = folder
        self._limit = 1e6 * limit_mb
        self.error = ""
        self._store: Store | None = None
        self._recent: deque[Row] = deque(maxlen=_MOST_ROWS)
        self._clips: dict[_Key, _Clip] = {}
        self._unwritten: list[str] = []
        self.write([], [])

    def write(self, rows: list[Row], records: Iterable[Record], sync: bool = False) -> None:
        """Take some samples, and the events that were reported by the last of them."""
        first = 0
        for index in range(1, len(rows)):
            if rows[index].time < rows[index - 1].time:  # as when a bag loops; no clip holds both
                self._write(rows[first:index], [], False)
                first = index
        self._write(rows[first:], records, sync)

    def close(self) -> None:
        """Let go of the folder."""
        if self._store:
            self._store.close()

    def _write(self, rows: list[Row], records: Iterable[Record], sync: bool) -> None:
        if ANOTHER_LEARNER in self.error:  # for good: its events must never mix with these
            return
        problem = self._open()
        records = list(records)
        statuses = [record for record in records if record["kind"] == STATUS]
        events = (record for record in records if record["kind"] != STATUS)
        new_clips = [key for record in events if (key := self._queue(record))]
        jumped_back = bool(self._recent and rows) and rows[0].time < self._recent[-1].time
        if jumped_back:
            self._recent.clear()
            self._clips = {key: self._clips[key] for key in new_clips}
        self._recent.extend(rows)
        if self._store and (self._unwritten or self._clips or statuses):
            try:
                if self._unwritten:
                    self._store.append_events(self._unwritten)
                    if sync:
                        self._store.sync()
                for status in statuses:  # only now: with events missing, the arm is not watched
                    self._runs.write(status)
                self._extend_clips(self._store, rows)
                self.error = ""
            except OSError as error:
                problem = error.strerror or str(error)
                self._clips = {}
        if problem:
            self.error = f"cannot write the journal '{self._folder}': {problem}"
        while rows and self._recent[0].time < rows[-1].time - _MARGIN - _LATEST_REPORT:
            self._recent.popleft()

    def _open(self) -> str:
        try:
            if self._store and not self._store.is_in_place():
                self._store.close()
                self._store = None
                self._clips = {}
            if not self._store:
                self._store = Store(self._folder, self._limit)
                self._runs = RunWriter(self._folder)
                self.error = ""
        except BlockingIOError:
            return ANOTHER_LEARNER
        except OSError as error:
            return error.strerror or str(error)
        return ""

    def _queue(self, record: Record) -> _Key | None:
        """Queue an event's line. Return the key of its clip, if that is new."""
        kind = record["kind"]
        start = record["start"]
        end = record["end"]
        key = (kind, start)
        new = False
        if kind == "contact" and end is not None:
            if clip := self._clips.get(key):
                clip.until = min(clip.until, end + _MARGIN)
        elif KINDS[kind].has_clip and self._store:
            length = _LONGEST_CONTACT + _MARGIN if kind == "contact" else _MARGIN
            self._clips[key] = _Clip(self._store.new_clip(kind), start + length)
            new = True
        name = self._clips[key].name if key in self._clips else None
        self._unwritten.append(json.dumps({"format": FORMAT, **record, "clip": name}) + "\n")
        del self._unwritten[:-_MOST_UNWRITTEN]
        return key if new else None

    def _extend_clips(self, store: Store, rows: list[Row]) -> None:
        lines = {id(row): _line(row) for row in rows} if self._clips else {}
        for (kind, start), clip in list(self._clips.items()):
            text = ""
            candidates = rows
            if not clip.columns and self._recent:
                clip.columns = self._recent[-1].columns
                text = _header(*clip.columns)
                candidates = [row for row in self._recent if row.time >= start - _MARGIN]
            own = (r for r in candidates if r.time <= clip.until and r.columns == clip.columns)
            if text := text + "".join(lines.get(id(row)) or _line(row) for row in own):
                store.append_to_clip(clip.name, text)
            if rows and rows[-1].time > clip.until:
                del self._clips[kind, start]


_writer_of = functools.cache(JournalWriter)


def write_batch(folder: Path, limit_mb: float, rows: list[Row], records: list[Record]) -> str:
    """Write with this process's one writer for that folder, and return its error, if any."""
    writer = _writer_of(folder, limit_mb)
    writer.write(rows, records, sync=True)
    return writer.error


def _header(joints: tuple[str, ...], imu_frame: str | None) -> str:
    fields = ("position", "velocity", "effort")
    text = io.StringIO()
    titles = ["time", *(f"{inert(name)}/{field}" for field in fields for name in joints)]
    titles += [*(f"{inert(name)}/predicted" for name in joints), *FORCE_COLUMNS]
    titles += [] if imu_frame is None else imu_columns(imu_frame)
    titles += ["load", "part"]
    csv.writer(text, lineterminator="\n").writerow(titles)
    return text.getvalue()


def _line(row: Row) -> str:
    values = [*array("d", row.values + row.results), *(row.imu.values if row.imu else ())]
    cells = [f"{value:.9g}" if math.isfinite(value) else "" for value in values]
    cells += ["" if mass is None else str(mass) for mass in (row.load, row.part)]
    return f"{row.time:.6f},{','.join(cells)}\n"
