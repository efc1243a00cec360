"""The wrench that a residual stands for, by damped least squares. This module is compiled.

With the tip's Jacobian J, A = (J J' + damping² I)⁻¹, and the residual r of covariance S:

    wrench = -A J r,    its covariance = A J S J' A + (usual force × damping² A)²

The second part is what the damping leaves out. It is next to nothing, until the arm nears a
singular pose and cannot feel some force; then it is that force's usual size.
"""

import math

import numpy as np

from dense_armor_ros._common.blas import Vector

LEVER = 0.07  # m: most contacts are a force near the tip, so a moment counts as one on this lever
DAMPING = 0.005  # m


class WrenchMap:
    """Has A J for one pose, and the variance that does not depend on a sample's own noise."""

    def __init__(self, jacobian: Vector, covariance: Vector, usual_force: float) -> None:
        """Take J, and the part of S that comes from the model's parameters."""
        self._table = np.zeros((6, 12 + len(covariance)))
        self._variance = np.zeros(6)
        self._solve(jacobian)
        self._set_variance(covariance, usual_force)

    def of(self, residual: Vector, noise: Vector) -> Vector:
        """Return a row for the wrench and one for its stddev. `noise` is added to S's diagonal."""
        result = out = np.empty((2, 6))
        for i in range(6):
            value = 0.0
            variance = self._variance[i]
            for j in range(len(residual)):
                value -= self._table[i, 12 + j] * residual[j]
                variance += self._table[i, 12 + j] ** 2 * noise[j]
            factor = 1.0 if i < 3 else LEVER
            out[0, i] = factor * value
            out[1, i] = factor * math.sqrt(abs(variance))
        return result

    def _solve(self, jacobian: Vector) -> None:
        """Fill the table with [J J' + damping² I, I, J], and turn that into [I, A, A J]."""
        table = self._table
        joints = jacobian.shape[1]
        for i in range(6):
            for j in range(joints):
                table[i, 12 + j] = jacobian[i, j] * (1.0 if i < 3 else LEVER)
        for i in range(6):
            for k in range(6):
                for j in range(joints):
                    table[i, k] += table[i, 12 + j] * table[k, 12 + j]
            table[i, i] += DAMPING * DAMPING
            table[i, 6 + i] = 1.0
        for i in range(6):  # Gauss-Jordan; a positive definite matrix needs no pivoting
            pivot = table[i, i]
            for j in range(12 + joints):
                table[i, j] /= pivot
            for k in range(6):
                factor = 0.0 if k == i else table[k, i]
                for j in range(12 + joints):
                    table[k, j] -= factor * table[i, j]

    def _set_variance(self, covariance: Vector, usual_force: float) -> None:
        table = self._table
        for i in range(6):
            variance = 0.0
            for j in range(len(covariance)):
                for k in range(len(covariance)):
                    variance += table[i, 12 + j] * covariance[j, k] * table[i, 12 + k]
            for k in range(6):
                variance += (usual_force * DAMPING * DAMPING * table[i, 6 + k]) ** 2
            self._variance[i] = variance
