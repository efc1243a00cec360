"""Learn from blocks. Each step is a function that returns a new state, and changes nothing.

    judged(state, block)  -> state, events    decides what caused the block's residual
    learned(state)        -> state, block     works on one of the blocks that are due

A block is due once the blocks on both sides of it have been free of contact.
"""

from __future__ import annotations

import enum
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.events import Event
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros.arm._forces.likelihood import explain, force_effects
from dense_armor_ros.arm._forces.payload import light_load, mass_resolution
from dense_armor_ros.arm._forces.sensor import Expectation
from dense_armor_ros.arm._learning import arm_changes, load, startup, trust
from dense_armor_ros.arm._learning.announcements import Announcement, Stream
from dense_armor_ros.arm._learning.carrying import Path
from dense_armor_ros.arm._learning.load import LoadState, Phase
from dense_armor_ros.arm._learning.residuals import Observation, Residuals
from dense_armor_ros.arm._learning.trust import Models
from dense_armor_ros.arm._learning.verdicts import Scale
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.model import Model, Update
from dense_armor_ros.arm._options import Options

LEAST_WEIGHT = 0.02  # of a block that is still worth learning: it has that after 7 s at rest
_RECENT = 3  # blocks by which a standing arm's load, or its offsets after a gap, are judged
_LONG_STOP = 120.0  # s in one pose, after which the arm has begun to cool down


class Cause(enum.Enum):
    """What a block's residual is put down to."""

    NOISE = "the model holds"
    FORCE = "something touches the arm"
    UNCLEAR = "the load may be changing, as expected"
    LOAD = "the load had changed"
    NEW_OFFSETS = "the sensors were zeroed anew during a gap"
    CHANGED_ARM = "friction or offsets had changed permanently"
    TOUCHED_AT_START = "the arm was being touched while it was first learned"


class Lesson(NamedTuple):
    """A block that is due to be learned.

    Attributes:
        weighs: Whether it shows a new load, so that it is trusted at once.
        again: Whether it was learned before, by a model that has been dropped.
        update: The first half of learning it, once that is done.
    """

    block: Block
    weighs: bool = False
    again: bool = False
    update: Update | None = None


class LearnedBlock(NamedTuple):
    """A block that was learned, its weight, and the model before and after."""

    block: Block
    weight: float
    before: Model
    after: Model


class Learning(NamedTuple):
    """All that is carried from one block to the next.

    Attributes:
        recent, cause: The last few blocks, and what the very last was put down to.
        unexplained: The blocks in motion that a changed arm might explain.
        waiting, due: Blocks that wait to see whether a contact follows, and those that have.
        after_gap: Whether the sensors may just have been zeroed anew.
        resolution: The change of the load that the arm can resolve in its pose, in kg.
        streams: The announcements of the whole load, and those of the part.
        site_odds, contact_seconds: For each site as the place of the present contact; its length.
        arm_changes: How often friction or offsets have changed at once.
    """

    models: Models
    sites: Sites
    load: LoadState = LoadState()
    path: Path = Path()
    recent: tuple[Observation, ...] = ()
    cause: Cause = Cause.NOISE
    unexplained: tuple[Observation, ...] = ()
    waiting: tuple[Block, ...] = ()
    due: tuple[Lesson, ...] = ()
    after_gap: bool = False
    resolution: float = 0.0
    streams: tuple[Stream, Stream] = (Stream(), Stream())
    site_odds: Vector | float = 0.0
    contact_seconds: float = 0.0
    arm_changes: int = 0


def restarted(state: Learning, time: float, was_touched: bool) -> Learning:
    """Go on after a gap. The arm may have changed in it, unless it fell into a contact."""
    models = state.models.changed(Model.after_stop)._replace(move=None)
    state = _without_blocks(state)._replace(models=models, unexplained=(), contact_seconds=0.0)
    if was_touched or not models.trusted.seconds:
        return state
    step = load.after_gap(load.Step(state.load, models), time)
    return state._replace(load=step.load, after_gap=True)


def held(state: Learning, go_back: bool) -> Learning:
    """Learn nothing from the latest blocks. With `go_back`, also drop all that is not trusted."""
    models = Models.of(state.models.rolled_back()) if go_back else state.models._replace(move=None)
    state = _without_blocks(state)._replace(models=models, cause=Cause.NOISE)
    return state._replace(unexplained=(), contact_seconds=0.0)


