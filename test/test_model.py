"""What one block teaches the model, and what it must not."""

from dataclasses import replace

import numpy as np
import pytest

from dense_armor_ros._signals.filters import FILTERS
from dense_armor_ros._signals.motion import Motion
from dense_armor_ros._signals.motion_table import motion_table
from dense_armor_ros.arm._forces.aliasing import Aliasing
from dense_armor_ros.arm._forces.joint_noise import variance_of_start
from dense_armor_ros.arm._forces.wrench import TipWrench
from dense_armor_ros.arm._health.watchdog import Watchdog
from dense_armor_ros.arm._learning.history import History
from dense_armor_ros.arm._learning.steps import LearnedBlock, Learning
from dense_armor_ros.arm._model.descent import Descent, gradient
from dense_armor_ros.arm._model.kalman import Estimate
from dense_armor_ros.arm._model.noise import DETECTION, PREDICTION
from dense_armor_ros.arm._model.snapshot import Snapshot
from dense_armor_ros.arm._served import ServedModel
from dense_armor_ros.optim import SGD
from test.models import (
    JOINT,
    ONES,
    POSE,
    REGRESSOR,
    ROBOT,
    UNTAUGHT,
    ZEROS,
    block,
    equation,
    known,
    of_force,
    of_load,
    sample,
)


def learned(model, *blocks):
    for each in blocks:
        model = model.learned(each, 1.0)
    return model


def test_the_filter_gives_the_bayesian_posterior_and_leaves_the_prior_as_it_was():
    rng = np.random.default_rng(0)
    rows, targets = rng.normal(size=(12, 4)), rng.normal(size=12)
    first = kalman = Estimate(np.zeros(4), np.eye(4), np.ones(4))
    for part in np.split(np.arange(12), 3):
        innovations = targets[part] - rows[part] @ kalman.mean
        kalman = kalman.corrected(
            kalman.correction(rows[part], innovations, np.full(4, 0.25), 0.5, 1e9)
        )
    covariance = np.linalg.inv(np.eye(4) + rows.T @ rows / 0.5)
    np.testing.assert_allclose(kalman.covariance, covariance, atol=1e-12)
    np.testing.assert_allclose(kalman.mean, covariance @ rows.T @ targets / 0.5)
    np.testing.assert_array_equal(first.covariance, np.eye(4))


def test_an_outlier_moves_the_filter_little():
    kalman = Estimate(np.zeros(1), np.eye(1), np.ones(1))
    kalman = kalman.corrected(
        kalman.correction(np.ones((1, 1)), np.array([1000.0]), np.ones(1), 1.0, 3.0)
    )
    assert 0.0 < kalman.mean[0] < 0.1


def test_an_estimate_far_outside_its_prior_widens_that_prior():
    kalman = Estimate(np.array([1.0, 30.0]), np.zeros((2, 2)), np.ones(2))
    kalman = kalman.drifted(np.zeros(2), np.zeros((1, 2)), 0.5)
    np.testing.assert_allclose(kalman.prior, [1.0, 100.0])
    np.testing.assert_allclose(kalman.covariance.diagonal(), [0.0, 49.5])


def test_errors_that_repeat_cannot_draw_a_gears_loss_far_from_its_prior():
    model = replace(known(), seconds_moved=60.0).widened("load_friction", 0.05**2 * ONES)
    place = REGRESSOR.blocks["load_friction"].stop - 1  # the last joint bears next to nothing
    model.kalman.mean[place] = 0.1
    moving = block(sample(model, 1.0))
    for _ in range(100):
        model = model.learned(moving, 1.0)
    assert 0.0 < model.kalman.mean[place] < 0.08


def test_a_variance_that_has_outgrown_its_prior_switches_no_rare_term_on():
    kalman = Estimate(np.array([0.1]), np.array([[1.0101]]), np.ones(1))
    assert kalman.with_wider_prior([(slice(0, 1), np.array([100.0]))], 50.0) is kalman


def test_of_two_rare_terms_only_the_one_that_explains_more_is_switched_on():
    rows = (
        np.random.default_rng(0).normal(size=(200, 1)) * [1.0, 1.0]
        + [[0.0, 0.3], [0.0, -0.3]] * 100
    )
    narrow = Estimate(np.zeros(2), 1e-6 * np.eye(2), np.full(2, 1e-6))
    narrow = narrow.corrected(narrow.correction(rows, 2.0 * rows[:, 1], np.ones(200), 1.0, np.inf))
    priors = [(slice(place, place + 1), np.array([100.0])) for place in range(2)]
    np.testing.assert_allclose(narrow.with_wider_prior(priors, 50.0).mean, [0.0, 2.0], atol=0.01)
    assert narrow.with_wider_prior(priors, 1e4) is narrow


def test_an_arm_that_only_gives_way_learns_no_friction():
    model = learned(UNTAUGHT, block(sample(UNTAUGHT, 0.01, activity=0.0), ONES))
    named = REGRESSOR.named(model.kalman.mean)
    assert {name for name, values in named.items() if values.any()} == {
        "inertial",
        "offset",
        "load",
    }


