"""What a run of blocks is put down to, and which blocks are learned and trusted."""

import copy
from dataclasses import replace

import numpy as np
import pytest

from dense_armor_ros.arm._learning import steps
from dense_armor_ros.arm._learning.announcements import Announcement
from dense_armor_ros.arm._learning.history import History
from dense_armor_ros.arm._learning.hypotheses import Cause
from dense_armor_ros.arm._learning.steps import Explanation, Learning
from dense_armor_ros.arm._options import Options
from test.models import JOINT, ONES, POSE, REGRESSOR, ROBOT, block, known, of_force, of_load, sample

LOAD = Explanation.LOAD
MODEL = known()
MOVING, STILL = sample(MODEL, 1.0), sample(MODEL)
ACROSS = 0.05 * JOINT[0]  # rad a block, which moves the tool by 3 cm
ACROSS_AND_UP = ACROSS - 0.03 * JOINT[1]


class Blocks:
    """Runs the steps as the estimator does, and keeps what has come of them."""

    def __init__(self, model=MODEL, mode="auto"):
        self.state = Learning.of(History.of(model))
        self.options = Options(payload_mode=mode)
        self.model, self.pose, self.time = model, POSE, 0.0
        self.events, self.learned = [], []

    @property
    def mass(self):
        return self.state.history.trusted.load[0]

    def take(self, one):
        self.time += one.duration
        self.state, events = steps.judged(*steps.observed(self.state, one), self.time, self.options)
        self.events += events
        while self.state.due:
            self.state, learned = steps.learned(self.state)
            self.learned += [learned.block] if learned else []
        return self.state.explanation

    def work(self, count, step=0 * ONES, torque=lambda prediction: 0 * ONES):
        """Give blocks with a further torque. They are touched until the model explains it."""
        causes = []
        for _ in range(count):
            self.pose = self.pose + step
            prediction = sample(self.model, 10 * step, pose=self.pose)
            extra = torque(prediction)
            of_part = of_load(self.mass - self.model.load[0], prediction)
            causes.append(self.take(block(prediction, extra, abs(extra - of_part).max() > 0.8)))
        return causes

    def announce(self, mass):
        said = Announcement(mass, None, True)
        self.state, events = steps.announced(self.state, said, self.time, self.options)
        self.events += events


def started(model=MODEL, mode="auto"):
    blocks = Blocks(model, mode)
    blocks.work(3)
    return blocks


def weight(mass):
    return lambda prediction: of_load(mass, prediction)


def test_a_step_leaves_the_state_that_it_was_given_as_it_was():
    blocks = started()
    before = blocks.state
    mean = before.history.latest.kalman.mean.copy()
    twin = copy.copy(blocks)
    causes = blocks.work(10, ACROSS, weight(1.0))
    assert (before.history.latest.kalman.mean == mean).all()
    assert twin.work(10, ACROSS, weight(1.0)) == causes
    assert twin.mass == blocks.mass > 0.9


def test_the_blocks_on_both_sides_of_a_contact_are_not_learned():
    blocks = Blocks()
    given = [block(MOVING, touched=index == 3) for index in range(8)]
    for one in given:
        blocks.take(one)
    learned = [id(one) for one in blocks.learned]
    assert [index for index, one in enumerate(given) if id(one) in learned] == [0, 1, 5, 6]


@pytest.mark.parametrize(("rest", "learned"), [(0.0, True), (10.0, False)])
def test_a_pose_is_not_learned_for_ever(rest, learned):
    blocks = Blocks()
    for _ in range(2):
        blocks.take(block(sample(MODEL, rest=rest)))
    assert bool(blocks.learned) == learned


def test_a_weight_is_a_force_until_it_is_carried():
    blocks = started()
    assert set(blocks.work(100, torque=weight(1.0))) == {None}
    assert blocks.mass == pytest.approx(0.0, abs=1e-3)
    assert LOAD in blocks.work(6, ACROSS, weight(1.0))
    assert blocks.mass == pytest.approx(1.0, abs=0.05)


@pytest.mark.parametrize(("step", "load"), [(ACROSS, False), (ACROSS_AND_UP, True)])
def test_a_lighter_load_must_leave_the_plane_in_which_a_table_could_bear_it(step, load):
    assert (LOAD in started().work(12, step, weight(-0.5))) == load


