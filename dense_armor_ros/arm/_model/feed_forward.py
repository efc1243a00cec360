"""The torques that a planned motion needs, by the physical model."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.declare import unknown
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.ranges import ABSURD, check_state
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._model.physical import physically_consistent
from dense_armor_ros.arm._signals.friction import COULOMB
from dense_armor_ros.arm._signals.motion import Motion
from dense_armor_ros.errors import SampleError

TERMS = ("inertia", "gravity", "friction", "payload", "offset")
_BLOCKS = {  # what each term holds, beside the links
    "inertia": ("rotor_inertia",),
    "gravity": (),
    "friction": (*COULOMB, "viscous", "load_friction", "wrist_coupling"),
    "payload": ("load",),
    "offset": ("offset", "spring"),
}


def known_terms(terms: Iterable[str]) -> tuple[str, ...]:
    """Check the names of terms, typed in any case."""
    listed = terms if isinstance(terms, Iterable) and not isinstance(terms, str) else [terms]
    typed = tuple(str(term).strip().lower() for term in listed)
    for term in typed:
        if term not in TERMS:
            raise unknown("term", term, TERMS)
    return typed


def feed_forward(
    model: Model, plan: Vector, terms: Iterable[str] | None = None, payload: Any = None
) -> Vector:
    """Return a row of torques for each point. `plan` holds positions, velocities, accelerations."""
    regressor, robot = model.regressor, model.regressor.robot
    terms = TERMS if terms is None else known_terms(terms)
    whole = physically_consistent(model).copy()
    if payload is not None:
        whole[regressor.blocks["load"]] = _load(robot, payload)
    chosen = np.zeros_like(whole)
    links = robot.inertial.ravel() + whole[regressor.blocks["inertial"]]
    for block in (regressor.blocks[name] for term in terms for name in _BLOCKS[term]):
        chosen[block] = whole[block]
    inertia, gravity, still = "inertia" in terms, "gravity" in terms, np.zeros(robot.size)
    chosen[regressor.blocks["inertial"]] = inertia * links

    torques = np.empty(plan.shape[1:])
    for index, point in enumerate(zip(*plan, strict=True)):
        try:
            check_state(robot, *point)
        except SampleError as error:
            raise SampleError(f"point {index}: {error}") from None
        torques[index] = chosen.dot(regressor.compute(Motion.exact(*point))[0])
        if gravity != inertia:  # the links' rows hold both
            weight = robot.dynamics(point[0], still, still)[0].dot(links)
            torques[index] += weight if gravity else -weight
    return torques


def _load(robot: Robot, payload: Any) -> Vector:
    """Return the ten parameters of a point mass: kilograms, or those and a centre."""
    try:
        mass, centre = payload if isinstance(payload, tuple | list) else (payload, np.zeros(3))
        mass, centre = float(mass), np.array(centre, float).reshape(3)
        if abs(mass) < ABSURD * robot.masses.sum() and abs(centre).max() < ABSURD * robot.reach:
            return mass * np.linalg.solve(robot.load_to_link.T, robot.kilogram_at(centre))
    except (TypeError, ValueError):
        pass
    raise SampleError(f"payload must be a mass in kg, or a Payload(mass, com), not {payload!r}")
