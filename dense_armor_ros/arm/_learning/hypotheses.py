"""What a residual may be put down to, and how one explanation may turn into another.

A hypothesis is a cause together with a load. Its state x has three parts, so that

    r = b + Y Δπ + E c + v

with the model's error b, the change Δπ of the load's mass and first moments, and the cause c.
"""

from __future__ import annotations

import enum
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros.arm._learning import base_motion, priors
from dense_armor_ros.arm._learning.carrying import Carrying, lifetime_after
from dense_armor_ros.arm._learning.observation import Observation
from dense_armor_ros.arm._model.model import FIRST_MOTION, Model

LOAD = slice(0, 4)
"""Where Δπ is in a state. b follows it, and then c."""

ARM_TERMS = ("offset", "coulomb", "viscous")
"""What a changed arm's c holds, for each joint."""

_FORCE_SIZE = 8  # a force, a moment, and a dry and a viscous drag against the link's motion
_FORCE_SHAPE = np.repeat([1.0, 0.3], [6, 2])
_WANDER_SHAPE = np.repeat([1.0, 0.3], [3, 5])
_USUAL_LEVER = 0.3  # of the reach, that turns the residual into the size of a force
_DRAG_SPEED = 0.2  # of the reach in a second, at which the two drags are alike
_STANDING = 0.005  # m/s below which a drag has no direction
_SUDDEN = 0.25  # s within which a gripper takes over a weight


class Cause(enum.Enum):
    """What acts on the arm, or has happened to it, beside its load."""

    NONE, STEADY_FORCE, CHANGING_FORCE, NEW_OFFSETS, CHANGED_ARM, MOVING_BASE = range(6)

    @property
    def is_force(self) -> bool:
        """Whether something touches the arm."""
        return self in (Cause.STEADY_FORCE, Cause.CHANGING_FORCE)


class Load(enum.Enum):
    """The load: as it was last confirmed, the empty tool, or another."""

    SAME, EMPTY, NEW = range(3)


class Arrival(NamedTuple):
    """A load that may come: how likely that is in this block, and its Δπ with its stddev."""

    probability: float
    load: Load
    change: Vector
    stddev: Vector


class Hypothesis(NamedTuple):
    """One Kalman filter.

    Attributes:
        link: Which one a force acts on.
        seconds, seconds_proved: For how long the cause has lasted; and been believed, in motion.
        carrying: How far its load has been carried, unless that is the same as before.
    """

    log_weight: float
    mean: Vector
    covariance: Vector
    cause: Cause = Cause.NONE
    link: int = 0
    load: Load = Load.SAME
    seconds: float = 0.0
    seconds_proved: float = 0.0
    carrying: Carrying | None = None

    @classmethod
    def first(cls, joints: int) -> Hypothesis:
        """Return that the model holds."""
        size = LOAD.stop + joints + max(_FORCE_SIZE, base_motion.SIZE, len(ARM_TERMS) * joints)
        return cls(0.0, np.zeros(size), np.zeros((size, size)))

    @property
    def label(self) -> tuple[Cause, int, Load]:
        """Hypotheses with one label are merged."""
        return self.cause, self.link, self.load

    @property
    def is_nothing(self) -> bool:
        """Whether it says that the model holds as it is."""
        return self.cause is Cause.NONE and self.load is Load.SAME

    @property
    def is_weight(self) -> bool:
        """Whether it puts all down to another load."""
        return self.cause is Cause.NONE and self.load is not Load.SAME

    def restarted(self, probability: float, own: slice, mean: Vector, stddev: Vector) -> Hypothesis:
        """Return a copy in which a part of the state starts anew, filled up with zeros."""
        state, covariance = self.mean.copy(), self.covariance.copy()
        state[own] = covariance[own] = covariance[:, own] = 0.0
        state[own][: len(mean)] = mean
        covariance.ravel()[:: len(state) + 1][own][: len(stddev)] = stddev**2
        return Hypothesis(self.log_weight + math.log(probability), state, covariance, *self[3:])


