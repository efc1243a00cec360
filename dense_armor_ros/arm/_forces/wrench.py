"""From the joints' residuals r to forces. A force is the one that acts on the arm.

The residual is taken against the trusted model. Its covariance S has the errors of that model's
parameters, the noise, and the torque that friction may hold in a joint that stands or creeps.
`least_squares.py` turns both into the wrench on the tip.
"""

from __future__ import annotations

import functools
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros.arm._forces.contact import cable_variance
from dense_armor_ros.arm._forces.least_squares import WrenchMap
from dense_armor_ros.arm._forces.likelihood import explain, force_effects
from dense_armor_ros.arm._forces.wrench_noise import WrenchNoise
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.model import UNCERTAINTY_FACTOR, Model
from dense_armor_ros.arm._model.noise import DETECTION, LEARNING
from dense_armor_ros.arm._signals.motion import Prediction

_USUAL_FORCE = 3.0  # N for each kg of the arm: the size of a force that it cannot feel

_noise_for = functools.lru_cache(maxsize=4)(WrenchNoise)


class Touch(NamedTuple):
    """The link that is touched, and in its own frame the force on it in N, and where that acts."""

    link: str
    force: Vector
    point: Vector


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
    in_link = sites.in_link(site, force.coefficients[site, :3])
    return Touch(sites.links[site], in_link, sites.point(site))


def parameter_covariance(model: Model, sample: Prediction, tare: Block | None) -> Vector:
    """Return the part of S that comes from the model's parameters."""
    rows = sample.rows.T - tare.mean_rows if tare else sample.rows.T
    return UNCERTAINTY_FACTOR * model.kalman.covariance_of(rows)


def wrench_map(model: Model, sample: Prediction, covariance: Vector) -> WrenchMap:
    """Return the map in a sample's pose. `covariance` is that from the model's parameters."""
    robot = model.regressor.robot
    jacobian = robot.tip_jacobian(sample.motion.position)
    return WrenchMap(jacobian, covariance, _USUAL_FORCE * robot.mass)


def tip_wrench(
    model: Model, sample: Prediction, residual: Vector, mapping: WrenchMap, tare: Block | None
) -> Wrench:
    """Return the wrench that a residual stands for, less what it was in the block `tare`."""
    if tare:  # by today's parameters, or what is learned meanwhile would be taken off twice
        residual = residual - tare.mean_target + tare.mean_rows.dot(model.kalman.mean)
    noise = _noise_for(model, DETECTION if tare else LEARNING).of(sample, residual)
    rows = mapping.of(residual, noise)
    return Wrench(rows[0], rows[1])
