"""Tell from a fit's residuals whether the base has been moving, even from the very start.

An unknown acceleration a of the base adds B a to the joints' torques. So their residuals are

    r ~ N(0, D + s² B B')

with a diagonal D, and with B as it is in each window's pose. This is factor analysis with known
loadings. Its rivals have the Jacobian of a force on one link in the place of B.
"""

from __future__ import annotations

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros._stream.setup.windows import Windows

_LEAST_ACCELERATION = 0.2  # m/s², as a standard deviation, that is reported
_LEAST_ODDS = 0.3  # log odds over every rival in the mean window; real fixed arms stay under 0
_ITERATIONS = 15


def base_moves(data: Windows, residual: Vector) -> bool:
    """Take the residuals in Nm, with a row for each window."""
    robot = data.robot
    per_acceleration = np.moveaxis(data.per_gravity @ robot.inertial.ravel(), 0, 2)
    likelihood, acceleration = _fitted(residual, per_acceleration)
    if acceleration < _LEAST_ACCELERATION:
        return False
    sites = Sites(robot)
    per_newton = np.array([sites.jacobians(position)[..., :3] for position in data.position])
    rival = max(_fitted(residual, each)[0] for each in per_newton.swapaxes(0, 1))
    return likelihood > rival + _LEAST_ODDS


def _fitted(residual: Vector, loadings: Vector) -> tuple[float, float]:
    """Return the mean log-likelihood and s, with s and D found by expectation-maximization."""
    squares = np.mean(residual**2, axis=0) + 1e-12
    noise = 0.5 * squares
    variance = noise.sum() / (np.mean(loadings**2) * loadings[0].size + 1e-12)
    for _ in range(_ITERATIONS):
        weighted = loadings.swapaxes(1, 2) / noise
        covariance = np.linalg.inv(weighted @ loadings + np.eye(3) / variance)
        cause = covariance @ weighted @ residual[..., None]
        left = residual - (loadings @ cause)[..., 0]
        unsure = np.sum(loadings @ covariance * loadings, axis=2)
        noise = np.mean(left**2 + unsure, axis=0) + 1e-4 * squares
        variance = np.mean(cause[..., 0] ** 2 + covariance.diagonal(0, 1, 2))
    whole = variance * loadings @ loadings.swapaxes(1, 2) + np.diag(noise)
    distance = np.sum(residual * np.linalg.solve(whole, residual[..., None])[..., 0], axis=1)
    return -0.5 * float(np.mean(distance + np.linalg.slogdet(whole)[1])), float(variance) ** 0.5
