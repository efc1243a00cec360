"""Learn from blocks. Each step is a function that returns a new state, and changes nothing.

    observed(state, block)      -> state, observation   takes the block's residual
    judged(state, observation)  -> state, events        lets the bank decide what has caused it
    learned(state)              -> state, block         works on one of the blocks that are due

A block is due once it and the blocks on both sides of it have most likely been free of forces.
"""

from __future__ import annotations

import enum
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.events import Event
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros.arm._forces.location import site_odds
from dense_armor_ros.arm._forces.payload import light_load, mass_resolution
from dense_armor_ros.arm._forces.sensor import Expectation
from dense_armor_ros.arm._health.wear import with_lasting_change
from dense_armor_ros.arm._learning import history, load, priors, startup
from dense_armor_ros.arm._learning.announcements import Announcement, Stream
from dense_armor_ros.arm._learning.bank import Bank
from dense_armor_ros.arm._learning.history import History
from dense_armor_ros.arm._learning.hypotheses import ARM_TERMS, LOAD, Cause, Hypothesis
from dense_armor_ros.arm._learning.load import LoadState
from dense_armor_ros.arm._learning.observation import Observation
from dense_armor_ros.arm._learning.verdicts import Scale
from dense_armor_ros.arm._model.blocks import TICK, Block
from dense_armor_ros.arm._model.model import FIRST_MOTION, Model, Update
from dense_armor_ros.arm._options import Options

LEAST_WEIGHT = 0.02  # of a block that is still worth learning: it has that after 7 s at rest
_LONG_STOP = 120.0  # s in one pose, in which the arm cools down and its sensors may drift
_FIRST_RESOLUTION = 0.003  # of the arm's mass, until a block has shown what it can weigh
_ZEROING_TIME = 0.45  # s after a gap in which new offsets raise no contact, and can be proved
_RELEARNING_TIME = 2.7  # s of motion after a change of the arm, in which all is trusted at once
_BASE_MOVES, _BASE_STANDS = 0.15, 0.03  # the mean probability at which each begins to hold
_STEADY_TIME = 0.5  # s for which a residual must have held still for a further force to be new
_FURTHER_FORCE = 7.0  # standard deviations by which such a force must move the residual


class Explanation(enum.Enum):
    """Why a residual is no force after all."""

    LOAD = "the load had changed"
    NEW_OFFSETS = "the sensors' zeros had changed during a gap or a long stop"
    CHANGED_ARM = "friction or offsets had changed permanently"
    MOVING_BASE = "the base was moving"
    TOUCHED_AT_START = "the arm was being touched while it was first learned"


class Lesson(NamedTuple):
    """A block that is due to be learned.

    Attributes:
        refines: Whether it follows a change that was just confirmed, and so is trusted at once.
        again: Whether it was learned before, by a model that has been dropped.
        update: The first half of learning it, once that is done.
    """

    block: Block
    refines: bool = False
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
        waiting, due: Blocks that wait to see whether a force follows, and those that have.
        is_free: Whether the latest block was most likely free of forces and of a new load.
        explanation, new_force: Whether it has ended a contact, or begun a further one.
        seconds_steady: For how long the residual has been a weight or a steady force.
        since_gap, since_arm_change: Seconds since the one, and seconds of motion since the other.
        base_share, base_moves: The mean probability of a moving base; whether it is taken to move.
        resolution: The change of the load that the arm can resolve in its pose, in kg.
        streams: The announcements of the whole load, and those of the part.
        site_odds, contact_seconds: For each site as the place of the present contact; its length.
        changed_at, changed_over: The pose in which a changed arm became likely; the travel since.
        arm_changes: How often friction or offsets have changed at once.
        pressed_at_start: Whether the model is young, and has had a tool that no arm can have.
    """

    history: History
    sites: Sites
    bank: Bank
    load: LoadState = LoadState()
    waiting: tuple[Block, ...] = ()
    due: tuple[Lesson, ...] = ()
    is_free: bool = True
    explanation: Explanation | None = None
    new_force: bool = False
    seconds_steady: float = 0.0
    since_gap: float = math.inf
    since_arm_change: float = math.inf
    base_share: float = 0.0
    base_moves: bool = False
    resolution: float = 0.0
    streams: tuple[Stream, Stream] = (Stream(), Stream())
    site_odds: Vector | float = 0.0
    contact_seconds: float = 0.0
    changed_at: Vector | None = None
    changed_over: float = 0.0
    arm_changes: int = 0
    pressed_at_start: bool = False

    @classmethod
    def of(cls, models: History) -> Learning:
        """Start with no block seen."""
        robot = models.trusted.regressor.robot
        return cls(
            models, Sites(robot), Bank.of(robot.size), resolution=_FIRST_RESOLUTION * robot.mass
        )


def restarted(state: Learning, time: float, is_unchanged: bool, is_first: bool) -> Learning:
    """Go on after a gap, or with a first sample. The arm may have changed meanwhile."""
    models = state.history.changed(Model.after_stop)
    models = models._replace(move=None, candidate=models.latest)  # as from a checkpoint
    bank = state.bank._replace(before=None)
    state = state._replace(history=models, bank=bank, waiting=(), due=(), contact_seconds=0.0)
    if is_unchanged or not models.trusted.seconds:
        return state
    return state._replace(
        load=load.after_gap(state.load, models.trusted, time, is_first), since_gap=0.0
    )


def held(state: Learning) -> Learning:
    """Learn nothing from the latest blocks, since the base's motion in them is not known."""
    models = state.history._replace(move=None)
    return state._replace(history=models, waiting=(), due=(), explanation=None, new_force=False)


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
    step = load.Step(state.load, state.history, state.bank)
    step = load.announced(step, announcement, time, _scale(state, options))
    return _after(state, step)._replace(explanation=None), step.events


