"""The torques that a planned motion needs, by the physical model."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.declare import unknown
from dense_armor_ros._robot.base import BaseMotion
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.ranges import ABSURD, check_state
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._model.physical import physically_consistent
from dense_armor_ros.arm._model.regressor import Regressor
from dense_armor_ros.arm._model.terms import GROUPS
from dense_armor_ros.arm._signals.motion import Motion
from dense_armor_ros.errors import SampleError, SettingError

CHOOSE_TERMS = (
    "No choice is safe on every arm, so choose from inertia, gravity, friction and payload those "
    "that your arm does not add itself: for a Franka inertia, friction and payload; for a UR "
    "inertia and payload. Never command offset"
)


def known_terms(terms: Iterable[str]) -> tuple[str, ...]:
    """Check the names of terms, typed in any case."""
    listed = terms if isinstance(terms, Iterable) and not isinstance(terms, str) else [terms]
    typed = tuple(str(term).strip().lower() for term in listed)
    for term in typed:
        if term not in GROUPS:
            raise unknown("term", term, GROUPS)
    return typed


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
    parts = torques_by_term(model, plan, payload, gravity)
    return sum((parts[term] for term in GROUPS if term in chosen), np.zeros(plan.shape[1:]))


def torques_by_term(
    model: Model, plan: Vector, payload: Any = None, gravity: Vector | None = None
) -> dict[str, Vector]:
    """Return those torques for each of the `GROUPS` alone. `gravity` replaces the robot's."""
    regressor = model.regressor
    robot = regressor.robot
    whole = physically_consistent(model).copy()
    if payload is not None:
        whole[regressor.blocks["load"]] = _load(robot, payload)
    links = robot.inertial.ravel() + whole[regressor.blocks["inertial"]]
    whole[regressor.blocks["inertial"]] = links
    parameters = whole * _group_masks(regressor)

    base = None if gravity is None else BaseMotion.at_rest(gravity)
    still = np.zeros(robot.size)
    torques = np.empty((len(GROUPS), *plan.shape[1:]))
    weights = np.empty(plan.shape[1:])
    for index, (position, velocity, acceleration) in enumerate(zip(*plan, strict=True)):
        try:
            check_state(robot, position, velocity, acceleration)
        except SampleError as error:
            raise SampleError(f"point {index}: {error}") from None
        torques[:, index] = parameters.dot(
            regressor.compute(Motion.exact(position, velocity, acceleration, base))[0]
        )
        weights[index] = robot.dynamics_on(base or robot.fixed_base, position, still, still)[0].dot(
            links
        )
    parts = dict(zip(GROUPS, torques, strict=True))
    parts["inertia"] -= weights  # the links' rows hold both
    parts["gravity"] += weights
    return parts


@functools.lru_cache(maxsize=4)
def _group_masks(regressor: Regressor) -> Vector:
    """Return a row for each group, with ones at its parameters."""
    return 1.0 * (regressor.each("group") == np.array(GROUPS)[:, None])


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
