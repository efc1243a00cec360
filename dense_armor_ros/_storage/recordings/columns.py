"""Read the rows under a header that has a column for each value."""

from __future__ import annotations

import math

import numpy as np

from dense_armor_ros._common.message import Message
from dense_armor_ros._storage.recordings.header import Header
from dense_armor_ros._storage.recordings.rows import number_in

_TO_SI = {
    **dict.fromkeys(("ms", "mm", "mm/s", "mnm", "nmm", "g"), 1e-3),
    **dict.fromkeys(("us", "µs", "μs"), 1e-6),
    **dict.fromkeys(("deg", "degree", "degrees", "°", "deg/s", "°/s"), math.pi / 180),
    "s": 1.0,
    "ns": 1e-9,
    "rpm": math.pi / 30,
}


class Columns:
    """Turns rows into messages. A row of text before the first gives the units."""

    def __init__(self, titles: list[str], header: Header) -> None:
        """Start with SI units."""
        self._titles, self._header = titles, header
        self._factors, self._started = np.ones(len(header.columns)), False
        self._factors[[0, 2]] = header.time_unit
        self._load: float | None = None

    def message_in(self, row: list[str]) -> Message | None:
        """Return a row's message, if it has one. A load on a row of its own goes with the next."""
        titles, header = self._titles, self._header
        if any(cell.strip() for cell in row[len(titles) :]):
            raise ValueError(
                f"{len(row)} cells under {len(titles)} headings. "
                "With decimal commas, separate the cells with semicolons"
            )
        cells = [row[column] if 0 <= column < len(row) else "" for column in header.columns]
        numbers = [number_in(cell) if cell else math.nan for cell in cells]
        if None in numbers:
            if self._started or any(n is not None and not math.isnan(n) for n in numbers):
                place = numbers.index(None)
                cell, title = cells[place].strip()[:40], titles[header.columns[place]]
                raise ValueError(f"{cell!r} under '{title}' is not a number")
            units = [cell.strip("[]() ").lower() for cell in cells]
            self._factors = np.array([*map(_TO_SI.get, units, self._factors.tolist())])
            return None

        values = self._factors * np.array(numbers)
        stamp, nanoseconds, arrival, load = values[:4].tolist()
        stamp += 0.0 if math.isnan(nanoseconds) else 1e-9 * nanoseconds
        announces, self._started = not math.isnan(load), True
        if announces:
            self._load = load
        if np.isnan(values[4:]).all() and (header.sparse or announces or math.isnan(stamp)):
            return None
        position, velocity, effort = values[4:].reshape(3, -1)
        load, self._load = self._load, None
        return Message(stamp, arrival, header.names, position, velocity, effort, load)
