"""Write the regressor's rows for one state of motion. This module is compiled."""

import math

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._signals.filters import FILTERS
from dense_armor_ros._signals.friction import SHARP_SPEED, SOFT_SPEED
from dense_armor_ros._signals.motion import Motion, Prediction
from dense_armor_ros._signals.motion_table import ACCELERATIONS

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
    "held_load": "0.0",
}
"""What a joint's features are products of, each with its value on a planned motion, in C++."""

HARMONICS = 4
"""Of a joint's angle, that make up a counterbalance's torque. Part of the checkpoint's format."""

_LAGGING_FILTER = list(FILTERS).index("100 ms")  # its difference from the main one shows jerk
_ONE, _ANGLE, _VELOCITY, _SPEED, _ACCELERATION = map(
    list(SIGNALS).index, ("one", "angle", "velocity", "speed", "acceleration")
)
_DIRECTION, _SOFT_DIRECTION, _GEAR_TRAVEL, _PRESLIDING_TRAVEL = map(
    list(SIGNALS).index, ("direction", "soft_direction", "gear_travel", "presliding_travel")
)
_URDF_LOAD, _LAGGING_TORQUE, _HELD_LOAD = map(
    list(SIGNALS).index, ("urdf_load", "lagging_torque", "held_load")
)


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
        self._rotor = blocks["rotor_inertia"].start
        self._coulomb = blocks["coulomb"].start
        self._load_friction = blocks["load_friction"].start
        self._holding = blocks["holding"].start
        self._load_has_own_gravity = robot.load_gravity != robot.gravity
        self._weight = slice(self._load, self._load + 4)
        self._compensated_load = blocks["compensated_load"]
        self._coupled = [blocks[name].start for name in coupled]
        self._starts = np.array([blocks[name].start for name in features], np.intp)
        factors = np.zeros((len(features), max(map(len, features.values()))), np.intp)
        for index, signals in enumerate(features.values()):  # the rest are the signal `one`
            factors[index, : len(signals)] = [list(SIGNALS).index(name) for name in signals]
        self._factors = factors

    def write(self, motion: Motion) -> Prediction:
        """Return a prediction whose `torque` and `gain` have yet to be filled in."""
        position = motion.position
        base = motion.base
        state = position, motion.velocity, motion.table[ACCELERATIONS]
        joints = len(position)
        all_rows = np.zeros((len(self._of_urdf), joints))
        doubt: Vector | float = 0.0
        if base is None:
            links, inertia = self._robot.dynamics(*state)
        else:
            links, inertia, per_acceleration = self._robot.dynamics_on(base, *state)
            doubt = np.square(per_acceleration).dot(base.variance)
            all_rows[self._imu_bias] = -per_acceleration[:, :3].T * base.from_imu
        torque, urdf, gain = np.empty(joints), np.empty(joints), np.empty(joints)
        sample = Prediction(torque, urdf, motion, all_rows, inertia, doubt, gain)
        rows = sample.typed_rows
        self._add_bodies(rows, links)
        self._write_mix(rows, sample.typed_urdf, motion.typed_accelerations, sample.typed_inertia)
        self._write_joints(rows, sample.typed_urdf, motion, sample.typed_inertia)
        self._write_coupling(rows)
        self._write_counterbalance(rows, motion.typed_position[self._bearing_joint])
        return sample

    def through_gears(self, sample: Prediction, parameters: Vector) -> None:
        """Turn the load's rows into the effort that it takes, and fill in the gears' gain.

        A gear loses a share of the size of all its torque, the load's with the URDF's, and holds a
        share of it at rest. So these rows depend on what has been learned of those two shares.
        """
        motion = sample.motion
        if self._load_has_own_gravity:
            weight = self._robot.weight_regressor(motion.position)
            sample.rows[self._weight] += weight
            sample.rows[self._compensated_load] = -weight
        rows = sample.typed_rows
        urdf = sample.typed_urdf
        gain = sample.typed_gain
        for j in range(len(urdf)):
            of_load = 0.0
            for row in range(10):
                of_load += parameters[self._load + row] * rows[self._load + row, j]
            sizes = abs(urdf[j] + of_load) + abs(urdf[j])
            slope = (2.0 * urdf[j] + of_load) / sizes if sizes else 0.0  # of |u|, over the load
            loss = parameters[self._load_friction + j] * rows[self._coulomb + j, j]
            gain[j] = 1.0 + loss * slope - parameters[self._holding + j] * motion.typed_standing[j]
            for row in range(10):
                rows[self._load + row, j] *= gain[j]

    def behind_gears(
        self, residual: Vector, rows: Vector, sample: Prediction, parameters: Vector
    ) -> Vector:
        """Return the torque from outside that leaves this residual in the effort.

        A gear that passes on the torque u takes the effort (1 - held) u + loss |u|. A force can
        turn the sign of u, so that is solved for u. The loss goes by the direction in `rows`.
        """
        urdf = sample.typed_urdf
        standing = sample.motion.typed_standing
        result = external = np.empty(len(urdf))
        for j in range(len(urdf)):
            kept = 1.0 - parameters[self._holding + j] * standing[j]
            loss = parameters[self._load_friction + j] * rows[self._coulomb + j, j]
            own = urdf[j]
            for row in range(4):
                own += parameters[self._load + row] * rows[self._load + row, j]
            effort = kept * own + loss * abs(own) + residual[j]
            external[j] = own - effort / (kept + (loss if effort > 0.0 else -loss))
        return result

    def add_acceleration(self, rows: Vector, position: Vector, acceleration: Vector) -> None:
        """Change the rows to those of an arm that accelerates by so much more."""
        links = self._robot.acceleration_regressor(position, acceleration)
        self._add_bodies(rows, links)
        change = acceleration
        for j in range(len(change)):
            rows[self._rotor + j, j] += change[j]
        self._write_coupling(rows)

    def _write_counterbalance(self, rows: Vector, angle: float) -> None:
        count = HARMONICS
        for harmonic in range(count):
            row = self._counterbalance + harmonic
            rows[row, self._bearing_joint] = math.sin((harmonic + 1) * angle)
            rows[row + count, self._bearing_joint] = math.cos((harmonic + 1) * angle)

    def _add_bodies(self, rows: Vector, links: Vector) -> None:
        """Add pinocchio's regressor to the rows of the links, and to those of the load."""
        load_to_link = self._load_to_link
        for row in range(links.shape[1]):
            for j in range(links.shape[0]):
                rows[row, j] += links[j, row]
        for row in range(10):
            for k in range(10):
                value = load_to_link[row, k]
                for j in range(links.shape[0] if value else 0):  # most are zero
                    rows[self._load + row, j] += value * links[j, self._tip + k]

    def _write_mix(
        self, rows: Vector, torque: Vector, accelerations: Vector, inertia: Vector
    ) -> None:
        """Write the mix of filters, and the URDF's torque from that and the links."""
        joints = len(torque)
        of_urdf = self._of_urdf
        torque[:] = 0.0
        for row in range(10 * joints):
            value = of_urdf[row]
            for j in range(joints):
                torque[j] += value * rows[row, j]
        for j in range(joints):
            urdf = torque[j]
            for other in range(1, len(accelerations)):
                row = self._filter_mix + other - 1
                value = 0.0
                for k in range(joints):
                    value += inertia[k, j] * accelerations[other, k]
                rows[row, j] = value
                urdf += of_urdf[row] * value
            torque[j] = urdf

    def _write_joints(self, rows: Vector, torque: Vector, motion: Motion, inertia: Vector) -> None:
        position = motion.typed_position
        velocity = motion.typed_velocity
        accelerations = motion.typed_accelerations
        hysteresis = motion.typed_hysteresis
        joints = len(torque)
        signals = np.empty(len(SIGNALS))
        for j in range(joints):
            signals[_ONE] = 1.0
            signals[_ANGLE] = self._has_stops[j] * (position[j] - self._middle[j])
            signals[_VELOCITY] = velocity[j]
            signals[_SPEED] = abs(velocity[j])
            signals[_ACCELERATION] = accelerations[0, j]
            signals[_DIRECTION] = math.tanh(velocity[j] / SHARP_SPEED)
            signals[_SOFT_DIRECTION] = math.tanh(velocity[j] / SOFT_SPEED)
            signals[_GEAR_TRAVEL] = hysteresis[0, j]
            signals[_PRESLIDING_TRAVEL] = hysteresis[1, j]
            signals[_URDF_LOAD] = abs(torque[j])
            signals[_LAGGING_TORQUE] = inertia[j, j] * accelerations[_LAGGING_FILTER, j]
            signals[_HELD_LOAD] = -motion.typed_standing[j] * torque[j]
            for term in range(len(self._starts)):
                product = 1.0
                for factor in range(self._factors.shape[1]):
                    product *= signals[self._factors[term, factor]]
                rows[self._starts[term] + j, j] = product

    def _write_coupling(self, rows: Vector) -> None:
        """Give each of the last two joints some features of the other."""
        last = rows.shape[1] - 1
        row = self._coupling
        for start in self._coupled if last else []:
            rows[row, last - 1] = rows[start + last, last]
            rows[row + 1, last] = rows[start + last - 1, last - 1]
            row += 2
