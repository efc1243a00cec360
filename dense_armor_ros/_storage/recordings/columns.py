"""Read the rows under a header that has a column for each value."""

from __future__ import annotations

import math
import re
from typing import Any

import numpy as np

from dense_armor_ros._common.message import ImuReading, Message
from dense_armor_ros._storage.recordings.header import Header
from dense_armor_ros._storage.recordings.rows import number_in

_MOST_IMU_READINGS = 100  # that wait for a row with joints
_DEGREE = math.pi / 180
_TIME = {"s sec secs second seconds": 1.0, "ms": 1e-3, "us µs μs": 1e-6, "ns": 1e-9}
_UNITS = {  # for each quantity: its units' spellings in lower case, and their factors to SI
    "time": _TIME,
    "nanoseconds": {"ns": 1.0},
    "mass": {"kg": 1.0, "g": 1e-3},
    "position": {"rad radian radians m": 1.0, "mm": 1e-3, "deg degree degrees °": _DEGREE},
    "velocity": {
        "rad/s rad/sec m/s": 1.0,
        "mm/s": 1e-3,
        "deg/s deg/sec °/s": _DEGREE,
        "rpm": math.pi / 30,
    },
    "acceleration": {"m/s2 m/s^2 m/s²": 1.0, "g": 9.80665},
    "effort": {"nm n a": 1.0, "mnm nmm ma": 1e-3},  # amperes then need `effort_scale`
}


def _factor(cell: str, quantity: str, title: str) -> float:
    """Return what turns a unit into SI. A product may be written as `N m`, `N·m` or `N-m`."""
    unit = re.sub(r"[][() .*·⋅-]", "", cell).lower()
    for spellings, factor in _UNITS[quantity].items():
        if unit in spellings.split():
            return factor
    raise ValueError(
        f"'{cell.strip()[:40]}' under '{title}' is no known unit of {quantity}: convert the "
        f"column to one of {', '.join(' '.join(_UNITS[quantity]).split())}"
    )


class Columns:
    """Turns rows into messages. The titles may give units, or a row of text before the first."""

    def __init__(self, titles: list[str], header: Header) -> None:
        """Start with SI units."""
        self._titles = titles
        self._header = header
        self._factors = np.ones(len(header.columns))
        self._started = False
        self._factors[[0, 2]] = header.time_unit
        of_joints = [field for field in ("position", "velocity", "effort") for _ in header.names]
        of_imu = ["acceleration"] * 3 + ["velocity"] * 3
        self._quantities = ["time", "nanoseconds", "time", "mass", "mass", *of_imu, *of_joints]
        for place, column in enumerate(header.columns):
            if unit := header.units.get(column):
                self._factors[place] = _factor(unit, self._quantities[place], titles[column])
        self._waiting: dict[str, Any] = {}

    def message_in(self, row: list[str]) -> Message | None:
        """Return a row's message, if it has one. A row without joints goes with the next."""
        titles = self._titles
        header = self._header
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
                cell = cells[place].strip()[:40]
                title = titles[header.columns[place]]
                raise ValueError(f"{cell!r} under '{title}' is not a number")
            for place, number in enumerate(numbers):
                if number is None:
                    title = titles[header.columns[place]]
                    self._factors[place] = _factor(cells[place], self._quantities[place], title)
            return None

        values = self._factors * np.array(numbers)
        stamp, nanoseconds, arrival, load, part = values[:5].tolist()
        stamp += 0.0 if math.isnan(nanoseconds) else 1e-9 * nanoseconds
        imu = values[5:11]
        of_joints = values[11:]
        self._started = True
        masses = {"load": load, "part": part}
        beside: dict[str, Any] = {key: kg for key, kg in masses.items() if not math.isnan(kg)}
        if header.columns[5] >= 0 and not np.isnan(imu).all():
            reading = ImuReading(arrival if math.isnan(stamp) else stamp, header.imu_frame, imu)
            beside["imu"] = [*self._waiting.get("imu", ())[-_MOST_IMU_READINGS:], reading]
        self._waiting |= beside
        if np.isnan(of_joints).all() and (header.sparse or beside or math.isnan(stamp)):
            return None
        position, velocity, effort = of_joints.reshape(3, -1)
        message = Message(stamp, arrival, header.names, position, velocity, effort, **self._waiting)
        self._waiting = {}
        return message
