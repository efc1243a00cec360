"""BLAS and LAPACK by name. On arrays this small they have a fraction of NumPy's overhead."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

Vector = NDArray[np.float64]
Flags = NDArray[np.bool_]

dot = blas.ddot
"""The inner product of two vectors, as a float."""


def inverse_root(covariance: Vector) -> Vector | None:
    """Return the inverse of the Cholesky factor, or None if there is none."""
    factor, failed = lapack.dpotrf(covariance, lower=1, clean=1)
    return None if failed else lapack.dtrtri(factor, lower=1, overwrite_c=1)[0]


def plus_gram(matrix: Vector, rows: Vector, factor: float) -> Vector:
    """Return a symmetric matrix plus `factor * rows.T @ rows`."""
    return blas.dgemm(factor, rows.T, rows.T, 1.0, matrix.T, trans_b=1).T


def add_scaled(total: Vector, values: Vector, factor: float) -> None:
    """Add `factor * values` to a contiguous array, in place."""
    blas.daxpy(values.ravel(), total.ravel(), total.size, factor)


def add_to_diagonal(matrix: Vector, values: Vector) -> None:
    """Add to the diagonal of a contiguous matrix, in place."""
    blas.daxpy(values, matrix.ravel("K"), len(values), 1.0, 0, 1, 0, len(values) + 1)
