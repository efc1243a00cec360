"""A teaching motion as a goal for a trajectory controller, or as a table."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence

import numpy as np
import yaml
from scipy.interpolate import BPoly

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.text import inert

CAUTION = (
    "This motion knows nothing of obstacles, cables or a tool that the URDF lacks. "
    "Bring the arm to its first pose. Preview it, and keep a hand on the stop button."
)
_RATE = 100.0  # Hz, of the table
_MOST_POINTS = 12  # for each move
_LONGEST_ARGUMENT = 128 << 10  # bytes that Linux passes to a command


def as_goal(names: Sequence[str], path: BPoly, approach: float) -> str:
    """Return a `FollowJointTrajectory` goal, with as many points as fit on a command line.

    The ends of the moves are among them, so that a controller's quintic interpolation is exact.
    The first comes after `approach` seconds, since joint_trajectory_controller jumps to a point
    that is due at once.
    """
    for count in range(_MOST_POINTS, 0, -1):
        times = np.append(np.linspace(path.x[:-1], path.x[1:], count, False).T, path.x[-1])
        points = [
            _point(*each) for each in zip(times + approach, _states(path, times), strict=True)
        ]
        goal = {"trajectory": {"joint_names": list(names), "points": points}}
        text = f"# {CAUTION}\n" + yaml.safe_dump(
            goal, sort_keys=False, default_flow_style=None, width=10_000
        )
        if len(text) < _LONGEST_ARGUMENT:
            break
    return text


def as_table(names: Sequence[str], path: BPoly) -> str:
    """Return CSV with the plain header of a recording."""
    duration = path.x[-1]
    text = io.StringIO()
    times = np.linspace(0.0, duration, round(duration * _RATE) + 1)
    fields = ("position", "velocity", "acceleration")
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["time", *(f"{inert(name)}/{field}" for field in fields for name in names)])
    writer.writerows(np.c_[times.round(9), _states(path, times).reshape(len(times), -1)].tolist())
    return text.getvalue()


def _states(path: BPoly, times: Vector) -> Vector:
    """Round, so that rest is an exact zero: controllers refuse a goal that ends in motion."""
    return np.stack([path(times, order) for order in range(3)], axis=1).round(7) + 0.0


def _point(time: float, state: Vector) -> dict[str, object]:
    point = dict(zip(("positions", "velocities", "accelerations"), state.tolist(), strict=True))
    seconds, nanoseconds = divmod(round(1e9 * float(time)), 10**9)
    return point | {"time_from_start": {"sec": seconds, "nanosec": nanoseconds}}