def observed(state: Learning, block: Block) -> tuple[Learning, Observation]:
    """Take a block's residual by the trusted model."""
    if block.motion.rest - block.duration < _LONG_STOP <= block.motion.rest:
        state = state._replace(history=state.history.changed(Model.after_stop))
    if (before := state.bank.before) and before.block.motion.rest > _LONG_STOP > block.motion.rest:
        state = state._replace(since_gap=0.0)  # the end of a long stop is much like that of a gap
    model = state.history.trusted
    observation = Observation.of(model, block, with_doubt=not state.base_moves)
    return state._replace(resolution=mass_resolution(model, block), explanation=None), observation


def judged(
    state: Learning, observation: Observation, time: float, options: Options
) -> tuple[Learning, tuple[Event, ...]]:
    """Decide what has caused the residual of a block that ends at that time."""
    block = observation.block
    model = state.history.trusted
    scale = _scale(state, options)
    change = state.load.change
    bank = state.bank.stepped(
        model,
        state.sites,
        observation,
        lambda: load.arrivals(state.load, model, scale),
        expects=bool(change and change.part_announced is not None and not change.weighed),
        after_stop=not state.since_gap,
    )
    state = _with_base(_with_contact(state, bank, observation), block)
    pressed = startup.was_pressed_at_start(model, state.pressed_at_start)
    state = state._replace(since_gap=state.since_gap + block.duration, pressed_at_start=pressed)
    if state.base_moves:
        return held(state)._replace(explanation=state.explanation), ()
    state = _with_travel_of_change(state, block)
    if changed := _with_changed_arm(state, block, scale):
        return changed, ()
    step = load.stepped(load.Step(state.load, state.history, bank), time, observation, scale)
    if step.jumped and pressed:
        fresh = Model.of_urdf(model.regressor, model.rls)
        return _with_model(state, fresh, Explanation.TOUCHED_AT_START), ()
    state = _after(state, step)
    return (state if step.jumped else _queued(state, observation)), step.events


def learned(state: Learning) -> tuple[Learning, LearnedBlock | None]:
    """Go on with the first block that is due. Return it once it is learned, unless it is old.

    That takes two calls, so that neither is longer than the period of a fast stream.
    """
    block, refines, again, update = state.due[0]
    before = state.history.latest
    weight = 1.0 if refines else block.motion.weight
    if update is None or update.before is not before:
        begun = Lesson(block, refines, again, before.measurement_update(block, weight))
        return state._replace(due=(begun, *state.due[1:])), None
    after = before.learned(block, weight, update)
    if again:
        after = replace(after, seconds=before.seconds)
    if refines and state.history.trusted is before:
        models = state.history.trusting(after)
    else:
        models = startup.with_early_trust(state.history._replace(latest=after), block)
    state = state._replace(history=models, due=state.due[1:])
    return state, None if again else LearnedBlock(block, weight, before, after)


def flushed(state: Learning, options: Options) -> Learning:
    """Make the block due that waits for its successor, since there will be none."""
    expected = expectation(state, options).jump_stddev is not None
    lessons = () if expected else _lessons(state, state.waiting)
    return state._replace(waiting=(), due=(*state.due, *lessons))


