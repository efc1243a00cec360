"""Decide what caused the residuals of the last three blocks. This changes nothing.

Each cause competes by its marginal likelihood (see `_likelihood`): noise, a jump of the load, a
force at one of two sites on each link, or a change of the arm's friction and offsets. Odds are
natural logarithms.
"""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dense_armor_ros._blas import Vector, add_to_diagonal, inverse_root
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros.arm._blocks import BLOCK, Block
from dense_armor_ros.arm._contact import cable_variance
from dense_armor_ros.arm._likelihood import Explanation, explain, force_effects
from dense_armor_ros.arm._model import Model
from dense_armor_ros.arm._noise import DETECTION, LEARNING
from dense_armor_ros.arm._payload import Expectation, light_load
from dense_armor_ros.arm._prior import LOAD_SHAPE

WINDOW = 3  # blocks that one load must explain; a hand is not steady for so long
_CAUSE_ERROR = 0.04  # of a residual: what even its true cause leaves unexplained
_LARGEST_MISFIT = 2.5  # mean squared standard deviations that a load may leave
_ODDS_OVER_NOISE = 5.0  # that a load needs; modest, since a block is given one sample's variance
_ODDS_OVER_FORCE = 2.0  # that it needs over any force, summed over the blocks
_MOST_ODDS = 25.0  # that this sum can reach either way, so that it can still turn
_MOST_ODDS_PER_BLOCK = 3.0  # since one block may be spoiled by a move that starts
_SHARE_AT_REST = 0.05  # of that, for a load: it then takes 1.4 s, which is longer than a touch
_TOUCHED_AT_START = 3.0  # chi-squared, for a second, by which the first data is the likelier touch
_CHANGE_TIME = 6.0  # s of motion in which a changed arm must show itself
_CHANGE_MARGIN = 4.0  # times its misfit that the best force must leave
_CHANGING = ("viscous", "coulomb", "coulomb_soft", "offset", "spring", "load")


class Cause(enum.Enum):
    """What a window is put down to."""

    NOISE = "the model holds"
    FORCE = "something touches the arm"
    LOAD = "the load has jumped"
    CHANGED_ARM = "friction or offsets have changed for good"
    TOUCHED_AT_START = "the arm was being touched while it was first learned"


class Evidence(NamedTuple):
    """What the classifier carries from one block to the next.

    Attributes:
        load_odds: For a load against any force.
        site_odds: For each site, as the place of the present contact.
        contact_seconds: For which that contact has lasted.
        moving_contacts: For blocks with a contact in motion: whitened residuals, and the effects
            of the drives' parameters and of forces.
    """

    load_odds: float = 0.0
    site_odds: Vector | float = 0.0
    contact_seconds: float = 0.0
    moving_contacts: tuple[tuple[Vector, Vector, Vector], ...] = ()


class Result(NamedTuple):
    """The cause, the evidence to go on with, and for a load or a changed arm, that change."""

    cause: Cause
    evidence: Evidence
    change: Vector = np.zeros(0)


class _Residuals(NamedTuple):
    """Each block's mean residual, with its rows and its noise's variance."""

    rows: Vector
    values: Vector
    noise: Vector

    @classmethod
    def of(cls, model: Model, window: Sequence[Block]) -> _Residuals:
        rows = np.array([block.mean_rows for block in window])
        terms = np.array([block.noise_terms.mean(0) for block in window])
        noise = np.maximum(*(model.noise.variance(terms, use) for use in (LEARNING, DETECTION)))
        noise += cable_variance(model) + model.stiction.variance(window[-1].motion.velocity)
        targets = np.array([block.mean_target for block in window])
        return cls(rows, targets - rows.dot(model.kalman.mean), noise)

    def whitener(self, model: Model, blocks: int) -> Vector:
        """Return the matrix that whitens the last blocks, end to end."""
        rows, values, noise = (np.concatenate(part[-blocks:]) for part in self)
        covariance = model.kalman.covariance_of(rows)
        add_to_diagonal(covariance, noise + (_CAUSE_ERROR * values) ** 2)
        whiten = inverse_root(covariance)
        return np.zeros(covariance.shape) if whiten is None else whiten


