"""Each allowance of the test for contact: what it lets pass, and what is still flagged."""

from dataclasses import replace

import numpy as np
import pytest

from dense_armor_ros.arm._forces.contact import FREE, ContactDetector, next_state
from dense_armor_ros.arm._model.noise import TERMS
from test.models import JOINT, ONES, UNTAUGHT, ZEROS, equation, known, of_force, of_load, sample

SMOOTH, GEARED = known(), known(coulomb=5.0)


def flags(model, prediction, *phases, step=0.02, detector=None, **options):
    """Return the flag at each sample. A phase is a number of samples, and their residual."""
    detector, result = detector or ContactDetector(model), []
    for count, residual in phases:
        for _ in range(count):
            detector.test(model, equation(prediction, residual, step), residual, 1.0, **options)
            result.append(detector.active)
    return np.array(result)


def test_one_spike_is_no_contact_and_a_short_pause_does_not_end_one():
    state, seconds, seen = FREE, 0.0, ""
    for level in [0, 5, 0, 5, 5, 0.7, 0, 0.7, 5] + [0] * 10:
        before, state = state, next_state(state, seconds + 0.02, level, 0.8)
        seconds, seen = (seconds + 0.02) * (state is before), seen + "-/T\\"[state.value]
    assert seen == "-/-/TT\\\\T" + 8 * "\\" + "--"


@pytest.mark.parametrize(("samples", "touched"), [(2, False), (3, True)])
def test_a_spike_must_last_over_8_ms_at_any_rate(samples, touched):
    giving_way = sample(SMOOTH, -0.001, activity=0.0)
    assert flags(SMOOTH, giving_way, (samples, 9.0 * JOINT[1]), step=0.0043).any() == touched


@pytest.mark.parametrize(("activity", "touched"), [(0.0, True), (1.0, False)])
def test_at_rest_a_gentle_beginning_counts_toward_those_8_ms(activity, touched):
    giving_way = sample(SMOOTH, -0.001, activity=activity)
    assert flags(SMOOTH, giving_way, (5, 0.4 * JOINT[1]), (1, 3.0 * JOINT[1])).any() == touched


@pytest.mark.parametrize(("torque", "touched"), [(0.4, False), (1.0, True)])
def test_cables_may_pull_on_a_joint_whose_sensor_has_no_noise(torque, touched):
    model = known(noise=1e-3)
    assert flags(model, sample(model), (10, torque * JOINT[6])).any() == touched


@pytest.mark.parametrize(("pause", "touched"), [(10, False), (100, True)])
def test_an_arm_may_ring_just_after_a_hard_hit(pause, touched):
    hit, ringing = (5, 30.0 * JOINT[1]), (4, 2.0 * JOINT[1])
    result = flags(SMOOTH, sample(SMOOTH), hit, (pause, ZEROS), ringing)
    assert (result[4], result[-5], result[-1]) == (True, False, touched)


@pytest.mark.parametrize(("activity", "touched"), [(0.0, True), (1.0, False)])
def test_a_brief_peak_is_smoothed_away_only_in_motion(activity, touched):
    giving_way = sample(SMOOTH, -0.001, activity=activity)
    assert flags(SMOOTH, giving_way, (4, 0.85 * JOINT[1]), step=0.004).any() == touched


@pytest.mark.parametrize(("torque", "touched"), [(7.0, False), (10.0, False), (16.0, True)])
def test_a_standing_joint_may_hold_its_breakaway_friction_and_a_little_more(torque, touched):
    assert flags(GEARED, sample(GEARED), (10, torque * JOINT[1])).any() == touched


@pytest.mark.parametrize(("seconds", "touched"), [(0.1, True), (8.0, False)])
def test_a_torque_within_unknown_friction_is_a_contact_only_if_it_comes_quickly(seconds, touched):
    model = SMOOTH.widened("coulomb", ONES)
    ramp = [(1, share * 2.5 * JOINT[1]) for share in np.linspace(0, 1, round(seconds / 0.02))]
    assert flags(model, sample(model), *ramp, (10, 2.5 * JOINT[1])).any() == touched


