"""A body's ten parameters, in pinocchio's order, and its pseudo-inertia.

The pseudo-inertia is the 4 × 4 matrix of the mass's second moments in homogeneous coordinates. A
body can exist if and only if that is positive definite (Wensing, Kim and Slotine 2018).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector

_SYMMETRIC = np.array([[4, 5, 7], [5, 6, 8], [7, 8, 9]])  # where the inertia's entries are


def pseudo_inertia(parameters: Vector) -> Vector:
    """Return the matrix of ten parameters. It is linear in them."""
    inertia = parameters[_SYMMETRIC]
    matrix = np.empty((4, 4))
    matrix[:3, :3] = 0.5 * inertia.trace() * np.eye(3) - inertia
    matrix[3] = matrix[:, 3] = parameters[[1, 2, 3, 0]]
    return matrix


def moved(matrix: Vector, pose: Vector) -> Vector:
    """Return a pseudo-inertia in the frame in which its own has that homogeneous pose."""
    return pose @ matrix @ pose.T


def seen_from(matrix: Vector, pose: Vector) -> Vector:
    """Undo `moved`."""
    return moved(matrix, np.linalg.inv(pose).astype(float))


class Body(NamedTuple):
    """A mass in kg, its centre in m, and its inertia about that centre in kg m²."""

    mass: float
    centre: Vector
    inertia: Vector

    @classmethod
    def of(cls, matrix: Vector) -> Body:
        """Read a pseudo-inertia. A negative mass, or a negative spread of it, counts as none."""
        mass = float(matrix[3, 3])
        if mass <= 0.0:
            return cls(0.0, np.zeros(3), np.zeros((3, 3)))
        centre = matrix[3, :3] / mass
        sizes, axes = np.linalg.eigh(matrix[:3, :3] - mass * np.outer(centre, centre))
        spread = (axes * np.maximum(sizes, 0.0)) @ axes.T
        return cls(mass, centre, spread.trace() * np.eye(3) - 0.5 * (spread + spread.T))

    def matrix(self) -> Vector:
        """Return the pseudo-inertia."""
        matrix = np.zeros((4, 4))
        point = np.append(self.centre, 1.0)
        matrix[:3, :3] = 0.5 * self.inertia.trace() * np.eye(3) - self.inertia
        return matrix + self.mass * np.outer(point, point)

    def entries(self) -> dict[str, float]:
        """Return the inertia by the names, and in the order, that URDF and MuJoCo use."""
        values = self.inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]].tolist()
        return dict(zip(("ixx", "iyy", "izz", "ixy", "ixz", "iyz"), values, strict=True))