def test_what_stiction_holds_after_a_restart_changes_neither_friction_nor_offsets():
    model = known(coulomb=5.0, presliding=5.0).after_stop()
    creeping = sample(model, 0.003, activity=0.0, rest=1.0)  # as long as the filters have run
    after = learned(model, *[block(creeping, -4.0 * ONES)] * 10)
    np.testing.assert_allclose(after.stiction.expected, model.stiction.expected, rtol=0.01)
    assert abs(REGRESSOR.named(after.kalman.mean)["offset"]).max() < 0.1


def test_what_stiction_held_before_the_first_move_does_not_rule_friction_out():
    def taught(*blocks):
        model = UNTAUGHT
        for speed, rest in blocks:
            held = block(sample(UNTAUGHT, speed, rest=rest), 0.5 * ONES)
            model = learned(model, *[held] * 10)
        return model.stiction

    standing, leaving, sliding = (0.0, 1.0), (0.2, 1.0), (0.5, 0.0)
    after_standing, at_once = taught(standing, leaving, sliding), taught(sliding)
    np.testing.assert_allclose(after_standing.limit, at_once.limit, rtol=0.1)


def test_the_first_motion_of_an_arm_far_from_its_urdf_is_taken_to_be_noisy():
    model = learned(UNTAUGHT, block(sample(UNTAUGHT, 1.0), 5.0 * JOINT[6]))
    assert model.noise.in_steady_motion(0.0)[6] > 0.4


def test_the_zero_of_the_load_is_held_once_it_has_settled():
    model = replace(known(), seconds_moved=11.95).widened("load", np.eye(10)[0])
    model = learned(model, block(sample(model, 1.0)))
    first = REGRESSOR.blocks["load"].start
    raw = np.eye(REGRESSOR.size)[[first]]
    published = raw - np.eye(REGRESSOR.size)[[REGRESSOR.blocks["load_zero"].start]]
    assert model.kalman.variances(published) < 1e-6 * model.kalman.variances(raw)


def test_the_friction_of_all_joints_drifts_together():
    model = known(coulomb=10.0)
    model = learned(model, block(sample(model, 1.0)))
    covariance = model.kalman.covariance_of(model.friction_rows(1.0))
    # At 10 Nm, warmth drifts as much as a joint's own friction does.
    assert covariance[0, 1] / covariance[0, 0] == pytest.approx(0.5, abs=0.05)


def test_a_stop_makes_friction_and_offsets_less_sure_but_a_second_stop_does_not():
    once = known(coulomb=10.0).after_stop()
    rows = once.friction_rows(1.0)
    # A tenth of the friction for all joints together, and a tenth for each by itself.
    np.testing.assert_allclose(once.kalman.variances(rows) ** 0.5, np.hypot(1, 1), rtol=0.02)
    assert (once.kalman.variances(REGRESSOR.selector(offset=1.0)) > 0.02**2).all()
    np.testing.assert_allclose(once.after_stop().kalman.covariance, once.kalman.covariance)


def test_the_acceleration_correction_is_clipped_to_the_range_seen_in_training():
    mild, brisk = (size * np.outer(np.arange(11), ONES) for size in (0.1, 1.0))
    model = replace(known(), mix_range=0.0)
    model = learned(model, block(sample(known(), 1.0, filters=mild)))
    torques = [
        [sample(each, 1.0, filters=filters).torque for each in (model, known())]
        for filters in (mild, brisk)
    ]
    np.testing.assert_allclose(*torques[0], atol=1e-3)
    assert abs(np.subtract(*torques[1])).max() > 1.0
    assert learned(model, block(sample(model, 1.0))).mix_range < 0.999 * model.mix_range


def test_a_new_optimizer_takes_over_from_the_old_one_within_seconds():
    model = known()
    server = ServedModel(model)
    server.use(
        SGD(1e-12),
        Descent(SGD(1e-12), np.eye(REGRESSOR.learnable), ONES, known(offset=1.0).kalman.mean),
    )
    offsets = []
    for _ in range(3):
        offsets.append(REGRESSOR.named(server.snapshot.parameters)["offset"][0])
        for _ in range(10):
            after = replace(model)
            agreeing = LearnedBlock(block(sample(model), ONES), 1.0, model, after)
            server.follow(Learning.of(History.of(after)), agreeing)
    np.testing.assert_allclose(offsets, 1.0 - np.exp([0.0, -1.0, -2.0]), atol=0.01)


def test_a_gradient_step_is_shortened_where_the_features_are_large():
    usual, large = (gradient(size * np.ones(70), ONES, 1.0, 7) / size for size in (0.1, 100.0))
    np.testing.assert_allclose(usual, 2.0, rtol=0.01)
    assert large.max() < 0.01