@pytest.mark.parametrize(("seconds_moved", "part"), [(0.5, 0.0), (30.0, 1.0)])
def test_a_load_that_shows_in_the_first_motion_is_the_tool(seconds_moved, part):
    blocks = started(replace(MODEL, seconds_moved=seconds_moved))
    blocks.work(24, ACROSS, weight(1.0))
    assert blocks.mass == pytest.approx(1.0, abs=0.05)
    assert blocks.state.history.trusted.part[0] == pytest.approx(part, abs=0.05)


def test_the_end_of_a_press_is_no_load_even_if_the_links_have_taken_over_the_press():
    pressed = replace(MODEL.with_load_moved(-2.0 * np.eye(10)[0]), seconds_moved=4.0)
    blocks = started(pressed)
    blocks.model = spread = pressed.with_load_moved(1.5 * np.eye(10)[0])
    blocks.state = blocks.state._replace(history=History.of(spread))
    causes = blocks.work(10, ACROSS, weight(2.0))
    assert next(filter(None, causes)) is Explanation.TOUCHED_AT_START


@pytest.mark.parametrize(("stddev", "pressed"), [(0.1, True), (1.0, False)])
def test_a_tool_that_is_too_light_is_a_press_only_if_it_is_well_known(stddev, pressed):
    model = replace(MODEL.with_load_moved(-2.0 * np.eye(10)[0]), seconds_moved=1.0)
    model = model.widened("load", stddev**2 * np.eye(10)[0])
    assert started(model).state.pressed_at_start == pressed


@pytest.mark.parametrize(("probability", "lasts"), [(0.99, True), (0.7, False)])
def test_only_a_force_that_is_sure_holds_the_flag(probability, lasts):
    """One that is fading would else swallow the event of the next push."""
    blocks = started()
    blocks.work(2, ACROSS)
    bank = blocks.state.bank
    force = bank.best._replace(cause=Cause.CHANGING_FORCE, log_weight=np.log(probability))
    nothing = bank.best._replace(log_weight=np.log(1.0 - probability))
    state = blocks.state._replace(bank=bank._replace(hypotheses=(force, nothing)))
    assert steps.expectation(state, blocks.options).force_lasts == lasts


def test_a_release_takes_away_exactly_what_was_weighed():
    blocks = started()
    for mass in (0.7, 1.3, 0.7):
        blocks.work(12, ACROSS, weight(mass))
        blocks.work(14, -ACROSS)
    assert not blocks.state.history.trusted.part.any()
    assert blocks.mass == pytest.approx(0.0, abs=0.005)
    parts = [event.part for event in blocks.events]
    assert parts[:5] == pytest.approx([0.7, 0.0, 1.3, 0.0, 0.7], abs=0.03)


def test_a_part_that_is_lifted_straight_up_is_weighed_within_ten_centimetres():
    blocks = started()
    assert LOAD in blocks.work(7, -0.025 * JOINT[1], weight(1.0))
    assert blocks.mass == pytest.approx(1.0, abs=0.05)


def test_a_pull_towards_one_place_is_no_load_however_far_it_is_carried():
    def cable(prediction):
        position = prediction.motion.position
        return of_force(40.0 * ([0.3, -0.2, 0.0] - ROBOT.tip_position(position)), position)

    assert LOAD not in started().work(20, ACROSS, cable)


def test_a_downward_pull_that_grows_with_the_travel_is_no_load():
    blocks = started()
    for mass in np.linspace(1.0, 2.5, 6):
        assert blocks.work(1, ACROSS, weight(mass)) == [None]


@pytest.mark.parametrize(("mass", "changed"), [(0.0, True), (-0.5, False)])
def test_more_friction_under_a_table_that_bears_the_tool_is_a_wipe(mass, changed):
    blocks = started()
    blocks.work(10, torque=weight(mass))
    causes = blocks.work(60, ACROSS, lambda each: of_load(mass, each) + 2.0 * (JOINT[0] + JOINT[3]))
    assert (Explanation.CHANGED_ARM in causes) == changed


def test_a_push_on_a_weight_that_is_not_yet_carried_is_a_new_force():
    def pushed(prediction):
        return of_load(1.0, prediction) + of_force([15.0, 0.0, 0.0])

    blocks = started()
    blocks.work(20, torque=weight(1.0))
    assert not blocks.state.new_force
    blocks.work(1, torque=pushed)
    assert blocks.state.new_force


@pytest.mark.parametrize(("mass", "load"), [(2.0, True), (-4.0, False), (40.0, False)])
def test_no_arm_loses_more_than_its_tool_or_lifts_more_than_itself(mass, load):
    assert (LOAD in started().work(10, ACROSS_AND_UP, weight(mass))) == load


