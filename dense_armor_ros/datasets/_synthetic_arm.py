"""A simulated arm whose true dynamics differ from its URDF."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.declare import Spec, check_fields, setting, unknown
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.urdf import Source, Urdf
from dense_armor_ros.datasets._friction import Friction
from dense_armor_ros.datasets._motions import Moves, Sines

_MOTIONS: dict[str, type[Sines | Moves]] = {"sines": Sines, "moves": Moves}
_DEFAULT_SIZES = {"payload": 0.5, "friction": 2.0, "push": 10.0}
_PUSH_DURATION = 2.0  # s
_LOAD_CENTRE = np.array([0.04, -0.03, 0.05])  # m, in the tip frame
_LOAD_RADIUS = 0.04  # m
_MASS_ERROR = 0.04
_CENTRE_ERROR = 0.003  # m
_OFFSET = 0.004  # of the effort limit
_POSITION_NOISE = 1e-5
_VELOCITY_NOISE = 1e-3


@dataclass(frozen=True)
class Fault:
    """A scheduled change.

    Attributes:
        kind: `payload`, `friction` or `push`.
        time: Seconds from the start.
        size: Kilograms off the tip's axis, a factor on friction, or newtons at the tip.
            By default 0.5, 2 and 10.
        duration: Seconds. By default a push lasts 2, and the others for good.
    """

    kind: str
    time: float = setting(10.0, "Seconds from the start.", at_least=0)
    size: float | None = setting(None, "Kilograms, a factor, or newtons.", at_least=0)
    duration: float | None = setting(None, "Seconds.", above=0)

    def __post_init__(self) -> None:
        """Refuse an unknown kind or a number out of range."""
        if self.kind not in _DEFAULT_SIZES:
            raise unknown("fault", str(self.kind), _DEFAULT_SIZES)
        check_fields(self)

    def _active(self, time: float) -> bool:
        duration = self.duration or (_PUSH_DURATION if self.kind == "push" else math.inf)
        return self.time <= time < self.time + duration


class Reading(NamedTuple):
    """What the sensors give at one time, whether a fault is active, and the push in base axes."""

    time: float
    position: Vector
    velocity: Vector
    effort: Vector
    label: int
    push: Vector


@dataclass(frozen=True, eq=False)
class SyntheticArm:
    """Any URDF's arm in smooth motion, with wrong masses, offsets, friction and sensor noise.

    Attributes:
        urdf_path: A URDF file, or `panda` for the bundled one.
        period_s: Period of the slowest sine on each joint.
        rate_hz: Samples a second.
        n_cycles: Length of the stream in periods, or None for no end.
        seed: Picks the motion, the errors, the push's direction and the noise.
        faults: Scheduled changes.
        friction: Peak friction of the roughest joint in Nm; by default the Panda's own.
        noise: Standard deviation of the torque sensors in Nm.
        motion: `sines`, or `moves` for five point-to-point moves a period, with stops between.

    >>> signal, label = next(SyntheticArm("panda").stream())
    >>> list(signal)[:4], label
    (['time', 'q_0', 'qd_0', 'tau_0'], 0)
    """

    urdf_path: Source = "panda"
    period_s: float = setting(1.0, "Period of the slowest sine.", above=0)
    rate_hz: float = setting(50.0, "Samples a second.", above=0)
    n_cycles: float | None = 2
    seed: int = setting(0, "Picks everything random.", at_least=0)
    _: KW_ONLY
    faults: Sequence[Fault] = ()
    friction: float | None = setting(None, "Peak friction.", at_least=0)
    noise: float = setting(0.05, "Torque noise.", at_least=0)
    motion: str = "sines"
    _plant: _Plant = field(init=False, repr=False)

    def __post_init__(self) -> None:
        """Check the arguments and draw the true arm."""
        check_fields(self)
        if self.motion not in _MOTIONS:
            raise unknown("motion", str(self.motion), _MOTIONS)
        Spec(None, "Length in periods.", above=0).check("n_cycles", self.n_cycles)
        object.__setattr__(self, "_plant", _Plant(self))

    @property
    def joint_names(self) -> tuple[str, ...]:
        """The joints, in the order of their indices."""
        return self._plant.robot.names

    def readings(self) -> Iterator[Reading]:
        """Yield the stream as arrays. Every call yields the same."""
        seconds = None if self.n_cycles is None else self.n_cycles * self.period_s
        count = None if seconds is None else round(seconds * self.rate_hz)
        rng = np.random.default_rng([self.seed, 1])
        spread = np.array([[_POSITION_NOISE], [_VELOCITY_NOISE], [self.noise]])
        for index in itertools.islice(itertools.count(), count):
            time = index / self.rate_hz
            active = [fault for fault in self.faults if fault._active(time)]
            truth, push = self._plant.at(time, active)
            position, velocity, effort = truth + spread * rng.standard_normal(truth.shape)
            yield Reading(time, position, velocity, effort, int(bool(active)), push)

    def stream(self) -> Iterator[tuple[dict[str, float], int]]:
        """Yield `(signal, label)`: `time`, `q_0`, `qd_0`, `tau_0`, ..., and 1 during a fault."""
        joints = range(len(self.joint_names))
        keys = [f"{name}_{joint}" for joint in joints for name in ("q", "qd", "tau")]
        for reading in self.readings():
            values = np.transpose(reading[1:4]).ravel().tolist()
            yield {"time": reading.time, **dict(zip(keys, values, strict=True))}, reading.label


class _Plant:
    """The true arm, free of noise."""

    def __init__(self, arm: SyntheticArm) -> None:
        rng = np.random.default_rng([arm.seed, 0])
        self.robot = robot = Robot(Urdf(arm.urdf_path))
        self._motion = _MOTIONS[arm.motion](robot, arm.period_s, rng)
        self._friction = Friction(robot, arm.friction)
        self._offset = rng.normal(0, _OFFSET * robot.effort_limit)
        for joint in range(1, robot.size + 1):
            link = robot.model.inertias[joint]
            factor = rng.normal(1, _MASS_ERROR)
            centre = link.lever + rng.normal(0, _CENTRE_ERROR, 3)
            robot.model.inertias[joint] = pin.Inertia(
                link.mass * factor, centre, link.inertia * factor
            )
        direction = rng.standard_normal(3)
        self._direction = direction / np.linalg.norm(direction)
        self._kilogram = robot.kilogram_at(_LOAD_CENTRE, _LOAD_RADIUS)

    def at(self, time: float, faults: list[Fault]) -> tuple[Vector, Vector]:
        """Return position, velocity and torque as three rows, and the push."""
        robot = self.robot
        push = np.zeros(3)
        position, velocity, acceleration = self._motion.at(time)
        friction = self._friction.torque(velocity)
        torque = robot.torque(position, velocity, acceleration) + friction + self._offset
        for fault in faults:
            size = _DEFAULT_SIZES[fault.kind] if fault.size is None else fault.size
            if fault.kind == "friction":
                torque += (size - 1.0) * friction
            elif fault.kind == "push":
                push += size * self._direction
                torque -= size * self._direction @ robot.tip_jacobian(position, base_axes=True)[:3]
            else:
                regressor, _ = robot.dynamics(position, velocity, acceleration)
                torque += size * regressor[:, robot.tip_parameters] @ self._kilogram
        return np.array([position, velocity, torque]), push
