"""The physical model: the possible arm that is nearest to what was learned.

It minimizes (x - mean)' P⁻¹ (x - mean), such that every link can exist (Wensing, Kim and Slotine
2018), and friction and rotor inertia are not negative.
"""

from __future__ import annotations

import weakref

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._regressor.terms import LINK_SIZE, body, link_masses
from dense_armor_ros._signals.friction import SOFT_SPEED, forward_signals
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._model.nearest import nearest
from dense_armor_ros.errors import Error

_SOLVED = weakref.WeakKeyDictionary[Model, Vector]()
_LINE_SPEED = 5.0 * SOFT_SPEED  # up to which a line is fitted to friction: beyond, it is straight
_SHARES = np.linspace(0.0, 1.0, 51)[1:]  # of that speed, at which the line is fitted
_LINE_FIT = np.linalg.pinv(np.vander(_SHARES, 2))
_WILDEST = 1e5  # prior standard deviations: a URDF with masses in grams is off by 4e4
_LEAST_VARIANCE = 1e-10  # of the prior's, so that rounding leaves no direction fixed


def physically_consistent(model: Model) -> Vector:
    """Return the parameters, as corrections to the URDF. They are found once for each model."""
    if model not in _SOLVED:
        _SOLVED[model] = _solve(model)
    return _SOLVED[model]


def friction_line(model: Model) -> tuple[Vector, Vector]:
    """Return the rows for Coulomb and viscous friction: the straight line nearest to the curve.

    Data tells the curve's soft part from its viscous part poorly, but fixes this line well.
    """
    regressor = model.regressor
    top = np.minimum(regressor.robot.speed_limit, _LINE_SPEED)
    slope, start = _LINE_FIT @ np.tanh(np.outer(_SHARES, top) / SOFT_SPEED)
    return (
        model.friction_rows(0.0) + regressor.selector(coulomb_soft=start),
        regressor.selector(viscous=1.0, coulomb_soft=slope / top),
    )


def _solve(model: Model) -> Vector:
    """Constrain links and drives. The rest, such as the sensors' filters, follows by covariance."""
    regressor = model.regressor
    robot = model.regressor.robot
    kalman = model.kalman
    usual = np.where(model.regressor.stddev > 0.0, model.regressor.stddev, np.inf)
    if not (abs(kalman.mean) < _WILDEST * usual).all():
        raise Error("what was learned is far from any real arm: learn it again")
    rows = np.eye(regressor.size)
    urdf = np.zeros(regressor.size)
    urdf[regressor.blocks["inertial"]] = robot.inertial.ravel()

    links = rows[regressor.blocks["inertial"]].reshape(robot.size, 10, -1)
    tip = robot.tip_link
    loaded = links[tip] + robot.load_to_link.T @ rows[regressor.blocks["load"]]
    masses = link_masses(robot)
    units = np.outer(np.append(masses, masses[tip]), body(min(LINK_SIZE, robot.reach / 4)))
    bodies = np.r_[links, [loaded]] / units[..., None]

    creeping = regressor.friction_rows({**forward_signals(0.0), "urdf_load": 0.0})
    coulomb = creeping + regressor.selector(coulomb_soft=1.0)
    positive = [coulomb, creeping, friction_line(model)[1], rows[regressor.each("positive")]]

    spread = np.sqrt(kalman.prior)
    scale = np.where(spread > 0.0, spread, np.inf)
    sizes, axes = np.linalg.eigh(kalman.covariance / np.outer(scale, scale))
    mean = urdf + kalman.mean
    root = spread[:, None] * axes * np.sqrt(abs(sizes) + _LEAST_VARIANCE)

    # What the load has moved by since its zero was held belongs to the last link.
    zero = np.pad(mean[regressor.blocks["load_zero"]], (0, 6))
    mean[robot.tip_parameters] += zero @ robot.load_to_link
    mean[regressor.blocks["load"]] -= zero
    mean[regressor.blocks["load_zero"]] = 0.0

    # No rotor turns with two joints, so that the mass matrix is symmetric and definite.
    coupled = regressor.indices("wrist_coupling")[: regressor.shapes["wrist_coupling"][1]]
    gain = root @ np.linalg.pinv(root[coupled])
    mean = mean - gain @ mean[coupled]
    root = root - gain @ root[coupled]
    return nearest(mean, root, bodies, np.vstack(positive)) - urdf
