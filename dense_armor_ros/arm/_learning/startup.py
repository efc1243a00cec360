"""The start of an arm that has learned nothing yet, and all the rules that hold only then.

    FIRST_POSE -> CREEPING -> FIRST_MOTION -> RUNNING

The phase follows from what a model has learned, so a checkpoint goes on where it left off.
"""

from __future__ import annotations

import enum
from dataclasses import replace

import numpy as np

from dense_armor_ros.arm._forces.contact import cable_variance
from dense_armor_ros.arm._learning.trust import Models
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.model import FIRST_MOTION, Model, in_first_pose
from dense_armor_ros.arm._model.regressor import Regressor
from dense_armor_ros.arm._signals.motion import Motion

_ZEROING = 1.0  # s of the first pose that are taken to be free of forces
_LONGEST_PAUSE = 1.5  # s learned between two of the first moves that are taken to be so too
_DATA_BEFORE_CONTACT = 0.15  # s that must have been learned before a standing arm can be touched
_MOTION_BEFORE_CONTACT = 0.5  # s of motion, the same for an arm that moves
# If the chi-squared distance from the URDF falls by this much in a contact, the arm was being
# touched at start-up, and has now been let go. A contact of under a second needs a larger fall.
_TOUCHED_AT_START = 3.0
_RESCALE_THRESHOLD = 80.0  # nominal errors by which no URDF is off, unless its limits are too low
_RESCALED_ERROR = 20.0  # nominal errors by which a rough arm's URDF is off


class Startup(enum.Enum):
    """How far a model has come."""

    FIRST_POSE = "the arm stands where it started, and the wrench is zeroed there"
    CREEPING = "it has left that pose, too slowly for friction to be told from a force"
    FIRST_MOTION = "its first seconds of motion are trusted, since there is nothing to test them by"
    RUNNING = "only what wide moves bear out is trusted"


def phase(model: Model, motion: Motion) -> Startup:
    """Return the phase of a model, at that sample."""
    if model.seconds_moved:
        return Startup.FIRST_MOTION if model.seconds_moved < FIRST_MOTION else Startup.RUNNING
    return Startup.FIRST_POSE if in_first_pose(motion) else Startup.CREEPING


def can_detect_contact(model: Model, motion: Motion) -> bool:
    """Tell whether enough has been learned for a residual to mean a contact."""
    if motion.moving:
        return model.seconds_moved > _MOTION_BEFORE_CONTACT
    return model.seconds > _DATA_BEFORE_CONTACT


def with_early_trust(models: Models, block: Block) -> Models:
    """Trust what has just been learned from a block, as far as the phase allows."""
    trusted, _, latest, *_ = models
    if trusted.seconds_moved >= FIRST_MOTION:
        return models
    now = phase(latest, block.motion)
    if now is Startup.FIRST_POSE and trusted.seconds < _ZEROING:
        return Models.of(latest)
    if now is Startup.FIRST_POSE:
        return models._replace(trusted=replace(trusted, noise=latest.noise))
    goes_on = not trusted.seconds_moved or latest.seconds - trusted.seconds < _LONGEST_PAUSE
    if now is not Startup.CREEPING and block.motion.moving and goes_on:
        return Models.of(latest)
    return models


def was_touched_at_start(model: Model, block: Block, contact_seconds: float) -> bool:
    """Tell whether an arm that has never moved is now much nearer to its URDF than it was."""
    if model.seconds_moved:
        return False
    effects = block.rows * model.regressor.stddev
    covariance = effects @ effects.T + cable_variance(model) * np.eye(len(effects))
    learned, now = (
        torque @ np.linalg.solve(covariance, torque)
        for torque in (block.rows @ model.kalman.mean, block.target)
    )
    return bool((learned - now) * min(contact_seconds, 1.0) > _TOUCHED_AT_START)


def rescaled(model: Model, block: Block) -> Model | None:
    """Return a fresh model with larger nominal errors, if the effort limits are placeholders."""
    if phase(model, block.motion) is not Startup.FIRST_MOTION:
        return None
    unit = model.regressor.nominal_error
    error = np.median(model.urdf_error(block) / unit)
    if error <= _RESCALE_THRESHOLD:
        return None
    return Model.of_urdf(
        Regressor(model.regressor.robot, unit * error / _RESCALED_ERROR), model.rls
    )
