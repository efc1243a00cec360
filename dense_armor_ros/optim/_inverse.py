"""The inverse of a sum of outer products, with forgetting: the core of `ons` and `rls`.

The inverse `A⁻¹` is kept as `root @ root.T`, so rounding cannot make it indefinite however long it
runs. The update is Potter's square-root form, for several rows at once.

What is forgotten of `A` is replaced by `floor * I`, so that `A⁻¹` cannot wind up. Adding it all
would cost O(dim³), so each update has one more row, which adds `dim` times as much on one axis.
"""

from __future__ import annotations

import numpy as np

from dense_armor_ros.optim._backend import NUMPY, Array, Backend


def project(backend: Backend, root: Array, rows: Array, count: Array) -> tuple[Array, Array]:
    """Return `seen = rows @ root`, with a last row for this update's axis, and `seen @ seen.T`."""
    dim = len(root)
    if backend is NUMPY:
        stacked = np.zeros((len(rows) + 1, dim))
        stacked[:-1], stacked[-1, int(count) % dim] = rows, 1.0
        seen = stacked.dot(root)
    else:
        seen = backend.xp.concatenate(
            (rows.dot(root), root[backend.xp.asarray(count % dim, int)][None])
        )
    return seen, seen.dot(seen.T)


def absorb(
    backend: Backend,
    root: Array,
    projected: tuple[Array, Array],
    variances: Array,
    errors: Array,
    keep: Array,
    floor: Array,
) -> tuple[Array, Array]:
    """Add `rows.T W rows` to `A`, and return the new root and `A⁻¹ rows.T W errors`.

    `W` is `1 / variances`, and `projected` is what `project` gave for the rows. `keep` is the share
    of `A` that is kept, and counts as at least `1 - 1 / (dim + 1)`.
    """
    (seen, gram), dim = projected, len(root)
    keep = backend.larger(keep, 1.0 - 1.0 / (dim + 1))
    of_floor = 1.0 / (dim * (1.0 - keep) * floor + 1e-30)
    whiten, shrink = backend.factors(gram, variances, of_floor)
    gain = whiten.dot(seen).dot(root.T)
    root = backend.subtract_product(root, gain, shrink.dot(seen), keep**-0.5)
    return root, whiten[:, :-1].dot(errors).dot(gain)