def classify(
    model: Model, sites: Sites, window: Sequence[Block], evidence: Evidence, expected: Expectation
) -> Result:
    """Return the cause of the window, whose last block is new."""
    block, residuals = window[-1], _Residuals.of(model, window)
    if not block.touched:
        evidence = evidence._replace(site_odds=0.0, contact_seconds=0.0)
        surprise = np.sum(residuals.values**2 / residuals.noise - 1.0)
        if surprise < _ODDS_OVER_NOISE and not expected.seconds:  # the usual case
            return Result(Cause.NOISE, evidence._replace(load_odds=0.0))

    loads = residuals.rows[..., model.regressor.blocks["load"]] * LOAD_SHAPE
    forces = force_effects(sites, block.motion.position)
    whiten = residuals.whitener(model, 1)
    latest = whiten @ residuals.values[-1]
    as_load, as_force = explain(latest, whiten @ loads[-1]), explain(latest, whiten @ forces)
    evidence = _with_block(evidence, block, as_load, as_force)
    if len(window) == WINDOW:
        whiten = residuals.whitener(model, WINDOW)
        load = explain(whiten @ residuals.values.ravel(), whiten @ np.concatenate(loads))
        if _is_jump(model, load, evidence.load_odds, expected):
            return Result(Cause.LOAD, evidence._replace(load_odds=0.0), load.cause * LOAD_SHAPE)
    if not block.touched:
        return Result(Cause.NOISE, evidence)
    if not model.moved and _was_touched_at_start(model, block, evidence.contact_seconds):
        return Result(Cause.TOUCHED_AT_START, Evidence())
    if block.motion.moving:
        return _force_or_changed_arm(model, residuals, forces, evidence)
    return Result(Cause.FORCE, evidence)


def _with_block(
    evidence: Evidence, block: Block, load: Explanation, force: Explanation
) -> Evidence:
    """Add a block's odds. A standing arm shows little of how a load differs from a force."""
    any_force = np.logaddexp.reduce(force.log_odds) - np.log(len(force.log_odds))
    most = _MOST_ODDS_PER_BLOCK * max(block.motion.activity, _SHARE_AT_REST)
    odds = evidence.load_odds + min(max(load.log_odds - any_force, -_MOST_ODDS_PER_BLOCK), most)
    return evidence._replace(
        load_odds=float(min(max(odds, -_MOST_ODDS), _MOST_ODDS)),
        site_odds=evidence.site_odds + block.touched * (force.log_odds - force.log_odds.max()),
        contact_seconds=evidence.contact_seconds + block.touched * block.duration,
    )


def _is_jump(
    model: Model, load: Explanation, odds_over_force: float, expected: Expectation
) -> bool:
    """Tell whether a change of the load fits, is possible, and is likely enough."""
    robot, mass = model.regressor.robot, model.load[0] + load.cause[0]
    without_tool = -robot.masses[robot.tip_link] - light_load(robot)
    possible = mass > without_tool and np.linalg.norm(load.cause) < robot.masses.sum()
    if load.misfit > _LARGEST_MISFIT or not possible:
        return False
    announced = expected.seconds and expected.mass is not None
    if announced and expected.agrees_with(mass, light_load(robot)):
        return True
    beats_force = bool(expected.seconds) or odds_over_force > _ODDS_OVER_FORCE
    return bool(load.log_odds > _ODDS_OVER_NOISE and beats_force)


def _was_touched_at_start(model: Model, block: Block, contact_seconds: float) -> bool:
    """Tell whether an arm that has never moved is now much nearer to its URDF than it was."""
    effects = block.mean_rows * model.prior.stddev
    learned, now = (
        torque @ np.linalg.solve(effects @ effects.T, torque)
        for torque in (block.mean_rows @ model.kalman.mean, block.mean_target)
    )
    return bool((learned - now) * min(contact_seconds, 1.0) > _TOUCHED_AT_START)


def _force_or_changed_arm(
    model: Model, residuals: _Residuals, forces: Vector, evidence: Evidence
) -> Result:
    """Fit a change of the drives to seconds of contact in motion, beside the best steady force.

    In one pose, or under a hand that keeps changing its push, the change never wins.
    """
    rows, values, noise = (part[-1] for part in residuals)
    columns = np.r_[tuple(model.regressor.blocks[name] for name in _CHANGING)]
    scale, weight = model.prior.stddev[columns], noise[:, None] ** -0.5
    latest = values * weight[:, 0], rows[:, columns] * scale * weight, forces * weight
    blocks = (*evidence.moving_contacts, latest)
    if len(blocks) * BLOCK < _CHANGE_TIME:
        return Result(Cause.FORCE, evidence._replace(moving_contacts=blocks))
    whitened, of_drives, of_forces = zip(*blocks, strict=True)
    arm = explain(np.concatenate(whitened), np.concatenate(of_drives))
    force = explain(np.concatenate(whitened), np.concatenate(of_forces, axis=1))
    if _CHANGE_MARGIN * max(float(arm.misfit), 1.0) > force.misfit.min():
        return Result(Cause.FORCE, evidence._replace(moving_contacts=blocks[len(blocks) // 2 :]))
    change = np.zeros(model.regressor.size)
    change[columns] = arm.cause * scale
    return Result(Cause.CHANGED_ARM, evidence._replace(moving_contacts=()), change)
