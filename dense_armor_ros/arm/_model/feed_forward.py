"""The torques that a planned motion needs, by the physical model."""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from typing import Any

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._regressor.terms import CHOOSE_TERMS, GROUPS, known_terms
from dense_armor_ros._robot.base import BaseMotion
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.ranges import ABSURD, check_state
from dense_armor_ros._signals.motion import Motion
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._model.physical import physically_consistent
from dense_armor_ros.errors import SampleError, SettingError

_BY_GROUP = weakref.WeakKeyDictionary[Model, Vector]()
_INERTIA, _GRAVITY, _PAYLOAD = map(GROUPS.index, ("inertia", "gravity", "payload"))


def feed_forward(
    model: Model,
    plan: Vector,
    terms: Iterable[str] | None,
    payload: Any = None,
    gravity: Vector | None = None,
) -> Vector:
    """Return a row of torques for each point. `plan` holds positions, velocities, accelerations."""
    if terms is None:
        raise SettingError(f"feed_forward needs its argument terms. {CHOOSE_TERMS}")
    chosen = known_terms(terms)
    shares = np.array([[group in chosen for group in GROUPS]], float)
    return _torques(model, plan, shares, payload, gravity)[0]


def torques_by_term(
    model: Model, plan: Vector, payload: Any = None, gravity: Vector | None = None
) -> dict[str, Vector]:
    """Return those torques for each of the `GROUPS` alone. `gravity` replaces the robot's."""
    parts = _torques(model, plan, np.eye(len(GROUPS)), payload, gravity)
    return dict(zip(GROUPS, parts, strict=True))


def _torques(
    model: Model, plan: Vector, shares: Vector, payload: Any, gravity: Vector | None
) -> Vector:
    """Return the torques for each row of `shares`, which says how much of each group is wanted."""
    regressor = model.regressor
    robot = regressor.robot
    by_group = _by_group(model)
    parameters = shares.dot(by_group)
    if payload is not None:
        parameters[:, regressor.blocks["load"]] = shares[:, [_PAYLOAD]] * _load(robot, payload)
    # The links are in the group `inertia`, though their rows hold their weight too.
    links = by_group[_INERTIA, regressor.blocks["inertial"]]
    of_weight = (shares[:, _GRAVITY] - shares[:, _INERTIA])[:, None]
    needs_weight = np.count_nonzero(of_weight)

    base = None if gravity is None else BaseMotion.at_rest(gravity)
    torques = np.empty((len(shares), *plan.shape[1:]))
    for index in range(plan.shape[1]):
        position, velocity, acceleration = plan[0, index], plan[1, index], plan[2, index]
        try:
            check_state(robot, position, velocity, acceleration)
        except SampleError as error:
            raise SampleError(f"point {index}: {error}") from None
        rows, _, _ = regressor.compute(Motion.exact(position, velocity, acceleration, base))
        torques[:, index] = parameters.dot(rows)
        if needs_weight:
            torques[:, index] += of_weight * robot.gravity_regressor(position, base).dot(links)
    return torques


def _by_group(model: Model) -> Vector:
    """Return a row for each group with its whole physical parameters, and zeros for the others."""
    if model not in _BY_GROUP:
        regressor = model.regressor
        whole = physically_consistent(model).copy()
        whole[regressor.blocks["inertial"]] += regressor.robot.inertial.ravel()
        _BY_GROUP[model] = whole * (regressor.each("group") == np.array(GROUPS)[:, None])
    return _BY_GROUP[model]


def _load(robot: Robot, payload: Any) -> Vector:
    """Return the ten parameters of a point mass: kilograms, or those and a centre."""
    try:
        mass, centre = payload if isinstance(payload, tuple | list) else (payload, np.zeros(3))
        mass = float(mass)
        centre = np.array(centre, float).reshape(3)
        if abs(mass) < ABSURD * robot.masses.sum() and abs(centre).max() < ABSURD * robot.reach:
            return mass * np.linalg.solve(robot.load_to_link.T, robot.kilogram_at(centre))
    except (TypeError, ValueError):
        pass
    raise SampleError(f"payload must be a mass in kg, or a Payload(mass, com), not {payload!r}")
