"""Fit the rigid-body model to a survey, under one hypothesis about the set-up.

The reported effort of joint j is

    e_j = k_j Y_j(q, dq, ddq, g) (p + d + load + m_move) + drive_j(q, dq, ddq) + noise

with the gain k, the regressor Y under gravity g, the URDF's parameters p and their error d. The
load at the tip has another mass m in each move. A drive has the learner's own terms for a joint.
The noise is Student's t, so that a push counts for little. Reweighted Gauss-Newton
steps find g and k, and Laplace's approximation integrates the rest out, to give the evidence.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from dense_armor_ros._common.blas import Flags, Vector
from dense_armor_ros._regressor.rows import HARMONICS
from dense_armor_ros._regressor.terms import (
    LIGHTEST_LINK,
    LINK_SIZE,
    LOAD_SIZE,
    body,
    steady_features,
)
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._stream.setup.windows import Windows, rms

G = 9.81
_INDEPENDENT = 0.5  # s between independent errors
_MOST_INDEPENDENT = 60.0  # of those that count
_FLOOR = 0.02  # of a joint's effort: no hypothesis gains by fitting closer
_DEGREES = 3.0  # of freedom of the noise
_LOAD_COLUMNS = slice(-11, -1)  # among the bodies' unknowns: after the links, before the factor
_BEARING = 2.0  # nominal errors

# Prior standard deviations. A pair is for above zero, and for below.
_LINK = 0.06  # of the link's mass
_LOAD = 0.25, 0.04  # of the arm's mass; the second also for its change between moves
_OFFSET = 3.0  # nominal errors, and those in a radian for a spring
_FRICTION = 0.4  # of the effort, for each term of friction and for the rotor
_COUPLING = 0.15  # of the effort, between the last two joints
_ACTIVE = 0.5  # nominal errors by which friction or a rotor may seem to give energy


class Fit(NamedTuple):
    """A hypothesis, fitted.

    Attributes:
        cost: The negative logarithm of the evidence.
        gain, gain_stddev: Reported effort per Nm; infinitely doubtful where it does not show.
        mass: The factor on the mass of the link that was left free.
        unexplained: Each joint's usual residual, over the most that a sound arm leaves.
        error: The usual residual over all joints, as a share of the usual effort.
        test_error: That of the reported effort where it was held out, with some weight on small
            joints. It is in the driver's unit, so that no gain can make it seem smaller.
        urdf_error: The same for the URDF as it is, with only the fitted gravity and gains.
        residual: In Nm, by window and joint.
    """

    cost: float
    gravity: Vector
    gain: Vector
    gain_stddev: Vector
    mass: float
    unexplained: Vector
    error: float
    test_error: float
    urdf_error: float
    residual: Vector


def fit(
    data: Windows,
    gravity: Vector,
    gain: Vector,
    free_gravity: bool = False,
    free_gain: bool = False,
    free_link: tuple[int, float] | None = None,
    iterations: int = 8,
    tool_changes: bool = False,
    counterbalance: bool = False,
    cable: int | None = None,
) -> Fit:
    """Fit from a gravity, gains and a factor on one link's mass. What is not free stays.

    With `tool_changes`, the load may be a wholly different one in each move. With
    `counterbalance`, a spring of any curve may bear the weight on one joint. `cable` is a site
    on which a force acts that changes with the place, as that of a hose or a balancer does.
    """
    robot = data.robot
    effort = data.effort
    size = data.robot.size
    urdf = robot.inertial.ravel()
    (to_links, body_prior) = _bodies(robot, free_link)
    drives, drive_prior = _drives(data, gravity, gain, counterbalance)
    if cable is not None:
        pulls = _cable(data, cable) * gain[:, None]
        drives = np.concatenate((drives, pulls), axis=2)
        drive_prior = np.c_[drive_prior, np.full((2, pulls.shape[2]), _LOAD[0] * G * robot.mass)]
    of_load = to_links[:, _LOAD_COLUMNS][:, : 4 if tool_changes else 1]
    per_move = body_prior[0 if tool_changes else 1, _LOAD_COLUMNS][: of_load.shape[1]]
    priors = [
        body_prior,
        np.tile(per_move.repeat(data.in_move.shape[1]), (2, 1)),
        drive_prior,
        np.full((2, 3), G * free_gravity),
        np.tile(abs(gain) * free_gain, (2, 1)),
    ]
    ends = np.cumsum([0, *(part.shape[1] for part in priors)])
    bodies, _, drive, tilt, scale = map(slice, ends, ends[1:])
    rigid = slice(drive.start)
    prior = np.hstack(priors) + 1e-12

    weight = min(data.seconds / _INDEPENDENT, _MOST_INDEPENDENT) / len(effort)
    floor = (_FLOOR * (rms(effort) + _FLOOR * robot.nominal_error)) ** 2
    floor[~effort.any(axis=0)] = np.finfo(np.float32).max  # a joint with no effort has no say
    x = np.zeros(ends[-1])
    trust = used = 1.0 * ~data.held_out[:, None]
    variance = 25 * floor
    slopes = np.zeros((*effort.shape, len(x)))
    slopes[..., drive] = drives
    share = rms(data.torque(gravity)) ** 2
    share /= share.sum() + 1e-12
    for iteration in range(iterations):
        k = gain + x[scale]
        if free_gravity or not iteration:
            links = data.regressor(gravity + x[tilt])
            held = (links @ of_load)[..., None] * data.in_move[:, None, None]
            held = held.reshape(*effort.shape, -1)
            columns = np.concatenate((links @ to_links, held), axis=2)
        torque = links @ urdf + data.of_base + columns @ x[rigid]
        slopes[..., rigid] = columns * k[:, None]
        if free_gravity:
            slopes[..., tilt] = np.moveaxis(
                data.per_gravity @ (urdf + to_links @ x[bodies]) * k, 0, 2
            )
        # Only the URDF speaks for the gains' common part, or it would grow to widen the priors.
        common = (k * (columns @ x[rigid]))[..., None] * share / k
        slopes[..., scale] = torque[..., None] * np.eye(size) - common
        residual = effort - k * torque - drives @ x[drive]

        spread = np.where(x < 0, prior[1], prior[0])
        root = np.sqrt(weight * trust / variance)
        rows = (slopes * root[..., None]).reshape(-1, len(x))
        factor = cho_factor(rows.T @ rows * np.outer(spread, spread) + np.eye(len(x)))
        step = spread * cho_solve(factor, (residual * root).ravel() @ rows * spread - x / spread)
        x = x + step
        residual = residual - slopes @ step
        variance = floor + _variance(residual**2, trust, data.sliding)
        distance = np.sum(residual**2 / variance, axis=1, keepdims=True)
        trust = used * (_DEGREES + size) / (_DEGREES + distance)

    misses = np.sum(
        used * (np.log(variance) + (_DEGREES / size + 1) * np.log1p(distance / _DEGREES))
    )
    occam = 2 * np.log(prior.mean(axis=0) / spread).sum() + 2 * np.log(factor[0].diagonal()).sum()
    cost = 0.5 * (weight * misses + np.sum((x / spread) ** 2) + occam)
    stddev = np.sqrt(cho_solve(factor, np.eye(len(x))[:, scale])[scale].diagonal()) * spread[scale]
    usual = abs(k) * (robot.nominal_error + 0.02 * rms(torque))
    usual += 0.2 * np.std(drives @ x[drive], axis=0)
    residual = residual * effort.any(axis=0)
    tested = data.held_out if data.held_out.any() else ~data.held_out
    for move in data.in_move.T & data.held_out:  # a move's own load is no error
        effects = (links[move] @ of_load * (k / usual)[:, None]).reshape(-1, of_load.shape[1])
        load = np.linalg.lstsq(effects, (residual[move] / usual).ravel(), rcond=None)[0]
        residual[move] -= effects.dot(load).reshape(-1, size) * usual
    unexplained, in_test = (
        calm_rms(residual[own] / usual, data.sliding[own]) for own in (~data.held_out, tested)
    )
    whole = np.linalg.norm(rms(effort) / k) + 1e-30
    return Fit(
        float(cost),
        gravity + x[tilt],
        gain + x[scale],
        np.where(bears(robot, torque) & effort.any(axis=0), stddev, np.inf),
        1.0 + x[bodies][-1],
        unexplained,
        float(np.linalg.norm(unexplained * usual / k) / whole),
        float(np.linalg.norm(in_test * usual / np.sqrt(robot.nominal_error))),
        float(np.linalg.norm((effort - k * (links @ urdf + data.of_base))[tested])),
        residual / k,
    )


def bears(robot: Robot, torque: Vector) -> Flags:
    """Tell which joints bear enough of the bodies' weight and inertia to show their gain."""
    return rms(torque) > _BEARING * robot.nominal_error