@pytest.mark.parametrize(("block_name", "spoiled"), [("load", False), ("offset", True)])
def test_a_force_that_bears_the_load_does_not_make_the_model_look_bad(block_name, spoiled):
    weight = {"load": 5.0 * np.eye(10)[0], "offset": of_load(5.0, sample(UNTAUGHT))}
    model, watchdog = known(**{block_name: weight[block_name]}), Watchdog()
    for _ in range(10):
        watchdog.verdict(Snapshot(model, model.kalman.mean), block(sample(UNTAUGHT)))
    assert watchdog.failed == spoiled


@pytest.mark.parametrize(
    "residuals",
    [np.outer(np.arange(5), ONES), np.outer([0, 0, 50, 0, 0], ONES)],
    ids=["ramp", "spike"],
)
def test_what_is_smooth_or_large_on_a_standing_arm_is_not_taken_for_noise(residuals):
    model = known()
    noise = model.noise.updated(block(sample(model), residuals), 0 * residuals, ZEROS, ZEROS)
    most = 1.0 if residuals.max() < 50 else 2.5
    now, before = (each.of(sample(model), DETECTION) for each in (noise, model.noise))
    assert (now < most * before).all()


def test_the_noise_learns_how_it_grows_with_speed():
    rng, noise = np.random.default_rng(0), UNTAUGHT.noise.first_guess(ONES, ROBOT.speed_limit)
    for share in rng.uniform(0.0, 2.0, 1500):
        residuals = rng.normal(0, np.hypot(0.3, share), (5, 7))
        each = block(sample(UNTAUGHT, share * ROBOT.speed_limit), residuals)
        noise = noise.updated(each, residuals, ZEROS, ZEROS)
    for share in (0.7, 2.0):
        prediction = sample(UNTAUGHT, share * ROBOT.speed_limit)
        stddev = noise.of(prediction, PREDICTION) ** 0.5
        np.testing.assert_allclose(stddev, np.hypot(0.3, share), rtol=0.25)


def test_a_wrench_is_less_sure_if_it_is_large_or_if_stiction_may_hold_a_part_of_it():
    def force_stddev(model, residual):
        interval = equation(sample(model), residual)
        return np.linalg.norm(TipWrench(model).of(interval, interval).stddev[:3])

    free = force_stddev(known(), ZEROS)
    large = force_stddev(known(), of_force([0, 0, 200.0]))
    sticky = force_stddev(known(hysteresis=2.0), ZEROS)
    assert min(large, sticky) > 5 * free


def test_the_flag_allows_for_the_jerk_of_a_start_but_not_of_a_collision_or_at_speed():
    def allowed(speed, acceleration):
        accelerations = np.full((len(FILTERS), 7), -acceleration)
        accelerations[0] = acceleration
        motion = Motion(motion_table(POSE, speed * ONES, 0.0, accelerations))
        return variance_of_start(UNTAUGHT, Snapshot(UNTAUGHT, UNTAUGHT.kalman.mean).predict(motion))

    assert allowed(0.02, 2.0).min() > 0.0
    assert not allowed(0.02, -2.0).any()
    assert (allowed(1.0, 2.0) < 0.02 * allowed(0.02, 2.0)).all()


JUMPS = np.random.default_rng(0).normal(0.0, 5.0, 40)
EDGE = 20.0 * (np.arange(40) > 35)


@pytest.mark.parametrize(
    ("residuals", "efforts", "step", "least", "most"),
    [
        (JUMPS, JUMPS, 1 / 30, 2.5, 10.0),
        (JUMPS, JUMPS, 1 / 250, 0.0, 0.5),
        (EDGE, EDGE, 1 / 30, 0.0, 0.0),
        (JUMPS, 0 * JUMPS, 1 / 30, 0.0, 0.0),
        (0 * JUMPS, JUMPS, 1 / 30, 0.0, 0.0),
    ],
    ids=["too slow", "fast enough", "a force's edge", "a coarse encoder", "a quick motion"],
)
def test_only_a_rate_that_is_too_low_puts_a_joint_in_doubt(residuals, efforts, step, least, most):
    model, aliasing = known(), Aliasing(7)
    prediction = sample(model, 0.5)
    for residual, effort in zip(residuals, efforts, strict=True):
        aliasing.add(residual * JOINT[1], effort * JOINT[1], prediction, step, model.noise)
    aliasing.add_to(prediction)
    stddev = np.sqrt(prediction.doubt * ONES)
    assert least <= stddev[1] <= most
    assert not np.delete(stddev, 1).any()


def test_a_joint_teaches_its_delay_only_while_it_slides():
    own = REGRESSOR.blocks["delay"]
    model = replace(known(), kalman=known().kalman.widened(1e-5 * (1.0 - REGRESSOR.but_delay)))
    each = block(sample(model, 0.5 * JOINT[0]), 0.1 * ONES)
    each.rows[:, own] = 30.0 * JOINT
    delay = learned(model, each).kalman.mean[own]
    assert delay[0] > 5e-4
    assert abs(delay[1:]).max() < 1e-6
