"""The inverse of a sum of outer products, with forgetting: the core of `ons` and `rls`.

The inverse is kept as `root @ root.T`, so rounding cannot make it indefinite however long it runs.
The update of the root is that of Andrews, "A square root formulation of the Kalman covariance
equations" (AIAA Journal, 1968).
"""

from __future__ import annotations

import functools

import numpy as np

from dense_armor_ros.optim._backend import NUMPY, Array, Backend

_identity = functools.cache(np.eye)


def absorb(
    backend: Backend,
    root: Array,
    seen: Array,
    errors: Array,
    count: Array,
    keep: Array,
    floor: Array,
) -> tuple[Array, Array]:
    """Add `rows.T @ rows` to a matrix `A`, and return its new root and `A⁻¹ rows.T errors`.

    Args:
        backend: NumPy or JAX.
        root: The factor of `A⁻¹`.
        seen: `rows @ root`.
        errors: One number per row.
        count: Updates so far.
        keep: The share of `A` that is kept; at least `1 - 1 / dim` is.
        floor: What is forgotten is replaced by `floor * I`, so that `A⁻¹` cannot wind up. Adding
            all of it would cost O(dim³), so each update adds `dim` times as much on one axis.
    """
    xp, dim = backend.xp, len(root)
    if backend is NUMPY:
        keep, axis = max(keep, 1.0 - 1.0 / max(dim, 2)), int(count) % dim
    else:
        keep, axis = xp.maximum(keep, 1.0 - 1.0 / max(dim, 2)), xp.asarray(count % dim, int)
    anchor = root[axis] * (dim * (1.0 - keep) * floor) ** 0.5
    seen = xp.concatenate((seen, anchor[None]))
    identity = _identity(len(seen))

    factor = backend.cholesky(seen.dot(seen.T) + identity)
    whiten = backend.invert_lower(factor)
    gain = root.dot(seen.T).dot(whiten.T)
    shrink = backend.invert_lower(factor + identity).dot(seen)
    root = backend.subtract_product(root, gain, shrink, keep**-0.5)
    return root, gain.dot(whiten[:, :-1].dot(errors))
