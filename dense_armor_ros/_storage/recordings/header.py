"""Recognize a header with a column for each value: plain, PlotJuggler's, libfranka's or UR's."""

from __future__ import annotations

import difflib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from dense_armor_ros._common.message import IMU_FIELDS, imu_columns
from dense_armor_ros._common.text import FORMULA_STARTS
from dense_armor_ros._storage.recordings.topics import choose_topic
from dense_armor_ros.errors import RecordingError

_TIMES = ("__time", "time", "timestamp")
_FIELDS = ("position", "velocity", "effort")
_NUMBERED = {
    **dict(zip(("q", "dq", "tau_j"), _FIELDS, strict=True)),
    **dict(zip(("actual_q", "actual_qd", "actual_current"), _FIELDS, strict=True)),
    "actual_current_as_torque": "effort",
}
_NAMED = re.compile(r"(.+)/(position|velocity|effort)", re.IGNORECASE)
_INDEXED = re.compile(rf"(?:state\.)?({'|'.join(_NUMBERED)})[_\[]?(\d+)\]?")
_IMU = re.compile(rf"imu/(?:(.+)/)?(?:{'|'.join(IMU_FIELDS)})/[xyz]", re.IGNORECASE)
_UNIT = re.compile(r"(.*?\D)\s*[\[(]([^\d\])][^\])]*)[\])]")  # `q[0]` has none
_ANNOUNCEMENT = re.compile(r"(?:.*/)?(?:(part|load)/data|(load)/inertia/m)", re.IGNORECASE)
_IMU_TOPIC = re.compile(rf"(.*)[/.]({'|'.join(IMU_FIELDS)})[/.]([xyz])", re.IGNORECASE)
_NEARLY_ANNOUNCEMENT = re.compile(r"(?:.*/)?(part|load)(?:s|[ _./-]?(?:mass|weight|kg|in kg))?")
_TYPO = 0.82  # likeness that `effrot` has to its field, and `velocity_cmd` has not


class Header(NamedTuple):
    """Where the values are.

    Attributes:
        names: The joints.
        columns: Of the stamp, its nanoseconds, the arrival, the load, the part, the IMU's six
            values, then every position, velocity and effort; -1 if absent.
        sparse: Whether rows with no value of a joint belong to other topics.
        time_unit: In seconds. libfranka's own log counts milliseconds.
        units: Those that the titles give, by column.
        imu_frame: The IMU's link, or empty for the root.
    """

    names: list[str]
    columns: list[int]
    sparse: bool
    time_unit: float
    units: dict[int, str]
    imu_frame: str


def recognize(
    path: Path, row: list[str], joints: Sequence[str], topic: str | None
) -> Header | None:
    """Return the layout that a row describes, or None if it is no header."""
    cells = ["/".join(map(str.strip, cell.split("/"))) for cell in row]
    cells = [
        cell.removeprefix("'") if cell[1:].startswith(FORMULA_STARTS) else cell for cell in cells
    ]
    with_unit = {i: m for i, cell in enumerate(cells) if (m := _UNIT.fullmatch(cell))}
    units = {index: match[2] for index, match in with_unit.items()}
    cells = [with_unit[i][1].strip() if i in units else cell for i, cell in enumerate(cells)]
    cells = _without_topics(path, cells)
    lowered = [cell.lower() for cell in cells]
    counts = Counter(lowered)
    if not (time := next((name for name in _TIMES if name in counts), None)):
        return None
    stamp = arrival = lowered.index(time)
    announced = [lowered.index(name) if name in counts else -1 for name in ("load", "part")]
    imu_frame, imu = _imu(path, cells)
    nanoseconds = -1

    found = [
        (m[1], m[2].lower(), i) for i, cell in enumerate(cells) if (m := _NAMED.fullmatch(cell))
    ]
    # PlotJuggler puts the topic before each name. Since version 3.17 its `__time` is `time`.
    topics = {name.rpartition("/")[0] for name, _, _ in found if name not in joints}
    stamped = any(f"{each}/header/stamp/sec" in cells or each[:1] == "/" for each in topics)
    if (sparse := time == "__time" or stamped) and found:
        topic = choose_topic(path, {name.rpartition("/")[0] for name, _, _ in found}, topic)
        found = [(n.rpartition("/")[2], f, i) for n, f, i in found if n.rpartition("/")[0] == topic]
        if f"{topic}/header/stamp" in cells:
            stamp = cells.index(f"{topic}/header/stamp")
        elif {*(parts := [f"{topic}/header/stamp/{part}" for part in ("sec", "nanosec")])} <= {
            *cells
        }:
            stamp, nanoseconds = map(cells.index, parts)
    spelling = {joint.lower(): joint for joint in joints}
    found = [(spelling.get(name.lower(), name.lower()), field, i) for name, field, i in found]
    if len(found) < sum(bool(_INDEXED.fullmatch(cell)) for cell in lowered):
        found = _indexed(path, lowered, joints)

    columns = {(name, field): index for name, field, index in found}
    others = [("", "", index) for index in (arrival, *announced, *imu) if index >= 0]
    for name, field, index in [*found, *others]:
        if counts[lowered[index]] > 1 or columns.get((name, field), index) != index:
            raise RecordingError(f"'{path}' has the column '{cells[index]}' twice: remove one")
    _check_spelling(path, cells, columns)
    names = [name for name, field in columns if field == "position"]
    if not names:
        return None
    for cell in lowered:
        if (near := _NEARLY_ANNOUNCEMENT.fullmatch(cell)) and near[1] not in counts:
            raise RecordingError(
                f"'{path}' has the unknown column '{cell}'. Did you mean '{near[1]}'? "
                "If it holds no announcements, give it another title"
            )
    if lacking := [name for name, _ in columns if name in joints and name not in names]:
        raise RecordingError(f"'{path}' has columns for {lacking[0]}, but none for its position")
    values = [columns.get((name, field), -1) for field in _FIELDS for name in names]
    time_unit = 1e-3 if "state.q[0]" in counts else 1.0
    places = [stamp, nanoseconds, arrival, *announced, *imu, *values]
    return Header(names, places, sparse, time_unit, units, imu_frame)