def test_a_contact_does_not_fade_into_stiction_while_it_lasts():
    model = SMOOTH.widened("coulomb", 9.0 * ONES)
    assert flags(model, sample(model), (100, 2.5 * JOINT[1]))[3:].all()


def test_what_an_arm_holds_at_first_is_no_contact_and_is_not_taken_off_twice():
    detector, held = ContactDetector(UNTAUGHT), 8.0 * JOINT[1]
    assert not flags(UNTAUGHT, sample(UNTAUGHT), (5, held), detector=detector).any()
    learned = known(offset=held)
    phases = (1, ZEROS), (4, 0.85 * held)
    assert flags(learned, sample(learned), *phases, detector=detector)[-1]


@pytest.mark.parametrize(("speed", "touched"), [(0.01, False), (-0.01, True)])
def test_a_joint_that_starts_with_its_torque_is_driven_and_one_that_gives_way_is_not(
    speed, touched
):
    starting = sample(SMOOTH, speed * JOINT[1], activity=0.0)
    assert flags(SMOOTH, starting, (4, 3.0 * JOINT[1])).any() == touched


@pytest.mark.parametrize(("speed", "touched"), [(0.01, False), (-0.01, True)])
def test_a_joint_that_starts_may_have_friction_that_is_not_learned_yet(speed, touched):
    model = SMOOTH.widened("coulomb", ONES)
    starting = sample(model, speed * JOINT[1], activity=0.0)
    assert flags(model, starting, (10, 3.0 * JOINT[1])).any() == touched


def test_a_joint_that_starts_may_pull_on_another():
    starting = sample(SMOOTH, 0.02 * JOINT[1] - 0.001 * JOINT[3], activity=0.0)
    assert not flags(SMOOTH, starting, (4, 3.0 * JOINT[1] + 2.0 * JOINT[3])).any()


@pytest.mark.parametrize(("samples", "touched"), [(0, False), (150, True)])
def test_a_joint_that_has_slid_steadily_can_bring_no_further_friction(samples, touched):
    sliding = sample(GEARED, 0.05)
    assert flags(GEARED, sliding, (samples, ZEROS), (5, 3.0 * ONES)).any() == touched


@pytest.mark.parametrize(("newtons", "touched"), [(0.0, False), (15.0, True)])
def test_while_a_load_is_expected_only_what_no_load_explains_is_a_contact(newtons, touched):
    expected, still = np.zeros(len(SMOOTH.kalman.mean)), sample(SMOOTH)
    expected[SMOOTH.regressor.blocks["load"].start] = 1.0
    residual = of_load(10.0, still) + of_force([0.0, newtons, 0.0])
    assert flags(SMOOTH, still, (10, residual), jump_stddev=expected).any() == touched


@pytest.mark.parametrize(
    ("speed", "weighing", "touched"), [(0.0, False, True), (0.0, True, False), (1.0, False, False)]
)
def test_doubt_of_the_parameters_counts_in_motion_and_while_weighing(speed, weighing, touched):
    model = SMOOTH.widened("load", np.eye(10)[0])
    prediction = sample(model, speed)
    result = flags(model, prediction, (10, of_load(1.0, prediction)), weighing=weighing)
    assert result.any() == touched


@pytest.mark.parametrize(("activity", "touched"), [(0.0, True), (0.02, False)])
def test_the_error_of_the_acceleration_is_allowed_for_early_in_a_brisk_start(activity, touched):
    model = replace(SMOOTH, noise=SMOOTH.noise._replace(weights=SMOOTH.noise.weights.copy()))
    model.noise.weights[:, list(TERMS).index("jerk")] = 0.4**2
    starting = sample(model, -0.02, activity=activity, filters=3.0 * JOINT[1])
    assert flags(model, starting, (5, 5.0 * JOINT[1])).any() == touched
