"""Read journals of any size in constant memory. SQLite sorts their events, in a temporary file."""

from __future__ import annotations

import json
import math
import re
import sqlite3
import weakref
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from dense_armor_ros._storage.journal import CLIPS, EVENTS, FORMAT, OLDER_EVENTS, Record
from dense_armor_ros._storage.journal.runs import Runs, unix_time
from dense_armor_ros.errors import RecordingError

_LONGEST_LINE = 1 << 20  # characters
_MOST_WARNINGS = 10
_TEXTS = ("link", "joint", "quantity", "cause")
_NUMBERS = (
    "start",
    "force",
    "mass",
    "before",
    "announced",
    "change",
    "seconds",
    "part",
    "order",
    "frequency",
    "position",
)
_CLIP = re.compile(rf"{CLIPS}/[\w-]{{1,80}}\.csv", re.ASCII)
_CREATE = """CREATE TABLE events (arm, time, contact, clip, line, UNIQUE (arm, contact))"""
# A contact's second line takes the place of its first. NULL equals nothing, so all others stay.
_INSERT = """INSERT INTO events VALUES (?, ?, ?, ?, ?) ON CONFLICT (arm, contact)
    DO UPDATE SET line = excluded.line, clip = coalesce(excluded.clip, clip)"""


class Losses(NamedTuple):
    """Unix times before which a journal may lack events.

    Attributes:
        damaged_until: That of the first sound line after the last damaged one.
        kept_from: That of its first event, if it has grown so large that older ones are deleted.
    """

    damaged_until: float
    kept_from: float


class Journals:
    """The events of one or more journals.

    Attributes:
        folders: Each journal's folder, by the name of its arm.
        runs: By the same names, as far as the journals tell them.
        losses: By the same names.
    """

    def __init__(self, *folders: Path) -> None:
        """Read the files. A damaged line is left out."""
        self.folders = dict(zip(_distinct_names(folders), folders, strict=True))
        self.runs = {name: Runs.read(folder) for name, folder in self.folders.items()}
        self.losses: dict[str, Losses] = {}
        self._damaged_lines = 0
        self._warnings: list[str] = []
        self._database = sqlite3.connect("")
        weakref.finalize(self, self._database.close)
        try:
            self._database.execute(_CREATE)
            for arm, folder in enumerate(folders):
                self._database.executemany(_INSERT, self._rows(arm, folder))
            self._database.execute("CREATE INDEX by_time ON events (time)")
        except sqlite3.OperationalError as error:
            raise RecordingError(f"cannot sort the events in a temporary file: {error}") from None

    @property
    def warnings(self) -> list[str]:
        """A sentence for each of the first lines that could not be read."""
        more = self._damaged_lines - len(self._warnings)
        return self._warnings + [f"{more} more lines are damaged"] * (more > 0)

    def events(self) -> Iterator[Record]:
        """Yield each event once, in the order of time. Of several journals, each has its `arm`."""
        query = "SELECT arm, clip, line FROM events ORDER BY time, rowid"
        arms = list(self.folders.items())
        for arm, clip, line in self._database.execute(query):
            name, folder = arms[arm]
            event = json.loads(line)
            del event["format"]
            event["clip"] = clip
            if clip and not (folder / clip).is_file():
                event |= {"clip": None, "clip_deleted": True}
            yield event | {"arm": name} if len(arms) > 1 else event

    def arm_of(self, event: Record) -> str:
        """Return the name of an event's arm."""
        return str(event["arm"]) if len(self.folders) > 1 else next(iter(self.folders))

    def _rows(self, arm: int, folder: Path) -> Iterator[tuple[object, ...]]:
        files = [folder / name for name in (OLDER_EVENTS, EVENTS) if (folder / name).is_file()]
        if not files and not (folder / CLIPS).is_dir():
            raise RecordingError(f"'{folder}' is no journal: give a folder that has {EVENTS} in it")
        readable = newer = 0
        damaged_until = kept_from = -math.inf
        for path in files:
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                for number, line in enumerate(_lines(file), 1):
                    version, row = _parse(line)
                    newer += version > FORMAT
                    if row:
                        readable += 1
                        if readable == 1 and path.name == OLDER_EVENTS:
                            kept_from = row[0]
                        damaged_until = row[0] if damaged_until == math.inf else damaged_until
                        yield arm, *row, line
                    elif line.strip():
                        self._damaged_lines += 1
                        damaged_until = math.inf
                        if len(self._warnings) < _MOST_WARNINGS:
                            self._warnings.append(
                                f"line {number} of '{path}' is damaged, and is left out"
                            )
        self.losses[list(self.folders)[arm]] = Losses(damaged_until, kept_from)
        if newer > min(readable, 1):  # one such line among sound ones is damage
            raise RecordingError(
                f"'{folder}' has a format after {FORMAT}, the last that this version reads: upgrade"
            )


def _distinct_names(folders: Collection[Path]) -> list[str]:
    """Name each arm after its folder, with as many of its parents as tell the folders apart."""
    paths = [folder.resolve().parts for folder in folders]
    for depth in range(1, max(map(len, paths)) + 1):
        names = [str(Path(*parts[-depth:])) for parts in paths]
        if len(set(names)) == len(names):
            return names
    raise RecordingError("the same journal is given twice")


def _lines(file: IO[str]) -> Iterator[str]:
    """Yield the lines. Of one that is too long, only its start."""
    while line := file.readline(_LONGEST_LINE):
        rest = line
        while len(rest) == _LONGEST_LINE and not rest.endswith("\n"):
            rest = file.readline(_LONGEST_LINE)
        yield line


def _parse(line: str) -> tuple[int, tuple[Any, ...] | None]:
    """Return a line's format. If it is sound, also its time, key as a contact, and clip."""
    try:
        event = json.loads(line, parse_constant=int, parse_float=_finite)  # `int` refuses NaN
        if event["format"] > FORMAT:
            return event["format"], None
        time = unix_time(event["time"])
        kind = event["kind"]
        texts = [kind, event["message"], *(event.get(key, "") for key in _TEXTS)]
        numbers = [
            event["start"],
            event.get("end") or 0.0,
            *(event.get(key, 0.0) for key in _NUMBERS),
        ]
        sound = all(isinstance(text, str) for text in texts) and all(map(math.isfinite, numbers))
        if not (sound and kind.isprintable()):
            return FORMAT, None
        clip = event.get("clip") if _CLIP.fullmatch(str(event.get("clip"))) else None
        return FORMAT, (time, time if kind == "contact" else None, clip)
    except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError):
        return FORMAT, None


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number
