"""The coordinates in which an optimizer moves the parameters, computed once from the model."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from dense_armor_ros._robot.model import Robot, Vector
from dense_armor_ros.arm._features import Features
from dense_armor_ros.arm._kinematics import DISAGREEMENT

_STATES = 400

# Squared nominal errors that one prior standard deviation along a direction must move the torque:
_UNSEEN = 0.05  # to be kept
_DAMPING = 0.3  # to be whitened in full


class Basis(NamedTuple):
    """Directions in parameter space, one a row.

    Attributes:
        links: The mixes of inertial parameters that change the torque, each one prior standard
            deviation long. The rest of the ten a link cannot be observed.
        whitening: The mixes of all `axes` whose effects are uncorrelated over the workspace and
            about one nominal error in size.
    """

    links: Vector
    whitening: Vector

    def axes(self, prior: Vector) -> Vector:
        """Return `links`, and then every other parameter's prior standard deviation."""
        return block_diag(self.links, np.diag(prior[self.links.shape[1] :]))


def find_basis(robot: Robot, features: Features) -> Basis:
    """Diagonalize the features' Gram matrix over states spread across the limits."""
    rng, prior = np.random.RandomState(0), features.prior
    gram = np.zeros((len(prior), len(prior)))
    disagreement = np.outer(DISAGREEMENT, robot.speed)
    for position, velocity, acceleration in robot.typical_states(_STATES):
        velocity = velocity * rng.uniform()  # arms spend much of their time going slowly
        direction = np.sign(velocity + 0.05 * rng.standard_normal(robot.size))
        alternatives = disagreement * rng.standard_normal(disagreement.shape)
        features.compute(position, velocity, acceleration, direction, alternatives)
        scaled = features.matrix / features.unit
        gram += scaled @ scaled.T / _STATES

    of_links = slice(10 * robot.size)
    effects, directions = np.linalg.eigh((gram * np.outer(prior, prior))[of_links, of_links])
    links = np.ascontiguousarray(directions.T[effects > _UNSEEN] * prior[of_links])
    axes = Basis(links, np.empty(0)).axes(prior)
    effects, directions = np.linalg.eigh(axes @ gram @ axes.T)
    return Basis(links, (directions * (effects + _DAMPING) ** -0.5) @ directions.T)
