"""Split a CSV file into rows, in bounded memory, and cells into numbers."""

from __future__ import annotations

import csv
import math
from collections.abc import Iterator
from typing import TextIO

_LONGEST = 1_000_000  # characters in a row, and in all that comes before the first
_MISSING = {"", "n/a", "#n/a", "na", "null", "none", "-"}
_UNCLOSED = 'a quote (") opens here and is not closed: close it, or remove it'


class Rows:
    """A file's lines up to the header, and then its rows.

    Attributes:
        number: The line on which the latest row starts.
        ended: Whether that row has its line end, which a logger that was killed leaves out.
    """

    def __init__(self, file: TextIO) -> None:
        """Start at the top."""
        self._file = file
        self._read = 0
        self._room = _LONGEST
        self.number = 1
        self.ended = True

    def lines(self) -> Iterator[str]:
        """Yield the next lines as they are."""
        while line := self._file.readline(self._room + 1):
            self._read = self._read + 1
            self._room = self._room - len(line)
            if self._room < 0:
                raise ValueError(f"over {_LONGEST} characters without a complete row")
            self.ended = line.endswith("\n")
            yield line.replace("\0", "\ufffd")

    def split(self, delimiter: str, width: int) -> Iterator[list[str]]:
        """Yield the remaining rows. A quoted cell may span lines, but not hold a row of `width`."""
        self._begin_row()
        try:
            for row in csv.reader(self.lines(), delimiter=delimiter, skipinitialspace=True):
                spans_lines = self._read > self.number
                if spans_lines and max(cell.count(delimiter) for cell in row) >= width - 1:
                    raise ValueError(_UNCLOSED)
                yield row
                self._begin_row()
        except csv.Error as error:
            raise ValueError(_UNCLOSED if self._read > self.number else error) from None

    def _begin_row(self) -> None:
        self.number = self._read + 1
        self._room = _LONGEST


def number_in(cell: str) -> float | None:
    """Return a cell's value, NaN if it says that there is none, or None if it is other text."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan if cell.strip().lower() in _MISSING else None
