"""Solve many small ridge regressions, each by its Cholesky factor. This module is compiled."""

import math

import numpy as np

from dense_armor_ros._common.blas import Vector


def ridge_fits(grams: Vector, pulls: Vector, precisions: Vector) -> tuple[Vector, Vector, Vector]:
    """For each G, b and p, solve (G + p I) x = b. Return x, x.b, and log det(I + G / p)."""
    count = pulls.shape[0]
    size = pulls.shape[1]
    solutions = x = np.empty((count, size))
    results = out = np.zeros((2, count))
    factor = np.empty((size, size))
    for fit in range(count):
        precision = precisions[fit]
        for i in range(size):  # L L' = G + p I, and L y = b
            for j in range(i + 1):
                rest = grams[fit, i, j]
                for k in range(j):
                    rest -= factor[i, k] * factor[j, k]
                if j < i:
                    factor[i, j] = rest / factor[j, j]
                else:
                    factor[i, i] = math.sqrt(max(rest, 0.0) + precision)
            rest = pulls[fit, i]
            for k in range(i):
                rest -= factor[i, k] * x[fit, k]
            x[fit, i] = rest / factor[i, i]
            out[0, fit] += x[fit, i] ** 2
            out[1, fit] += math.log(factor[i, i] ** 2 / precision)
        for i in range(size - 1, -1, -1):  # L' x = y
            for k in range(i + 1, size):
                x[fit, i] -= factor[k, i] * x[fit, k]
            x[fit, i] /= factor[i, i]
    return solutions, results[0], results[1]
