"""Decide what each innovation is: noise to learn from, a jump of the load, or a force."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from dense_armor_ros._robot.model import Vector
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros.arm import _constants as c
from dense_armor_ros.arm._backlog import Stages
from dense_armor_ros.arm._blas import add_to_diagonal
from dense_armor_ros.arm._blocks import Block, Blocker, Prediction
from dense_armor_ros.arm._change import TentativeChange
from dense_armor_ros.arm._contact import ContactDetector
from dense_armor_ros.arm._hypotheses import LOAD_SHAPE, Residuals, explain, force_effects
from dense_armor_ros.arm._model import Model
from dense_armor_ros.arm._noise import INNOVATION, SIGNAL
from dense_armor_ros.arm._payload import LoadJudge


class Touch(NamedTuple):
    """The link that is touched, and the force on it in N, in its own frame."""

    link: str
    force: Vector


class Tracker:
    """Keeps a model up to date. A block is learned once those on both sides are free of contact.

    Attributes:
        accepted: The blocks that were learned, until someone takes them.
        shaken: Whether the block before this one was touched, so that this one is not learned.
        since_test: Seconds since the latest test for contact.
        changes: Lasting changes of the arm that have been accepted.
        contact_seconds: Seconds for which the present contact has lasted.
    """

    def __init__(self, model: Model, sensitivity: float = 1.0) -> None:
        """Start with nothing seen."""
        self.model, regressor = model, model.regressor
        robot, self._of_load = regressor.robot, regressor.blocks["load"]
        self._sites, self.detector = Sites(robot), ContactDetector(regressor.unit)
        self.load = LoadJudge(robot.masses, -robot.masses[robot.tip_link])
        self._any_load = c.FIRST_LOAD * robot.masses.sum() * LOAD_SHAPE
        self.sensitivity, self.changes = sensitivity, 0
        self.accepted: list[Block] = []
        self._centre: list[float] | None = None
        self._waiting: Block | None
        self._jumping = self.shaken = False
        self.restart()

    def restart(self) -> None:
        """Drop all that is transient, after a gap in which the load may have changed."""
        self._clear()
        self._change = TentativeChange(self.model.regressor, self._sites)
        self.detector.release()
        self.detector.friction = self.model.stiction()
        self.since_test = 0.0
        self.contact_seconds, self._site_odds = 0.0, np.zeros(len(self._sites.links))
        if self.model.seconds and not self.load.expected:
            self.load.expect((c.WINDOW + 0.5) * c.BLOCK)

    def announce(self, mass: float | None, com: Vector | None) -> None:
        """Take the cell's word for the load, until the data has had its say."""
        centre, self._centre = self._centre, None if com is None else com.tolist()
        if not self.load.is_news(mass) and centre == self._centre:
            return
        self._clear()
        self.load.announce(mass, self._mass)
        if mass is not None:
            load = self.model.load
            # What is put down takes its moment along.
            kept = mass / load[0] if load[0] > mass else 1.0
            change = np.r_[mass, kept * load[1:] if com is None else mass * com] - load
            self.model.kalman.shift(self._as_parameters(np.pad(change, (0, 6))))
            self.load.weighing = c.WEIGHING

    def observe(self, prediction: Prediction, effort: Vector, step: float) -> Block | None:
        """Test a sample for contact. Now and then, return a block for `take`."""
        detector, target = self.detector, effort - prediction.urdf
        self.since_test += step
        if self.since_test >= c.TEST:
            if not self._jumping:
                self._test(prediction, target, self.since_test)
            self.since_test = 0.0
        return self._blocker.add(prediction, target, detector.signal, detector.active, step)

    def take(self, block: Block) -> Stages:
        """Judge a block, and learn the one before it if both are free of contact."""
        self._window.append(block)
        waiting = self._waiting
        self._waiting = None if block.touched or self.shaken else block
        self.shaken = block.touched
        yield
        if (yield from self._judge(block)):
            self.detector.release()
            self._drop_samples()
        elif waiting and not (block.touched or self.load.expected):
            yield from self._learn(waiting)
        self.load.wait(block.duration, self._mass)

    def flush(self) -> Stages:
        """Learn what is waiting for the next block, since there will be none."""
        if block := self._blocker.close():
            yield from self.take(block)
        if self._waiting and not self.load.expected:
            yield from self._learn(self._waiting)
        self._waiting = None

    def touch(self, prediction: Prediction) -> Touch:
        """Return the likeliest place of the present contact, and the force there."""
        weight = (self.model.noise.of(prediction, INNOVATION) + self.detector.floor) ** -0.5
        effects = force_effects(self._sites, prediction.motion.position) * weight[:, None]
        force = explain(weight * self.detector.signal, effects)
        site = int(np.argmax(self._site_odds + force.log_odds))
        return Touch(self._sites.links[site], self._sites.in_link(site, force.cause[site, :3]))

    def _test(self, prediction: Prediction, target: Vector, step: float) -> None:
        model, motion = self.model, prediction.motion
        moving = motion.activity > c.FIRST_MOVE
        known = model.moved > c.FIRST_MOTION[0] if moving else model.seconds > c.FIRST_DATA
        self.detector.update(
            (target - model.kalman.mean.dot(prediction.rows)).tolist(),
            motion,
            step,
            model.noise.least(),
            self.sensitivity * known,
            lambda variances: self._covariance(prediction, variances),
        )
        self.contact_seconds = self.contact_seconds + step if self.detector.active else 0.0

    def _covariance(self, prediction: Prediction, variances: Vector) -> Vector:
        """Return that of an innovation with no contact. At rest, a bias passes as stiction."""
        model, (_, _, motion, rows, inertia) = self.model, prediction
        share = c.COLOUR * (1.0 if self.load.weighing else motion.activity)
        covariance = share * model.kalman.predictive(rows.T)
        add_to_diagonal(covariance, variances + model.noise.of(prediction, SIGNAL))
        overreach = model.overreach(model.regressor.mix(model.kalman.mean), motion)
        if overreach is not None:
            error = inertia.dot(overreach)
            covariance += np.outer(error, error)
        if self.load.expected:
            effects = rows[self._of_load].T * self._any_load
            covariance += effects @ effects.T
        return covariance

    def _clear(self) -> None:
        self._window: deque[Block] = deque(maxlen=c.WINDOW)
        self._drop_samples()

    def _drop_samples(self) -> None:
        self._blocker, self._waiting, self.shaken = Blocker(self.model.noise.terms), None, False

    def _judge(self, block: Block) -> Generator[None, None, bool]:
        """Weigh the causes of the window's innovations; tell whether the model took them in."""
        model, window, kalman = self.model, self._window, self.model.kalman
        rows, targets, terms = map(np.array, zip(*(each.means for each in window), strict=True))
        noise = np.maximum(*(model.noise.variance(terms, row) for row in (INNOVATION, SIGNAL)))
        noise += self.detector.floor + self.detector.stuck(block.motion.velocity)
        residuals = Residuals(rows, targets - rows.dot(kalman.mean), noise)
        innovations = residuals.innovations
        if not block.touched:
            self._site_odds[:] = 0.0
            surprise = np.vdot(innovations, innovations / noise) - noise.size
            if surprise < c.LOAD_ODDS and not self.load.expected:  # the usual case
                self.load.compare(None)
                return False

        yield
        loads, position = rows[..., self._of_load] * LOAD_SHAPE, block.motion.position
        forces = force_effects(self._sites, position)
        yield
        whiten = residuals.whitener(kalman, 1)
        latest = whiten @ innovations[-1]
        force = explain(latest, whiten @ forces)
        yield
        any_force = np.logaddexp.reduce(force.log_odds) - np.log(len(force.log_odds))
        odds = explain(latest, whiten @ loads[-1]).log_odds - any_force
        self.load.compare(float(odds), block.motion.activity)
        self._site_odds += block.touched * (force.log_odds - force.log_odds.max())
        if len(window) == c.WINDOW:
            yield
            whiten = residuals.whitener(kalman, c.WINDOW)
            yield
            load = explain(whiten @ innovations.ravel(), whiten @ np.concatenate(loads))
            if (variance := self.load.jump(load, self._mass)) is not None:
                yield from self._weigh(self._as_parameters(variance))
                return True

        yield
        if block.touched and not model.moved:
            learned, now = (
                model.implausibility(rows[-1], t) for t in (rows[-1] @ kalman.mean, targets[-1])
            )
            if (learned - now) * min(self.contact_seconds, 1.0) > c.TOUCHED_FIRST:
                self.model = Model(model.regressor, model.rls)
                self.restart()
                return True
        moving_contact = block.touched and block.motion.activity > c.FIRST_MOVE
        if moving_contact and (change := self._change.add(residuals, position)) is not None:
            kalman.shift(change)
            kalman.widen(change**2)
            self.changes += 1
            return True
        return False

    def _weigh(self, variance: Vector) -> Stages:
        """Learn a jump of the load. Until that is done, the innovations tell nothing of contact."""
        self._jumping = True
        try:
            self.model.kalman.widen(variance)
            for block in list(self._window)[1:]:  # in the first, the weight may still be passing
                yield from self._learn(block)
            self.model.kalman.widen(c.UNSETTLED**2 * variance)
            self._window.clear()
        finally:
            self._jumping = False

    def _learn(self, block: Block) -> Stages:
        weight = 1.0 if self.load.weighing else block.motion.novelty
        if weight > c.NEGLIGIBLE:
            before = int(self.model.seconds)
            yield
            yield from self.model.learn(block, weight)
            if int(self.model.seconds) > before or self.model.moved < c.FIRST_MOTION[1]:
                self.detector.friction = self.model.stiction()
            self.accepted.append(block)

    def _as_parameters(self, load: Vector) -> Vector:
        parameters = np.zeros(self.model.regressor.size)
        parameters[self._of_load] = load
        return parameters

    @property
    def _mass(self) -> float:
        return self.model.load.item(0)
