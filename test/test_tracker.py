"""What a run of blocks is put down to, and which blocks are learned."""

from dataclasses import replace

import numpy as np
import pytest
from dense_armor_ros.arm._forces.classifier import Cause
from dense_armor_ros.arm._forces.parts import PartSupervisor
from dense_armor_ros.arm._forces.tracker import Tracker

from dense_armor_ros.arm._forces.onset import came_at_once
from test.models import JOINT, ONES, block, known, of_force, of_load, sample

MODEL = known()
MOVING, STILL = sample(MODEL, 1.0), sample(MODEL)


def tracker_of(model=MODEL, mode="auto"):
    parts = PartSupervisor(0.2, lambda event: None)
    parts.mode = mode
    tracker = Tracker(model, parts)
    causes(tracker, block(STILL), 3)
    return tracker


def causes(tracker, repeated, count):
    """Give one block so many times, and return what each was put down to."""
    return [(tracker.take(0.0, repeated), tracker.cause)[1] for _ in range(count)]


def mass_stddev(tracker):
    first = tracker.model.regressor.blocks["load"].start
    return tracker.model.kalman.covariance[first, first] ** 0.5


def test_the_bias_with_which_the_arm_weighs_makes_the_next_announced_mass_as_unsure():
    tracker = tracker_of(MODEL.with_load_moved(-0.15 * np.eye(10)[0]))
    tracker.parts.announce(0.0, tracker.model.load, 0.1)
    tracker.parts.advance(3.0, 3.0, tracker.model.load, 0.1)
    tracker.announce(1.0, None)
    assert (tracker.model.load[0], mass_stddev(tracker)) == pytest.approx((1.0, 0.15), abs=1e-3)


def test_the_blocks_on_both_sides_of_a_contact_are_not_learned():
    tracker = Tracker(MODEL, PartSupervisor(0.2, lambda event: None))
    blocks = [block(MOVING, touched=index == 3) for index in range(8)]
    learned = [id(each.block) for one in blocks for each in tracker.take(0.0, one)]
    assert [index for index, one in enumerate(blocks) if id(one) in learned] == [0, 1, 5, 6]


@pytest.mark.parametrize(("rest", "learned"), [(0.0, True), (10.0, False)])
def test_a_pose_is_not_learned_for_ever(rest, learned):
    tracker, standing = tracker_of(), block(sample(MODEL, rest=rest))
    tracker.take(0.0, standing)
    assert bool(tracker.take(0.0, standing)) == learned


def test_a_standing_arm_waits_longer_than_a_moving_one_before_it_takes_a_weight_for_a_load():
    moving, standing = (
        causes(tracker_of(), block(each, of_load(1.0, each), True), 20).index(Cause.LOAD)
        for each in (MOVING, STILL)
    )
    assert moving < 5 < 10 < standing


@pytest.mark.parametrize(("rise", "sudden"), [(1, True), (12, False), (60, False)])
def test_a_load_has_all_of_its_weight_at_once(rise, sudden):
    masses = np.clip((np.arange(20) - 4) / rise, 0.0, 1.0)
    assert came_at_once(masses, np.full(20, 1e-4)) == sudden


@pytest.mark.parametrize(("mass", "load"), [(2.0, True), (-4.0, False), (40.0, False)])
def test_no_arm_loses_more_than_its_tool_or_lifts_more_than_itself(mass, load):
    weight = block(MOVING, of_load(mass, MOVING), True)
    assert (Cause.LOAD in causes(tracker_of(), weight, 10)) == load


def test_what_a_load_explains_only_in_part_is_no_load_even_when_one_is_expected():
    tracker = tracker_of()
    tracker.announce(None, None)
    mixed = block(MOVING, of_load(2.0, MOVING) + of_force([0.0, 20.0, 0.0]), True)
    assert Cause.LOAD not in causes(tracker, mixed, 10)


def test_a_heavy_load_need_not_fit_to_the_noise():
    gains = 1.0 + 0.04 * (-1.0) ** np.arange(7)
    weight = block(MOVING, gains * of_load(10.0, MOVING) + 1.0 * JOINT[2], True)
    assert Cause.LOAD in causes(tracker_of(), weight, 10)


def test_a_load_is_found_although_stiction_holds_some_of_it():
    geared = known(coulomb=10.0)
    tracker, still = tracker_of(geared), sample(geared)
    tracker.announce(None, None)
    assert Cause.LOAD in causes(tracker, block(still, of_load(10.0, still) + 3.0 * ONES), 3)


def test_a_load_that_comes_as_announced_is_no_longer_expected():
    tracker = tracker_of()
    tracker.announce(2.0, None)
    causes(tracker, block(STILL, of_load(2.0, STILL)), 3)
    assert not tracker.expects_change


