"""The start of an arm that has learned nothing yet.

With nothing to test a model by, what is learned is trusted at once: in the first pose, where the
wrench is zeroed, and then for as long as a joint slides whose friction is still uncertain.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from dense_armor_ros._regressor.regressor import Regressor
from dense_armor_ros._signals.friction import SHARP_SPEED
from dense_armor_ros._signals.motion import Motion
from dense_armor_ros.arm._forces.contact import cable_variance
from dense_armor_ros.arm._forces.payload import light_load
from dense_armor_ros.arm._learning.history import History
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.model import FIRST_MOTION, Model, in_first_pose

YOUNG = 12.0  # s of motion, within which a model that proves wrong is dropped, not changed
_ZEROING = 1.0  # s of the first pose that are taken to be free of forces
_DATA_BEFORE_CONTACT = 0.15  # s that must have been learned before a standing arm can be touched
_MOTION_BEFORE_CONTACT = 0.5  # s of motion, the same for an arm that moves

# If the chi-squared distance from the URDF falls by this much in a contact, the arm was being
# touched at start-up, and has now been let go. A contact of under a second needs a larger fall.
_TOUCHED_AT_START = 3.0

_MOST_MISSING = 0.75  # of the last link's mass: a URDF may have a gripper that the arm lacks
_RESCALE_THRESHOLD = 80.0  # nominal errors by which no URDF is off, unless its limits are too low
_RESCALED_ERROR = 20.0  # nominal errors by which a rough arm's URDF is off


def can_detect_contact(model: Model, motion: Motion) -> bool:
    """Tell whether enough has been learned for a residual to mean a contact."""
    if motion.moving:
        return model.seconds_moved > _MOTION_BEFORE_CONTACT
    return model.seconds > _DATA_BEFORE_CONTACT


def with_early_trust(history: History, block: Block) -> History:
    """Trust what has just been learned, if the trusted model is too unsure to test it."""
    trusted, _, latest, *_ = history
    motion = block.motion
    if not latest.seconds_moved and in_first_pose(motion):
        if trusted.seconds < _ZEROING:
            return history.trusting(latest)
        return history._replace(trusted=replace(trusted, noise=latest.noise))
    if not (latest.seconds_moved and motion.moving):
        return history
    unknown = ~trusted.known_joints & (abs(motion.velocity) > SHARP_SPEED)
    return history.trusting(latest) if unknown.any() else history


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


def was_pressed_at_start(model: Model, so_far: bool) -> bool:
    """Tell whether a young model has taken away most of the last link, as a press from below does.

    The missing mass must exceed three of its standard deviations. `so_far` is the last answer. A
    yes is kept, since further learning spreads the press over the links' masses and hides it.
    """
    if model.seconds_moved >= YOUNG:
        return False
    robot = model.regressor.robot
    least = -_MOST_MISSING * robot.masses[robot.tip_link] - light_load(robot)
    mass = model.load[0] - model.part[0]
    return so_far or bool(mass < least and mass < -3.0 * model.tool_stddev)


def rescaled(model: Model, block: Block) -> Model | None:
    """Return a fresh model with larger nominal errors, if the effort limits are placeholders."""
    if not 0.0 < model.seconds_moved < FIRST_MOTION:
        return None
    unit = model.regressor.nominal_error
    error = np.median(model.urdf_error(block) / unit)
    if error <= _RESCALE_THRESHOLD:
        return None
    return Model.of_urdf(
        Regressor(model.regressor.robot, unit * error / _RESCALED_ERROR), model.rls
    )
