"""A joint state, wherever it came from."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

IMU_FIELDS = ("linear_acceleration", "angular_velocity")


class ImuReading(NamedTuple):
    """The fields of a `sensor_msgs/Imu`, unchecked.

    Attributes:
        values: The linear acceleration and then the angular velocity, with NaN for what it lacks.
    """

    stamp: float
    frame: str
    values: Any

    @classmethod
    def of(cls, imu: Any) -> ImuReading:
        """Read a message. A covariance that starts with -1 marks a field that is not measured."""
        values = []
        for field in IMU_FIELDS:
            vector = getattr(imu, field)
            measured = getattr(imu, f"{field}_covariance")[0] != -1.0
            values += [vector.x, vector.y, vector.z] if measured else [math.nan] * 3
        stamp = imu.header.stamp
        return cls(stamp.sec + 1e-9 * stamp.nanosec, imu.header.frame_id.lstrip("/"), values)


def imu_columns(frame: str = "") -> list[str]:
    """Return the titles of an IMU's columns in a CSV: on that link, or else on the root."""
    owner = f"imu/{frame}" if frame else "imu"
    return [f"{owner}/{field}/{axis}" for field in IMU_FIELDS for axis in "xyz"]


class Message(NamedTuple):
    """The fields of a `sensor_msgs/JointState`, unchecked.

    Attributes:
        arrival: When it was received.
        load: The load at the tip in kg, if it has just been announced; negative if unknown.
        load_com, load_frame: That load's centre of mass, if the announcement has one; its frame.
        part: The mass of the part that is held, if that has just been announced.
        imu: The readings of an IMU on the base since the joint state before.
    """

    stamp: float
    arrival: float
    names: Sequence[str]
    position: Any
    velocity: Any
    effort: Any
    load: float | None = None
    load_com: tuple[float, float, float] | None = None
    load_frame: str = ""
    part: float | None = None
    imu: Sequence[ImuReading] = ()


def as_date(stamp: float) -> float | None:
    """Return a stamp if it is a Unix time, from 2001 to 2286, and no simulator's or uptime."""
    return stamp if 1e9 < stamp < 1e10 else None
