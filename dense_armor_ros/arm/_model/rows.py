"""Write the regressor's rows for one state of motion. This module is compiled."""

import math

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.model import Robot
from dense_armor_ros.arm._signals.filters import FILTERS
from dense_armor_ros.arm._signals.friction import SHARP_SPEED, SOFT_SPEED
from dense_armor_ros.arm._signals.motion import Motion

DRIVE = (
    *("rotor_inertia", "viscous", "coulomb", "coulomb_soft", "hysteresis", "load_friction"),
    *("lag", "offset", "presliding", "spring"),
)
"""The blocks that have one parameter for each joint."""

COUPLED = DRIVE[:3]  # these also act across the last two joints, as they do in a geared wrist

_LAGGING_FILTER = list(FILTERS).index("100 ms")  # its difference from the main one shows jerk


class RowWriter:
    """Knows at which row each block starts. It keeps no state, so threads can share it."""

    def __init__(self, robot: Robot, blocks: dict[str, slice], of_urdf: Vector) -> None:
        """Take the regressor's layout, and the parameters that give the URDF's own torque."""
        self._robot, self._of_urdf, self._load_to_link = robot, of_urdf, robot.load_to_link
        self._middle, self._has_spring = robot.middle, 1.0 - robot.endless
        start = {name: block.start for name, block in blocks.items()}
        self._tip, self._load = robot.tip_parameters.start, start["load"]
        self._filter_mix, self._lag = start["filter_mix"], start["lag"]
        self._rotor_inertia, self._viscous = start["rotor_inertia"], start["viscous"]
        self._coulomb, self._coulomb_soft = start["coulomb"], start["coulomb_soft"]
        self._hysteresis, self._presliding = start["hysteresis"], start["presliding"]
        self._load_friction, self._offset = start["load_friction"], start["offset"]
        self._spring, self._coupling = start["spring"], start["wrist_coupling"]
        self._coupled = [start[name] for name in COUPLED]

    def write(self, motion: Motion) -> tuple[Vector, Vector, Vector]:
        """Return the rows, the URDF's torque, and the mass matrix."""
        position, velocity, accelerations = motion.position, motion.velocity, motion.accelerations
        links, inertia = self._robot.dynamics(position, velocity, accelerations[0])
        all_rows = rows = np.zeros((len(self._of_urdf), len(position)))
        urdf_torque = torque = np.empty(len(position))
        filtered, mass = accelerations, inertia  # typed once for both calls, when compiled
        self._write_rigid_bodies(rows, torque, links, filtered, mass)
        self._write_drives(rows, torque, position, velocity, filtered, motion.hysteresis, mass)
        return all_rows, urdf_torque, inertia

    def _write_rigid_bodies(
        self, rows: Vector, torque: Vector, links: Vector, accelerations: Vector, inertia: Vector
    ) -> None:
        """Write the links, the mix of filters and the load, and the URDF's torque from those."""
        joints, of_urdf, load_to_link = len(torque), self._of_urdf, self._load_to_link
        for j in range(joints):
            urdf = 0.0
            for row in range(10 * joints):
                rows[row, j] = value = links[j, row]
                urdf += of_urdf[row] * value
            for other in range(1, len(accelerations)):
                row, value = self._filter_mix + other - 1, 0.0
                for k in range(joints):
                    value += inertia[k, j] * accelerations[other, k]
                rows[row, j] = value
                urdf += of_urdf[row] * value
            torque[j] = urdf
            for row in range(10):
                value = 0.0
                for k in range(10):
                    value += load_to_link[row, k] * links[j, self._tip + k]
                rows[self._load + row, j] = value

    def _write_drives(
        self,
        rows: Vector,
        torque: Vector,
        position: Vector,
        velocity: Vector,
        accelerations: Vector,
        hysteresis: Vector,
        inertia: Vector,
    ) -> None:
        joints = len(torque)
        for j in range(joints):
            sliding = math.tanh(velocity[j] / SHARP_SPEED)
            rows[self._rotor_inertia + j, j] = accelerations[0, j]
            rows[self._viscous + j, j] = velocity[j]
            rows[self._coulomb + j, j] = sliding
            rows[self._coulomb_soft + j, j] = math.tanh(velocity[j] / SOFT_SPEED)
            rows[self._hysteresis + j, j] = hysteresis[0, j]
            rows[self._presliding + j, j] = hysteresis[1, j]
            rows[self._load_friction + j, j] = abs(torque[j]) * sliding
            rows[self._lag + j, j] = inertia[j, j] * accelerations[_LAGGING_FILTER, j]
            rows[self._offset + j, j] = 1.0
            rows[self._spring + j, j] = self._has_spring[j] * (position[j] - self._middle[j])
        if joints > 1:
            row, second_last, last = self._coupling, joints - 2, joints - 1
            for start in self._coupled:
                rows[row, second_last] = rows[start + last, last]
                rows[row + 1, last] = rows[start + second_last, second_last]
                row += 2
