"""Refuse values that no arm can have: NaN, infinity, a spike, or other units than SI."""

from __future__ import annotations

import numpy as np

from dense_armor_ros._blas import dot
from dense_armor_ros._robot.model import Robot, Vector
from dense_armor_ros.errors import SampleError

ABSURD = 20.0  # times a limit of the URDF: no true value is that large


def check_state(robot: Robot, position: Vector, *rates: Vector | None) -> None:
    """Raise SampleError for a position, and any velocity and acceleration, out of range."""
    slack = np.where(robot.endless, 1e5, 2 * np.pi)
    if not ((position > robot.lower - slack) & (position < robot.upper + slack)).all():
        raise SampleError(f"position must be finite and near the limits: {position.tolist()}")
    fastest = ABSURD * robot.speed.max()
    limits = {"velocity": fastest, "acceleration": 1e3 * fastest}
    for (name, limit), rate in zip(limits.items(), rates, strict=False):
        if rate is not None and not dot(rate, rate) < limit**2:
            raise SampleError(f"{name} must be finite and near the limits: {rate.tolist()}")
