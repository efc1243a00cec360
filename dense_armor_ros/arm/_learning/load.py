"""Keep the books of the load. It is the empty tool plus a part, which is zero if none is held.

The bank decides when the load has changed. This module tells it which loads to expect, puts what it
finds into the model, and has `verdicts.py` report each change once it has been weighed. A change
goes into the part alone, and a release takes exactly that part away again. So the errors of
weighing cannot add up in the tool.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.events import Event
from dense_armor_ros._regressor.terms import LOAD_SHAPE
from dense_armor_ros.arm._forces.payload import can_be_carried
from dense_armor_ros.arm._learning import priors
from dense_armor_ros.arm._learning.announcements import Announcement
from dense_armor_ros.arm._learning.bank import Bank
from dense_armor_ros.arm._learning.carrying import Carrying
from dense_armor_ros.arm._learning.history import History
from dense_armor_ros.arm._learning.hypotheses import LOAD, Arrival, Cause, Hypothesis, Load
from dense_armor_ros.arm._learning.observation import Observation
from dense_armor_ros.arm._learning.verdicts import Change, Scale, agrees, verdict
from dense_armor_ros.arm._model.model import FIRST_MOTION, Model

_NO_PART = np.zeros(10)


class LoadState(NamedTuple):
    """All that is known of the load beyond the model's estimate.

    Attributes:
        change: The one that is under way, if any.
        unconfirmed: The share of the model's part that is there on an announcement's word alone.
        announced: The announcement that still holds, if any.
        missing: The mass of a part that was announced and did not come, or that has fallen.
        bias: By how many kg the empty tool weighs more than the cell says, once it has said.
        seconds_changed: Of motion, with a part that may really be another tool.
        tool_changes, last_tool_change: The sum of all parts taken for the tool; the latest one.
        found, wrong, error: Counts of unannounced changes and wrong announcements; the last fault.
    """

    change: Change | None = None
    unconfirmed: Vector = _NO_PART
    announced: Announcement | None = None
    missing: float = 0.0
    bias: float | None = None
    seconds_changed: float = 0.0
    tool_changes: Vector = _NO_PART
    last_tool_change: Vector = _NO_PART
    found: int = 0
    wrong: int = 0
    error: str = ""

    def complained(self, error: str) -> LoadState:
        """Note a wrong announcement."""
        return self._replace(wrong=self.wrong + 1, error=error)

    @property
    def holds_announced_part(self) -> bool:
        """Whether the cell's last word is that a part is held."""
        return bool(self.announced and self.announced.of_part and self.announced.mass != 0.0)

    @property
    def is_weighing(self) -> bool:
        """Whether a load has just been confirmed, and is still being refined."""
        return bool(self.change and self.change.seconds_weighed < priors.WEIGHING_TIME)


class Step(NamedTuple):
    """The load's state, the models and the bank, and what has come of getting there.

    Attributes:
        jumped: Whether the model's load has changed at once, so that earlier blocks do not count.
    """

    load: LoadState
    history: History
    bank: Bank
    events: tuple[Event, ...] = ()
    jumped: bool = False


def may_arrive(load: LoadState, model: Model, scale: Scale) -> bool:
    """Tell whether a weight may come now without being a contact."""
    change = load.change
    if not (change and change.expected) or change.seconds >= priors.ARRIVAL_TIME:
        return False
    return not change.weighed or bool(change.announcement and not agrees(change, model, scale))


def arrivals(load: LoadState, model: Model, scale: Scale) -> list[Arrival]:
    """Return the loads that may come in the next block. Only their probabilities ever differ."""
    change = load.change
    expected = priors.NEW_LOAD
    if change and change.expected and not change.weighed:
        expected = priors.EXPECTED if change.seconds else priors.AT_ONCE
    part = model.part[LOAD]
    exact = np.zeros(LOAD.stop)

    def known(probability: float, to: Vector) -> Arrival:
        size = math.hypot(to[0] - part[0] + load.unconfirmed[0], scale.resolution)
        stddev = size * np.r_[priors.KNOWN_MASS, LOAD_SHAPE[1:4]]
        return Arrival(probability, Load.NEW, to[LOAD] - part, stddev)

    possible = [Arrival(priors.EXPECTED, Load.SAME, -load.unconfirmed[LOAD], exact)]
    said = change.part_announced if change and not change.weighed else None
    if (model.part - load.unconfirmed).any():
        told_to_keep = said is not None and said.any()
        possible.append(
            Arrival(priors.NEW_LOAD if told_to_keep else expected, Load.EMPTY, -part, exact)
        )
    if said is not None and said.any():
        possible.append(known(expected, said))
    elif load.missing:
        possible.append(known(priors.NEW_LOAD, load.missing * np.eye(10)[0]))
    if load.last_tool_change.any():
        possible.append(known(priors.NEW_LOAD, -load.last_tool_change))
    if expected > priors.NEW_LOAD or not scale.only_announced or may_arrive(load, model, scale):
        stddev = priors.MASS * model.regressor.robot.mass * LOAD_SHAPE[LOAD]
        possible.append(Arrival(expected, Load.NEW, -load.unconfirmed[LOAD], stddev))
    return possible


