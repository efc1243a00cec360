"""How likely a cause makes a run of residuals: r = E c + noise, with the cause c ~ N(0, s² I).

Integrating c out gives the marginal likelihood, in which a cause with more freedom pays for that
freedom (Occam's factor; MacKay 1992). For whitened r and E, against noise alone:

    log odds = (r' E (E'E + I / s²)⁻¹ E' r - log det(I + s² E'E)) / 2
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros.arm._forces.ridge import ridge_fits
from dense_armor_ros.arm._model.terms import LOAD_SIZE

_PER_WRENCH = np.repeat([-1.0, -LOAD_SIZE], 3)  # a moment is a force on a short lever


class Explanation(NamedTuple):
    """How one cause, or each of several, explains the residuals.

    Attributes:
        log_odds: The natural logarithm of the likelihood ratio to noise alone.
        misfit: The mean square of what is left, in standard deviations.
        coefficients: The likeliest c.
    """

    log_odds: Vector
    misfit: Vector
    coefficients: Vector


def explain(residuals: Vector, effects: Vector) -> Explanation:
    """Fit a cause to whitened residuals. Its s is as large as it must be to account for them."""
    energy = residuals.dot(residuals)
    each = effects.reshape(-1, *effects.shape[-2:])
    grams = each.swapaxes(1, 2) @ each
    precisions = grams.trace(0, 1, 2) / (energy + 1e-9) + 1e-9
    cause, explained, log_determinant = ridge_fits(grams, residuals @ each, precisions)
    several = 0.5 * (explained - log_determinant), (energy - explained) / len(residuals), cause
    return Explanation(*several) if effects.ndim > 2 else Explanation(*(one for (one,) in several))


def force_effects(sites: Sites, position: Vector) -> Vector:
    """Return the torques that resist a wrench at each site, by site, joint and axis of the base."""
    return sites.jacobians(position) * _PER_WRENCH
