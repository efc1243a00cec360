"""The textbook baseline: a momentum observer whose model is fitted once, by least squares.

One low-pass F runs over both sides of the arm's equation (De Luca and Mattone 2003):

    F[τ − τ_urdf(q, q̇, Δq̇/Δt)] = F[Φ(q, q̇, Δq̇/Δt)] θ − F[τ_external]

Φ has each link's inertial parameters, and each joint's rotor inertia, offset, and Coulomb and
viscous friction. One more column for each joint, the rate of F[τ], takes up a delay between effort
and velocity. It shares nothing with the learner but the URDF, and is here only for comparison.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.model import Robot

BANDWIDTH = 50.0  # rad/s, of F
_FIT_BANDWIDTH = 8.0  # rad/s of a further low-pass for the fit: noise in Φ shrinks the inertias
_RIDGE = 0.01  # s
_SETTLING = 0.3  # s at the start that are left out of the fit
_COULOMB_SPEED = 0.01  # rad/s over which Coulomb friction sets in
_DELAY_UNIT = 0.01  # s
_DAMPING = 1e-5  # m², of the least squares that turn torques into a force


class JointLog(NamedTuple):
    """Evenly spaced samples. Each array has a row for each."""

    time: Vector
    position: Vector
    velocity: Vector
    effort: Vector


def external_torques(robot: Robot, log: JointLog, fit_until: float) -> Vector:
    """Return the torques that the surroundings exert, with θ fitted on the first seconds."""
    step = float(np.mean(np.diff(log.time)))
    gain = -math.expm1(-_FIT_BANDWIDTH * step)
    slow = None
    gram: Vector | float = 0.0
    for time, equation in zip(log.time - log.time[0], _equations(robot, log, step), strict=True):
        if time >= fit_until:
            break
        slow = equation if slow is None else slow + gain * (equation - slow)
        gram = gram + (time > _SETTLING) * slow.T @ slow
    products = np.asarray(gram)
    ridge = _RIDGE / step * np.eye(len(products) - 1)
    weights = np.append(np.linalg.solve(products[:-1, :-1] + ridge, products[:-1, -1]), -1.0)
    return np.array([equation @ weights for equation in _equations(robot, log, step)])


def tip_forces(robot: Robot, position: Vector, torques: Vector) -> Vector:
    """Return the force on the tip that each row of external torques stands for, in its axes."""
    jacobians = np.array([robot.tip_jacobian(each).copy() for each in position])
    grams = jacobians @ jacobians.swapaxes(1, 2) + _DAMPING * np.eye(6)
    wrenches: Vector = np.linalg.solve(grams, jacobians @ torques[..., None]).astype(float)
    return wrenches[:, :3, 0]


def _equations(robot: Robot, log: JointLog, step: float) -> Iterator[Vector]:
    """Yield each sample's filtered equation: a row for each joint, with Φ and then the target."""
    gain = -math.expm1(-BANDWIDTH * step)
    urdf = robot.inertial.ravel()
    velocity_before, effort_before = log.velocity[0], log.effort[0]
    filtered = None
    for position, velocity, effort in zip(*log[1:], strict=True):
        acceleration = (velocity - velocity_before) / step
        drives = acceleration, np.ones(robot.size), np.tanh(velocity / _COULOMB_SPEED), velocity
        links = robot.dynamics(position, velocity, acceleration)[0]
        mean_effort = 0.5 * (effort + effort_before)
        now = np.column_stack((links, *map(np.diag, drives), mean_effort))
        filtered = now if filtered is None else filtered
        change = gain * (now - filtered)
        filtered = filtered + change
        target = filtered[:, -1] - filtered[:, : len(urdf)] @ urdf
        yield np.column_stack(
            (filtered[:, :-1], np.diag(_DELAY_UNIT / step * change[:, -1]), target)
        )
        velocity_before, effort_before = velocity, effort