def after_gap(load: LoadState, model: Model, time: float, restart: bool) -> LoadState:
    """Expect any load, since the arm may have been given one meanwhile."""
    if load.change and load.change.announcement:
        return load._replace(change=load.change._replace(carrying=None))
    change = load.change or Change.of(time, model)
    change = change._replace(expected=True, seconds=0.0, at_start=restart, carrying=None)
    return load._replace(change=change)


def announced(step: Step, announcement: Announcement, time: float, scale: Scale) -> Step:
    """Use an announced load at once, and wait for it to be carried."""
    before = step.load.change
    # A cell may say a little late what the arm has already felt. Any later, that was a surprise.
    just_seen = bool(
        before and not before.expected and before.seconds_weighed < 0.5 * priors.ARRIVAL_TIME
    )
    if before and not just_seen:
        step = _finished(step, time, scale)
    part = step.history.trusted.part[0]
    leftover = part and announcement.mass and not (just_seen or step.load.holds_announced_part)
    if announcement.of_part and (part < 0.0 or (leftover and step.load.announced)):
        step = _with_part_as_tool(step)
    model = step.history.trusted
    said = _part_of(announcement, model, scale)
    change = before if before and just_seen else Change.of(time, model)
    change = change._replace(
        expected=True, announcement=announcement, part_announced=said, seconds=0.0
    )
    step = step._replace(
        load=step.load._replace(change=change, announced=announcement, missing=0.0)
    )
    if said is None or just_seen:
        return step
    step = _served(step, said)
    if not model.seconds:  # with nothing to test it by, it is the first guess at the load
        step = step._replace(load=step.load._replace(change=None, unconfirmed=_NO_PART))
    return step


def stepped(step: Step, time: float, observation: Observation, scale: Scale) -> Step:
    """Take the bank's verdict on a block."""
    model = step.history.trusted
    if change := step.load.change:
        carrying = change.carrying or Carrying(observation.tip)
        change = change._replace(
            seconds=change.seconds + observation.block.duration,
            seconds_weighed=change.seconds_weighed + observation.block.duration,
            carrying=carrying.extended(observation, model.regressor.robot.reach),
        )
        change = change._replace(
            seconds_carried=change.seconds_carried + observation.block.duration * change.carried
        )
        step = step._replace(load=step.load._replace(change=change))
    if _is_proved(step, scale):
        return _confirmed(step, time, scale)
    if not change:
        return _held(step, observation)
    if change.announcement and not change.weighed:
        step = _served(step, _likeliest_part(step, scale), 0.5 * scale.resolution)
    return _finished(step, time, scale) if _is_over(step, scale) else step


def log_odds_of_weight(step: Step, scale: Scale) -> float:
    """Return the log odds that the likeliest load is no force that only mimics a weight."""
    best = step.bank.best
    if not best.carrying:  # it is the load that was last confirmed
        return math.inf
    as_said = _is_as_said(step, scale)
    foreseen = as_said or best.load is Load.EMPTY
    lifts_tool = _part_by(best, step)[0] < -0.5 * scale.resolution and not as_said
    return best.carrying.log_odds(lifts_tool, foreseen) + math.log(priors.FORESEEN) * foreseen


def _part_of(announcement: Announcement, model: Model, scale: Scale) -> Vector | None:
    """Return the ten parameters of the part that an announcement stands for, if it has a mass."""
    mass, com, of_part = announcement
    if mass is None:
        return None
    tool = _NO_PART if of_part else model.load - model.part
    whole = mass if of_part else mass + (scale.bias or 0.0)
    if abs(whole - tool[0]) < 0.5 * scale.resolution or (
        not of_part and scale.is_bias(whole - tool[0])
    ):
        return _NO_PART
    part = np.zeros(10)
    part[0] = whole - tool[0]
    if com is not None:
        part[1:4] = whole * com - tool[1:4]
    return part


def _part_by(hypothesis: Hypothesis, step: Step) -> Vector:
    """Return the ten parameters of the part, as a hypothesis has it."""
    confirmed = step.history.trusted.part - step.load.unconfirmed
    if hypothesis.load is Load.NEW:
        return np.r_[step.history.trusted.part[LOAD] + hypothesis.mean[LOAD], confirmed[4:]]
    return confirmed if hypothesis.load is Load.SAME else _NO_PART