class Transitions:
    """The children of a hypothesis in one block, and how each of them shows in the residual."""

    def __init__(
        self, model: Model, sites: Sites, observation: Observation, before: Observation | None
    ) -> None:
        """Work out nothing yet: most blocks need none of it."""
        robot = model.regressor.robot
        self.error = slice(LOAD.stop, LOAD.stop + robot.size)
        self.cause = slice(self.error.stop, None)
        self._base = slice(self.error.stop, self.error.stop + base_motion.SIZE)
        self._model = model
        self._sites = sites
        self._observation = observation
        self._travel = math.dist(observation.tip, (before or observation).tip) / robot.reach
        # Forces come in all sizes. Of those, only the one that suits the residual is tried.
        newtons = math.hypot(*observation.residual.tolist()) / (_USUAL_LEVER * robot.reach)
        self._force = max(newtons, priors.FORCE * robot.mass)
        self._effects: dict[object, Vector] = {}

    def continued(self, parent: Hypothesis) -> Iterator[Hypothesis]:
        """Yield the ways in which a cause can go on, and its end."""
        if parent.cause is Cause.NONE:
            in_place = not (parent.carrying and parent.carrying.has_left)
            is_arriving = parent.load is Load.NEW and parent.seconds < _SUDDEN and in_place
            yield self._with_load_growing(parent) if is_arriving else parent
            return
        yield self._with_cause(parent, priors.RELEASE, Cause.NONE, np.zeros(0))
        if parent.cause.is_force:
            size = float(np.linalg.norm(parent.mean[self.cause]))
            steady = math.hypot(self._travel / priors.FORCE_LENGTH, priors.CAUSE_ERROR)
            changing = priors.FORCE_CHANGE * max(size, self._force)
            wander = {Cause.STEADY_FORCE: steady * size, Cause.CHANGING_FORCE: changing}
            for cause, newtons in wander.items():
                stays = 1.0 - priors.SWITCH if cause is parent.cause else priors.SWITCH
                stddev = newtons * _WANDER_SHAPE
                yield self._wandered(parent, stays, cause, stddev)
        elif parent.cause is Cause.MOVING_BASE:
            yield self._with_base_moved_on(parent)
        else:
            yield parent

    def begun(
        self, parent: Hypothesis, arrivals: Sequence[Arrival], after_stop: bool, since_jump: float
    ) -> Iterator[Hypothesis]:
        """Yield all that can begin in this block."""
        joints = self._model.regressor.robot.size
        force = self._with_cause(parent, 1.0, Cause.CHANGING_FORCE, self._force * _FORCE_SHAPE)
        if parent.cause.is_force:
            force = force._replace(seconds=parent.seconds, seconds_proved=parent.seconds_proved)
        for link in range(joints):
            share = 0.5 / joints + 0.5 * (link == self._model.regressor.robot.tip_link)
            log_weight = force.log_weight + math.log(priors.TOUCH * share)
            yield force._replace(log_weight=log_weight, link=link)
        is_fresh = parent.cause is Cause.NONE or parent.seconds < _SUDDEN
        ends = 1.0 if is_fresh else priors.SWITCH
        free = self._with_cause(parent, ends, Cause.NONE, np.zeros(0))
        lifetime = lifetime_after(parent.seconds_proved)
        if is_fresh:  # a part comes at once, whereas a force may creep in
            lifetime = priors.MIMICKING * (since_jump >= _SUDDEN)
        carrying = Carrying(self._observation.tip, lifetime)
        if parent.carrying and parent.carrying.seconds < _SUDDEN:  # one change, weighed better
            carrying = parent.carrying
        for probability, load, change, stddev in arrivals:
            if load is not parent.load or load is Load.NEW:
                loaded = free.restarted(probability, LOAD, change, stddev)
                yield loaded._replace(load=load, carrying=None if load is Load.SAME else carrying)
        size = priors.ARM_CHANGE * self._model.regressor.offset_scale
        if after_stop:
            stddev = 0.5 * np.hypot(size, self._observation.residual)
            yield self._with_cause(parent, priors.EXPECTED, Cause.NEW_OFFSETS, stddev)
        if self._model.seconds_moved < FIRST_MOTION:  # there is nothing yet to have changed from
            return
        sizes = np.concatenate((size, size, size / (0.3 * self._model.regressor.robot.speed_limit)))
        changed = self._with_cause(parent, priors.CHANGED_ARM, Cause.CHANGED_ARM, sizes)
        yield changed
        for _, load, change, stddev in arrivals[-1:]:  # a load may have come with it
            loaded = changed.restarted(priors.SWITCH, LOAD, change, stddev)
            yield loaded._replace(load=load, carrying=carrying)
        base = self._with_cause(parent, priors.CHANGED_ARM, Cause.MOVING_BASE, np.zeros(0))
        base.covariance[self._base, self._base] = base_motion.COVARIANCE
        yield base

    def rows(self, hypotheses: Sequence[Hypothesis]) -> Vector:
        """Return [Y I E] for each hypothesis."""
        block = self._observation.block
        rows = np.zeros((len(hypotheses), len(block.target), len(hypotheses[0].mean)))
        rows[..., LOAD] = block.rows[:, self._model.regressor.blocks["load"]][:, LOAD]
        rows[..., self.error] = np.eye(len(block.target))
        for own, hypothesis in zip(rows[..., self.cause], hypotheses, strict=True):
            if hypothesis.cause is not Cause.NONE:
                effects = self._effects_of(hypothesis.cause)
                effects = effects[hypothesis.link] if hypothesis.cause.is_force else effects
                own[:, : effects.shape[1]] = effects
        return rows

    def _with_load_growing(self, parent: Hypothesis) -> Hypothesis:
        """Allow for a gripper that is taking over the weight. What grows with travel is a cable."""
        covariance = parent.covariance.copy()
        change = priors.FORCE_CHANGE * parent.mean[LOAD]
        covariance[LOAD, LOAD] += np.outer(change, change)
        return parent._replace(covariance=covariance)

    def _with_cause(
        self, parent: Hypothesis, probability: float, cause: Cause, stddev: Vector
    ) -> Hypothesis:
        child = parent.restarted(probability, self.cause, np.zeros(0), stddev)
        return Hypothesis(*child[:3], cause, 0, parent.load, 0.0, 0.0, parent.carrying)

    def _wandered(
        self, parent: Hypothesis, probability: float, cause: Cause, stddev: Vector
    ) -> Hypothesis:
        covariance = parent.covariance.copy()
        covariance.ravel()[:: len(covariance) + 1][self.cause][: len(stddev)] += stddev**2
        log_weight = parent.log_weight + math.log(probability)
        return Hypothesis(log_weight, parent.mean, covariance, cause, *parent[4:])

    def _with_base_moved_on(self, parent: Hypothesis) -> Hypothesis:
        own = self._base
        mean, covariance = parent.mean.copy(), parent.covariance.copy()
        mean[own] = base_motion.TRANSITION.dot(mean[own])
        covariance[own] = base_motion.TRANSITION.dot(covariance[own])
        covariance[:, own] = covariance[:, own].dot(base_motion.TRANSITION.T)
        covariance[own, own] += base_motion.PROCESS_NOISE
        return Hypothesis(parent.log_weight, mean, covariance, *parent[3:])

    def _effects_of(self, cause: Cause) -> Vector:
        """Return E. That of a force is by link."""
        key = cause.is_force or cause
        if key not in self._effects:
            block = self._observation.block
            regressor = self._model.regressor
            robot = regressor.robot
            if cause.is_force:
                effects = self._of_force()
            elif cause is Cause.MOVING_BASE:
                still = np.zeros(robot.size)
                dynamics = robot.dynamics_on(robot.fixed_base, block.motion.position, still, still)
                effects = dynamics[2] * base_motion.AXES
            else:
                effects = block.rows[:, regressor.indices(*ARM_TERMS)]
            self._effects[key] = effects
        return self._effects[key]

    def _of_force(self) -> Vector:
        block = self._observation.block
        jacobians = self._sites.jacobians(block.motion.position)[1::2]  # the links' far ends
        linear = jacobians[..., :3]
        velocity = block.motion.velocity @ linear
        drag = linear @ velocity[..., None]
        speed = np.linalg.norm(velocity, axis=1)[:, None, None]
        usual_speed = _DRAG_SPEED * self._model.regressor.robot.reach
        drags = drag / (speed + _STANDING), drag / usual_speed
        effects = np.concatenate((linear, priors.LEVER * jacobians[..., 3:], *drags), axis=2)
        return block.gain[:, None] * effects
