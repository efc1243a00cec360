"""Decide what caused the residuals of the last three blocks. This changes nothing.

Each cause competes by its marginal likelihood (see `_likelihood`): noise, a jump of the load, a
force at one of two sites on each link, or a change of the arm's friction and offsets. Odds are
natural logarithms.

A weight and a steady vertical force give the same torques. They are told apart by what else is
known of loads: one arrives at once and then stays, and an arm cannot lose more than it holds.
"""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector, add_to_diagonal, inverse_root
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros.arm._forces.contact import cable_variance
from dense_armor_ros.arm._forces.likelihood import Explanation, explain, force_effects
from dense_armor_ros.arm._forces.onset import HISTORY, came_at_once
from dense_armor_ros.arm._forces.parts import Expectation
from dense_armor_ros.arm._forces.payload import can_be_carried, light_load
from dense_armor_ros.arm._model.blocks import BLOCK, Block
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._model.noise import DETECTION, LEARNING
from dense_armor_ros.arm._model.terms import LOAD_SHAPE

WINDOW = 3  # blocks that one load must explain; a hand is not steady for so long
_CAUSE_ERROR = 0.04  # of a residual: what even its true cause leaves unexplained
_LARGEST_MISFIT = 2.5  # mean squared standard deviations that a load may leave
_LOG_ODDS_OVER_NOISE = (
    5.0  # that a load needs; modest, since a block is given one sample's variance
)
_LOG_ODDS_OVER_FORCE = 2.0  # that it needs over any force, summed over the blocks
_KNOWN_LOAD_ERROR = 0.1  # of a change, by which it may miss the load that it is said to return to
_MOST_LOG_ODDS = 25.0  # that this sum can reach either way, so that it can still turn
_MOST_LOG_ODDS_PER_BLOCK = 3.0  # since one block may be spoiled by a move that starts
# At rest, a block adds at most this share of that in favour of a load. To accept a load then takes
# 1.4 s, which is longer than a usual touch.
_SHARE_AT_REST = 0.05
# If the chi-squared distance from the URDF falls by this much in a contact, the arm was being
# touched at start-up, and has now been let go. A contact of under a second needs a larger fall.
_TOUCHED_AT_START = 3.0
_CHANGE_TIME = 6.0  # s of motion in which a changed arm must show itself
_CHANGE_MARGIN = 4.0  # times its misfit that the best force must leave
_NEW_OFFSETS = 2.0  # `offset_scale`s by which sensors may be zeroed anew while the driver is down
_CHANGING = ("viscous", "coulomb", "coulomb_soft", "offset", "spring", "load")


class Cause(enum.Enum):
    """What a window is put down to."""

    NOISE = "the model holds"
    FORCE = "something touches the arm"
    UNCLEAR = "the load may be changing, as expected"
    NOT_AS_ANNOUNCED = "the announced load had not come"
    LOAD = "the load had changed"
    NEW_OFFSETS = "the sensors were zeroed anew during a gap"
    CHANGED_ARM = "friction or offsets had changed permanently"
    TOUCHED_AT_START = "the arm was being touched while it was first learned"


class Evidence(NamedTuple):
    """What the classifier carries from one block to the next.

    Attributes:
        load_odds: For a load against any force.
        masses: For the latest blocks, the mass that would explain the residual, and its variance.
        site_odds: For each site, as the place of the present contact.
        contact_seconds: For which that contact has lasted.
        moving_contacts: For blocks with a contact in motion: whitened residuals, and the effects
            of the drives' parameters and of forces.
    """

    load_odds: float = 0.0
    masses: tuple[tuple[float, float], ...] = ()
    site_odds: Vector | float = 0.0
    contact_seconds: float = 0.0
    moving_contacts: tuple[tuple[Vector, Vector, Vector], ...] = ()


class Context(NamedTuple):
    """What is known besides the residuals.

    Attributes:
        after_gap: Whether the window is the first after a gap, in which much may have changed.
        announced_change: What announcements have added to the load, and no data has borne out yet.
        resolution: The change of the load that the arm can resolve, in kg.
    """

    load: Expectation = Expectation()
    after_gap: bool = False
    announced_change: Vector | None = None
    resolution: float = 0.0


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
        terms = np.array([block.mean_noise_terms for block in window])
        noise = np.maximum(*(model.noise.variance(terms, use) for use in (LEARNING, DETECTION)))
        noise += cable_variance(model) + model.stiction.variance(window[-1].motion.velocity)
        targets = np.array([block.mean_target for block in window])
        return cls(rows, targets - rows.dot(model.kalman.mean), noise)

    def whitener(self, model: Model, blocks: int) -> Vector:
        """Return the matrix that whitens the last blocks, end to end."""
        rows = self.rows[-blocks:].reshape(-1, model.regressor.size)
        values = self.values[-blocks:].ravel()
        noise = self.noise[-blocks:].ravel()
        covariance = model.kalman.covariance_of(rows)
        add_to_diagonal(covariance, noise + (_CAUSE_ERROR * values) ** 2)
        whiten = inverse_root(covariance)
        return np.zeros(covariance.shape) if whiten is None else whiten


