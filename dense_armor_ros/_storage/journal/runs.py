"""`runs.json`: when a learner has watched the arm, and which of its warnings held at the end."""

from __future__ import annotations

import json
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from dense_armor_ros._storage.files import replacing
from dense_armor_ros._storage.journal import RUNS, Record

_MOST_SPANS = 100
_STATES = ("running", "stopped", "replayed")
_YEARS = range(1970, 3000)  # any other is damage, and may be beyond what can be drawn
_LARGEST = 1 << 20  # characters


def utc(text: str) -> datetime:
    """Read a time as the journal has it."""
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


def unix_time(text: str) -> float:
    """Read such a time as a number. Raise ValueError if it is damaged."""
    time = utc(text)
    if not (time.tzinfo and time.year in _YEARS):
        raise ValueError(text)
    return time.timestamp()


class Runs(NamedTuple):
    """Times are Unix times.

    Attributes:
        spans: The first and the last sample of each of the latest runs.
        state: `running`, `stopped`, or `replayed` if a recording was played to its end.
        warnings: Those that held at the last sample: each as its event is, without its times.
        announces: Whether the cell has announced a part or a load.
    """

    spans: list[list[float]]
    state: str
    warnings: list[Record]
    announces: bool

    @classmethod
    def read(cls, folder: Path) -> Runs | None:
        """Return None if there is no such file, as in a journal of 0.2.0, or if it is damaged."""
        try:
            with (folder / RUNS).open(encoding="utf-8-sig") as file:
                facts = json.loads(file.read(_LARGEST))
            spans = [[unix_time(a), unix_time(b)] for a, b in facts["spans"]]
            warnings = [
                {key: str(value) for key, value in each.items()} | {"kind": str(each["kind"])}
                for each in facts["warnings"]
                if each["message"]
            ]
            is_sound = spans and facts["state"] in _STATES
            return cls(spans, facts["state"], warnings, facts["announces"]) if is_sound else None
        except (AttributeError, LookupError, OSError, OverflowError, TypeError, ValueError):
            return None


class RunWriter:
    """Keeps the earlier runs, and renews the present one."""

    def __init__(self, folder: Path) -> None:
        """Go on from the file, if there is a sound one."""
        self._path = folder / RUNS
        is_sound = Runs.read(folder) is not None
        spans = json.loads(self._path.read_text("utf-8-sig"))["spans"] if is_sound else []
        self._earlier = spans[1 - _MOST_SPANS :]
        self._first = ""

    def write(self, status: Record) -> None:
        """Take a record of the kind `STATUS`."""
        self._first = self._first or status["time"]
        facts = {key: status[key] for key in ("state", "warnings", "announces")}
        with replacing(self._path) as file:
            json.dump(facts | {"spans": [*self._earlier, [self._first, status["time"]]]}, file)
