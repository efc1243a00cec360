"""Keep the model up to date: classify each block, and apply the result, in one plain call."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros.arm._forces.classifier import (
    WINDOW,
    Cause,
    Context,
    Evidence,
    Result,
    classify,
    offset_stddev_after_gap,
)
from dense_armor_ros.arm._forces.parts import Expectation, PartSupervisor
from dense_armor_ros.arm._forces.payload import light_load, mass_resolution
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.model import FIRST_MOTION, Model
from dense_armor_ros.arm._model.terms import LOAD_SHAPE

LEAST_WEIGHT = 0.02  # of a block that is still worth learning: it has that after 7 s at rest
_WEIGHING_TIME = 2.0  # s for which a new load is refined, even at rest or with learning off
_LONG_STOP = 120.0  # s in one pose, after which the arm has begun to cool down
# The standard deviation that a load keeps after it has jumped, as a share of that jump. The gripper
# may not have carried the whole weight yet.
_UNSETTLED = 0.1


class LearnedBlock(NamedTuple):
    """A block that was learned, its weight, and the model before and after."""

    block: Block
    weight: float
    before: Model
    after: Model


class Tracker:
    """A block is learned once the blocks on both sides of it are free of contact.

    While the load is expected to change, a change raises no contact. A block then waits until a
    whole window has shown that there was none.

    Attributes:
        latest, cause: The latest block, and what it was put down to.
        previous_block_had_contact: If so, the next block is not learned.
        seconds_to_weigh: For how long the latest change of the load is still being refined.
        arm_changes: Lasting changes of the arm's friction or offsets.
    """

    def __init__(self, model: Model, parts: PartSupervisor) -> None:
        """Start with nothing seen."""
        self.model = model
        self.parts = parts
        self.sites = Sites(model.regressor.robot)
        self.context = Context()
        self.evidence = Evidence()
        self.cause = Cause.NOISE
        self.seconds_to_weigh = 0.0
        self.arm_changes = 0
        self.previous_block_had_contact = False
        self.latest: Block | None = None
        self._window: deque[Block] = deque(maxlen=WINDOW)
        self._waiting: list[Block] = []
        self._weighed_at_rest = False

    def restart(self) -> None:
        """Drop all that is transient, after a gap in which the arm may have changed."""
        self._drop_blocks()
        self.evidence = Evidence()
        self.model = self.model.after_stop()
        self.context = self.context._replace(after_gap=self.model.seconds > 0.0)

    def announce(self, mass: float | None, com: Vector | None) -> bool:
        """Use the announced load until it is weighed. Return False for a repeated announcement."""
        load = self.model.load
        resolution = self.context.resolution
        if self.parts.is_repeat(mass, resolution):
            return False
        self.parts.announce(mass, load, resolution)
        self.context = self.context._replace(load=self.parts.expectation())
        if mass is not None:
            kept = mass / load[0] if load[0] > mass else 1.0  # what is put down takes its moment
            moment = kept * load[1:4] if com is None else mass * com
            change = np.r_[mass, moment, kept * load[4:]] - load
            # The arm will weigh it with its usual bias. The load must take that up, not the links.
            variance = np.eye(10)[0] * self.parts.bias**2
            self.model = self.model.with_load_moved(change).widened("load", variance)
            self.seconds_to_weigh = _WEIGHING_TIME
            earlier = self.context.announced_change
            change = change if earlier is None else earlier + change
            after_gap = self.context.after_gap
            self._drop_blocks()
            self.context = self.context._replace(announced_change=change, after_gap=after_gap)
        return True

    def take(self, time: float, block: Block) -> list[LearnedBlock]:
        """Take a block that ends at that time, and return the blocks that were learned."""
        if block.motion.rest - block.duration < _LONG_STOP <= block.motion.rest:
            self.model = self.model.after_stop()
        self._window.append(block)
        self.latest = block
        resolution = mass_resolution(self.model, block)
        self.context = self.context._replace(load=self._expectation(), resolution=resolution)
        result = classify(self.model, self.sites, self._window, self.evidence, self.context)
        if len(self._window) == WINDOW and result.cause is not Cause.NOT_AS_ANNOUNCED:
            self.context = self.context._replace(announced_change=None)
        self.evidence = result.evidence
        self.cause = result.cause
        learned = self._apply(result, block)
        self.seconds_to_weigh = max(self.seconds_to_weigh - block.duration, 0.0)
        self.parts.advance(time, block.duration, self.model.load, resolution)
        self.context = self.context._replace(load=self._expectation())
        return learned

    def flush(self) -> list[LearnedBlock]:
        """Learn the block that waits for its successor, since there will be none."""
        waiting = self._waiting
        self._waiting = []
        return [] if self.expects_change else self._learn(waiting)

    def jump_stddev(self) -> Vector | None:
        """Return the standard deviation by which each parameter may be jumping, if any may."""
        if not self.expects_change:
            return None
        regressor = self.model.regressor
        stddev = np.zeros(self.model.regressor.size)
        load = regressor.blocks["load"]
        announced = self.context.announced_change
        stddev[load] = self.model.regressor.stddev[load]
        if announced is not None:  # it may be wrong altogether
            stddev[load] = np.hypot(stddev[load], announced)
        if self.context.after_gap:
            stddev[regressor.blocks["offset"]] = offset_stddev_after_gap(self.model)
        return stddev

    @property
    def expects_change(self) -> bool:
        """Whether the load may jump without that being a contact."""
        return self.context.load.changing or self.context.after_gap

    def _expectation(self) -> Expectation:
        """Let the load be weighed freely at the start, until the arm has been seen to move."""
        expected = self.parts.expectation()
        first_motion = (
            self.latest and self.latest.motion.moving and self.model.seconds_moved < FIRST_MOTION
        )
        return expected._replace(only=None) if first_motion else expected

    def _apply(self, result: Result, block: Block) -> list[LearnedBlock]:
        cause = result.cause
        learned = []
        model = self.model
        if cause in (Cause.NOISE, Cause.UNCLEAR, Cause.FORCE):
            return self._learn_waiting(cause, block)
        if cause is Cause.NOT_AS_ANNOUNCED:
            assert self.context.announced_change is not None
            self.model = model.with_load_moved(-self.context.announced_change)
            self.context = self.context._replace(announced_change=None)
            return []
        if cause is Cause.LOAD:
            learned = self._weigh(result.change)
            self.parts.jumped(model.load, self.model.load, self.context.resolution)
        elif cause is Cause.NEW_OFFSETS:
            self.model = model.widened("offset", offset_stddev_after_gap(model) ** 2)
            learned = self._learn(self._window)
        elif cause is Cause.CHANGED_ARM:
            kalman = model.kalman.shifted(result.change).widened(result.change**2)
            self.model = replace(model, kalman=kalman)
            self.arm_changes = self.arm_changes + 1
        elif cause is Cause.TOUCHED_AT_START:
            self.model = Model.of_urdf(model.regressor, model.rls)
        self._drop_blocks()
        return learned

    def _learn_waiting(self, cause: Cause, block: Block) -> list[LearnedBlock]:
        """Queue the block, and learn those that have now waited for long enough."""
        if block.touched:
            self._waiting = []
        elif not self.previous_block_had_contact:
            self._waiting.append(block)
        self.previous_block_had_contact = block.touched
        delay = WINDOW - 1 if self.expects_change else 1
        due = self._waiting[:-delay]
        self._waiting = self._waiting[-delay:]
        if len(self._window) == WINDOW:
            self.context = self.context._replace(after_gap=False)
        return self._learn(due) if cause is Cause.NOISE else []

    def _weigh(self, change: Vector) -> list[LearnedBlock]:
        """Learn a jump of the load. Its variance is widened first, so the load takes all of it."""
        light = light_load(self.model.regressor.robot)
        variance = (LOAD_SHAPE * math.hypot(change[0], light)) ** 2 + change**2
        self.model = self.model.widened("load", variance)
        self.seconds_to_weigh = _WEIGHING_TIME
        _, *settled = self._window  # in the first block, the weight may still be passing
        learned = self._learn(settled)
        self.model = self.model.widened("load", _UNSETTLED**2 * variance)
        self._weighed_at_rest = settled[-1].motion.activity < 1.0
        return learned

    def _learn(self, blocks: Iterable[Block]) -> list[LearnedBlock]:
        learned = []
        for block in blocks:
            if self._weighed_at_rest and block.motion.activity == 1.0:
                # Stiction held a part of that weight, and a standing arm cannot tell which part.
                variance = (LOAD_SHAPE * self.context.resolution) ** 2
                self.model = self.model.widened("load", variance)
                self._weighed_at_rest = False
            before = self.model
            weight = 1.0 if self.seconds_to_weigh else block.motion.weight
            if weight > LEAST_WEIGHT:
                self.model = before.learned(block, weight)
                learned.append(LearnedBlock(block, weight, before, self.model))
        return learned

    def _drop_blocks(self) -> None:
        self._window.clear()
        self._waiting = []
        self.previous_block_had_contact = False
        self.context = self.context._replace(after_gap=False)
