"""The load's state machine. The load is the empty tool plus a part, which is zero if none is held.

    STEADY --(an announcement, or a gap)--> EXPECTED --(the tool is carried)--> WEIGHING -> STEADY
    STEADY --(carrying proves a new weight)-----------------------------------> WEIGHING -> STEADY

A change goes into the part alone, and a release takes exactly that part away again. So the errors
of weighing cannot add up in the tool. `verdicts.py` makes the events when a change is over.
"""

from __future__ import annotations

import enum
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.events import Event
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros.arm._forces.payload import light_load
from dense_armor_ros.arm._learning.announcements import Announcement
from dense_armor_ros.arm._learning.carrying import Carried, Path, Weight
from dense_armor_ros.arm._learning.residuals import CLEAR_ODDS, Observation, Residuals
from dense_armor_ros.arm._learning.trust import Models
from dense_armor_ros.arm._learning.verdicts import Change, Scale, agrees, verdict
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.model import FIRST_MOTION, Model
from dense_armor_ros.arm._model.terms import LOAD_SHAPE

ARRIVAL_TIME = 2.0  # s within which an expected weight raises no contact: grippers close, then lift
_WEIGHING_TIME = 0.9  # s for which a new load is refined before it is reported
_KNOWN_LOAD_ERROR = 0.1  # of a change, by which it may miss the load that it is said to lead to
_WHOLE_STRETCH = 1.5  # log odds for or against a weight having been there all along a stretch
_LIGHTER_TOOL_TIME = 10.0  # s of motion with less than the empty tool, after which that is the tool
_HEAVIER_TOOL_TIME = 300.0  # s of motion with a part that nobody announced, the same
_NO_PART = np.zeros(10)


class Phase(enum.Enum):
    """Where a change of the load stands."""

    STEADY, EXPECTED, WEIGHING = range(3)


class LoadState(NamedTuple):
    """All that is known of the load beyond the model's estimate.

    Attributes:
        change, seconds, seconds_weighed: The change under way, its age, and that of its weighing.
        announced: The announcement that still holds, if any.
        missing: The mass of a part that was announced and did not come, or that has fallen.
        bias: By how many kg the empty tool weighs more than the cell says, once it has said.
        seconds_changed: Of motion, with a part that may really be another tool.
        tool_changes: The sum of all parts that have been taken for the tool.
        found, wrong, error: Counts of unannounced changes and wrong announcements; the last fault.
    """

    phase: Phase = Phase.STEADY
    change: Change = Change()
    seconds: float = 0.0
    seconds_weighed: float = 0.0
    announced: Announcement | None = None
    missing: float = 0.0
    bias: float | None = None
    seconds_changed: float = 0.0
    tool_changes: Vector = _NO_PART
    found: int = 0
    wrong: int = 0
    error: str = ""

    def complained(self, error: str) -> LoadState:
        """Note a wrong announcement."""
        return self._replace(wrong=self.wrong + 1, error=error)


class Step(NamedTuple):
    """The load's state and the models, and what has come of getting there.

    Attributes:
        jumped: Whether the load has changed at once, so that earlier blocks no longer count.
        weighed: The blocks that have shown that, to be learned.
    """

    load: LoadState
    models: Models
    events: tuple[Event, ...] = ()
    jumped: bool = False
    weighed: Sequence[Block] = ()


def may_arrive(load: LoadState, model: Model, scale: Scale) -> bool:
    """Tell whether a weight may come now without being a contact."""
    if load.phase is Phase.STEADY or not load.change.expected or load.seconds >= ARRIVAL_TIME:
        return False
    if load.phase is Phase.EXPECTED:
        return True
    return load.change.announcement is not None and not agrees(load.change, model, scale)


def after_gap(step: Step, time: float) -> Step:
    """Expect any load, since the arm may have been given one meanwhile."""
    if step.load.phase is not Phase.STEADY:
        return step
    change = Change.of(time, step.models.trusted)._replace(expected=True)
    return step._replace(load=step.load._replace(phase=Phase.EXPECTED, change=change, seconds=0.0))


