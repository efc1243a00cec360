"""The load at the tip: its value, and how finely the arm can weigh it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._regressor.terms import LOAD_SHAPE
from dense_armor_ros._robot.model import Robot
from dense_armor_ros.arm._forces.contact import cable_variance
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.model import Model

_LEAST_MASS_FOR_CENTRE = 0.02  # kg: the centre of a lighter load is noise
_LIGHT_LOAD = 0.012  # of the arm's mass: what the URDF's own errors may look like at the tip
_FRICTION_ERROR = 0.2  # of a joint's friction: what a second of weighing cannot tell from weight
_RESOLUTION = 2.0  # standard deviations


class Payload(NamedTuple):
    """A load beyond the URDF.

    Attributes:
        mass: In kg; negative if the arm is lighter than its URDF.
        com: The centre of mass in the tip frame, in m; zero for a load under 20 g.
    """

    mass: float
    com: Vector

    @classmethod
    def of(cls, load: Vector) -> Payload:
        """Read it from the mass and the first moment."""
        mass = load.item(0)
        return cls(mass, load[1:4] / mass if abs(mass) >= _LEAST_MASS_FOR_CENTRE else np.zeros(3))


def light_load(robot: Robot) -> float:
    """Return the mass in kg below which a change of the load may be an error of the model."""
    return float(_LIGHT_LOAD * robot.masses.sum())


def can_be_carried(robot: Robot, load: Vector) -> bool:
    """Tell whether a load's mass and first moments amount to less than the arm's own mass.

    Its inertia is left out: that also takes up the lag of the filters and of elastic joints.
    """
    return bool(np.linalg.norm((load / LOAD_SHAPE)[:4]) < robot.masses.sum())


def mass_resolution(model: Model, block: Block) -> float:
    """Return the change of the load, in kg, that the arm can resolve in the pose of this block."""
    error = (
        model.noise.in_steady_motion(0.0) ** 2 + (_FRICTION_ERROR * model.stiction.expected) ** 2
    )
    per_kg = block.rows[:, model.regressor.blocks["load"].start]
    return _RESOLUTION / math.sqrt(per_kg.dot(per_kg / (error + cable_variance(model))) + 1e-12)
