"""Express a residual, or a correction to the last link, at the tip frame."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dense_armor_ros._robot.model import Robot, Vector

# Most contacts are a force near the tip, so a moment counts as a force on a lever this long.
_LEVER = np.array([1.0, 1.0, 1.0, 0.07, 0.07, 0.07])  # m
_DAMPING = 0.005  # m
_LIGHTEST = 0.02  # kg; the centre of a lighter load is noise


class Payload(NamedTuple):
    """A load beyond the URDF.

    Attributes:
        mass: In kg; negative if the arm is lighter than its URDF.
        com: The centre of mass in the tip frame, in m; zero for a load under 20 g.
    """

    mass: float
    com: Vector


def wrench_at_tip(robot: Robot, position: Vector, residual: Vector) -> Vector:
    """Find the force and moment on the tip, in its axes, that the joints are resisting.

    Damping bounds the force by `|residual| / (2 * _DAMPING)`, even in a singular pose.
    """
    jacobian = robot.tip_jacobian(position) * _LEVER[:, None]
    damped = jacobian @ jacobian.T + _DAMPING**2 * np.eye(6)
    return -_LEVER * np.linalg.solve(damped, jacobian @ residual)


def payload_at_tip(robot: Robot, parameters: Vector) -> Payload:
    """Read the load from the correction to the inertial parameters of the tip's link."""
    first = robot.tip_parameters.start
    mass = parameters.item(first)
    if -_LIGHTEST < mass < _LIGHTEST:
        return Payload(mass, np.zeros(3))
    return Payload(mass, robot.tip_placement.actInv(parameters[first + 1 : first + 4] / mass))
