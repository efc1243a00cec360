"""CSV files, as loggers write them and spreadsheets save them."""

from __future__ import annotations

import csv
import math
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

import numpy as np

from dense_armor_ros._recordings.header import Header, recognize
from dense_armor_ros._stream.message import Message
from dense_armor_ros.errors import RecordingError

_HEADER_WITHIN = 100  # lines
_LONGEST_LINE = 100_000  # characters


def read_table(
    path: Path, joints: Sequence[str], topic: str | None
) -> Iterator[tuple[Message, float]]:
    """Yield each row as a message, with the share read so far. An empty cell is NaN."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        skipped, delimiter, titles, header = _find_header(path, file, joints, topic)
        size, count = max(path.stat().st_size, 1), len(header.names)
        reader, share = csv.reader(file, delimiter=delimiter, skipinitialspace=True), 0.0
        try:
            for row in reader:
                values = _numbers(row, titles, header.columns)
                if all(map(math.isnan, values[2 * header.sparse :])):
                    continue
                if reader.line_num % 100 == 0 and file.seekable():
                    share = os.lseek(file.fileno(), 0, os.SEEK_CUR) / size
                arrays = np.array(values[2:]).reshape(3, count)
                yield Message(values[0], values[1], header.names, *arrays), share
        except (csv.Error, ValueError) as error:
            raise RecordingError(f"'{path}', line {skipped + reader.line_num}: {error}") from None


def _find_header(
    path: Path, file: TextIO, joints: Sequence[str], topic: str | None
) -> tuple[int, str, list[str], Header]:
    """Pass over title rows. The delimiter is the one that makes a row a header."""
    first = ""
    for number in range(1, _HEADER_WITHIN + 1):
        line = file.readline(_LONGEST_LINE).replace("\0", "\ufffd")
        first = first or line.strip()
        for delimiter in ",;\t":
            row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if header := recognize(path, row, joints, topic):
                return number, delimiter, row, header
    if not first:
        raise RecordingError(f"'{path}' is empty")
    raise RecordingError(
        f"'{path}' has no known header in its first {_HEADER_WITHIN} lines; it starts with "
        f"{first[:60]!r}. Expected UTF-8 text with the columns time, <joint>/position, "
        "<joint>/velocity and <joint>/effort; or PlotJuggler's __time and "
        "/<topic>/<joint>/effort; or libfranka's time, q0, dq0 and tau_J0"
    )


def _numbers(row: list[str], titles: list[str], columns: list[int]) -> list[float]:
    if any(cell.strip() for cell in row[len(titles) :]):
        raise ValueError(
            f"{len(row)} cells under {len(titles)} headings. "
            "With decimal commas, separate the cells with semicolons"
        )
    values = []
    for column in columns:
        cell = row[column].strip() if 0 <= column < len(row) else ""
        try:
            values.append(float(cell.replace(",", ".")) if cell else math.nan)
        except ValueError:
            raise ValueError(f"{cell[:40]!r} under '{titles[column]}' is not a number") from None
    return values
