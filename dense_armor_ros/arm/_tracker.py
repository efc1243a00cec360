"""Keep the model up to date: classify each block, and apply the result, in one plain call."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dense_armor_ros._blas import Vector
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros.arm._blocks import BLOCK, Block
from dense_armor_ros.arm._classifier import WINDOW, Cause, Evidence, Result, classify
from dense_armor_ros.arm._model import Model
from dense_armor_ros.arm._payload import ANNOUNCEMENT_TIME, Expectation, light_load
from dense_armor_ros.arm._prior import LOAD_SHAPE

LEAST_WEIGHT = 0.02  # of a block that is still worth learning: it has that after 7 s at rest
_WEIGHING_TIME = 2.0  # s for which a new load is refined, even at rest or with learning off
_UNSETTLED = 0.1  # of a jump, that stays in doubt: the weight may still have been passing


class LearnedBlock(NamedTuple):
    """A block that was learned, its weight, and the model before and after."""

    block: Block
    weight: float
    before: Model
    after: Model


class Tracker:
    """A block is learned once the blocks on both sides of it are free of contact.

    Attributes:
        previous_block_had_contact: If so, the next block is not learned.
        weighing: Seconds for which the latest change of the load is still being refined.
        loads_found, arm_changes: Changes of the load that nobody announced; of the arm itself.
        mistakes, mistake: Wrong announcements; what was wrong with the latest of them.
    """

    def __init__(self, model: Model) -> None:
        """Start with nothing seen."""
        self.model, self.sites = model, Sites(model.regressor.robot)
        self._light = light_load(model.regressor.robot)
        self.expected, self.weighing = Expectation(), 0.0
        self.loads_found = self.arm_changes = self.mistakes = 0
        self.mistake, self.previous_block_had_contact = "", False
        self._waiting: Block | None = None
        self.restart()

    def restart(self) -> None:
        """Drop all that is transient, after a gap in which the load may have changed."""
        self._drop_blocks()
        self.evidence = Evidence()
        if self.model.seconds and not self.expected.seconds:
            self.expected = self.expected._replace(seconds=(WINDOW + 0.5) * BLOCK, mass=None)

    def announce(self, mass: float | None, com: Vector | None) -> bool:
        """Take the cell's word for the load, until it is weighed. Tell whether it was news."""
        last, load, centre = self.expected, self.model.load, None if com is None else com.tolist()
        if mass is not None and (mass, centre) == (last.mass, last.com):
            return False
        self._drop_blocks()
        bias = min(max(load.item(0) - (last.mass or 0.0), -self._light), self._light)
        self.expected = Expectation(ANNOUNCEMENT_TIME, mass, centre, bias)
        self.evidence = self.evidence._replace(load_odds=0.0)
        if mass is not None:
            kept = mass / load[0] if load[0] > mass else 1.0  # what is put down takes its moment
            change = np.r_[mass, kept * load[1:] if com is None else mass * com] - load
            self.model, self.weighing = self.model.with_load_moved(change), _WEIGHING_TIME
        return True

    def complain(self, mistake: str) -> None:
        """Note a wrong announcement."""
        self.mistakes, self.mistake = self.mistakes + 1, mistake

    def take(self, block: Block) -> tuple[Cause, list[LearnedBlock]]:
        """Return what the block is put down to, and the blocks that were learned."""
        self._window.append(block)
        result = classify(self.model, self.sites, self._window, self.evidence, self.expected)
        learned = self._apply(result, block)
        self._let_time_pass(block.duration)
        return result.cause, learned

    def flush(self) -> list[LearnedBlock]:
        """Learn the block that waits for its successor, since there will be none."""
        waiting, self._waiting = self._waiting, None
        return self._learn(waiting) if waiting and not self.expected.seconds else []

    def _apply(self, result: Result, block: Block) -> list[LearnedBlock]:
        self.evidence, learned = result.evidence, []
        if result.cause in (Cause.NOISE, Cause.FORCE):
            learned = [] if block.touched else self.flush()
            self._waiting = None if block.touched or self.previous_block_had_contact else block
            self.previous_block_had_contact = block.touched
            return learned
        if result.cause is Cause.LOAD:
            learned = self._weigh(result.change)
        elif result.cause is Cause.CHANGED_ARM:
            kalman = self.model.kalman.shifted(result.change).widened(result.change**2)
            self.model, self.arm_changes = replace(self.model, kalman=kalman), self.arm_changes + 1
        else:
            self.model = Model.of_urdf(self.model.regressor, self.model.rls)
        self._drop_blocks()
        return learned

    def _weigh(self, change: Vector) -> list[LearnedBlock]:
        """Learn a jump of the load. Its variance is widened first, so the load takes all of it."""
        expected, mass = self.expected, self.model.load.item(0) + change.item(0)
        if not expected.seconds:
            self.loads_found, self.expected = self.loads_found + 1, expected._replace(mass=None)
        elif (
            abs(change[0]) > self._light  # else it may be the model's error, and the load to come
            if expected.mass is None
            else expected.agrees_with(mass, self._light)
        ):
            self.expected = expected._replace(seconds=0.0)
        variance = (LOAD_SHAPE * math.hypot(change[0], self._light)) ** 2 + change**2
        self.model, self.weighing = self.model.with_load_widened(variance), _WEIGHING_TIME
        _, *settled = self._window  # in the first block, the weight may still be passing
        learned = [each for block in settled for each in self._learn(block)]
        self.model = self.model.with_load_widened(_UNSETTLED**2 * variance)
        return learned

    def _learn(self, block: Block) -> list[LearnedBlock]:
        before, weight = self.model, 1.0 if self.weighing else block.motion.weight
        if weight <= LEAST_WEIGHT:
            return []
        self.model = before.learned(block, weight)
        return [LearnedBlock(block, weight, before, self.model)]

    def _let_time_pass(self, seconds: float) -> None:
        """Also note an announcement that has not come true."""
        expected, mass = self.expected, self.model.load.item(0)
        overdue = expected.mass is not None and 0.0 < expected.seconds <= seconds
        if overdue and not expected.agrees_with(mass, self._light):
            self.complain(
                f"the load was announced as {expected.mass:.3g} kg, but weighs {mass:.2f} kg, "
                "which is used instead. Announce all of the load beyond the URDF, or -1 if that is "
                "unknown or negative"
            )
            expected = expected._replace(mass=None)
        self.expected = expected._replace(seconds=max(expected.seconds - seconds, 0.0))
        self.weighing = max(self.weighing - seconds, 0.0)

    def _drop_blocks(self) -> None:
        self._window: deque[Block] = deque(maxlen=WINDOW)
        self._waiting, self.previous_block_had_contact = None, False
