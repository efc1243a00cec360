"""Read a journal's events."""

from __future__ import annotations

import json
import math
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from dense_armor_ros._storage.journal import CLIPS, EVENTS, FORMAT, OLDER_EVENTS, Record
from dense_armor_ros.errors import RecordingError

_LONGEST_LINE = 1 << 20  # characters
_YEARS = range(1970, 3000)  # any other is damage, and may be beyond what can be drawn
_NUMBERS = ("start", "force", "mass", "before", "announced", "change", "seconds")


class Journal(NamedTuple):
    """The events by time, and a sentence for each line that could not be read."""

    events: list[Record]
    damage: list[str]


def utc(text: str) -> datetime:
    """Read a time as the journal has it."""
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


def read_journal(folder: Path) -> Journal:
    """Return each event once. A contact's second line takes the place of its first."""
    files = [folder / name for name in (OLDER_EVENTS, EVENTS) if (folder / name).is_file()]
    if not files and not (folder / CLIPS).is_dir():
        raise RecordingError(f"'{folder}' is no journal: give a folder that has {EVENTS} in it")
    clips = {f"{CLIPS}/{path.name}" for path in (folder / CLIPS).glob("*.csv")}
    events: dict[object, Record] = {}
    damage = []
    for path in files:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
                if len(line) == _LONGEST_LINE:
                    raise RecordingError(f"'{path}', line {number}, is over 1 MiB long")
                if event := _event(line, path):
                    key = event["time"] if event["kind"] == "contact" else (path, number)
                    named = event.get("clip") or events.get(key, {}).get("clip")
                    events[key] = event | {"clip": named if str(named) in clips else None}
                elif line.strip():
                    damage.append(f"line {number} of '{path}' is damaged, and is left out")
    return Journal(sorted(events.values(), key=lambda event: utc(event["time"])), damage)


def _event(line: str, path: Path) -> Record | None:
    try:
        event = json.loads(line)
        newer = event.pop("format") > FORMAT
        if not newer:
            texts = all(isinstance(event[key], str) for key in ("kind", "message"))
            numbers = all(math.isfinite(event.get(key, 0.0)) for key in _NUMBERS)
            time = utc(event["time"])
            dated = time.tzinfo and time.year in _YEARS
            return event if texts and numbers and dated and "start" in event else None
    except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError):
        return None
    raise RecordingError(
        f"'{path}' has a format after {FORMAT}, the last that this version reads: upgrade"
    )
