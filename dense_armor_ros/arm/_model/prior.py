"""What is known of the parameters before any data, from the URDF's masses and limits.

Each correction to the URDF starts as N(0, stddev²). Some then drift, as a random walk whose
variance grows by (drift stddev)² in the time that `rls.forgetting` remembers.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.model import NOMINAL_ERROR, Robot
from dense_armor_ros.arm._model.regressor import Regressor
from dense_armor_ros.arm._model.rows import COUPLED, DRIVE

LINK_SIZE = 0.2  # m: turns an error of a link's mass into ones of its first moments and inertias
LOAD_SIZE = 0.07  # m: the usual distance from the tip to the centre of a load
LIGHTEST_LINK = 0.1  # of the mean mass: a URDF may give a link no mass at all
_LINK_MASS_ERROR = 0.025  # of the link's mass, as CAD models have it
_USUAL_LOAD = 0.12  # of the arm's mass: about what arms are made to carry
_LOAD_DRIFT = 0.003  # cables sag, and loads too light to be noticed come and go
_FILTER_MIX = 8.0  # weights this large let the mix of filters extrapolate, and so undo their lag
_COUPLING = 0.25  # of the prior of a wrist joint's own drive: most wrists are not coupled
_DRIVE_STDDEV = {  # in nominal errors, wide enough for a gearbox
    "rotor_inertia": 6.0,  # when reaching the speed limit in a second
    "viscous": 15.0,  # at the speed limit
    "coulomb": 6.0,
    "coulomb_soft": 2.0,
    "hysteresis": 2.0,
    "load_friction": 0.5,  # at a third of the effort limit
    "lag": 0.2,  # not in nominal errors: a share of the joint's own inertia
    "offset": 1.0,
    "presliding": 2.0,
    "spring": 0.1,  # for each radian; narrow, since gravity can mimic a spring
}
_DRIVE_DRIFT = {"viscous": 0.002, "coulomb": 0.012, "offset": 0.04}  # these wear; the rest do not


class Prior(NamedTuple):
    """Each parameter's standard deviation, and the share of it by which the parameter drifts."""

    stddev: Vector
    drift: Vector


def body(size: float) -> Vector:
    """Return the scale of a body's mass, first moments and inertias, per kg."""
    return np.repeat([1.0, size, size**2], [1, 3, 6])


LOAD_SHAPE = body(LOAD_SIZE)


def link_masses(robot: Robot) -> Vector:
    """Return the masses to which the links' errors are in proportion."""
    return np.maximum(robot.masses, LIGHTEST_LINK * robot.masses.mean())


def prior(regressor: Regressor) -> Prior:
    """Return the prior of all parameters."""
    robot, unit = regressor.robot, regressor.nominal_error
    whole = Prior(*np.zeros((2, regressor.size)))
    stddev, drift = map(regressor.named, whole)
    share = _LINK_MASS_ERROR if robot.inertial.any() else 1.0
    stddev["inertial"][:] = np.outer(share * link_masses(robot), body(LINK_SIZE))
    stddev["filter_mix"][:] = _FILTER_MIX
    stddev["load"][:], drift["load"][:] = _USUAL_LOAD * robot.masses.sum() * LOAD_SHAPE, _LOAD_DRIFT
    per = {"rotor_inertia": robot.speed_limit, "viscous": robot.speed_limit, "lag": unit}
    per["spring"] = unit / unit.max()  # a cable is as stiff at the wrist as at the base
    per["load_friction"] = unit / (3 * NOMINAL_ERROR)
    for name in DRIVE:
        stddev[name][:] = _DRIVE_STDDEV[name] * unit / per.get(name, 1.0)
        drift[name][:] = _DRIVE_DRIFT.get(name, 0.0)
    for row, name in zip(stddev["wrist_coupling"], COUPLED, strict=True):
        row[:] = _COUPLING * stddev[name][-2:]
    return whole
