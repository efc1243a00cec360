"""What the formats have in common."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._regressor.terms import Term
from dense_armor_ros._robot.bodies import pseudo_inertia
from dense_armor_ros.arm._internal import Model, physically_consistent

EXPORTED = "<!-- Written by torques export. -->"
"""Ends each XML document, so that it can be told from a user's own."""


def loaded_links(model: Model) -> list[Vector]:
    """Return each joint's body as a pseudo-inertia in its frame, with the payload in the tip's."""
    robot = model.regressor.robot
    learned = model.regressor.named(physically_consistent(model))
    parameters = (robot.inertial + learned["inertial"]).ravel()
    parameters[robot.tip_parameters] += learned["load"] @ robot.load_to_link
    return [pseudo_inertia(link) for link in parameters.reshape(-1, 10)]


def drive_terms(model: Model) -> list[Term]:
    """Return the terms that each joint has, and that belong to the arm and not to its signals."""
    return [term for term in model.regressor.joint_terms if term.group]


def drive_coefficients(model: Model) -> dict[str, Vector]:
    """Return each joint's coefficients of the equation in docs/model.md."""
    robot = model.regressor.robot
    learned = model.regressor.named(physically_consistent(model))
    found: dict[str, Vector] = {}
    for term in drive_terms(model):
        key = term.exported_as or term.name
        has_signal = ~robot.endless if "angle" in term.feature else True
        found[key] = found.get(key, 0.0) + learned[term.name] * has_signal
    coupled = np.zeros((3, robot.size))
    coupled[:, robot.size - learned["wrist_coupling"].shape[1] :] = learned["wrist_coupling"]
    return found | {
        "middle": robot.middle,
        "coupled_viscous": coupled[1],
        "coupled_coulomb": coupled[2],
    }


def words(numbers: ArrayLike) -> str:
    """Write numbers for an XML attribute."""
    return " ".join(f"{number + 0.0:.12g}" for number in np.ravel(numbers))