def expectation(state: Learning, options: Options) -> Expectation:
    """Return what the test for contact needs to know."""
    model = state.history.trusted
    regressor = model.regressor
    change = state.load.change
    latest = state.bank.before
    moving = bool(latest and latest.block.motion.moving)
    refining = state.load.is_weighing or state.since_arm_change < _RELEARNING_TIME / 3
    # A weight that nobody has announced is a force too, until it has been carried.
    felt = state.bank.probability(
        lambda each: each.cause is not Cause.NONE or (each.is_weight and not change)
    )
    lasts = moving and felt > priors.SURE
    zeroed = state.bank.probability(lambda each: each.cause is Cause.NEW_OFFSETS)
    zeroing = state.since_gap < _ZEROING_TIME or zeroed > priors.EXPECTED
    # After a gap nobody has said that a weight is coming, so a standing arm reports it at once.
    said = change and (change.announcement or moving)
    if not (zeroing or (said and load.may_arrive(state.load, model, _scale(state, options)))):
        return Expectation(None, refining, state.site_odds, lasts)
    stddev = np.zeros(regressor.size)
    own = regressor.blocks["load"]
    announced = change.part_announced if change and change.part_announced is not None else 0.0
    stddev[own] = np.hypot(regressor.stddev[own], announced)  # it may be wrong altogether
    stddev[regressor.blocks["offset"]] = zeroing * 0.5 * priors.ARM_CHANGE * regressor.offset_scale
    return Expectation(stddev, refining, state.site_odds, lasts)


def _scale(state: Learning, options: Options) -> Scale:
    largest_bias = light_load(state.history.trusted.regressor.robot)
    only_announced = options.payload_mode == "announced"
    return Scale(
        state.resolution, state.load.bias, largest_bias, options.load_tolerance, only_announced
    )


def _after(state: Learning, step: load.Step) -> Learning:
    """Take over a step of the load."""
    state = state._replace(load=step.load, history=step.history, bank=step.bank)
    if not step.jumped:
        return state
    models = step.history._replace(move=None)
    return state._replace(history=models, waiting=(), due=(), explanation=Explanation.LOAD)


def _with_contact(state: Learning, bank: Bank, observation: Observation) -> Learning:
    """Take the bank after a block. Follow a contact's length, its place, and any further force."""
    block = observation.block
    best = bank.best
    steady = best.cause is Cause.STEADY_FORCE or (best.cause is Cause.NONE and bool(best.carrying))
    new_force = False
    if (
        state.seconds_steady > _STEADY_TIME
        and best.cause is Cause.CHANGING_FORCE
        and state.bank.before
    ):
        whiten = observation.whitening
        before, now = (whiten.dot(each.residual) for each in (state.bank.before, observation))
        # A force that only lets go takes the residual straight back towards zero.
        share = min(max(now.dot(before) / (before.dot(before) + 1e-9), 0.0), 1.0)
        adds = now.dot(now) > before.dot(before) or state.bank.best.is_weight
        new_force = adds and math.dist(now, share * before) > _FURTHER_FORCE
    seconds_steady = (state.seconds_steady + block.duration) * steady
    state = state._replace(bank=bank, new_force=new_force, seconds_steady=seconds_steady)
    if not block.touched:
        return state._replace(site_odds=0.0, contact_seconds=0.0)
    jacobians = state.sites.jacobians(block.motion.position)
    variance = observation.error.diagonal() + observation.noise
    odds, _ = site_odds(jacobians, observation.residual, variance, state.contact_seconds)
    return state._replace(
        site_odds=state.site_odds + odds, contact_seconds=state.contact_seconds + block.duration
    )


def _with_base(state: Learning, block: Block) -> Learning:
    """Follow the probability of a moving base. Only a moving arm can tell that from a force."""
    likely = state.bank.probability(lambda each: each.cause is Cause.MOVING_BASE)
    fading = block.duration * (block.motion.moving or state.base_moves * likely) / priors.FADING
    share = state.base_share + fading * (likely - state.base_share)
    moves = share > (_BASE_STANDS if state.base_moves else _BASE_MOVES)
    if moves != state.base_moves:
        models = state.history.trusting(state.history.rolled_back())
        state = state._replace(history=models, explanation=Explanation.MOVING_BASE)
    return state._replace(base_share=share, base_moves=moves)


def _with_travel_of_change(state: Learning, block: Block) -> Learning:
    """Follow how far a changed arm has held. In a small cycle, it could mimic any force."""
    if not any(
        h.cause is Cause.CHANGED_ARM and h.seconds_proved > TICK for h in state.bank.hypotheses
    ):
        return (
            state if state.changed_at is None else state._replace(changed_at=None, changed_over=0.0)
        )
    position = block.motion.position
    start = position if state.changed_at is None else state.changed_at
    travel = state.history.trusted.regressor.robot.distance(position, start)
    return state._replace(changed_at=start, changed_over=max(state.changed_over, travel))


