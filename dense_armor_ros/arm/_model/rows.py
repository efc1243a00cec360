"""Write the regressor's rows for one state of motion. This module is compiled."""

import math

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.model import Robot
from dense_armor_ros.arm._signals.filters import FILTERS
from dense_armor_ros.arm._signals.friction import SHARP_SPEED, SOFT_SPEED
from dense_armor_ros.arm._signals.motion import Motion

SIGNALS = {
    "one": "1.0",
    "angle": "(q - middle)",
    "velocity": "v",
    "speed": "std::fabs(v)",
    "acceleration": "a",
    "direction": "std::tanh(v / sharp_speed)",
    "soft_direction": "std::tanh(v / soft_speed)",
    "gear_travel": "std::tanh(v / sharp_speed)",
    "presliding_travel": "std::tanh(v / breakaway_speed)",
    "urdf_load": "std::fabs(urdf_torque)",
    "lagging_torque": "0.0",
}
"""What a joint's features are products of, each with its value on a planned motion, in C++."""

HARMONICS = 4
"""Of a joint's angle, that make up a counterbalance's torque. Part of the checkpoint's format."""

_LAGGING_FILTER = list(FILTERS).index("100 ms")  # its difference from the main one shows jerk


class RowWriter:
    """Knows at which row each term starts. It keeps no state, so threads can share it."""

    def __init__(
        self,
        robot: Robot,
        blocks: dict[str, slice],
        features: dict[str, tuple[str, ...]],
        coupled: tuple[str, ...],
        of_urdf: Vector,
    ) -> None:
        """Take the regressor's layout, and the parameters that give the URDF's own torque."""
        self._robot = robot
        self._of_urdf = of_urdf
        self._load_to_link = robot.load_to_link
        self._middle = robot.middle
        self._has_stops = 1.0 - robot.endless
        self._tip = robot.tip_parameters.start
        self._load = blocks["load"].start
        self._filter_mix = blocks["filter_mix"].start
        self._coupling = blocks["wrist_coupling"].start
        self._imu_bias = blocks["imu_bias"]
        self._counterbalance = blocks["counterbalance"].start
        self._bearing_joint = robot.bearing_joint
        self._coupled = [blocks[name].start for name in coupled]
        self._starts = np.array([blocks[name].start for name in features], np.intp)
        factors = np.zeros((len(features), max(map(len, features.values()))), np.intp)
        for index, signals in enumerate(features.values()):  # the rest are the signal `one`
            factors[index, : len(signals)] = [list(SIGNALS).index(name) for name in signals]
        self._factors = factors

    def write(self, motion: Motion) -> tuple[Vector, Vector, Vector, Vector | float]:
        """Return the rows, the URDF's torque, the mass matrix, and the variance from the base."""
        position = motion.position
        base = motion.base
        state = position, motion.velocity, motion.accelerations[0]
        # The second name of each pair is typed when compiled.
        all_rows = rows = np.zeros((len(self._of_urdf), len(position)))
        urdf_torque = torque = np.empty(len(position))
        doubt: Vector | float = 0.0
        if base is None:
            links, inertia = self._robot.dynamics(*state)
        else:
            links, inertia, per_acceleration = self._robot.dynamics_on(base, *state)
            doubt = np.square(per_acceleration).dot(base.variance)
            all_rows[self._imu_bias] = -per_acceleration[:, :3].T * base.from_imu
        filtered = motion.typed_accelerations
        mass = inertia
        self._write_rigid_bodies(rows, torque, links, filtered, mass)
        self._write_joints(rows, torque, motion, mass)
        self._write_counterbalance(rows, motion.typed_position[self._bearing_joint])
        return all_rows, urdf_torque, inertia, doubt

    def _write_counterbalance(self, rows: Vector, angle: float) -> None:
        count = HARMONICS
        for harmonic in range(count):
            row = self._counterbalance + harmonic
            rows[row, self._bearing_joint] = math.sin((harmonic + 1) * angle)
            rows[row + count, self._bearing_joint] = math.cos((harmonic + 1) * angle)

    def _write_rigid_bodies(
        self, rows: Vector, torque: Vector, links: Vector, accelerations: Vector, inertia: Vector
    ) -> None:
        """Write the links, the mix of filters and the load, and the URDF's torque from those."""
        joints = len(torque)
        of_urdf = self._of_urdf
        load_to_link = self._load_to_link
        for j in range(joints):
            urdf = 0.0
            for row in range(10 * joints):
                rows[row, j] = value = links[j, row]
                urdf += of_urdf[row] * value
            for other in range(1, len(accelerations)):
                row = self._filter_mix + other - 1
                value = 0.0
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

    def _write_joints(self, rows: Vector, torque: Vector, motion: Motion, inertia: Vector) -> None:
        position = motion.typed_position
        velocity = motion.typed_velocity
        accelerations = motion.typed_accelerations
        hysteresis = motion.typed_hysteresis
        joints = len(torque)
        signals = np.empty(len(SIGNALS))
        for j in range(joints):
            signals[0] = 1.0  # in the order of `SIGNALS`
            signals[1] = self._has_stops[j] * (position[j] - self._middle[j])
            signals[2] = velocity[j]
            signals[3] = abs(velocity[j])
            signals[4] = accelerations[0, j]
            signals[5] = math.tanh(velocity[j] / SHARP_SPEED)
            signals[6] = math.tanh(velocity[j] / SOFT_SPEED)
            signals[7] = hysteresis[0, j]
            signals[8] = hysteresis[1, j]
            signals[9] = abs(torque[j])
            signals[10] = inertia[j, j] * accelerations[_LAGGING_FILTER, j]
            for term in range(len(self._starts)):
                product = 1.0
                for factor in range(self._factors.shape[1]):
                    product *= signals[self._factors[term, factor]]
                rows[self._starts[term] + j, j] = product
        if joints > 1:
            row = self._coupling
            second_last = joints - 2
            last = joints - 1
            for start in self._coupled:
                rows[row, second_last] = rows[start + last, last]
                rows[row + 1, last] = rows[start + second_last, second_last]
                row += 2
