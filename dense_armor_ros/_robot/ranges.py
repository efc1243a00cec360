"""Refuse values that no arm can have: NaN, infinity, a spike, or other units than SI."""

from __future__ import annotations

import numpy as np

from dense_armor_ros._common.blas import Vector, dot
from dense_armor_ros._robot.model import Robot
from dense_armor_ros.errors import SampleError

ABSURD = 20.0  # times a limit of the URDF: no true value is that large


def check_state(robot: Robot, position: Vector, *rates: Vector | None) -> None:
    """Raise SampleError for a position, and any velocity and acceleration, out of range."""
    for joint, value in enumerate(position.tolist()):
        lowest, highest = robot.plausible[joint]
        if not lowest < value < highest:
            limits = f"its limits are {robot.lower[joint]:.3g} to {robot.upper[joint]:.3g}"
            raise _error(robot, "position", position, joint, limits)
    fastest = ABSURD * max(robot.speed_limit.tolist())
    largest = {"velocity": fastest, "acceleration": 1e3 * fastest}
    for (name, most), rate in zip(largest.items(), rates, strict=False):
        if rate is not None and not dot(rate, rate) < most**2:
            joint = int(np.argmax(abs(rate)))
            raise _error(
                robot, name, rate, joint, f"its speed limit is {robot.speed_limit[joint]:.3g}"
            )


def effort_error(robot: Robot, effort: Vector) -> SampleError:
    """Return the error for an effort that is out of range."""
    joint = int(np.argmax(abs(effort)))
    return _error(robot, "effort", effort, joint, f"its limit is {robot.effort_limit[joint]:.3g}")


def beyond_limits(robot: Robot, position: Vector) -> list[str]:
    """Name each joint that is over half a turn outside of its limits, as an endless one can be."""
    beyond = np.maximum(robot.lower - position, position - robot.upper) > np.pi
    return [
        f"{robot.names[j]} is at {position[j]:.3g} rad, and its limits in the URDF are "
        f"{robot.lower[j]:.3g} to {robot.upper[j]:.3g}"
        for j in np.flatnonzero(beyond & ~robot.endless)
    ]


def load_problem(robot: Robot, mass: float | None, com: Vector | None, factor: float = 1.0) -> str:
    """Say why a load is not believable, if it is heavier than the arm or beyond its reach."""
    heaviest = factor * robot.masses.sum()
    farthest = factor * robot.reach
    if not (mass or 0.0) < heaviest:
        return f"a load of {mass:g} was announced, but it must be in kg, and under {heaviest:.3g}"
    if com is not None and not dot(com, com) < farthest**2:
        return (
            f"a load's centre was announced at {com.tolist()}, "
            f"but it must be in m, and within {farthest:.2g} of the tip"
        )
    return ""


def _error(robot: Robot, name: str, values: Vector, joint: int, limit: str) -> SampleError:
    where = f"{robot.names[joint]} has {values[joint]:.4g}, and {limit}"
    return SampleError(f"{name} must be finite and near the limits: {where}")
