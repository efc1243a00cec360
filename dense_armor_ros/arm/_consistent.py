"""The physical model: the possible arm that is nearest to what was learned."""

from __future__ import annotations

import weakref

import numpy as np

from dense_armor_ros._physical.nearest import nearest
from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm import _constants as c
from dense_armor_ros.arm._model import Model
from dense_armor_ros.arm._prior import body, link_masses
from dense_armor_ros.arm._regressor import COULOMB

_LATEST = weakref.WeakKeyDictionary[Model, tuple[Vector, Vector]]()
_POSITIVE = ("presliding", "viscous", "load_friction", "rotor_inertia")


def physically_consistent(model: Model) -> Vector:
    """Return the parameters, as corrections to the URDF. They are found once for each estimate."""
    if model not in _LATEST or _LATEST[model][0] is not model.kalman.mean:
        _LATEST[model] = model.kalman.mean, _solve(model)
    return _LATEST[model][1]


def friction_line(model: Model) -> tuple[Vector, Vector]:
    """Return the rows for Coulomb and viscous friction: the straight line nearest to the curve.

    Data tells the curve's soft part from its viscous part poorly, but fixes this line well.
    """
    regressor, shares = model.regressor, np.linspace(0.0, 1.0, 51)[1:]
    top = np.minimum(regressor.robot.speed, c.LINE_SPEED)
    slope, start = np.polyfit(shares, np.tanh(np.outer(shares, top) / c.SOFT), 1)
    return (
        model.coulomb() + regressor.selector(coulomb_soft=start - 1.0),
        regressor.selector(viscous=1.0, coulomb_soft=slope / top),
    )


def _solve(model: Model) -> Vector:
    """Constrain links and drives. The rest, such as the sensors' filters, follows by covariance."""
    regressor, robot, kalman = model.regressor, model.regressor.robot, model.kalman
    rows, urdf = np.eye(regressor.size), np.zeros(regressor.size)
    urdf[regressor.blocks["inertial"]] = robot.inertial.ravel()

    links = rows[regressor.blocks["inertial"]].reshape(robot.size, 10, -1)
    tip = robot.tip_link
    loaded = links[tip] + robot.load_to_link.T @ rows[regressor.blocks["load"]]
    masses = link_masses(robot)
    units = np.outer(np.append(masses, masses[tip]), body(min(c.LINK_SIZE, robot.reach / 4)))
    bodies = np.r_[links, [loaded]] / units[..., None]

    at_speed = regressor.selector(**dict.fromkeys(COULOMB, 1.0))
    positive = [at_speed, at_speed - regressor.selector(coulomb_soft=1.0), friction_line(model)[1]]
    positive += [rows[regressor.blocks[n]] for n in _POSITIVE]

    spread = np.sqrt(kalman.prior)
    scale = np.where(spread > 0.0, spread, np.inf)
    sizes, axes = np.linalg.eigh(kalman.covariance / np.outer(scale, scale))
    mean, root = urdf + kalman.mean, spread[:, None] * axes * np.sqrt(abs(sizes) + c.LEAST_VARIANCE)

    # What the load has moved by since its zero was held belongs to the last link.
    tare = np.pad(mean[regressor.blocks["tare"]], (0, 6))
    mean[robot.tip_parameters] += tare @ robot.load_to_link
    mean[regressor.blocks["load"]] -= tare
    mean[regressor.blocks["tare"]] = 0.0

    # No rotor turns with two joints, so that the mass matrix is symmetric and definite.
    coupled = np.r_[regressor.blocks["wrist_coupling"]][: regressor.shapes["wrist_coupling"][1]]
    gain = root @ np.linalg.pinv(root[coupled])
    mean, root = mean - gain @ mean[coupled], root - gain @ root[coupled]
    return nearest(mean, root, bodies, np.vstack(positive)) - urdf
