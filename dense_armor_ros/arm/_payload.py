"""The load at the tip: its value, and what the cell has announced of it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dense_armor_ros._robot.model import Robot, Vector

_LEAST_MASS_FOR_CENTRE = 0.02  # kg: the centre of a lighter load is noise
_LIGHT_LOAD = 0.012  # of the arm's mass: what the URDF's own errors may look like at the tip
_TOLERANCE = 0.1  # of its mass by which an announcement may be off, beyond a light load
ANNOUNCEMENT_TIME = 2.0  # s within which an announced load arrives: grippers close before they lift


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


class Expectation(NamedTuple):
    """What is expected of the load.

    Attributes:
        seconds: For which a change is still expected, and so is no contact.
        mass, com: The latest announcement, as long as it holds.
        bias: By how much the load weighed more than announced, before that announcement.
    """

    seconds: float = 0.0
    mass: float | None = None
    com: list[float] | None = None
    bias: float = 0.0

    def agrees_with(self, mass: float, light: float) -> bool:
        """Tell whether a mass that has been weighed is the announced one."""
        announced = self.mass or 0.0
        error = min(abs(mass - announced), abs(mass - self.bias - announced))
        return error < _TOLERANCE * announced + light
