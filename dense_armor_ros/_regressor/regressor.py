"""The regressor: the torque per unit of each parameter, in named blocks and SI units.

    torque = (URDF's parameters + learned corrections) @ rows(q, dq, ddq)

Torque is linear in the links' inertial parameters (Atkeson, An and Hollerbach 1986), and in the
joints' own. Each block holds the parameters of one of the `terms`.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._regressor.rows import RowWriter
from dense_armor_ros._regressor.terms import TERMS, Scales
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._signals.filters import picking
from dense_armor_ros._signals.motion import Motion

_URDF_FILTER = picking("35 ms")  # for the URDF's own torque: a fair choice for any sensor


class Regressor:
    """Computes a row for each parameter, with a column for each joint.

    Attributes:
        terms, joint_terms: All terms, the arm's own first; those with one parameter a joint.
        shapes, blocks: Each term's shape, and where its parameters are.
        stddev, drift: Each parameter's prior, and the share of that by which it drifts.
        prior_mean: Zero, but for the drives of a MuJoCo model.
        size, learnable: The number of parameters; that of those before the load, the arm's own.
        looking_ahead: Where those are that only predictions use.
        from_samples: Where those are that single samples always correct: none of them an inertia.
        scaling_force: Where the gears' losses are, which scale every estimate of a force.
        but_delay: A row that marks all parameters but the delays.
        is_redundant: Marks those of a rare term that has several parameters for one joint.
        nominal_error: The robot's, unless its effort limits have proved too low.
        offset_scale: The unit of offsets, in Nm. A wrist's sensor errs by more than its share.
        friction_masks: A row that marks all friction parameters, and one for the viscous ones.
        writer: What `compute` calls.
        of_urdf: The parameters that give the URDF's own torque, to which all others are added.
    """

    def __init__(self, robot: Robot, nominal_error: Vector | None = None) -> None:
        """Lay out the blocks."""
        self.robot = robot
        self.nominal_error = robot.nominal_error if nominal_error is None else nominal_error
        self.offset_scale = np.sqrt(self.nominal_error * self.nominal_error.max())
        # Those that look ahead come last among the arm's own, and so lie side by side.
        self.terms = sorted(TERMS, key=lambda term: (not term.of_arm, term.looks_ahead))
        if len({term.name for term in TERMS}) < len(TERMS):
            raise ValueError("two terms have the same name")
        self.joint_terms = [term for term in self.terms if term.feature]

        scales = Scales(robot, self.nominal_error, robot.speed_limit)
        priors = {term.name: term.stddev(scales) for term in self.terms}
        self.shapes = {name: stddev.shape for name, stddev in priors.items()}
        sizes = [math.prod(shape) for shape in self.shapes.values()]
        ends = list(itertools.accumulate(sizes, initial=0))
        self.blocks = dict(zip(self.shapes, map(slice, ends, ends[1:]), strict=True))
        self.size = ends[-1]
        self.learnable = len(self.indices(*(term.name for term in self.terms if term.of_arm)))
        self.looking_ahead = slice(int(self.each("looks_ahead").argmax()), self.learnable)
        of_drives = np.isin(self.each("group"), ("friction", "offset"))
        self.from_samples = np.flatnonzero(of_drives | self.each("looks_ahead"))
        self.scaling_force = np.flatnonzero(self.each("scales_force"))
        self.but_delay = 1.0 * (self.each("name") != "delay")
        of_one_joint = np.isin(self.each("name"), [term.name for term in self.joint_terms])
        self.is_redundant = (self.each("widening") > 1.0) & ~of_one_joint
        self.stddev = np.concatenate([stddev.ravel() for stddev in priors.values()])
        self.drift = self.each("drift")

        self.prior_mean = np.zeros(self.size)
        drives = [robot.urdf.drives.get(name, [0.0] * 3) for name in robot.names]
        self.prior_mean[self.indices("rotor_inertia", "viscous", "coulomb")] = np.ravel(drives, "F")

        self.of_urdf = np.zeros(self.size)
        self.of_urdf[self.blocks["inertial"]] = robot.inertial.ravel()
        self.of_urdf[self.blocks["filter_mix"]] = _URDF_FILTER[1:] * robot.inertial.any()
        self.friction_terms = [term for term in self.joint_terms if term.group == "friction"]
        self.friction_masks = np.zeros((2, self.size))
        self.friction_masks[0, self.indices(*(term.name for term in self.friction_terms))] = 1.0
        self.friction_masks[1, self.blocks["viscous"]] = 1.0
        features = {term.name: term.feature for term in self.joint_terms}
        coupled = tuple(term.name for term in self.terms if term.coupled)
        self.writer = RowWriter(robot, self.blocks, features, coupled, self.of_urdf)

    def each(self, attribute: str) -> NDArray[Any]:
        """Return an attribute of the terms, once for each of their parameters."""
        sizes = [math.prod(shape) for shape in self.shapes.values()]
        return np.repeat([getattr(term, attribute) for term in self.terms], sizes)

    def compute(self, motion: Motion) -> tuple[Vector, Vector, Vector]:
        """Return the rows, the URDF's torque, and the mass matrix."""
        sample = self.writer.write(motion)
        return sample.rows, sample.urdf, sample.inertia

    def indices(self, *blocks: str) -> NDArray[np.intp]:
        """Return where the parameters of those blocks are."""
        every = np.arange(self.size)
        return np.concatenate([every[self.blocks[name]] for name in blocks])

    def named(self, parameters: Vector) -> dict[str, Vector]:
        """Return a view of each block, in its shape."""
        return {n: parameters[self.blocks[n]].reshape(shape) for n, shape in self.shapes.items()}

    def picker(self, block: str) -> Vector:
        """Return a row for each of a block's parameters that picks it out."""
        own = self.blocks[block]
        return np.eye(own.stop - own.start, self.size, own.start)

    def selector(self, **factors: Vector | float) -> Vector:
        """Return a row for each joint that sums its parameters in those blocks, times a factor."""
        rows = np.zeros((self.robot.size, self.size))
        for name, factor in factors.items():  # the diagonal of that block
            rows.ravel()[self.blocks[name].start :: self.size + 1] = factor
        return rows

    def friction_rows(self, signals: Mapping[str, Vector | float]) -> Vector:
        """Return a row for each joint that gives its friction, at those values of the signals."""
        features = {
            term.name: math.prod(signals[name] for name in term.feature)
            for term in self.friction_terms
        }
        return self.selector(**features)
