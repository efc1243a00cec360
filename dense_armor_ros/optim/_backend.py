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
    """An array module, and what is slow or absent in it for small matrices.

    Attributes:
        factors: Takes `gram`, which it may overwrite, and the diagonal of `R` with its last entry
            apart. For `C` the Cholesky factor of `gram + R`, it gives `C⁻¹` and `(C + √R)⁻¹`.
        subtract_product: Gives `(matrix - left.T @ right) * scale`, as a new array.
        subtract_outer: Gives `matrix - scale * outer(left, right)`, and may overwrite `matrix`.
        with_axis: Gives `rows @ root`, and under it the row of `root` for one axis.
        each: Applies a function of three numbers along three vectors, and gives a row a result.
        smaller, larger: Of two numbers.
    """

    xp: Any
    factors: Callable[[Array, Any, Any], tuple[Array, Array]]
    subtract_product: Callable[[Array, Array, Array, Any], Array]
    subtract_outer: Callable[[Array, Array, Array, Any], Array]
    with_axis: Callable[[Array, Array, Any], Array]
    dot: Callable[[Array, Array], Any]
    integer: Callable[[Any], Any]
    each: Callable[[Any, Array, Array, Array], Any]
    smaller: Callable[[Any, Any], Any]
    larger: Callable[[Any, Any], Any]


# BLAS is column-major, so it is given transposes. Its last argument makes it work in place.


def _factors(gram: Array, most: Any, last: float) -> tuple[Array, Array]:
    diagonal = np.array((*most, last))
    size = len(diagonal)
    flat = gram.ravel()
    blas.daxpy(diagonal, flat, size, 1.0, 0, 1, 0, size + 1)
    factor = lapack.dpotrf(gram.T, 1, 1, 1)[0]
    inverse = lapack.dtrtri(factor, 1)[0]
    blas.daxpy(np.sqrt(diagonal), flat, size, 1.0, 0, 1, 0, size + 1)
    return inverse, lapack.dtrtri(factor, 1, 0, 1)[0]


def _subtract_product(matrix: Array, left: Array, right: Array, scale: float) -> Array:
    return blas.dgemm(-scale, right.T, left.T, 1.0, (matrix * scale).T, 0, 1, 1).T


def _with_axis(rows: Array, root: Array, axis: int) -> Array:
    stacked = np.zeros((len(rows) + 1, len(root)))
    stacked[:-1] = rows
    stacked[-1, axis] = 1.0
    return stacked.dot(root)


NUMPY = Backend(
    np,
    _factors,
    _subtract_product,
    lambda matrix, left, right, scale: blas.dger(-scale, right, left, 1, 1, matrix.T, 1, 1, 1).T,
    _with_axis,
    blas.ddot,
    int,
    lambda function, a, b, c: zip(*map(function, a.tolist(), b.tolist(), c.tolist())),  # noqa: B905
    lambda a, b: a if a < b else b,
    lambda a, b: b if a < b else a,
)


@functools.cache
def _jax() -> Backend:
    import jax.numpy as jnp
    from jax.scipy.linalg import solve_triangular

    def factors(gram: Array, most: Any, last: Any) -> tuple[Array, Array]:
        noise = jnp.diag(jnp.append(jnp.asarray(most), last))
        factor = jnp.linalg.cholesky(gram + noise)
        identity = jnp.eye(len(gram))
        return (
            solve_triangular(factor, identity, lower=True),
            solve_triangular(factor + jnp.sqrt(noise), identity, lower=True),
        )

    return Backend(
        jnp,
        factors,
        lambda matrix, left, right, scale: (matrix - left.T @ right) * scale,
        lambda matrix, left, right, scale: matrix - scale * jnp.outer(left, right),
        lambda rows, root, axis: jnp.vstack((rows @ root, jnp.asarray(root)[axis])),
        jnp.dot,
        lambda number: jnp.asarray(number, int),
        lambda function, a, b, c: function(a, b, c),
        jnp.minimum,
        jnp.maximum,
    )


def backend_of(*values: Any) -> Backend:
    """Return the JAX backend if any value is a JAX array, else NumPy's."""
    for value in values:
        if type(value) is not np.ndarray and hasattr(value, "aval"):
            return _jax()
    return NUMPY