def _without_topics(path: Path, cells: list[str]) -> list[str]:
    """Give the columns of an announcement's topic, and of an IMU's, their plain titles."""
    plain = []
    imus = set()
    for cell in cells:
        if match := _ANNOUNCEMENT.fullmatch(cell):
            cell = match[1] or match[2]
        elif (match := _IMU_TOPIC.fullmatch(cell)) and not _IMU.fullmatch(cell):
            imus.add(match[1])
            cell = f"imu/{match[2]}/{match[3]}"
        plain.append(cell)
    if len(imus) > 1:
        raise RecordingError(f"'{path}' has columns of {len(imus)} IMUs: keep that of the base")
    return plain


def _imu(path: Path, cells: list[str]) -> tuple[str, list[int]]:
    """Return the IMU's link and its six columns. A file has all of them, or none."""
    frames = [match[1] or "" for cell in cells if (match := _IMU.fullmatch(cell))]
    if not frames:
        return "", [-1] * 6
    lowered = [cell.lower() for cell in cells]
    titles = imu_columns(frames[0])
    if lacking := [title for title in titles if title.lower() not in lowered]:
        raise RecordingError(f"'{path}' has columns of an IMU, but lacks '{lacking[0]}'")
    return frames[0], [lowered.index(title.lower()) for title in titles]


def _indexed(path: Path, cells: list[str], joints: Sequence[str]) -> list[tuple[str, str, int]]:
    """Give numbered columns the URDF's joint names, in order. A UR's torque beats its current."""
    found = [
        (m[1], int(m[2]), i) for i, cell in enumerate(cells) if (m := _INDEXED.fullmatch(cell))
    ]
    if any(kind == "actual_current_as_torque" for kind, _, _ in found):
        found = [column for column in found if column[0] != "actual_current"]
    numbers = sorted({number for _, number, _ in found})
    if len(numbers) != len(joints):
        raise RecordingError(
            f"'{path}' numbers {len(numbers)} joints, and the URDF has {len(joints)}: check --urdf"
        )
    return [(joints[numbers.index(n)], _NUMBERED[kind], index) for kind, n, index in found]


def _check_spelling(path: Path, cells: list[str], columns: Mapping[tuple[str, str], int]) -> None:
    """Refuse a joint's column that is nearly one that the joint lacks."""
    owners = {cells[i].rpartition("/")[0].lower(): name for (name, _), i in columns.items()}
    for cell in cells:
        owner, _, field = cell.lower().rpartition("/")
        if owner and owner in owners:
            absent = [field for field in _FIELDS if (owners[owner], field) not in columns]
            for meant in difflib.get_close_matches(field, absent, 1, _TYPO):
                raise RecordingError(
                    f"'{path}' has the unknown column '{cell}'. Did you mean '{owner}/{meant}'?"
                )
