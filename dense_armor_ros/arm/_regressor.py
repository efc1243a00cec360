"""The regressor: the torque per unit of each parameter, in named blocks and SI units."""

from __future__ import annotations

import itertools
import math
import threading
from types import SimpleNamespace

import numpy as np
from numpy.typing import NDArray

from dense_armor_ros._robot.model import Robot, Vector
from dense_armor_ros.arm import _constants as c
from dense_armor_ros.arm._differentiator import Motion
from dense_armor_ros.arm._filters import ALTERNATIVES

COULOMB = ("coulomb", "coulomb_soft", "hysteresis", "presliding")
"""The blocks that add up to the Coulomb friction of a joint at speed."""

_COUPLED = 3  # the first blocks of a drive also act across the last two joints, in a geared wrist


class _Tables(threading.local):
    """The rows and the drives' effects, for each thread. `compute` fills them through fixed views.

    Attributes:
        of: Views by name: blocks of the rows, and single effects or pairs of them.
    """

    def __init__(self, blocks: dict[str, slice], size: int, robot: Robot) -> None:
        rows, effects = np.zeros((size, robot.size)), np.ones((len(c.DRIVE), robot.size))
        coulomb, gears, seals = map(list(c.DRIVE).index, ("coulomb", "hysteresis", "presliding"))
        self.of = SimpleNamespace(
            **{name: rows[blocks[name]] for name in ("inertial", "filter_mix", "load")},
            **dict(zip(c.DRIVE, effects, strict=True)),
            tip=rows[robot.tip_parameters],
            coulombs=effects[coulomb : coulomb + 2].ravel(),  # the sharp one and the soft one
            sides=effects[gears : seals + 1 : seals - gears],
            rows=rows,
            flat_rows=rows.ravel(),
            flat_effects=effects.ravel(),
        )


class Regressor:
    """Computes a row for each parameter, with a column for each joint.

    Attributes:
        shapes, blocks: Each block's shape, and where its parameters are.
        size, learnable: The number of parameters; that of those before the load, the arm's own.
        unit: Each joint's nominal error, in Nm.
        of_urdf: The parameters that give the URDF's own torque, to which all others are added.
    """

    def __init__(self, robot: Robot, unit: Vector | None = None) -> None:
        """Lay out the blocks."""
        self.robot, joints = robot, robot.size
        self.unit = c.NOMINAL_ERROR * robot.strength if unit is None else unit
        self.shapes: dict[str, tuple[int, ...]] = {
            "inertial": (joints, 10),
            "filter_mix": (ALTERNATIVES,),
            **dict.fromkeys(c.DRIVE, (joints,)),
            "wrist_coupling": (_COUPLED, 2 * (joints > 1)),
            "load": (10,),
            "tare": (4,),
            "baseline": (2, joints),
        }
        ends = list(itertools.accumulate(map(math.prod, self.shapes.values()), initial=0))
        self.blocks = dict(zip(self.shapes, map(slice, ends, ends[1:]), strict=True))
        self.size, self.learnable = ends[-1], self.blocks["load"].start

        self.of_urdf = np.zeros(self.size)
        self.of_urdf[self.blocks["inertial"]] = robot.inertial.ravel()
        self.of_urdf[self.blocks["filter_mix"]][c.PLAIN] = robot.inertial.any()
        self._from_brisk = self.of_urdf[self.blocks["filter_mix"]] - np.eye(ALTERNATIVES)[c.BRISK]
        self._per_width = np.kron([[1 / c.SHARP], [1 / c.SOFT]], np.eye(joints))
        self._tables = _Tables(self.blocks, self.size, robot)
        self._source, self._target = self._places()

    def compute(self, motion: Motion) -> tuple[Vector, Vector, Vector]:
        """Return the rows, the URDF's torque, and the mass matrix."""
        of, (position, velocity, accelerations, sides) = self._tables.of, motion[:4]
        links, inertia = self.robot.dynamics(position, velocity, acceleration := accelerations[0])
        of.inertial[...] = links.T
        accelerations[1:].dot(inertia, of.filter_mix)
        self.robot.load_to_link.dot(of.tip, of.load)
        torque = self.of_urdf.dot(of.rows)

        of.rotor_inertia[...], of.viscous[...], of.sides[...] = acceleration, velocity, sides
        np.tanh(self._per_width.dot(velocity), of.coulombs)
        np.multiply(abs(torque), of.coulomb, of.load_friction)
        np.multiply(inertia.diagonal(), accelerations[1 + c.SLOW], of.lag)
        np.subtract(position, self.robot.middle, of.spring)
        of.flat_rows[self._target] = of.flat_effects[self._source]
        return of.rows.copy(), torque, inertia

    def _places(self) -> NDArray[np.intp]:
        """Return which of the drives' effects goes where in the rows, as flat indices."""
        joints, start = self.robot.size, {name: part.start for name, part in self.blocks.items()}
        places = [
            (effect * joints + joint, (start[name] + joint) * joints + joint)
            for effect, name in enumerate(c.DRIVE)
            for joint in range(joints)
            if not (name == "spring" and self.robot.endless[joint])
        ]
        coupled = np.ndindex(self.shapes["wrist_coupling"])
        for row, (effect, side) in enumerate(coupled, start["wrist_coupling"]):
            places.append(((effect + 1) * joints - 1 - side, (row + 1) * joints - 2 + side))
        return np.array(places).T.copy()

    def mix(self, parameters: Vector) -> Vector:
        """Return weights on the accelerations, for the learned mix less the brisk filter."""
        return np.concatenate(([0.0], parameters[self.blocks["filter_mix"]] + self._from_brisk))

    def named(self, parameters: Vector) -> dict[str, Vector]:
        """Return a view of each block, in its shape."""
        return {n: parameters[self.blocks[n]].reshape(shape) for n, shape in self.shapes.items()}

    def selector(self, **factors: Vector | float) -> Vector:
        """Return a row for each joint that sums its parameters in those blocks, times a factor."""
        rows = np.zeros((self.robot.size, self.size))
        for name, factor in factors.items():
            np.fill_diagonal(rows[:, self.blocks[name]], factor)
        return rows