def test_what_a_load_explains_only_in_part_is_no_load_even_when_one_is_expected():
    def mixed(prediction):
        return of_load(2.0, prediction) + of_force([0.0, 20.0, 0.0], prediction.motion.position)

    blocks = started()
    blocks.announce(None)
    assert LOAD not in blocks.work(10, ACROSS, mixed)


def test_a_heavy_load_need_not_fit_to_the_noise():
    gains = 1.0 + 0.04 * (-1.0) ** np.arange(7)
    causes = started().work(10, ACROSS, lambda each: gains * of_load(10.0, each) + JOINT[2])
    assert LOAD in causes


def test_an_announced_part_is_used_at_once_and_taken_back_while_it_does_not_come():
    blocks = started()
    blocks.announce(2.0)
    assert blocks.mass == pytest.approx(2.0)
    blocks.work(3)
    assert blocks.mass == pytest.approx(0.0, abs=1e-3)
    blocks.work(3, torque=weight(2.0))
    assert blocks.mass == pytest.approx(2.0, abs=0.01)


@pytest.mark.parametrize(
    ("mass", "kinds"), [(2.0, ["load"]), (0.0, ["missed_grip"]), (1.0, ["load", "wrong_load"])]
)
def test_the_verdict_on_a_part_waits_until_it_is_carried(mass, kinds):
    blocks = started()
    blocks.announce(2.0)
    blocks.work(40, torque=weight(mass))
    assert blocks.events == []
    blocks.work(25, ACROSS, weight(mass))
    assert (blocks.state.load.change, [e.kind for e in blocks.events]) == (None, kinds)


def test_a_part_that_is_announced_far_off_may_jump_by_as_much():
    blocks = started()
    assert steps.expectation(blocks.state, blocks.options).jump_stddev is None
    blocks.announce(15.0)
    stddev = steps.expectation(blocks.state, blocks.options).jump_stddev
    assert stddev[REGRESSOR.blocks["load"].start] > 15.0


@pytest.mark.parametrize(("rest", "cold"), [(60.0, False), (120.05, True)])
def test_an_arm_that_has_stood_for_long_may_have_cooled_down(rest, cold):
    geared = known(coulomb=10.0)
    blocks = Blocks(geared)
    blocks.take(block(sample(geared, rest=rest)))
    stiction = blocks.state.history.trusted.stiction
    assert (stiction.limit > 1.05 * stiction.expected).all() == cold


@pytest.mark.parametrize(("mode", "load"), [("auto", True), ("announced", False)])
def test_when_loads_are_announced_any_other_weight_is_a_force(mode, load):
    assert (LOAD in started(mode=mode).work(10, ACROSS, weight(1.0))) == load


def test_an_arm_that_turns_out_nearer_to_its_urdf_was_being_touched_at_its_start():
    leaning = replace(known(offset=of_force([20.0, 20.0, 0.0])), seconds_moved=0.0)
    blocks = Blocks(leaning)
    let_go = block(sample(leaning), -of_force([20.0, 20.0, 0.0]), True)
    assert Explanation.TOUCHED_AT_START in [blocks.take(let_go) for _ in range(12)]
    assert not blocks.state.history.trusted.kalman.mean.any()


@pytest.mark.parametrize("gap", [False, True])
def test_offsets_can_jump_only_in_a_gap(gap):
    blocks = started()
    if gap:
        blocks.state = steps.restarted(blocks.state, 1.0, is_unchanged=False, is_first=False)
    jumped = block(STILL, 0.4 * (-1.0) ** np.arange(7), True)
    assert (Explanation.NEW_OFFSETS in [blocks.take(jumped) for _ in range(5)]) == gap


@pytest.mark.parametrize("stays", [False, True])
def test_what_is_learned_in_one_place_is_trusted_only_if_wide_moves_bear_it_out(stays):
    def offset(model):
        return REGRESSOR.named(model.kalman.mean)["offset"][0]

    blocks = Blocks(
        replace(MODEL, pose_range=np.array([POSE - 1, POSE + 1])).widened("offset", ONES)
    )
    blocks.work(20, 0.02 * ACROSS, lambda _: 0.4 * JOINT[0])
    assert offset(blocks.state.history.trusted) == 0.0 < 0.3 < offset(blocks.state.history.latest)
    blocks.work(40, ACROSS, lambda _: 0.4 * stays * JOINT[0])
    assert offset(blocks.state.history.trusted) == pytest.approx(0.4 * stays, abs=0.05)