def announced(
    state: Learning, announcement: Announcement, time: float, options: Options
) -> tuple[Learning, tuple[Event, ...]]:
    """Take a message of the cell."""
    streams = list(state.streams)
    which = announcement.of_part
    last = state.load.announced
    still_true = last is not None and last.of_part == which and not state.load.missing
    streams[which], is_new = streams[which].heard(
        time, announcement.mass, state.resolution, still_true
    )
    state = state._replace(streams=(streams[0], streams[1]))
    if not is_new:
        return state, ()
    step = load.Step(state.load, state.models)
    step = load.announced(step, announcement, time, _scale(state, options))
    return _after(state._replace(path=Path()), step)._replace(cause=Cause.NOISE), step.events


def judged(
    state: Learning, block: Block, time: float, options: Options
) -> tuple[Learning, tuple[Event, ...]]:
    """Take a block that ends at that time."""
    if block.motion.rest - block.duration < _LONG_STOP <= block.motion.rest:
        state = state._replace(models=state.models.changed(Model.after_stop))
    model = state.models.trusted
    observation = Observation.of(model, block)
    residuals = Residuals.of(model, [observation])
    state = _with_contact(state, block, residuals)._replace(
        recent=(*state.recent[1 - _RECENT :], observation),
        path=state.path.extended(model, observation),
        resolution=mass_resolution(model, block),
    )
    if changed := _with_changed_arm(state):
        return changed, ()
    scale = _scale(state, options)
    step = load.Step(state.load, state.models)
    step = load.stepped(step, time, state.recent, state.path, state.sites, scale)
    state = _after(state, step)
    if step.jumped:
        return state._replace(cause=Cause.LOAD), step.events

    expected = state.after_gap or load.may_arrive(state.load, model, scale)
    cause = Cause.UNCLEAR if expected and residuals.surprising else Cause.NOISE
    state = _queued(
        state._replace(cause=Cause.FORCE if block.touched else cause), expected, residuals
    )
    models, again = trust.tested(state.models, observation, residuals)
    state = state._replace(models=models)
    if again:
        pending = {id(each) for each in (*state.waiting, *(lesson.block for lesson in state.due))}
        lessons = (Lesson(each, again=True) for each in again if id(each) not in pending)
        state = state._replace(due=(*lessons, *state.due))
    return state, step.events


def learned(state: Learning) -> tuple[Learning, LearnedBlock | None]:
    """Go on with the first block that is due. Return it once it is learned, unless it is old.

    That takes two calls, so that neither is longer than the period of a fast stream.
    """
    block, weighs, again, update = state.due[0]
    before = state.models.latest
    weight = 1.0 if weighs else block.motion.weight
    if update is None or update.before is not before:
        begun = Lesson(block, weighs, again, before.measurement_update(block, weight))
        return state._replace(due=(begun, *state.due[1:])), None

    after = before.learned(block, weight, update)
    if again:
        after = replace(after, seconds=before.seconds)
    if weighs and state.models.trusted is before:
        models = Models.of(after)
    else:
        models = startup.with_early_trust(state.models._replace(latest=after), block)
    state = state._replace(models=models, due=state.due[1:])
    return state, None if again else LearnedBlock(block, weight, before, after)


def flushed(state: Learning, options: Options) -> Learning:
    """Make the block due that waits for its successor, since there will be none."""
    expected = expectation(state, options).jump_stddev is not None
    lessons = () if expected else _lessons(state, state.waiting)
    return state._replace(waiting=(), due=(*state.due, *lessons))


def expectation(state: Learning, options: Options) -> Expectation:
    """Return what the test for contact needs to know."""
    model = state.models.trusted
    regressor = model.regressor
    change = state.load.change
    weighing = state.load.phase is Phase.WEIGHING
    # After a gap nobody has said that a weight is coming, so a standing arm reports it at once.
    said = change.announcement or (state.recent and state.recent[-1].block.motion.moving)
    if not (
        state.after_gap or (said and load.may_arrive(state.load, model, _scale(state, options)))
    ):
        return Expectation(None, weighing, state.site_odds)
    stddev = np.zeros(regressor.size)
    own = regressor.blocks["load"]
    announced = 0.0 if change.part_announced is None else change.part_announced
    stddev[own] = np.hypot(regressor.stddev[own], announced)  # it may be wrong altogether
    if state.after_gap:
        stddev[regressor.blocks["offset"]] = arm_changes.offset_stddev_after_gap(model)
    return Expectation(stddev, weighing, state.site_odds)


def _scale(state: Learning, options: Options) -> Scale:
    largest_bias = light_load(state.models.trusted.regressor.robot)
    only_announced = options.payload_mode == "announced"
    return Scale(
        state.resolution, state.load.bias, largest_bias, options.load_tolerance, only_announced
    )


