"""Recognize a CSV header: plain, PlotJuggler's or libfranka's."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from dense_armor_ros._recordings.topics import choose_topic
from dense_armor_ros.errors import RecordingError

_FIELDS = ("position", "velocity", "effort")
_NAMED = re.compile(r"(.+)/(position|velocity|effort)", re.IGNORECASE)
_INDEXED = re.compile(r"(q|dq|tau_j)[_\[]?(\d+)\]?", re.IGNORECASE)
_LIBFRANKA = dict(zip(("q", "dq", "tau_j"), _FIELDS, strict=True))


class Header(NamedTuple):
    """Where the values are.

    Attributes:
        names: The joints.
        columns: Of the stamp, the arrival, then every position, velocity and effort; -1 if absent.
        sparse: Whether rows with none of these values belong to other topics.
    """

    names: list[str]
    columns: list[int]
    sparse: bool


def recognize(
    path: Path, row: list[str], joints: Sequence[str], topic: str | None
) -> Header | None:
    """Return the layout that a row describes, or None if it is no header."""
    cells = [re.sub(r"\s*/\s*", "/", cell.strip()) for cell in row]
    lowered = [cell.lower() for cell in cells]
    sparse = "__time" in lowered
    if not sparse and "time" not in lowered:
        return None
    stamp = arrival = lowered.index("__time" if sparse else "time")

    found = [
        (m[1], m[2].lower(), i) for i, cell in enumerate(cells) if (m := _NAMED.fullmatch(cell))
    ]
    if sparse and found:
        topic = choose_topic(path, {name.rpartition("/")[0] for name, _, _ in found}, topic)
        found = [(n.rpartition("/")[2], f, i) for n, f, i in found if n.rpartition("/")[0] == topic]
        if f"{topic}/header/stamp" in cells:
            stamp = cells.index(f"{topic}/header/stamp")
    spelling = {joint.lower(): joint for joint in joints}
    found = [(spelling.get(name.lower(), name.lower()), field, i) for name, field, i in found]
    if len(found) < sum(bool(_INDEXED.fullmatch(cell)) for cell in cells):
        found = _indexed(path, cells, joints)

    columns = {(name, field): index for name, field, index in found}
    for name, field, index in [*found, ("", "", arrival)]:
        if lowered.count(lowered[index]) > 1 or columns.get((name, field), index) != index:
            raise RecordingError(f"'{path}' has the column '{cells[index]}' twice: remove one")
    names = [name for name, field in columns if field == "position"]
    if not names:
        return None
    values = [columns.get((name, field), -1) for field in _FIELDS for name in names]
    return Header(names, [stamp, arrival, *values], sparse)


def _indexed(path: Path, cells: list[str], joints: Sequence[str]) -> list[tuple[str, str, int]]:
    """Give libfranka's numbered columns the URDF's joint names, in order."""
    found = [
        (int(match[2]), _LIBFRANKA[match[1].lower()], index)
        for index, cell in enumerate(cells)
        if (match := _INDEXED.fullmatch(cell))
    ]
    numbers = sorted({number for number, _, _ in found})
    if len(numbers) != len(joints):
        raise RecordingError(
            f"'{path}' numbers {len(numbers)} joints, and the URDF has {len(joints)}: check --urdf"
        )
    return [(joints[numbers.index(number)], field, index) for number, field, index in found]
