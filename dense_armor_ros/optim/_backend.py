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
    """`(matrix - left.T @ right) * scale`, as a new array."""
    append: Callable[[Array, Any], Array]
    larger: Callable[[Any, Any], Any]
    """Of two numbers."""


def _subtract_product(matrix: Array, left: Array, right: Array, scale: float) -> Array:
    # Transposed, because BLAS is column-major; the last argument makes it work in place.
    return blas.dgemm(-scale, right.T, left.T, 1.0, (matrix * scale).T, 0, 1, 1).T


NUMPY = Backend(
    np,
    lambda matrix: lapack.dpotrf(matrix, 1)[0],
    lambda lower: lapack.dtrtri(lower, 1)[0],
    _subtract_product,
    lambda vector, last: np.array([*vector.tolist(), last]),
    max,
)


@functools.cache
def _jax() -> Backend:
    import jax.numpy as jnp
    from jax.scipy.linalg import solve_triangular

    return Backend(
        jnp,
        jnp.linalg.cholesky,
        lambda lower: solve_triangular(lower, jnp.eye(len(lower)), lower=True),
        lambda matrix, left, right, scale: (matrix - left.T @ right) * scale,
        jnp.append,
        jnp.maximum,
    )


def backend_of(*values: Any) -> Backend:
    """Return the JAX backend if any value is a JAX array, else NumPy's."""
    for value in values:
        if type(value) is not np.ndarray and hasattr(value, "aval"):
            return _jax()
    return NUMPY
