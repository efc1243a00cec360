"""Migrate a checkpoint of format 4, whose forces were taken against its predictions."""

from __future__ import annotations

import numpy as np
from scipy.linalg import block_diag

from dense_armor_ros._common.blas import Vector
from dense_armor_ros.arm._internal import State

_NOISE_FROM = [0, 1, 0, 0]  # the wrench and the blocks had the noise of the predictions
_FIRST_EVIDENCE = 0.3  # s of data for which those two then count


def migrate(old: State) -> State:
    """Return the same models in the arrays of format 5."""
    blocks = list(old.facts["blocks"])
    arrays = dict(old.arrays)
    for prefix in ("", "trusted_") if "trusted" in old.facts else ("",):
        for name in {f"{prefix}noise", f"{prefix}noise_evidence"} & set(arrays):
            arrays[name] = np.array(arrays[name], float)[_NOISE_FROM]
        if f"{prefix}noise_evidence" in arrays:
            arrays[f"{prefix}noise_evidence"][2:] = _FIRST_EVIDENCE
        if not any(old.facts["gravity"]):
            _compensate_load(arrays, prefix)
    blocks += ["compensated_load"] * (not any(old.facts["gravity"]))
    return old._replace(facts=old.facts | {"blocks": blocks}, arrays=arrays)


def _compensate_load(arrays: dict[str, Vector], prefix: str) -> None:
    """Without gravity, its load had no weight. So the driver must have taken that off."""
    arrays[f"{prefix}compensated_load"] = arrays[f"{prefix}load"][:4]
    prior = 0.2 * np.array([1.0, 0.07, 0.07, 0.07])
    arrays[f"{prefix}prior_variance"] = np.append(arrays[f"{prefix}prior_variance"], prior**2)
    arrays[f"{prefix}covariance"] = block_diag(arrays[f"{prefix}covariance"], np.diag(prior**2))
