"""A two-feature linear stream whose weights change halfway."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np


def sudden_change(seed: int = 0) -> Iterator[tuple[dict[str, float], float]]:
    """Yield 400 pairs `(x, y)`. The weights are `[1, -2]` for the first 200, then `[-1, 3]`."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(400, 2))
    noise = rng.normal(0, 0.05, 400)
    weights = np.repeat([[1.0, -2.0], [-1.0, 3.0]], 200, axis=0)
    for (a, b), y in zip(features.tolist(), (features * weights).sum(1) + noise, strict=True):
        yield {"a": a, "b": b}, float(y)