def _without_blocks(state: Learning) -> Learning:
    return state._replace(path=Path(), recent=(), waiting=(), due=())


def _after(state: Learning, step: load.Step) -> Learning:
    """Take over a step of the load."""
    state = state._replace(load=step.load, models=step.models)
    if not step.jumped:
        return state
    lessons = (Lesson(_retested(step.models.trusted, block), True) for block in step.weighed)
    state = _without_blocks(state)._replace(due=tuple(lessons), unexplained=())
    return state._replace(models=state.models._replace(move=None))


def _retested(model: Model, block: Block) -> Block:
    """Take what a model now explains out of the signals that were tested for contact."""
    errors = block.sample_targets - block.sample_rows.dot(model.kalman.mean)
    return replace(block, residuals=block.residuals._make([errors] * 3))


def _with_contact(state: Learning, block: Block, residuals: Residuals) -> Learning:
    """Follow the length of a contact, and the odds of each place."""
    if not block.touched:
        return state._replace(site_odds=0.0, contact_seconds=0.0)
    forces = force_effects(state.sites, block.motion.position)
    odds = explain(residuals.values, residuals.whiten @ forces).log_odds
    return state._replace(
        site_odds=state.site_odds + odds - odds.max(),
        contact_seconds=state.contact_seconds + block.duration,
    )


def _with_changed_arm(state: Learning) -> Learning | None:
    """Return the state after a change of the arm itself, if the blocks so far show one."""
    model = state.models.trusted
    block = state.recent[-1].block
    due: tuple[Lesson, ...] = ()
    changes = state.arm_changes
    if state.after_gap and len(state.recent) == _RECENT:
        if not arm_changes.has_new_offsets(model, state.sites, state.recent):
            return None
        cause = Cause.NEW_OFFSETS
        model = state.models.rolled_back()
        model = model.widened("offset", arm_changes.offset_stddev_after_gap(model) ** 2)
        due = tuple(Lesson(each.block, True) for each in state.recent)
    elif block.touched and startup.was_touched_at_start(model, block, state.contact_seconds):
        cause = Cause.TOUCHED_AT_START
        model = Model.of_urdf(model.regressor, model.rls)
    elif len(state.unexplained) >= arm_changes.BLOCKS_OF_A_CHANGE:
        change = arm_changes.lasting_change(model, state.sites, state.unexplained)
        if change is None:
            return None
        cause = Cause.CHANGED_ARM
        model = _changed_by(state.models.rolled_back(), change)
        changes += 1
    else:
        return None
    return _without_blocks(state)._replace(
        models=Models.of(model),
        cause=cause,
        due=due,
        unexplained=(),
        after_gap=False,
        contact_seconds=0.0,
        arm_changes=changes,
    )


def _changed_by(model: Model, change: Vector) -> Model:
    of_load = change[model.regressor.blocks["load"]]
    of_arm = change * model.regressor.each("of_arm")
    model = replace(model, kalman=model.kalman.shifted(of_arm).widened((0.1 * of_arm) ** 2))
    return model.with_part_moved(of_load, abs(of_load)) if of_load.any() else model


def _queued(state: Learning, expected: bool, residuals: Residuals) -> Learning:
    """Queue the latest block. While a weight may be arriving, blocks wait for longer."""
    observation = state.recent[-1]
    block = observation.block
    unexplained = state.unexplained
    if len(unexplained) >= arm_changes.BLOCKS_OF_A_CHANGE:  # no change was found in these
        unexplained = unexplained[len(unexplained) // 4 :]
    if block.motion.moving:  # a changed arm shows in most of its motion
        shows = block.touched or residuals.surprising
        unexplained = (*unexplained, observation) if shows else unexplained[1:]
    after_contact = len(state.recent) > 1 and state.recent[-2].block.touched
    waiting = (*state.waiting, block) if state.cause is Cause.NOISE and not after_contact else ()
    delay = _RECENT - 1 if expected else 1
    return state._replace(
        unexplained=unexplained,
        waiting=waiting[-delay:],
        due=(*state.due, *_lessons(state, waiting[:-delay])),
        after_gap=state.after_gap and len(state.recent) < _RECENT,
    )


def _lessons(state: Learning, blocks: tuple[Block, ...]) -> tuple[Lesson, ...]:
    weighing = state.load.phase is Phase.WEIGHING and bool(state.models.trusted.part.any())
    return tuple(
        Lesson(block, weighing and block.motion.activity == 1.0)
        for block in blocks
        if block.motion.weight > LEAST_WEIGHT
    )
