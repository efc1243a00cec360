"""The few operations that NumPy and JAX spell differently.

JAX is imported only once one of its arrays has been passed in.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

Array = Any
"""A NumPy or JAX array. The elementwise rules also take a plain float."""


class Backend(NamedTuple):
    """An array module, and the linear algebra that is slow or absent in it."""

    xp: Any
    cholesky: Callable[[Array], Array]
    """The lower factor."""
    invert_lower: Callable[[Array], Array]
    subtract_product: Callable[[Array, Array, Array, Any], Array]
    """`(matrix - left @ right) * scale`, as a new array."""


NUMPY = Backend(
    np,
    lambda matrix: lapack.dpotrf(matrix, 1)[0],
    lambda lower: lapack.dtrtri(lower, 1)[0],
    # Transposed throughout, because BLAS is column-major.
    lambda matrix, left, right, scale: blas.dgemm(-scale, right.T, left.T, scale, matrix.T).T,
)


@functools.cache
def _jax() -> Backend:
    import jax.numpy as jnp
    from jax.scipy.linalg import solve_triangular

    return Backend(
        jnp,
        jnp.linalg.cholesky,
        lambda lower: solve_triangular(lower, jnp.eye(len(lower)), lower=True),
        lambda matrix, left, right, scale: (matrix - left @ right) * scale,
    )


def backend_of(*values: Any) -> Backend:
    """Return the JAX backend if any value is a JAX array, else NumPy's."""
    for value in values:
        if hasattr(value, "aval"):
            return _jax()
    return NUMPY
