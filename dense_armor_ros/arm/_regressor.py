"""The regressor: the torque per unit of each parameter, in named blocks and SI units.

    torque = (URDF's parameters + learned corrections) @ rows(q, dq, ddq)

Torque is linear in the links' inertial parameters (Atkeson, An and Hollerbach 1986), and in the
drives' parameters of `_friction`. docs/checkpoints.md lists each block's feature.
"""

from __future__ import annotations

import itertools
import math
import threading
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

from dense_armor_ros._friction import COULOMB, SHARP_SPEED, SOFT_SPEED
from dense_armor_ros._robot.model import Robot, Vector
from dense_armor_ros.arm._filters import FILTERS, picking
from dense_armor_ros.arm._motion import Motion

DRIVE = (
    *("rotor_inertia", "viscous", "coulomb", "coulomb_soft", "hysteresis", "load_friction"),
    *("lag", "offset", "presliding", "spring"),
)
"""The blocks that have one parameter for each joint."""

COUPLED = DRIVE[:3]  # these also act across the last two joints, as they do in a geared wrist

_URDF_FILTER = picking("35 ms")  # for the URDF's own torque: a fair choice for any sensor
_LAGGING_FILTER = list(FILTERS).index("100 ms")  # its difference from the main one shows jerk


class _Tables(threading.local):
    """The rows and the drives' effects, for each thread. `compute` fills them through fixed views.

    Attributes:
        of: Views by name: blocks of the rows, and single effects or pairs of them.
    """

    def __init__(self, blocks: dict[str, slice], size: int, robot: Robot) -> None:
        rows, effects = np.zeros((size, robot.size)), np.ones((len(DRIVE), robot.size))
        coulomb, gears, seals = map(DRIVE.index, ("coulomb", "hysteresis", "presliding"))
        self.of = SimpleNamespace(
            **{name: rows[blocks[name]] for name in ("inertial", "filter_mix", "load")},
            **dict(zip(DRIVE, effects, strict=True)),
            tip=rows[robot.tip_parameters],
            coulombs=effects[coulomb : coulomb + 2].ravel(),  # the sharp one and the soft one
            hystereses=effects[gears : seals + 1 : seals - gears],
            rows=rows,
            flat_rows=rows.ravel(),
            flat_effects=effects.ravel(),
        )


class Regressor:
    """Computes a row for each parameter, with a column for each joint.

    Attributes:
        shapes, blocks: Each block's shape, and where its parameters are.
        size, learnable: The number of parameters; that of those before the load, the arm's own.
        nominal_error: The robot's, unless its effort limits have proved too low.
        offset_scale: The unit of offsets, in Nm. A wrist's sensor errs by more than its share.
        friction_masks: A row that marks all friction parameters, and one for the viscous ones.
        of_urdf: The parameters that give the URDF's own torque, to which all others are added.
    """

    def __init__(self, robot: Robot, nominal_error: Vector | None = None) -> None:
        """Lay out the blocks."""
        self.robot, joints = robot, robot.size
        self.nominal_error = robot.nominal_error if nominal_error is None else nominal_error
        self.offset_scale = np.sqrt(self.nominal_error * self.nominal_error.max())
        self.shapes: dict[str, tuple[int, ...]] = {
            "inertial": (joints, 10),
            "filter_mix": (len(FILTERS) - 1,),
            **dict.fromkeys(DRIVE, (joints,)),
            "wrist_coupling": (len(COUPLED), 2 * (joints > 1)),
            "load": (10,),
            "tare": (4,),
            "baseline": (2, joints),
        }
        ends = list(itertools.accumulate(map(math.prod, self.shapes.values()), initial=0))
        self.blocks = dict(zip(self.shapes, map(slice, ends, ends[1:]), strict=True))
        self.size, self.learnable = ends[-1], self.blocks["load"].start

        self.of_urdf = np.zeros(self.size)
        self.of_urdf[self.blocks["inertial"]] = robot.inertial.ravel()
        self.of_urdf[self.blocks["filter_mix"]] = _URDF_FILTER[1:] * robot.inertial.any()
        self.friction_masks = np.zeros((2, self.size))
        for name in (*COULOMB, "viscous", "load_friction"):
            self.friction_masks[:, self.blocks[name]] = [[1.0], [float(name == "viscous")]]
        self._per_width = np.kron([[1 / SHARP_SPEED], [1 / SOFT_SPEED]], np.eye(joints))
        self._tables = _Tables(self.blocks, self.size, robot)
        self._source, self._target = self._places()

    def compute(self, motion: Motion) -> tuple[Vector, Vector, Vector]:
        """Return the rows, the URDF's torque, and the mass matrix."""
        of, (position, velocity, accelerations, hysteresis) = self._tables.of, motion[:4]
        links, inertia = self.robot.dynamics(position, velocity, acceleration := accelerations[0])
        of.inertial[...] = links.T
        accelerations[1:].dot(inertia, of.filter_mix)
        self.robot.load_to_link.dot(of.tip, of.load)
        torque = self.of_urdf.dot(of.rows)

        of.rotor_inertia[...], of.viscous[...] = acceleration, velocity
        of.hystereses[...] = hysteresis
        np.tanh(self._per_width.dot(velocity), of.coulombs)
        np.multiply(abs(torque), of.coulomb, of.load_friction)
        np.multiply(inertia.diagonal(), accelerations[_LAGGING_FILTER], of.lag)
        np.subtract(position, self.robot.middle, of.spring)
        of.flat_rows[self._target] = of.flat_effects[self._source]
        return of.rows.copy(), torque, inertia

    def _places(self) -> NDArray[np.intp]:
        """Return which of the drives' effects goes where in the rows, as flat indices."""
        joints, start = self.robot.size, {name: part.start for name, part in self.blocks.items()}
        places = [
            (effect * joints + joint, (start[name] + joint) * joints + joint)
            for effect, name in enumerate(DRIVE)
            for joint in range(joints)
            if not (name == "spring" and self.robot.endless[joint])
        ]
        coupled = np.ndindex(self.shapes["wrist_coupling"])
        for row, (effect, side) in enumerate(coupled, start["wrist_coupling"]):
            places.append(((effect + 1) * joints - 1 - side, (row + 1) * joints - 2 + side))
        return np.array(places).T.copy()

    def named(self, parameters: Vector) -> dict[str, Vector]:
        """Return a view of each block, in its shape."""
        return {n: parameters[self.blocks[n]].reshape(shape) for n, shape in self.shapes.items()}

    def selector(self, **factors: Vector | float) -> Vector:
        """Return a row for each joint that sums its parameters in those blocks, times a factor."""
        rows = np.zeros((self.robot.size, self.size))
        for name, factor in factors.items():
            np.fill_diagonal(rows[:, self.blocks[name]], factor)
        return rows
