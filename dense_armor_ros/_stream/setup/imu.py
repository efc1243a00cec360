"""Look for what is wrong with an IMU: its axes, its delay, or its unit of rotation."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.findings import Finding
from dense_armor_ros._robot.model import GRAVITY
from dense_armor_ros._stream.setup.windows import Windows

_DELAYS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 0.75, 1.0)  # s
_AXES_FIX = "give its link that pose in the URDF, or set imu_frame to a link with its axes"
_ANGULAR = np.tile(np.repeat([False, True], 3), 2)

FROZEN_IMU = Finding(
    "imu", "the IMU is frozen: its readings stay the same while the base moves. Check its driver"
)


def tilted_imu(degrees: float) -> Finding:
    """Return the finding for an IMU whose gravity is at that angle to what the arm feels."""
    return Finding(
        "imu", f"the IMU is tilted by {degrees:.0f} degrees against its frame: {_AXES_FIX}"
    )


def likeliest_imu_fault(data: Windows) -> tuple[Windows, Finding]:
    """Return the windows as a sound IMU would have given them, and the fault."""
    gravity = np.array(data.robot.gravity)
    drives = np.stack((np.ones(data.effort.shape), np.sign(data.velocity), data.velocity), axis=2)
    bases = np.linalg.qr(drives.swapaxes(0, 1))[0]
    least = np.inf
    for base, text in _corrections(data):
        other = data.with_base(base)
        residual = (other.effort - other.torque(gravity)).T[..., None]
        error = float(np.linalg.norm(residual - bases @ (bases.swapaxes(1, 2) @ residual)))
        if error < 0.99 * least:  # of several that a standing base cannot tell apart, the first
            least, best = error, (other, Finding("imu", text))
    return best


def _corrections(data: Windows) -> Iterator[tuple[Vector, str]]:
    base = data.base
    yield np.where(_ANGULAR, np.radians(base), base), "the IMU turns in deg/s: have it report rad/s"
    for delay in _DELAYS:
        earlier = [np.interp(data.time + delay, data.time, column) for column in base.T]
        fix = "lower its driver's filtering or buffering, or use a quicker link"
        yield np.transpose(earlier), f"the IMU is late, by about {delay:g} s: {fix}"
    at_rest = np.r_[
        np.negative(data.robot.gravity if any(data.robot.gravity) else GRAVITY), [0] * 9
    ]
    for rotation in _right_angles():
        turned = ((base + at_rest).reshape(-1, 3) @ rotation.T).reshape(base.shape) - at_rest
        along = (
            "-" * (column.sum() < 0).item() + "xyz"[abs(column).argmax()] for column in rotation.T
        )
        how = "upside down" if rotation[2, 2] < 0.0 else "turned"
        axes = f"its x, y and z seem to point along its frame's {', '.join(along)}"
        yield turned, f"the IMU is {how}, and {axes}: {_AXES_FIX}"


def _right_angles() -> Iterator[Vector]:
    """Yield every rotation that takes axes to axes."""
    for order in itertools.permutations(range(3)):
        for signs in itertools.product((1.0, -1.0), repeat=3):
            if np.linalg.det(matrix := np.eye(3)[list(order)] * signs) > 0.0 and matrix.trace() < 3:
                yield matrix