def announced(step: Step, announcement: Announcement, time: float, scale: Scale) -> Step:
    """Use an announced load at once, and wait for it to be carried."""
    load = step.load
    just_seen = load.phase is Phase.WEIGHING and not load.change.expected
    if load.phase is not Phase.STEADY and not just_seen:
        step = _finished(step, time, scale)
    said_empty = load.announced and load.announced.of_part and not load.announced.mass
    leftover = step.models.trusted.part[0] and announcement.mass and not just_seen
    if announcement.of_part and (step.models.trusted.part[0] < 0.0 or (said_empty and leftover)):
        step = _with_part_as_tool(step)
    model = step.models.trusted
    part = _part_of(announcement, model, scale)
    change = load.change if just_seen else Change.of(time, model)
    change = change._replace(expected=True, announcement=announcement, part_announced=part)
    load = step.load._replace(
        phase=Phase.EXPECTED, change=change, seconds=0.0, announced=announcement, missing=0.0
    )
    step = step._replace(load=load)
    return step if part is None else _with_part(step, part, scale)


def stepped(
    step: Step, time: float, recent: Sequence[Observation], path: Path, sites: Sites, scale: Scale
) -> Step:
    """Take a block, which is the last of `recent`."""
    block = recent[-1].block
    load = step.load._replace(
        seconds=step.load.seconds + block.duration,
        seconds_weighed=step.load.seconds_weighed + block.duration,
    )
    step = step._replace(load=load)
    if path.advanced and (load.phase is Phase.EXPECTED or path.shows_weight):
        step = _carried(step, time, path, sites, scale)
    if step.jumped:
        return step
    if step.load.phase is Phase.EXPECTED:
        return _awaited(step, recent, scale)
    if step.load.phase is Phase.STEADY:
        return _held(step, block)
    weighing = step.load.seconds_weighed < _WEIGHING_TIME
    if weighing or may_arrive(step.load, step.models.trusted, scale):
        return step
    return _finished(step, time, scale)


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


def _with_part(step: Step, part: Vector, scale: Scale) -> Step:
    """Put a part that has not been carried yet in the place of the present one."""

    def change(model: Model) -> Model:
        empty = model.without_part()
        return (
            empty.with_part_moved(part, 0.25 * scale.resolution * LOAD_SHAPE)
            if part.any()
            else empty
        )

    if not (part.any() or step.models.trusted.part.any()):
        return step
    return step._replace(models=step.models.changed(change), jumped=True)


def _with_part_as_tool(step: Step) -> Step:
    changes = step.load.tool_changes + step.models.trusted.part
    load = step.load._replace(tool_changes=changes, seconds_changed=0.0)
    return step._replace(load=load, models=step.models.changed(Model.with_part_as_tool))


def _awaited(step: Step, recent: Sequence[Observation], scale: Scale) -> Step:
    """Follow an announced weight as it passes between the table and the arm."""
    change = step.load.change
    model = step.models.trusted
    in_time = step.load.seconds < ARRIVAL_TIME
    if change.part_announced is not None:
        residuals = Residuals.of(model, recent[-1:])
        effects = residuals.effects(model, "load")
        for part in (change.part_announced, change.part_before)[: 1 + in_time]:
            left = residuals.values - effects.dot(part - model.part)
            if left.dot(left) < residuals.values.dot(residuals.values) - 2.0 * CLEAR_ODDS:
                return _with_part(step, part, scale)
    elif change.announcement and in_time and len(recent) > 2:
        weight = Weight.of(model, recent)
        part = model.part + weight.change
        if weight.clear and weight.fits and part[0] > -scale.resolution:
            return _with_part(
                step, _NO_PART if _leads_to(0.0, weight, model, scale) else part, scale
            )
    return step


def _leads_to(part: float, weight: Weight, model: Model, scale: Scale) -> bool:
    """Tell whether a change leads to a part of that mass."""
    miss = abs(model.part[0] + weight.change[0] - part)
    allowed = _KNOWN_LOAD_ERROR * abs(weight.change[0]) + 0.5 * scale.resolution
    return bool(miss < min(allowed, abs(weight.change[0])))


def _carried(step: Step, time: float, path: Path, sites: Sites, scale: Scale) -> Step:
    """Look for a weight that the latest stretch of the path proves."""
    load = step.load
    model = step.models.trusted
    expected = load.phase is Phase.EXPECTED or may_arrive(load, model, scale)
    weight = path.weight(model, Carried.BRIEFLY)
    if weight is None or (weight.clear and not (expected or path.came_at_once)):
        return step
    if not (
        weight.clear and any(_leads_to(to, weight, model, scale) for to in (0.0, load.missing))
    ):
        carried = _how_to_carry(weight, model, scale, expected)
        weight = path.weight(model, carried) if carried else None
        # A table can fake only a lighter load, so that needs proof at every point of the stretch.
        needed = _WHOLE_STRETCH if carried is Carried.ACROSS_AND_ALONG else -_WHOLE_STRETCH
        if weight and weight.clear and weight.odds_of_whole_stretch(model) < needed:
            return step
    if weight is None or not weight.fits:
        return step
    proved = (
        weight.beats_other_causes(model, sites) if weight.clear else load.phase is Phase.EXPECTED
    )
    return _weighed(step, time, weight, scale) if proved else step


