"""One step of a running mean."""

from __future__ import annotations

from scipy.linalg.blas import daxpy, dscal

from dense_armor_ros._robot.model import Vector


def blend(mean: Vector, value: Vector, rate: float) -> None:
    """Move a contiguous vector toward `value`, in place. BLAS has a quarter of NumPy's overhead."""
    daxpy(value, dscal(1.0 - rate, mean), len(mean), rate)