def test_while_a_load_is_expected_a_block_waits_for_a_whole_window():
    tracker = Tracker(MODEL, PartSupervisor(0.2, lambda event: None))
    tracker.announce(None, None)
    blocks = [block(MOVING) for _ in range(3)]
    (learned,) = (each for one in blocks for each in tracker.take(0.0, one))
    assert learned.block is blocks[0]


def test_an_announced_load_that_does_not_come_is_taken_back():
    tracker = tracker_of()
    tracker.announce(2.0, None)
    assert tracker.model.load[0] == 2.0
    assert causes(tracker, block(STILL), 3)[-1] is Cause.NOT_AS_ANNOUNCED
    assert tracker.model.load[0] == 0.0


def test_a_load_that_is_announced_far_off_may_jump_by_as_much():
    tracker = tracker_of()
    assert tracker.jump_stddev() is None
    tracker.announce(15.0, None)
    assert tracker.jump_stddev()[MODEL.regressor.blocks["load"].start] > 15.0


def test_a_load_that_has_just_been_weighed_may_still_be_a_tenth_off():
    tracker, weight = tracker_of(), block(MOVING, of_load(2.0, MOVING), True)
    while tracker.cause is not Cause.LOAD:
        tracker.take(0.0, weight)
    assert tracker.model.load[0] == pytest.approx(2.0, abs=0.05)
    assert mass_stddev(tracker) > 0.2


def test_a_load_that_was_weighed_under_stiction_is_weighed_again_in_motion():
    geared = known(coulomb=10.0)
    tracker, still, moving = tracker_of(geared), sample(geared), sample(geared, 1.0)
    tracker.announce(None, None)
    causes(tracker, block(still, of_load(6.0, still)), 60)
    causes(tracker, block(moving, of_load(6.025, moving)), 6)
    assert tracker.model.load[0] == pytest.approx(6.025, abs=0.008)


@pytest.mark.parametrize(("rest", "cold"), [(60.0, False), (120.05, True)])
def test_an_arm_that_has_stood_for_long_may_have_cooled_down(rest, cold):
    geared = known(coulomb=10.0)
    tracker = tracker_of(geared)
    tracker.take(0.0, block(sample(geared, rest=rest)))
    stiction = tracker.model.stiction
    assert (stiction.limit > 1.05 * stiction.expected).all() == cold


@pytest.mark.parametrize(("moved", "load"), [(1.0, True), (30.0, False)])
def test_when_loads_are_announced_the_first_motion_still_finds_one(moved, load):
    tracker = tracker_of(replace(MODEL, seconds_moved=moved), "announced")
    assert (Cause.LOAD in causes(tracker, block(MOVING, of_load(1.0, MOVING), True), 10)) == load


def test_an_arm_that_turns_out_nearer_to_its_urdf_was_being_touched_at_its_start():
    leaning = replace(known(offset=of_force([20.0, 20.0, 0.0])), seconds_moved=0.0)
    tracker = Tracker(leaning, PartSupervisor(0.2, lambda event: None))
    let_go = block(sample(leaning), -of_force([20.0, 20.0, 0.0]), True)
    assert Cause.TOUCHED_AT_START in causes(tracker, let_go, 12)
    assert not tracker.model.kalman.mean.any()


@pytest.mark.parametrize("gap", [False, True])
def test_offsets_can_jump_only_in_a_gap(gap):
    tracker, offsets = tracker_of(), 0.4 * ONES * (-1.0) ** np.arange(7)
    if gap:
        tracker.restart()
    assert (Cause.NEW_OFFSETS in causes(tracker, block(STILL, offsets, True), 5)) == gap


def test_an_announced_weight_may_come_in_two_steps_and_is_then_not_dropped():
    events, kg = [], np.eye(10)[0]
    parts = PartSupervisor(0.2, events.append)
    parts.announce(None, 2.0 * kg, 0.1)
    parts.jumped(2.0 * kg, 1.7 * kg, 0.1)
    parts.advance(0.4, 0.4, 1.7 * kg, 0.1)
    assert parts.expectation().changing
    parts.jumped(1.7 * kg, 0.0 * kg, 0.1)
    parts.advance(0.7, 0.3, 0.0 * kg, 0.1)
    assert not parts.expectation().changing
    parts.advance(3.0, 2.3, 0.0 * kg, 0.1)
    assert [(event.kind, event.before, event.mass) for event in events] == [("load", 2.0, 0.0)]


def test_the_odds_for_a_load_end_with_the_contact_that_gave_them():
    tracker = tracker_of(mode="announced")
    causes(tracker, block(MOVING, of_load(3.0, MOVING), True), 6)
    assert tracker.evidence.load_odds > 10.0
    causes(tracker, block(MOVING, of_load(0.3, MOVING)), 1)
    assert tracker.evidence.load_odds <= 3.0