def _how_to_carry(weight: Weight, model: Model, scale: Scale, expected: bool) -> Carried | None:
    """Return what would prove a change to a load that is not known, if anything may."""
    if expected and (not weight.clear or model.part[0] + weight.change[0] > 0.0):
        return Carried.ANYWHERE
    to_no_tool = _leads_to(model.part[0] - model.load[0], weight, model, scale)
    starting = model.seconds_moved < FIRST_MOTION
    if not weight.clear or (scale.only_announced and not (expected or to_no_tool or starting)):
        return None
    return Carried.ACROSS if weight.change[0] > 0.0 else Carried.ACROSS_AND_ALONG


def _weighed(step: Step, time: float, weight: Weight, scale: Scale) -> Step:
    """Take a weight that has been carried. Its variance is wide, so the part takes all of it."""
    model = step.models.trusted
    load = step.load
    if (
        load.phase is Phase.WEIGHING
        and load.change.announcement
        and agrees(load.change, model, scale)
    ):
        step = _finished(step, time, scale)  # it came, and has fallen at once
    load = step.load
    if load.phase is Phase.STEADY:
        load = load._replace(change=Change.of(time, model), seconds=0.0, found=load.found + 1)
    step = step._replace(load=load._replace(phase=Phase.WEIGHING, seconds_weighed=0.0))
    change = weight.change * weight.clear
    unchanged = not weight.clear and load.change.part_before[0] == model.part[0]
    if unchanged or not (weight.clear or model.part.any()):
        return step._replace(load=step.load._replace(seconds_weighed=_WEIGHING_TIME))
    trusted = step.models.rolled_back()
    if _leads_to(0.0, weight, model, scale):
        return step._replace(models=Models.of(trusted.without_part()), jumped=True)
    size = model.part + change - load.change.part_before
    stddev = np.hypot(LOAD_SHAPE * math.hypot(size[0], light_load(model.regressor.robot)), size)
    blocks = [each.block for each in weight.observations[1:]]  # at first it may still be passing
    models = Models.of(trusted.with_part_moved(change, stddev))
    return step._replace(models=models, jumped=True, weighed=blocks)


def _finished(step: Step, time: float, scale: Scale) -> Step:
    """Report the change, and settle whether it was of a part or of the tool."""
    load = step.load
    change = load.change
    part = step.models.trusted.part[0]
    lost = abs(part - change.part_before[0])
    if part and abs(part) < 0.5 * scale.resolution + _KNOWN_LOAD_ERROR * lost:
        step = _with_part(step, _NO_PART, scale)
    model = step.models.trusted
    watched = scale.only_announced or (load.announced is not None and not change.expected)
    result = verdict(change, model, scale, time, load.phase is Phase.WEIGHING, watched)
    load = load._replace(phase=Phase.STEADY, missing=result.missing)
    if result.error:
        load = load.complained(result.error)
    said = change.announcement
    if said and said.mass is not None and not (said.of_part or result.error or model.part.any()):
        load = load._replace(bias=scale.as_bias(model.load[0] - said.mass))
    if model.part[0] > 0.0:
        load = load._replace(seconds_changed=0.0)
    if not said and model.load[0] != change.load_before:
        load = load._replace(announced=None)
    step = step._replace(load=load, events=(*step.events, *result.events))
    of_tool = change.at_start or (model.part[0] < 0.0 and said is not None)
    return _with_part_as_tool(step) if of_tool and not (said and said.of_part) else step


def _held(step: Step, block: Block) -> Step:
    """Take a change that has lasted for another tool, unless the cell has called it a part."""
    load = step.load
    part = step.models.trusted.part[0]
    if not (part and block.motion.moving) or (load.announced and load.announced.of_part):
        return step
    step = step._replace(load=load._replace(seconds_changed=load.seconds_changed + block.duration))
    longest = _HEAVIER_TOOL_TIME if part > 0.0 else _LIGHTER_TOOL_TIME
    return _with_part_as_tool(step) if load.seconds_changed > longest else step
