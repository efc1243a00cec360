"""The CSV of `rostopic echo -p`.

Its header describes the first message only. Each row has its own names, so a gripper's messages on
the same topic are shorter, and an array that is empty takes no cell.
"""

from __future__ import annotations

import itertools

import numpy as np

from dense_armor_ros._common.message import Message
from dense_armor_ros._storage.recordings.rows import number_in

_START = ["%time", "field.header.seq", "field.header.stamp", "field.header.frame_id", "field.name0"]
_FIELDS = ("position", "velocity", "effort")


def fields_in(row: list[str]) -> list[str]:
    """Return the arrays that a JointState topic's header lists, or none for any other row."""
    titles = [cell.strip().lower() for cell in row]
    return [f for f in _FIELDS if titles[: len(_START)] == _START and f"field.{f}0" in titles]


def message_in(listed: list[str], row: list[str]) -> Message:
    """Read a row under a header that has the arrays `listed`. Its times are in nanoseconds."""
    cells = [number_in(cell) for cell in row]
    count = len(list(itertools.takewhile(lambda cell: cell is None, cells[4:])))
    numbers = cells[4 + count :]
    if not count or cells[0] is None or cells[2] is None:
        raise ValueError("the row does not start with a time, a header and joint names")
    if None in numbers or len(numbers) % count or len(numbers) > 3 * count:
        raise ValueError(f"its {count} names are not followed by arrays of {count} numbers")
    arrays = np.reshape(np.array(numbers), (-1, count))
    # Of two arrays that the header does not explain, the second may be either: leave it out.
    fields = {3: _FIELDS, len(listed): listed}.get(len(arrays), _FIELDS[:1])
    found = dict(zip(fields, arrays, strict=False))
    position, velocity, effort = (found.get(field, ()) for field in _FIELDS)
    names = [name.strip() for name in row[4 : 4 + count]]
    return Message(cells[2] / 1e9, cells[0] / 1e9, names, position, velocity, effort)