def _is_possible(part: Vector, model: Model, scale: Scale) -> bool:
    """No arm loses more than its last link, or lifts more than itself."""
    robot = model.regressor.robot
    load = model.load - model.part + part
    return load[0] > -robot.masses[robot.tip_link] - scale.largest_bias and can_be_carried(
        robot, load
    )


def _likeliest_part(step: Step, scale: Scale) -> Vector:
    """Return the part to predict with, while an announced one has yet to be carried."""
    change = step.load.change
    assert change
    model = step.history.trusted
    part = _part_by(step.bank.best, step)
    if step.bank.best.cause is not Cause.NONE:
        return model.part
    as_said = change.part_announced is not None and agrees(change, model, scale, part[0])
    in_time = change.seconds < priors.ARRIVAL_TIME and part[0] > -scale.resolution
    if (
        step.bank.best.load is Load.SAME
        or as_said
        or (in_time and _is_possible(part, model, scale))
    ):
        return part
    return model.part


def _served(step: Step, part: Vector, least: float = 0.0) -> Step:
    """Put a part into the model, without confirming it. A change under `least` kg is not made."""
    had_part = step.history.trusted.part.any()
    shift = part - step.history.trusted.part
    if np.linalg.norm((shift / LOAD_SHAPE)[LOAD]) <= least and had_part == part.any():
        return step
    history = step.history.changed(lambda model: model.with_part_moved(shift))
    load = step.load._replace(unconfirmed=step.load.unconfirmed + shift)
    if np.allclose(load.unconfirmed, 0.0):
        load = load._replace(unconfirmed=_NO_PART)
    bank = step.bank.with_load_moved(shift[LOAD], history.trusted)
    return Step(load, history, bank, step.events, True)


def _is_proved(step: Step, scale: Scale) -> bool:
    """Tell whether the likeliest hypothesis is a new load, and is sure enough."""
    best = step.bank.best
    if best.cause is not Cause.NONE or not best.carrying:
        return False
    model = step.history.trusted
    part = _part_by(best, step)
    change = step.load.change
    as_said = _is_as_said(step, scale)
    size = abs(part[0] - model.part[0] + step.load.unconfirmed[0])
    # The longer it has been carried, the more of friction's error has cancelled.
    least = scale.resolution * max(1.0 - best.carrying.seconds / priors.AVERAGING, 0.5)
    is_clear = (
        as_said or best.load is Load.EMPTY or size > max(least, 3 * best.covariance[0, 0] ** 0.5)
    )
    if not (is_clear and _is_possible(part, model, scale)):
        return False
    likely = step.bank.probability(lambda each: each.is_weight)
    if as_said and change and change.seconds_carried > priors.ARRIVAL_TIME:
        return True
    return likely / (1.0 + math.exp(-log_odds_of_weight(step, scale))) > priors.SURE


def _is_as_said(step: Step, scale: Scale) -> bool:
    """Tell whether the likeliest hypothesis has the part that was announced."""
    change = step.load.change
    if not change or change.part_announced is None:
        return False
    return agrees(change, step.history.trusted, scale, _part_by(step.bank.best, step)[0])


def _confirmed(step: Step, time: float, scale: Scale) -> Step:
    """Take the bank's new load into the trusted model, and weigh it further."""
    best = step.bank.best
    part = _part_by(best, step)
    change = step.load.change
    if change and change.weighed and _stands_alone(change, step, scale):
        step = _finished(step, time, scale)
    load = step.load
    model = step.history.rolled_back()
    if load.change is None:
        # Stiction hides a tool's weight until the first motion, so that may have been there always.
        change = Change.of(time, model)._replace(at_start=model.seconds_moved < FIRST_MOTION)
        load = load._replace(change=change, found=load.found + 1)
    assert load.change
    size = abs(part - model.part + load.unconfirmed)
    if abs(part[0]) < min(0.5 * scale.resolution + priors.KNOWN_MASS * size[0], 0.5 * size[0]):
        model = model.without_part()
    else:
        errors = np.diag(math.hypot(size[0], scale.largest_bias) * LOAD_SHAPE)  # of its inertia
        variances, axes = np.linalg.eigh(best.covariance[LOAD, LOAD])
        floor = priors.CAUSE_ERROR * errors[LOAD]
        errors[LOAD, LOAD] = (axes * np.sqrt(abs(variances))).T
        model = model.with_part_moved(part - model.part, np.vstack((errors, floor)))
    load = load._replace(change=load.change._replace(seconds_weighed=0.0), unconfirmed=_NO_PART)
    bank = Bank.of(model.regressor.robot.size)
    if best.load is Load.EMPTY:  # a slightly lighter tool may yet prove to be the better guess
        bank = bank.with_rival(step.bank.with_load_moved(best.mean[LOAD], model))
    return Step(load, step.history.trusting(model), bank, step.events, True)


