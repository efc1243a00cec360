"""Project a Gaussian estimate onto the parameters that an arm can have.

The problem is convex. A pseudo-inertia `J` is definite if `v J v > 0` for every `v`, which is one
linear inequality for each `v`. Each round adds those of the eigenvectors that fail, and SciPy's
non-negative least squares solves for all that there are so far (cutting planes).
"""

from __future__ import annotations

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.bodies import pseudo_inertia
from dense_armor_ros.errors import Error

_BASIS = np.array([pseudo_inertia(unit) for unit in np.eye(10)])
_MARGIN = 1e-4  # the least eigenvalue of a body, in its own units; cuts aim at twice that
_ROUNDING = 1e-6  # standard deviations
_MOST_ROUNDS = 200  # ten are usual, and a wild estimate takes fifty


def nearest(mean: Vector, root: Vector, bodies: Vector, positive: Vector) -> Vector:
    """Return `mean + root @ z` with the shortest `z` that meets the constraints.

    Args:
        mean: The estimate.
        root: A square root of its covariance.
        bodies: For each body, ten rows that give its parameters in units of its mass and size.
        positive: Rows that must not give a negative number.
    """
    found = mean
    cuts = positive
    floors = np.zeros(len(cuts))
    slack = _ROUNDING * np.linalg.norm(positive @ root, axis=1)
    for _ in range(_MOST_ROUNDS):
        sizes, axes = np.linalg.eigh(np.tensordot(bodies @ found, _BASIS, 1))
        body, axis = np.nonzero(sizes < _MARGIN)
        if not len(body) and (positive @ found >= -slack).all():
            return found
        failed = axes[body, :, axis]
        new = np.einsum("ci,pij,cj->cp", failed, _BASIS, failed)[:, None] @ bodies[body]
        cuts = np.r_[cuts, new[:, 0]]
        floors = np.r_[floors, np.full(len(new), 2.0 * _MARGIN)]
        try:
            found = mean + root @ _shortest(cuts @ root, floors - cuts @ mean)
        except (RuntimeError, np.linalg.LinAlgError):  # SciPy 1.12 to 1.14 are less exact
            break
    raise Error("no physically consistent model was found: upgrade SciPy, or learn the arm again")


def _shortest(rows: Vector, floors: Vector) -> Vector:
    """Return the shortest `z` with `rows @ z >= floors`, by its dual (Lawson and Hanson)."""
    from scipy.optimize import nnls  # 20 MiB that the node itself never needs

    lengths = np.linalg.norm(rows, axis=1)
    scale = (floors / lengths).max()
    system = np.c_[rows, floors / scale].T / lengths
    goal = np.zeros(rows.shape[1] + 1)
    goal[-1] = 1.0
    residual = system @ nnls(system, goal, maxiter=100 * len(rows))[0] - goal
    return -scale * residual[:-1] / residual[-1]
