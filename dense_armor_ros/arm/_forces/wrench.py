"""From the joints' residuals r to forces. A force is the one that acts on the arm.

    wrench on the tip = W (r - tare),    its covariance = W S W'

W is the damped pseudo-inverse of `Robot.wrench_per_torque`, and S the covariance of r.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector, add_to_diagonal
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros.arm._forces.contact import cable_variance
from dense_armor_ros.arm._forces.likelihood import explain, force_effects
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.model import UNCERTAINTY_FACTOR, Model
from dense_armor_ros.arm._model.noise import DETECTION, LEARNING
from dense_armor_ros.arm._model.snapshot import Snapshot
from dense_armor_ros.arm._signals.motion import Prediction

TARE_RANGE = (
    0.05  # rad or m, over all joints, within which a tare holds: a press bends the arm less
)
_GAIN_ERROR = 0.02  # of a residual: sensors' gains and gears' efficiencies are known no better


class Touch(NamedTuple):
    """The link that is touched, and the force on it in N, in its own frame."""

    link: str
    force: Vector


class Wrench(NamedTuple):
    """A force in N and a moment in Nm on the tip, in its axes, and their standard deviations."""

    value: Vector
    stddev: Vector


def locate_touch(
    model: Model, sites: Sites, site_odds: Vector | float, sample: Prediction, signal: Vector
) -> Touch:
    """Return the likeliest place of a contact, given the odds from its earlier blocks."""
    weight = (model.noise.of(sample, LEARNING) + cable_variance(model)) ** -0.5
    force = explain(weight * signal, force_effects(sites, sample.motion.position) * weight[:, None])
    site = int(np.argmax(site_odds + force.log_odds))
    return Touch(sites.links[site], sites.in_link(site, force.coefficients[site, :3]))


def tip_wrench(
    snapshot: Snapshot, sample: Prediction, residual: Vector, tare: Block | None, touched: bool
) -> Wrench:
    """Return the wrench that a residual stands for, less what it was in the block `tare`."""
    model = snapshot.model
    rows = sample.rows.T
    if tare:  # by today's parameters, or what is learned meanwhile would be taken off twice
        residual = residual - tare.mean_target + tare.mean_rows.dot(snapshot.parameters)
        rows = rows - tare.mean_rows
    covariance = UNCERTAINTY_FACTOR * model.kalman.covariance_of(rows)
    noise = model.noise.of(sample, DETECTION if tare else LEARNING) + (_GAIN_ERROR * residual) ** 2
    if touched:  # stiction holds a part of a force, and no joint can tell which part
        noise += model.stiction.variance(sample.motion.velocity)
    if snapshot.parameters is not model.kalman.mean:
        noise += np.square(rows.dot(snapshot.parameters - model.kalman.mean))
    add_to_diagonal(covariance, noise)
    per_torque = model.regressor.robot.wrench_per_torque(sample.motion.position)
    variances = abs(np.sum(per_torque.dot(covariance) * per_torque, axis=1))
    return Wrench(per_torque.dot(residual), np.sqrt(variances))