def _stands_alone(change: Change, step: Step, scale: Scale) -> bool:
    """Tell whether a load that is still being weighed was a true one, now that another comes."""
    if change.announcement:
        return agrees(change, step.history.trusted, scale)
    return change.seconds_weighed > 0.5 * priors.WEIGHING_TIME


def _is_over(step: Step, scale: Scale) -> bool:
    """Tell whether the change under way can be reported."""
    change = step.load.change
    assert change
    awaited = change.announcement and may_arrive(step.load, step.history.trusted, scale)
    if step.load.is_weighing or awaited:
        return False
    if change.weighed or not (change.carried and step.bank.best.cause is Cause.NONE):
        return change.weighed
    is_overdue = change.seconds_carried > priors.ARRIVAL_TIME and step.bank.best.is_nothing
    return (
        is_overdue
        or step.bank.probability(lambda each: _is_unchanged(each, step, scale)) > priors.SURE
    )


def _is_unchanged(hypothesis: Hypothesis, step: Step, scale: Scale) -> bool:
    """Tell whether a hypothesis has the last confirmed load, as far as the arm can tell."""
    return bool(abs(hypothesis.mean[0] + step.load.unconfirmed[0]) < scale.resolution)


def _finished(step: Step, time: float, scale: Scale) -> Step:
    """Report the change, and settle whether it was of a part or of the tool."""
    change = step.load.change
    assert change
    if step.load.unconfirmed.any():  # the next announcement has come first
        step = step._replace(load=step.load._replace(unconfirmed=_NO_PART), jumped=True)
        stddev = np.diag(abs(step.history.trusted.part[0]) * priors.KNOWN_MASS * LOAD_SHAPE)
        history = step.history.changed(
            lambda model: (
                model.with_part_moved(_NO_PART, stddev)
                if np.any(np.round(model.part, 9))
                else model.without_part()
            )
        )
        step = step._replace(history=history, bank=Bank.of(history.trusted.regressor.robot.size))
    load = step.load
    model = step.history.trusted
    watched = scale.only_announced or load.announced is not None
    decided = change.weighed or (
        change.carried
        and step.bank.best.cause is Cause.NONE
        and _is_unchanged(step.bank.best, step, scale)
    )
    result = verdict(change, model, scale, time, decided, watched)
    load = load._replace(change=None, missing=result.missing if decided else load.missing)
    if result.error:
        load = load.complained(result.error)
    said = change.announcement
    if said and said.mass is not None and not (said.of_part or result.error or model.part.any()):
        load = load._replace(bias=scale.as_bias(model.load[0] - said.mass))
    if model.part[0] > 0.0:
        load = load._replace(seconds_changed=0.0)
    of_tool = change.at_start and not (load.holds_announced_part or change.part_before.any())
    if not said and change.weighed:
        load = load._replace(announced=None)
    step = step._replace(load=load, events=(*step.events, *result.events))
    of_tool |= model.part[0] < 0.0 and (said is not None or _is_former_tool(step, scale))
    return _with_part_as_tool(step) if of_tool and not (said and said.of_part) else step


def _is_former_tool(step: Step, scale: Scale) -> bool:
    last = step.load.last_tool_change[0]
    miss = abs(step.history.trusted.part[0] + last)
    return bool(miss < 2.0 * priors.KNOWN_MASS * abs(last))


def _with_part_as_tool(step: Step) -> Step:
    part = step.history.trusted.part
    if not part.any():
        return step
    load = step.load._replace(
        tool_changes=step.load.tool_changes + part, last_tool_change=part, seconds_changed=0.0
    )
    bank = Bank.of(step.history.trusted.regressor.robot.size)
    return step._replace(
        load=load, history=step.history.changed(Model.with_part_as_tool), bank=bank
    )


def _held(step: Step, observation: Observation) -> Step:
    """Take a change that has lasted for another tool, unless the cell has called it a part."""
    load = step.load
    block = observation.block
    part = step.history.trusted.part[0]
    if not (part and block.motion.moving) or load.holds_announced_part or step.bank.best.carrying:
        return step
    step = step._replace(load=load._replace(seconds_changed=load.seconds_changed + block.duration))
    longest = priors.HEAVIER_TOOL_TIME if part > 0.0 else priors.LIGHTER_TOOL_TIME
    return _with_part_as_tool(step) if load.seconds_changed > longest else step