def offset_stddev_after_gap(model: Model) -> Vector:
    """Return by how much each joint's sensor may have been zeroed anew, in Nm."""
    return _NEW_OFFSETS * model.regressor.offset_scale


def classify(
    model: Model, sites: Sites, window: Sequence[Block], evidence: Evidence, context: Context
) -> Result:
    """Return the cause of the window, whose last block is new."""
    block = window[-1]
    residuals = _Residuals.of(model, window)
    loads = residuals.rows[..., model.regressor.blocks["load"]]
    per_kg = loads[-1, :, 0]
    values = residuals.values[-1]
    noise = residuals.noise[-1]
    variance = 1.0 / (per_kg.dot(per_kg / noise) + 1e-12)
    masses = (*evidence.masses[1 - HISTORY :], (variance * per_kg.dot(values / noise), variance))
    evidence = evidence._replace(masses=masses)
    expected = context.load.changing or context.after_gap
    if not block.touched:
        if evidence.contact_seconds:  # what looked like a weight has gone, and the arm may ring
            evidence = evidence._replace(load_odds=0.0)
        # A changed arm shows in most of its motion, so motion that is free counts against one.
        contacts = evidence.moving_contacts[int(block.motion.moving) :]
        evidence = evidence._replace(site_odds=0.0, contact_seconds=0.0, moving_contacts=contacts)
        surprise = (residuals.values**2 / residuals.noise - 1.0).sum()
        if surprise < _LOG_ODDS_OVER_NOISE and not expected:  # the usual case
            return Result(Cause.NOISE, evidence._replace(load_odds=0.0))

    forces = force_effects(sites, block.motion.position)
    whiten = residuals.whitener(model, 1)
    latest = whiten @ values
    as_force = explain(latest, whiten @ forces)
    evidence = _with_block(
        evidence, block, explain(latest, whiten @ loads[-1] * LOAD_SHAPE), as_force
    )
    unexplained = expected
    if len(window) == WINDOW:
        if context.announced_change is not None:
            unannounced = latest + whiten @ loads[-1] @ context.announced_change
            if unannounced @ unannounced < latest @ latest - 2.0 * _LOG_ODDS_OVER_NOISE:
                return Result(Cause.NOT_AS_ANNOUNCED, evidence._replace(masses=()))
        whiten = residuals.whitener(model, WINDOW)
        whitened = whiten @ residuals.values.ravel()
        of_load = whiten @ np.concatenate(loads)
        load = explain(whitened, of_load * LOAD_SHAPE)
        if context.after_gap:
            of_offsets = whiten @ np.tile(np.diag(offset_stddev_after_gap(model)), (WINDOW, 1))
            of_force = whiten @ np.tile(forces, (1, WINDOW, 1))
            if _has_new_offsets(whitened, of_offsets, load, explain(whitened, of_force)):
                return Result(Cause.NEW_OFFSETS, Evidence())
        if _is_jump(model, load, evidence, context) and _is_allowed(
            model, whitened, of_load, context
        ):
            evidence = evidence._replace(load_odds=0.0, masses=())
            return Result(Cause.LOAD, evidence, load.coefficients * LOAD_SHAPE)
        unexplained = expected and bool(load.log_odds > _LOG_ODDS_OVER_NOISE)
    if not block.touched:
        return Result(Cause.UNCLEAR if unexplained else Cause.NOISE, evidence)
    if not model.seconds_moved and _was_touched_at_start(model, block, evidence.contact_seconds):
        return Result(Cause.TOUCHED_AT_START, Evidence())
    if block.motion.moving:
        return _force_or_changed_arm(model, residuals, forces, evidence)
    return Result(Cause.FORCE, evidence)


def _with_block(
    evidence: Evidence, block: Block, load: Explanation, force: Explanation
) -> Evidence:
    """Add a block's odds. A standing arm shows little of how a load differs from a force."""
    any_force = np.logaddexp.reduce(force.log_odds) - np.log(len(force.log_odds))
    most = _MOST_LOG_ODDS_PER_BLOCK * max(block.motion.activity, _SHARE_AT_REST)
    odds = evidence.load_odds + min(max(load.log_odds - any_force, -_MOST_LOG_ODDS_PER_BLOCK), most)
    return evidence._replace(
        load_odds=float(min(max(odds, -_MOST_LOG_ODDS), _MOST_LOG_ODDS)),
        site_odds=evidence.site_odds + block.touched * (force.log_odds - force.log_odds.max()),
        contact_seconds=evidence.contact_seconds + block.touched * block.duration,
    )


