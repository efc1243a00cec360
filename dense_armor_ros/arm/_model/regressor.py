"""The regressor: the torque per unit of each parameter, in named blocks and SI units.

    torque = (URDF's parameters + learned corrections) @ rows(q, dq, ddq)

Torque is linear in the links' inertial parameters (Atkeson, An and Hollerbach 1986), and in the
drives' parameters of `_friction`. docs/checkpoints.md lists each block's feature.
"""

from __future__ import annotations

import itertools
import math

import numpy as np
from numpy.typing import NDArray

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.model import Robot
from dense_armor_ros.arm._model.rows import COUPLED, DRIVE, RowWriter
from dense_armor_ros.arm._signals.filters import FILTERS, picking
from dense_armor_ros.arm._signals.friction import COULOMB
from dense_armor_ros.arm._signals.motion import Motion

_URDF_FILTER = picking("35 ms")  # for the URDF's own torque: a fair choice for any sensor


class Regressor:
    """Computes a row for each parameter, with a column for each joint.

    Attributes:
        shapes, blocks: Each block's shape, and where its parameters are.
        size, learnable: The number of parameters; that of those before the load, the arm's own.
        nominal_error: The robot's, unless its effort limits have proved too low.
        offset_scale: The unit of offsets, in Nm. A wrist's sensor errs by more than its share.
        friction_masks: A row that marks all friction parameters, and one for the viscous ones.
        writer: What `compute` calls.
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
        self.writer = RowWriter(robot, self.blocks, self.of_urdf)

    def compute(self, motion: Motion) -> tuple[Vector, Vector, Vector]:
        """Return the rows, the URDF's torque, and the mass matrix."""
        return self.writer.write(motion)

    def indices(self, *blocks: str) -> NDArray[np.intp]:
        """Return where the parameters of those blocks are."""
        every = np.arange(self.size)
        return np.concatenate([every[self.blocks[name]] for name in blocks])

    def named(self, parameters: Vector) -> dict[str, Vector]:
        """Return a view of each block, in its shape."""
        return {n: parameters[self.blocks[n]].reshape(shape) for n, shape in self.shapes.items()}

    def selector(self, **factors: Vector | float) -> Vector:
        """Return a row for each joint that sums its parameters in those blocks, times a factor."""
        rows = np.zeros((self.robot.size, self.size))
        for name, factor in factors.items():  # the diagonal of that block
            rows.ravel()[self.blocks[name].start :: self.size + 1] = factor
        return rows
