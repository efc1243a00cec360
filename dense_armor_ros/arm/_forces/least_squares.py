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


def solve_wrench(
    jacobian: Vector, residual: Vector, covariance: Vector, noise: Vector, usual_force: float
) -> Vector:
    """Return a row for the wrench and one for its stddev. S is `covariance` plus `noise`."""
    joints = len(residual)
    table = np.zeros((6, 12 + joints))  # [J J' + damping² I, I, J] becomes [I, A, A J]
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

    result = out = np.empty((2, 6))
    for i in range(6):
        value = variance = 0.0
        for j in range(joints):
            value -= table[i, 12 + j] * residual[j]
            variance += table[i, 12 + j] ** 2 * noise[j]
            for k in range(joints):
                variance += table[i, 12 + j] * covariance[j, k] * table[i, 12 + k]
        for k in range(6):
            variance += (usual_force * DAMPING * DAMPING * table[i, 6 + k]) ** 2
        factor = 1.0 if i < 3 else LEVER
        out[0, i] = factor * value
        out[1, i] = factor * math.sqrt(abs(variance))
    return result
