"""CSV files, as loggers write them and spreadsheets save them."""

from __future__ import annotations

import csv
import functools
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from dense_armor_ros._common.message import Message
from dense_armor_ros._storage.recordings import rostopic
from dense_armor_ros._storage.recordings.columns import Columns
from dense_armor_ros._storage.recordings.header import recognize
from dense_armor_ros._storage.recordings.rows import Rows
from dense_armor_ros.errors import RecordingError

_HEADER_WITHIN = 100  # lines
_MOST_COLUMNS = 10_000

_Reader = Callable[[list[str]], Message | None]


def read_table(
    path: Path, joints: Sequence[str], topic: str | None
) -> Iterator[tuple[Message, float]]:
    """Yield each row as a message, with the share read so far. An empty cell is NaN."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        rows = Rows(file)
        size = max(path.stat().st_size, 1)
        share = 0.0
        try:
            for message in _messages(rows, *_find_header(path, rows, joints, topic)):
                if rows.number % 100 == 0 and file.seekable():
                    share = os.lseek(file.fileno(), 0, os.SEEK_CUR) / size
                yield message, share
        except RecordingError:
            raise
        except (csv.Error, ValueError) as error:
            raise RecordingError(f"'{path}', line {rows.number}: {error}") from None


def _messages(rows: Rows, delimiter: str, width: int, read: _Reader) -> Iterator[Message]:
    """Pass over empty rows, comments, and a last line that is cut short."""
    for row in rows.split(delimiter, width):
        short = len(row) < width
        if not any(map(str.strip, row)) or (short and (row[0][:1] == "#" or not rows.ended)):
            continue
        try:
            if message := read(row):
                yield message
        except ValueError:
            if rows.ended:
                raise


def _find_header(
    path: Path, rows: Rows, joints: Sequence[str], topic: str | None
) -> tuple[str, int, _Reader]:
    """Pass over title rows. The delimiter is the one that makes a row a header."""
    first = ""
    for number, line in enumerate(itertools.islice(rows.lines(), _HEADER_WITHIN), 1):
        rows.number = number
        first = first or line.strip()
        for delimiter in ",;\t " if "time" in line.lower() else "":
            row = next(csv.reader([line.lstrip("# ")], delimiter=delimiter, skipinitialspace=True))
            if len(row) > _MOST_COLUMNS:
                raise ValueError(f"over {_MOST_COLUMNS} columns: export only the joint states")
            if fields := rostopic.fields_in(row):
                return delimiter, len(row), functools.partial(rostopic.message_in, fields)
            if header := recognize(path, row, joints, topic):
                return delimiter, len(row), Columns(row, header).message_in
    if not first:
        raise RecordingError(f"'{path}' is empty")
    raise RecordingError(
        f"'{path}' has no known header in its first {_HEADER_WITHIN} lines; it starts with "
        f"{first[:60]!r}. Expected UTF-8 text with the columns time, <joint>/position, "
        "<joint>/velocity and <joint>/effort; or libfranka's time, q0, dq0 and tau_J0; "
        "or the CSV of PlotJuggler, of `rostopic echo -p` or of UR's RTDE recorder"
    )
