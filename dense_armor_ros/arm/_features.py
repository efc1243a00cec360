"""The physical effects in which the torque is linear, and how large each is expected to be."""

from __future__ import annotations

import numpy as np

from dense_armor_ros._robot.model import Robot, Vector
from dense_armor_ros.arm._kinematics import ALTERNATIVES, PLAIN, QUIET, SLOW, Kinematics

UNIT = 0.005
"""A joint's nominal error, as a share of its effort limit."""

# Prior standard deviations. Friction and offsets are in units of the nominal error.
_LINK_MASS = 0.025  # of the link's mass
_LINK_SHAPE = np.array([1.0] + 3 * [0.2] + 6 * [0.04])  # mass, first moments, inertias per kg
_TIP_MASS = 0.12  # of the arm's mass
_TIP_SHAPE = np.array([1.0] + 3 * [0.1] + 6 * [0.01])
_FILTER_MIX = 2.0
_OWN_LAG = 0.3
_OFFSET = 1.0
_FRICTION = 2.0
_MINOR = 0.5
_ROTOR = 0.4

_SHARP, _SOFT = 0.03, 0.25  # rad/s or m/s over which Coulomb friction sets in
_OWN = 8  # effects per joint, in the order of `compute`
_COUPLED = 3  # the first of these also act across the last two joints, as in a geared wrist


class Features:
    """One row for each parameter of the correction, one column for each joint, in Nm per unit.

    The rows are: ten inertial parameters a link; the mix of acceleration filters; each joint's own
    effects; the wrist's coupling.

    Attributes:
        strength, unit: Each joint's effort limit and nominal error, in Nm.
        prior: Each parameter's standard deviation before any data.
        matrix: The features of the latest state; each computation overwrites it.
        inertia: The mass matrix of that state.
    """

    def __init__(self, robot: Robot, strength: Vector) -> None:
        """Lay out the matrix, and derive the prior from the masses and each joint's strength."""
        self._robot, size = robot, robot.size
        self.strength, self.unit = strength, UNIT * strength
        mix, own = 10 * size, 10 * size + ALTERNATIVES
        coupled = own + _OWN * size
        wrist = size > 1
        self.matrix = matrix = np.zeros((coupled + 2 * _COUPLED * wrist, size))
        self._links, self._mix = matrix[:mix].T, matrix[mix:own]
        self.inertia = np.zeros((size, size))
        self._agreement = np.zeros((ALTERNATIVES, size))
        self._own = np.zeros((_OWN, size))
        self._own[-1] = 1.0
        self._rotor, self._viscous, self._sharp, self._soft, *rest = self._own
        self._direction, self._loaded, self._lag, _ = rest
        self._coulomb = self._own[2:4].reshape(-1)
        self._steepness = np.repeat([1 / _SHARP, 1 / _SOFT], size)

        # Where each joint's own effects go in the matrix, as flat indices.
        effect, joint = np.divmod(np.arange(_OWN * size), size)
        source, target = effect * size + joint, (own + effect * size + joint) * size + joint
        if wrist:
            effect, side = np.divmod(np.arange(2 * _COUPLED), 2)
            source = np.r_[source, effect * size + size - 1 - side]
            target = np.r_[target, (coupled + 2 * effect + side) * size + size - 2 + side]
        self._source, self._target = source, target
        self._flat, self._own_flat = matrix.reshape(-1), self._own.reshape(-1)

        inertial = np.ravel([link.toDynamicParameters() for link in robot.model.inertias][1:])
        masses = inertial[::10]
        self._of_urdf, self._rigid = np.r_[inertial, np.arange(ALTERNATIVES) == PLAIN], matrix[:own]
        links = np.outer(_LINK_MASS * np.maximum(masses, 0.1 * masses.mean()), _LINK_SHAPE).ravel()
        links[robot.tip_parameters] = _TIP_MASS * masses.sum() * _TIP_SHAPE
        unit, speed = self.unit, robot.speed
        effects = np.array(
            [
                _ROTOR * unit / speed,
                _FRICTION * unit / speed,
                _FRICTION * unit,
                _MINOR * unit,
                _MINOR * unit,
                _MINOR * unit / (0.3 * strength),
                np.full(size, _OWN_LAG),
                _OFFSET * unit,
            ]
        )
        self.prior = np.r_[
            links,
            np.full(ALTERNATIVES, _FILTER_MIX),
            effects.ravel(),
            0.5 * effects[: _COUPLED * wrist, -2:].ravel(),
        ]
        self._of_coulomb = slice(own + 2 * size, own + 5 * size)
        self._of_drive = np.zeros(len(matrix), bool)
        self._of_drive[own : coupled - 2 * size] = self._of_drive[coupled:] = True

    def widened(self, roughness: float) -> Vector:
        """Return factors on the prior: `roughness` for friction and rotors, and 1 elsewhere."""
        return np.where(self._of_drive, roughness, 1.0)

    def coulomb(self, parameters: Vector) -> Vector:
        """Return each joint's Coulomb friction."""
        return parameters[self._of_coulomb].reshape(3, -1).sum(0)

    def of_motion(self, motion: Kinematics, still: bool) -> Vector:
        """Compute the features of a measured state, and return the URDF's torque.

        A standing arm's acceleration is mostly noise, which says nothing of the filters' mix.
        """
        acceleration, alternatives = motion.acceleration, motion.alternatives
        if still:
            acceleration, alternatives = acceleration + alternatives[QUIET], self._agreement
        return self.compute(
            motion.position, motion.velocity, acceleration, motion.direction, alternatives
        )

    def compute(
        self,
        position: Vector,
        velocity: Vector,
        acceleration: Vector,
        direction: Vector,
        alternatives: Vector,
    ) -> Vector:
        """Fill in `matrix`, and return the URDF's torque."""
        regressor, inertia = self._robot.dynamics(position, velocity, acceleration)
        self._links[:], self.inertia = regressor, inertia
        alternatives.dot(inertia, self._mix)
        torque = self._of_urdf.dot(self._rigid)

        self._rotor[:] = acceleration
        self._viscous[:] = self._sharp[:] = self._soft[:] = velocity
        np.tanh(self._coulomb * self._steepness, self._coulomb)
        self._direction[:] = direction
        np.multiply(abs(torque), self._sharp, self._loaded)
        np.multiply(inertia.diagonal(), alternatives[SLOW], self._lag)
        self._flat[self._target] = self._own_flat[self._source]
        return torque

    def of_plan(self, position: Vector, velocity: Vector, acceleration: Vector) -> Vector:
        """Compute the same for an exact state, where no filter disagrees with another."""
        direction = np.tanh(velocity / _SHARP)
        return self.compute(position, velocity, acceleration, direction, self._agreement)
