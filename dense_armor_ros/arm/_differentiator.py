"""Causal estimates of velocity and acceleration, at any sample rate."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from dense_armor_ros._robot.model import Robot, Vector
from dense_armor_ros.arm import _constants as c
from dense_armor_ros.arm._blas import add_scaled, dot
from dense_armor_ros.arm._clock import SampleClock
from dense_armor_ros.arm._filters import ALTERNATIVES, FilterBank
from dense_armor_ros.errors import SampleError


class Motion(NamedTuple):
    """The arm's state at one sample.

    Attributes:
        accelerations: The main estimate, then each of the `ALTERNATIVES` less the main one.
        sides: Where each joint stands in its hysteresis and its presliding, from -1 to 1.
        step, age: Seconds since the sample before, and since the filters started.
        activity: From 0 for an arm that has come to rest to 1 for one that moves.
        rest: Seconds in this pose.
    """

    position: Vector
    velocity: Vector
    accelerations: Vector
    sides: Vector
    step: float = 0.0
    age: float = 0.0
    activity: float = 1.0
    rest: float = 0.0

    @property
    def novelty(self) -> float:
        """The sample's weight. Hours in one pose must not outweigh all the motion before them."""
        return 1.0 / (1.0 + (self.rest / c.POSE_KNOWN) ** 2)

    @classmethod
    def exact(cls, position: Vector, velocity: Vector, acceleration: Vector) -> Motion:
        """Return a planned state, in which no filter disagrees with another."""
        accelerations = np.zeros((1 + ALTERNATIVES, len(position)))
        accelerations[0] = acceleration
        return cls(position, velocity, accelerations, np.tanh([velocity / c.SHARP] * 2))


class Differentiator:
    """A bank of filters. No one filter suits every sensor, so the model learns their mix.

    A joint whose position stands still has no acceleration, however noisy its reported velocity.
    """

    def __init__(self, robot: Robot) -> None:
        """Start with no sample seen."""
        self._robot, self._fastest = robot, c.ABSURD * float(robot.speed.max())
        self._top_speed = float(robot.speed.max())
        self._turn = 2 * np.pi * robot.continuous if robot.continuous.any() else None
        self._high = np.ones((2, robot.size))
        self._low = -self._high
        self._motion: Motion
        self._reported: Vector | None
        self._bank: FilterBank
        self._speeds: list[float]
        self._restart(0.0, np.clip(0.0, robot.lower, robot.upper), None)
        self._time = -math.inf

    def update(self, time: float, position: Vector, velocity: Vector | None) -> Motion:
        """Take a sample. A bad one raises and changes nothing; a gap or a jump sets `age` to 0."""
        last, stamped = self._motion, time - self._time
        travel = position - last.position
        if self._turn is not None:
            travel -= self._turn * np.round(travel / (2 * np.pi))
        distance = dot(travel, travel)
        if not distance and 0.0 <= stamped < c.LONGEST_STEP and self._held(stamped, velocity):
            return last._replace(step=0.0)
        plausible = velocity is None or dot(velocity, velocity) < self._fastest**2
        longest = stamped if stamped > last.step else last.step
        reach = self._fastest * longest
        if not (1e-6 < stamped <= c.LONGEST_STEP and plausible and distance < reach**2):
            return self._restart(time, position, velocity)

        bank, derivable = self._bank, last.age > 0.0 or self._reported is not None
        self._time, self._reported = time, velocity
        if velocity is None:
            step = self._clock.step(stamped, travel, bank.velocity, None)
            keep = math.exp(-step / c.DERIVED_VELOCITY) if last.age else 0.0
            velocity = add_scaled(keep * bank.velocity, travel, (1.0 - keep) / step)
        else:
            velocity = self._without_glitch(velocity, travel, longest)
            step = self._clock.step(stamped, travel, bank.velocity, velocity)
        bank.advance(step, travel, velocity, derivable)

        bank.sides[...] = sides = np.minimum(np.maximum(bank.sides, self._low), self._high)
        rest = last.rest + step
        if dot(bank.away, bank.away) > c.POSE**2:
            bank.away[...] = rest = 0.0
        activity = dot(bank.slope, bank.slope) / c.MOVING**2
        if activity < 1.0:
            activity = max(activity**2, last.activity * math.exp(-step / c.SETTLING))
        else:
            activity = 1.0
        velocity, accelerations = self._gated(velocity, step)
        self._motion = Motion(
            position, velocity, accelerations, sides, step, last.age + step, activity, rest
        )
        return self._motion

    def _gated(self, velocity: Vector, step: float) -> tuple[Vector, Vector]:
        """Return velocity and accelerations, as far as the position agrees that a joint moves."""
        bank, keep, agreed, speeds = self._bank, math.exp(-step / c.CREEP_MEMORY), [], []
        for own, slope, speed in zip(velocity.tolist(), bank.slope.tolist(), self._speeds):
            lead, speed = c.LEAD * slope, keep * speed
            minmod = 0.0 if own * lead <= 0.0 else own if own * own < lead * lead else lead
            agreed.append(minmod)
            speeds.append(speed if -speed < minmod < speed else abs(minmod))
        self._speeds = speeds
        if min(speeds) >= c.CREEP:
            return velocity, bank.accelerations.copy()
        gate = np.array([(speed / c.CREEP) ** 2 if speed < c.CREEP else 1.0 for speed in speeds])
        least = np.array(agreed)
        return least + gate * (velocity - least), bank.accelerations * gate

    def _without_glitch(self, velocity: Vector, travel: Vector, step: float) -> Vector:
        """Keep the last velocity where the new one fits neither that nor the travel."""
        before, most = self._bank.velocity, self._top_speed * (c.GLITCH[0] + c.GLITCH[1] * step)
        change = velocity - before
        if dot(change, change) < most * most:
            return velocity
        return np.where(
            np.minimum(abs(change), abs(velocity - travel / step)) > most, before, velocity
        )

    def _held(self, stamped: float, velocity: Vector | None) -> bool:
        """Tell whether an unchanged position is the last reading again, and not a standing arm."""
        if not stamped:
            return True
        if velocity is None or self._reported is None:
            return dot(self._bank.velocity, self._bank.velocity) > c.MOVING**2
        return bool(velocity.any()) and velocity.tobytes() == self._reported.tobytes()

    def _restart(self, time: float, position: Vector, velocity: Vector | None) -> Motion:
        if not math.isfinite(time):
            raise SampleError(f"time must be finite, not {time}")
        check_state(self._robot, position, velocity)
        speed = np.zeros(len(position)) if velocity is None else velocity
        self._bank, self._clock = FilterBank(speed), SampleClock()
        self._speeds = abs(speed).tolist()
        self._time, self._reported = time, velocity
        zeros = np.zeros((1 + ALTERNATIVES, len(position)))
        self._motion = Motion(position, speed, zeros, zeros[:2], activity=0.0)
        return self._motion


def check_state(robot: Robot, position: Vector, *rates: Vector | None) -> None:
    """Refuse what no arm can do: NaN, infinity, a spike, or degrees in place of radians."""
    slack = np.where(robot.endless, 1e5, 2 * np.pi)
    if not ((position > robot.lower - slack) & (position < robot.upper + slack)).all():
        raise SampleError(f"position must be finite and near the limits: {position.tolist()}")
    fastest = c.ABSURD * robot.speed.max()
    limits = {"velocity": fastest, "acceleration": 1e3 * fastest}
    for (name, limit), rate in zip(limits.items(), rates, strict=False):
        if rate is not None and not dot(rate, rate) < limit**2:
            raise SampleError(f"{name} must be finite and near the limits: {rate.tolist()}")
