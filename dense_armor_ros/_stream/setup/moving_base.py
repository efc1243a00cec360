"""Tell from a fit's residuals whether the base has been moving, even from the very start.

An unknown acceleration a of the base adds B a to the joints' torques. So their residuals are

    r ~ N(0, D + s² B B')

with a diagonal D, and with B as it is in each window's pose. This is factor analysis with known
loadings. Its rivals have something else in the place of B: the Jacobian of a force on one link, or
the arm's own torques from gravity, inertia and friction, as if those were off by a changing share.
The base must beat them all in each half of the motion.
"""

from __future__ import annotations

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._stream.setup.windows import Windows

_LEAST_ACCELERATION = 0.2  # m/s², as a standard deviation, that is reported
_LEAST_ODDS = 0.3  # log odds over every rival in the mean window; real fixed arms stay under 0
_FRICTION = 5.0  # nominal errors
_ITERATIONS = 15


def base_moves(data: Windows, residual: Vector) -> bool:
    """Take the residuals in Nm, with a row for each window."""
    robot = data.robot
    per_acceleration = np.moveaxis(data.per_gravity @ robot.inertial.ravel(), 0, 2)
    if _fitted(residual, per_acceleration)[1] < _LEAST_ACCELERATION:
        return False
    inertial = data.torque(np.zeros(3)) - data.of_base
    friction = _FRICTION * robot.nominal_error * np.sign(data.velocity)
    own = np.stack((data.torque(np.array(robot.gravity)) - inertial, inertial, friction), axis=2)
    rivals = [own / (np.linalg.norm(own, axis=(0, 1)) + 1e-12), *data.per_newton[0]]
    for half in np.array_split(np.arange(len(residual)), 2):
        to_beat = _fitted(residual[half], per_acceleration[half])[0] - _LEAST_ODDS
        if any(_fitted(residual[half], each[half])[0] > to_beat for each in rivals):
            return False
    return True


def _fitted(residual: Vector, loadings: Vector) -> tuple[float, float]:
    """Return the mean log-likelihood and s, with s and D found by expectation-maximization."""
    squares = np.mean(residual**2, axis=0)
    squares += 1e-4 * squares.max() + 1e-12  # or a joint with no effort would be infinitely exact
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
