"""A sample's state of motion, and the prediction that is made from it. This module is compiled.

An attribute `typed_x` is the array `x` for the loops of compiled modules, which would otherwise
each pay for a view of it. Other modules cannot see it.
"""

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.base import BaseMotion
from dense_armor_ros._signals.friction import steady_hysteresis
from dense_armor_ros._signals.motion_table import (
    ACCELERATIONS,
    HYSTERESIS,
    POSITION,
    STANDING,
    VELOCITY,
    motion_table,
)

MOVING_SPEED = 0.1  # rad/s or m/s, over all joints, from which the activity is 1
SETTLING_TIME = 0.3  # s over which the activity falls after a stop, while the arm still vibrates
_LEAST_ACTIVITY = 0.1  # of an arm that moves; one that gives way to a firm touch has 0.01
_POSE_LEARNED = 1.0  # s in one pose, after which more samples of it tell little


class Motion:
    """The arm's state at one sample. It is never changed.

    Attributes:
        table: All of its arrays, as `motion_table.py` lays them out.
        age: Seconds since the filters started.
        activity: From 0 for an arm that has come to rest to 1 for one that moves.
        rest: Seconds in this pose.
        base, base_is_known: How the base moves, unless it is fixed; whether that is no guess.
        typed_standing: For each joint, from 0 while it moves to 1 once it has stood for a while.
        is_derived: Whether the velocity is the position's slope, and so is half a step late.
        moving: Whether the arm moves by its drives, and does not merely give way to a touch.
        weight: The weight in learning. Hours in one pose must not outweigh the motion before them.
    """

    def __init__(
        self,
        table: Vector,
        age: float = 0.0,
        activity: float = 1.0,
        rest: float = 0.0,
        base: BaseMotion | None = None,
        is_derived: bool = False,
    ) -> None:
        """Keep a table as `motion_table.py` lays it out, without copying it."""
        self._take(table)
        self.age = age
        self.activity = activity
        self.rest = rest
        self.base = base
        self.base_is_known = base is None or base.known
        self.is_derived = is_derived
        self.moving = self.activity > _LEAST_ACTIVITY
        self.weight = 1.0 / (1.0 + (self.rest / _POSE_LEARNED) ** 2)

    def _take(self, table: Vector) -> None:
        self.table = typed = table
        self.position, self.typed_position = table[POSITION], typed[POSITION]
        self.velocity, self.typed_velocity = table[VELOCITY], typed[VELOCITY]
        self.typed_standing = typed[STANDING]
        self.typed_hysteresis = typed[HYSTERESIS:ACCELERATIONS]
        self.typed_accelerations = typed[ACCELERATIONS:]

    @property
    def accelerations(self) -> Vector:
        """A row for each of the `FILTERS`: the main one, then differences from that."""
        return self.table[ACCELERATIONS:]

    @property
    def hysteresis(self) -> Vector:
        """The h of `friction.py`, from -1 to 1: a row for the gears, one for presliding."""
        return self.table[HYSTERESIS:ACCELERATIONS]

    @classmethod
    def exact(
        cls,
        position: Vector,
        velocity: Vector,
        acceleration: Vector,
        base: BaseMotion | None = None,
    ) -> "Motion":
        """Return a planned state, in which no filter disagrees with another."""
        table = motion_table(position, velocity, steady_hysteresis(velocity), 0.0)
        table[ACCELERATIONS] = acceleration
        return cls(table, base=base)


class Prediction:
    """A sample's torque in Nm, and what went into it. Once `predict` has returned it, it stays.

    Attributes:
        urdf: The torque by the URDF alone.
        rows, inertia: The regressor, and the mass matrix.
        doubt: A variance in Nm² that this sample has beyond the learned noise, as on a moving base.
        gain: The effort that a joint needs for one more Nm of load: 1, but for its gear's losses.
        noise_terms: None, until `squared_terms` has worked them out.
    """

    def __init__(
        self,
        torque: Vector,
        urdf: Vector,
        motion: Motion,
        rows: Vector,
        inertia: Vector,
        doubt: Vector | float = 0.0,
        gain: Vector | None = None,
    ) -> None:
        """Keep the arrays, without copying them."""
        self.torque = self.typed_torque = torque
        self.urdf = self.typed_urdf = urdf
        self.motion = motion
        self.rows = self.typed_rows = rows
        self.inertia = self.typed_inertia = inertia
        self.doubt = doubt
        self.gain = self.typed_gain = np.ones(len(torque)) if gain is None else gain
        self.noise_terms: Vector | None = None
        self.typed_noise_terms: Vector
