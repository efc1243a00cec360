"""Values of the physical model, with their uncertainty."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._signals.friction import sliding_signals
from dense_armor_ros.arm._internal import WORKING_SPEED, Model, friction_line, physically_consistent

UNITS = {"coulomb": "Nm", "viscous": "Nm s/rad", "rotor_inertia": "kg m^2", "offset": "Nm"}
_DETERMINED = 0.5  # of the prior's standard deviation
_SYSTEMATIC = 0.2  # of the error in motion: it repeats with each cycle, and does not average out


class Figure(NamedTuple):
    """A value, its standard deviation, and whether that is more the data's than the prior's."""

    value: float
    stddev: float
    determined: bool


Figures = dict[str, dict[str, Figure]]
"""By joint, and by the quantities of `UNITS`."""


class Curve(NamedTuple):
    """A joint's friction by speed, at its usual torque; and Coulomb and viscous friction alone."""

    speed: Vector
    torque: Vector
    stddev: Vector
    line: Vector


def joint_figures(model: Model) -> Figures:
    """Return each joint's friction, rotor inertia and offset."""
    regressor = model.regressor
    speed = model.regressor.robot.speed_limit
    (coulomb, viscous) = friction_line(model)
    error = _bias(model)
    known = model.known_joints
    columns = {
        "coulomb": _figures(model, coulomb, error, known),
        "viscous": _figures(model, viscous, error / (WORKING_SPEED * speed), known),
        "rotor_inertia": _figures(model, regressor.selector(rotor_inertia=1.0), error / speed),
        "offset": _figures(model, regressor.selector(offset=1.0), error),
    }
    for name in ("coulomb", "viscous", "rotor_inertia"):  # the solver's rounding
        columns[name] = [each._replace(value=max(0.0, each.value)) for each in columns[name]]
    return {
        joint: {name: column[index] for name, column in columns.items()}
        for index, joint in enumerate(regressor.robot.names)
    }


def term_figures(model: Model) -> Figures:
    """Return each joint's parameter for every term that feed-forward uses."""
    regressor = model.regressor
    names = [term.name for term in regressor.joint_terms if term.group]
    columns = {name: _figures(model, regressor.selector(**{name: 1.0})) for name in names}
    return {
        joint: {name: column[index] for name, column in columns.items()}
        for index, joint in enumerate(regressor.robot.names)
    }


def load_figures(model: Model) -> list[Figure]:
    """Return the payload's mass, and its three first moments in the tip frame."""
    return _figures(model, np.eye(model.regressor.size)[model.regressor.blocks["load"]][:4])


def link_combinations(model: Model) -> tuple[int, int]:
    """Count combinations of inertial parameters: those determined, and those that move a joint."""
    robot = model.regressor.robot
    kalman = model.kalman
    blocks = model.regressor.blocks
    effects = np.vstack([robot.dynamics(*state)[0] for state in robot.typical_states(50)])
    own = np.r_[blocks["inertial"], blocks["load"]]
    spread = np.sqrt(kalman.prior[own])
    left = np.linalg.eigvalsh(kalman.covariance[np.ix_(own, own)] / np.outer(spread, spread))
    count = int(np.linalg.matrix_rank(effects, 1e-8 * abs(effects).max()))
    return min(int((left < _DETERMINED**2).sum()), count), count


def friction_curves(model: Model) -> dict[str, Curve]:
    """Return each joint's curve, to half of its speed limit each way."""
    regressor = model.regressor
    figures = joint_figures(model)
    curves = {}
    error = _bias(model)
    for index, (joint, own) in enumerate(figures.items()):
        speed = np.linspace(-0.5, 0.5, 300) * regressor.robot.speed_limit[index]
        signals = {**sliding_signals(speed), "urdf_load": model.usual_torque[index]}
        rows = np.zeros((len(speed), regressor.size))
        for term in regressor.friction_terms:
            feature = math.prod(signals[name] for name in term.feature)
            rows[:, regressor.blocks[term.name].start + index] = feature
        torque, stddev, _ = np.array(_figures(model, rows, error[index])).T
        line = own["coulomb"].value * np.sign(speed) + own["viscous"].value * speed
        curves[joint] = Curve(speed, torque, stddev, line)
    return curves


def _figures(
    model: Model, rows: Vector, bias: ArrayLike = 0.0, known: ArrayLike = True
) -> list[Figure]:
    """Add to the filter's variance a bias, and how far the constraints have moved the estimate."""
    kalman = model.kalman
    values = rows @ physically_consistent(model)
    variance = kalman.variances(rows)
    stddev = np.sqrt(variance + np.square(bias) + (values - rows @ kalman.mean) ** 2)
    determined = np.logical_and(known, variance < _DETERMINED**2 * (rows**2 @ kalman.prior))
    return list(map(Figure, values.tolist(), stddev.tolist(), determined.tolist()))


def _bias(model: Model) -> Vector:
    return _SYSTEMATIC * model.noise.in_steady_motion(WORKING_SPEED)