def _with_changed_arm(state: Learning, block: Block, scale: Scale) -> Learning | None:
    """Return the state after a change of the arm itself, if one has been proved.

    If it explains the torques only together with a new load, that load must be proved too.
    """
    model = state.history.trusted
    best = state.bank.best
    odds = 0.0
    if best.cause is Cause.CHANGED_ARM and state.changed_over > history.wide_move(model):
        # Less friction may be a guiding hand, unless the model was plainly learned under a press.
        may_be_led = _drives_arm(best, model) and not state.pressed_at_start
        mimicking = priors.GUIDING if may_be_led else priors.MIMICKING
        of_load = load.log_odds_of_weight(load.Step(state.load, state.history, state.bank), scale)
        odds = min(best.seconds_proved / mimicking, of_load)
    elif best.cause is Cause.NEW_OFFSETS:  # a force seldom begins just during a gap
        odds = best.seconds / (_ZEROING_TIME / 6)
    likely = state.bank.probability(lambda each: each.cause is best.cause)
    proved = likely / (1.0 + math.exp(-odds)) > priors.SURE
    # An arm has not changed in its first seconds: what was learned in them was wrong.
    is_young = proved and best.cause is Cause.CHANGED_ARM and model.seconds_moved < startup.YOUNG
    let_go = block.touched and startup.was_touched_at_start(model, block, state.contact_seconds)
    if is_young or let_go:
        fresh = Model.of_urdf(model.regressor, model.rls)
        return _with_model(state, fresh, Explanation.TOUCHED_AT_START)
    if not proved:
        return None
    own = np.s_[LOAD.stop + len(block.target) :]
    estimate = best.mean[own], best.covariance.diagonal()[own]
    changed = state.history.rolled_back().with_drives_changed(ARM_TERMS, *estimate)
    return _with_model(state, with_lasting_change(changed), Explanation[best.cause.name])


def _drives_arm(changed: Hypothesis, model: Model) -> bool:
    """Tell whether a change is mostly less friction, as a hand that leads the arm would seem."""
    joints = model.regressor.robot.size
    offset, coulomb, viscous = changed.mean[LOAD.stop + joints :][: 3 * joints].reshape(3, -1)
    return bool(-np.sum(coulomb + viscous * model.usual_speed) > 0.5 * np.linalg.norm(offset))


def _with_model(state: Learning, model: Model, explanation: Explanation) -> Learning:
    """Go on from a model that explains what seemed to be a force."""
    return state._replace(
        history=state.history.trusting(model),
        bank=Bank.of(model.regressor.robot.size),
        explanation=explanation,
        waiting=(),
        due=(),
        since_gap=math.inf,
        since_arm_change=0.0,
        contact_seconds=0.0,
        pressed_at_start=False,
        arm_changes=state.arm_changes + (explanation is Explanation.CHANGED_ARM),
    )


def _queued(state: Learning, observation: Observation) -> Learning:
    """Queue the latest block if it is free, and let it test the models."""
    block = observation.block
    least = 0.25 * state.resolution  # a smaller change of the load is the filter's to follow
    free = state.bank.probability(
        lambda each: each.cause is Cause.NONE and abs(each.mean[0]) < least
    )
    is_usual = observation.chi_squared < len(block.target)  # no cause at all would show less
    is_first = state.history.trusted.seconds_moved < FIRST_MOTION  # the prior may be far too narrow
    is_free = (free > 0.5 or is_usual or (is_first and block.motion.moving)) and not (
        block.touched or state.load.unconfirmed.any()
    )
    waiting = (*state.waiting, block) if is_free and state.is_free else ()
    models, again = history.tested(state.history, observation, is_free)
    due = (*state.due, *_lessons(state, waiting[:-1]))
    pending = {*waiting, *(lesson.block for lesson in due)}
    due = (*(Lesson(each, again=True) for each in again if each not in pending), *due)
    since = state.since_arm_change + block.duration * block.motion.moving
    return state._replace(
        history=models, is_free=is_free, waiting=waiting[-1:], due=due, since_arm_change=since
    )


def _lessons(state: Learning, blocks: tuple[Block, ...]) -> tuple[Lesson, ...]:
    weighing = state.load.is_weighing and bool(state.history.trusted.part.any())
    refining = weighing or state.since_arm_change < _RELEARNING_TIME
    least_activity = 1.0 * refining  # stiction holds a part of whatever has changed
    return tuple(
        Lesson(block, refining)
        for block in blocks
        if block.motion.weight > LEAST_WEIGHT and block.motion.activity >= least_activity
    )