def _is_jump(model: Model, load: Explanation, evidence: Evidence, context: Context) -> bool:
    """Tell whether a change of the load fits, is possible, and is likely enough."""
    robot = model.regressor.robot
    expected = context.load
    after = model.load + load.coefficients * LOAD_SHAPE
    without_tool = -robot.masses[robot.tip_link] - light_load(robot)
    possible = after[0] > without_tool and can_be_carried(robot, after)
    if load.misfit > _LARGEST_MISFIT or not possible:
        return False
    if expected.mass is not None and abs(after[0] - expected.mass) < context.resolution:
        return True
    if load.log_odds < _LOG_ODDS_OVER_NOISE or expected.changing or context.after_gap:
        return bool(load.log_odds >= _LOG_ODDS_OVER_NOISE)
    return evidence.load_odds > _LOG_ODDS_OVER_FORCE and came_at_once(
        *np.transpose(evidence.masses)
    )


def _is_allowed(model: Model, whitened: Vector, of_load: Vector, context: Context) -> bool:
    """Tell whether the residuals lead to one of the loads that `payload_mode` allows."""
    if context.load.only is None or context.after_gap:
        return True
    for load in context.load.only:
        change = load - model.load
        share = explain(whitened, (of_load @ change)[:, None])
        miss = abs((share.coefficients[0] - 1.0) * change[0])
        near = miss < _KNOWN_LOAD_ERROR * abs(change[0]) + context.resolution < abs(change[0])
        if near and share.misfit < _LARGEST_MISFIT:
            return True
    return False


def _has_new_offsets(
    whitened: Vector, of_offsets: Vector, load: Explanation, force: Explanation
) -> bool:
    """Tell whether offsets of a plausible size explain the residuals better than a load does.

    In one pose a force can explain nearly anything, so it must be clearly likelier to win.
    """
    offsets = explain(whitened, of_offsets)
    plausible = (
        np.mean(offsets.coefficients**2) < _LARGEST_MISFIT**2 and offsets.misfit < _LARGEST_MISFIT
    )
    rival = max(
        _LOG_ODDS_OVER_NOISE, float(load.log_odds), force.log_odds.max() - _LOG_ODDS_OVER_NOISE
    )
    return bool(plausible and offsets.log_odds > rival)


def _was_touched_at_start(model: Model, block: Block, contact_seconds: float) -> bool:
    """Tell whether an arm that has never moved is now much nearer to its URDF than it was."""
    effects = block.mean_rows * model.regressor.stddev
    covariance = effects @ effects.T + cable_variance(model) * np.eye(len(effects))
    learned, now = (
        torque @ np.linalg.solve(covariance, torque)
        for torque in (block.mean_rows @ model.kalman.mean, block.mean_target)
    )
    return bool((learned - now) * min(contact_seconds, 1.0) > _TOUCHED_AT_START)


def _force_or_changed_arm(
    model: Model, residuals: _Residuals, forces: Vector, evidence: Evidence
) -> Result:
    """Fit a change of the drives to seconds of contact in motion, beside the best smooth force.

    That force is quadratic in time. In one pose, or under a hand that keeps changing its push, the
    change never wins.
    """
    rows, values, noise = (part[-1] for part in residuals)
    columns = model.regressor.indices(*_CHANGING)
    scale = model.regressor.stddev[columns]
    weight = noise[:, None] ** -0.5
    latest = values * weight[:, 0], rows[:, columns] * scale * weight, forces * weight
    blocks = (*evidence.moving_contacts, latest)
    if len(blocks) * BLOCK < _CHANGE_TIME:
        return Result(Cause.FORCE, evidence._replace(moving_contacts=blocks))
    whitened, of_drives, of_forces = zip(*blocks, strict=True)
    arm = explain(np.concatenate(whitened), np.concatenate(of_drives))
    steady = np.concatenate(of_forces, axis=1)
    time = np.linspace(-1.0, 1.0, len(blocks)).repeat(len(values))[:, None]
    force = explain(
        np.concatenate(whitened), np.concatenate([steady * time**n for n in range(3)], 2)
    )
    if _CHANGE_MARGIN * max(float(arm.misfit), 1.0) > force.misfit.min():
        return Result(Cause.FORCE, evidence._replace(moving_contacts=blocks[len(blocks) // 2 :]))
    change = np.zeros(model.regressor.size)
    change[columns] = arm.coefficients * scale
    return Result(Cause.CHANGED_ARM, evidence._replace(moving_contacts=()), change)