def _bodies(robot: Robot, free_link: tuple[int, float] | None) -> tuple[Vector, Vector]:
    """Map d, the load and one link's factor to the links' parameters, and give their priors."""
    load = np.zeros((10 * robot.size, 10))
    link = np.zeros_like(robot.inertial)
    load[robot.tip_parameters] = robot.load_to_link.T
    masses = robot.masses.copy()
    if free_link:
        index, factor = free_link
        link[index] = robot.inertial[index]
        masses[index] = factor * masses[index]
    masses = np.maximum(masses, LIGHTEST_LINK * masses.mean())
    links = np.outer(_LINK * masses, body(LINK_SIZE)).ravel()
    shape = _LOAD[1] * masses.sum() * body(2 * LOAD_SIZE)[1:]
    prior = [np.r_[links, share * masses.sum(), shape, 3.0] for share in _LOAD]
    return np.c_[np.eye(len(load)), load, link.ravel()], np.array(prior)


def _drives(
    data: Windows, gravity: Vector, gain: Vector, counterbalance: bool
) -> tuple[Vector, Vector]:
    """Return the drives' columns and priors. Friction may be of any size, but of one sign only."""
    robot = data.robot
    own = np.diag(np.sign(gain))
    torque = data.torque(gravity)
    unit = robot.nominal_error * abs(gain)
    size = rms(data.effort)
    columns = []
    priors = []
    state = data.position - data.position.mean(axis=0), data.velocity, data.acceleration
    for term, feature in steady_features(*state, torque):
        effect = feature / (rms(feature) + 1e-9)
        if term.group == "offset":
            columns.append(feature[:, None] * own)
            priors.append(np.array([_OFFSET * unit] * 2))
        else:
            columns.append(effect[:, None] * own)
            priors.append(np.array([_FRICTION * size, _ACTIVE * unit]))
        if term.coupled:
            columns.append(effect[:, None, -2:] * own[:, -2:][:, ::-1])
            priors.append(np.tile(_COUPLING * size[-2:][::-1], (2, 1)))
    if counterbalance:
        joint = robot.bearing_joint
        angles = np.outer(data.position[:, joint], np.arange(1, HARMONICS + 1))
        curves = np.c_[np.sin(angles), np.cos(angles)]
        columns.append(curves[:, None] * own[:, joint, None])
        priors.append(np.full((2, 2 * HARMONICS), abs(gain[joint]) * rms(torque)[joint]))
    return np.concatenate(columns, axis=2), np.hstack(priors)


