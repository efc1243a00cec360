"""Forgetting that cannot wind up, for `ons` and `rls`.

Both keep the inverse of a matrix `A` as `root @ root.T`, so that rounding cannot make it indefinite
however long they run. What is forgotten of `A` is replaced by a multiple of `I`, which bounds that
inverse. Adding it all would cost O(dim³), so each update adds `dim` times as much on one axis.
"""

from __future__ import annotations

from dense_armor_ros.optim._backend import Array, Backend


def forget(
    backend: Backend, dim: int, count: Array, keep: Array, floor: Array
) -> tuple[Array, Array, Array]:
    """Return the factor on the root, this update's axis, and what to add to `A` on that axis.

    `keep` is the share of `A` that is kept. It counts as at least `1 - 1 / (dim + 1)`, or an axis
    would be forgotten between two of its turns.
    """
    keep = backend.larger(keep, 1.0 - 1.0 / (dim + 1))
    return keep**-0.5, backend.integer(count % dim), dim * (1.0 - keep) * floor