def _cable(data: Windows, site: int) -> Vector:
    """Return the torques of a force on a site: a steady one, and one for each axis of travel."""
    jacobians, places = (each[site] for each in data.per_newton)
    offsets = (places - places.mean(axis=0)) / data.robot.reach
    return np.concatenate((jacobians, jacobians * offsets[:, None]), axis=2)


def likeliest_cable(data: Windows, residual: Vector) -> int:
    """Return the site on which such a force would explain the most of a residual."""

    def left_over(site: int) -> float:
        effects = _cable(data, site).reshape(residual.size, -1)
        forces = np.linalg.lstsq(effects, residual.ravel(), rcond=None)[0]
        return float(np.linalg.norm(residual.ravel() - effects @ forces))

    return min(range(len(data.per_newton[0])), key=left_over)


def _variance(squares: Vector, trust: Vector, sliding: Flags) -> Vector:
    """Give each joint one variance for when it slides, and one for when it may stick."""
    overall = np.sum(trust * squares, axis=0) / trust.sum()
    each = (
        (np.sum(share * squares, axis=0) + overall) / (share.sum(axis=0) + 1.0)
        for share in (trust * sliding, trust * ~sliding)
    )
    return np.where(sliding, *each)


def calm_rms(residual: Vector, sliding: Flags) -> Vector:
    """Return each joint's error while it slides, in the better half of the windows."""
    squares = residual**2 * sliding
    calm = np.argsort(squares.sum(axis=1) / (sliding.sum(axis=1) + 1e-9))[: len(squares) // 2]
    return np.sqrt(squares[calm].sum(axis=0) / (sliding[calm].sum(axis=0) + 5.0))
