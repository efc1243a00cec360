import copy
import dataclasses
import itertools
import pickle

import numpy as np
import pytest

from benchmarks.robots import chain
from benchmarks.scenarios import PANDA, Rig, after_rest, run
from dense_armor_ros._regressor.terms import GROUPS
from dense_armor_ros.arm import ArmLearner, Sample
from dense_armor_ros.arm._internal import estimator_of
from dense_armor_ros.datasets import SyntheticArm
from dense_armor_ros.errors import SampleError
from dense_armor_ros.optim._presets import OPTIMIZERS


def predictions(learner, readings):
    return np.array([r.effort for r in readings]) - run(learner, readings).error


def test_the_first_prediction_is_the_urdfs(readings):
    learner = ArmLearner()
    _, position, velocity, *_ = readings[0]
    expected = estimator_of(learner).robot.torque(position, velocity, np.zeros(7))
    np.testing.assert_allclose(learner.predict_one(Sample(0.0, position, velocity)), expected)


def test_every_optimizer_halves_the_urdfs_error(trained, optimizer_name, readings):
    result = run(trained(optimizer_name), readings[1000:1500])
    assert result.rmse() < 0.5 * result.rmse(of="urdf_error")
    assert not result.contact.any()


@pytest.mark.parametrize("rate", [30.0, 1000.0])
@pytest.mark.parametrize(("optimizer", "with_velocity"), [("adam", False), ("rls", True)])
def test_the_same_settings_serve_any_rate(rate, optimizer, with_velocity):
    readings = SyntheticArm("panda", 10.0, rate, n_cycles=1.5).readings()
    readings = (r if with_velocity else r._replace(velocity=None) for r in readings)
    result = run(ArmLearner(optimizer=optimizer), readings)
    assert result.rmse(10.0) < 0.5 * result.rmse(10.0, of="urdf_error")


@pytest.mark.parametrize(("optimizer", "rate"), [("sgd", 1000.0), ("rls", 5000.0)])
def test_every_sample_of_a_fast_stream_counts(rate, optimizer):
    stream = SyntheticArm("panda", 10.0, rate).readings()
    readings = list(itertools.islice(stream, round(0.55 * rate)))
    unchanged = predictions(ArmLearner(optimizer=optimizer), readings)[-1]
    for index in round(0.31 * rate) + np.arange(3):
        changed = readings.copy()
        changed[index] = readings[index]._replace(effort=readings[index].effort + 0.1)
        assert (predictions(ArmLearner(optimizer=optimizer), changed)[-1] != unchanged).all()


@pytest.mark.parametrize(
    "kinds", [["revolute"], ["continuous", "revolute", "prismatic", "continuous"], 14], ids=str
)
@pytest.mark.parametrize("friction", [0.3, 15.0])
def test_the_same_defaults_serve_other_arms(kinds, friction):
    rig = Rig(chain(kinds), friction=friction, noise=friction / 20)
    wrapped = (
        r._replace(position=(r.position + 1.0 + np.pi) % (2 * np.pi) - np.pi - 1.0)
        for r in rig.arm(30.0).readings()
    )
    result = run(ArmLearner(rig.urdf), wrapped)
    assert result.rmse(20.0) < 0.3 * result.rmse(20.0, of="urdf_error")
    assert not result.contact.any()


@pytest.mark.parametrize(
    ("optimizer_name", "effort"),
    [*((name, 3.0) for name in OPTIMIZERS), ("rls", 0.0), ("adam", 1e3)],
)
def test_the_data_sets_the_scale_where_the_urdf_cannot(optimizer_name, effort):
    rig = Rig(chain(3, mass=1.0, effort=effort), friction=15.0, noise=0.3)
    learner, readings = ArmLearner(rig.urdf, optimizer_name), list(rig.arm(30.0).readings())
    run(learner, readings[:1000])
    copied, result = (run(each, readings[1100:]) for each in (copy.copy(learner), learner))
    assert result.rmse() < 0.3 * result.rmse(of="urdf_error")
    assert not result.contact.any()
    np.testing.assert_array_equal(result.error, copied.error)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_goes_on_as_the_original_does(trained, readings, duplicate):
    learner = trained()
    learner.learning = False
    twin = duplicate(learner)
    np.testing.assert_array_equal(*(predictions(each, readings[:50]) for each in (learner, twin)))


def test_saving_and_reading_a_learner_change_no_later_prediction():
    readings = list(SyntheticArm("panda", 10.0, 1000.0, 0.2).readings())
    learner, seen = ArmLearner(optimizer="adam"), []
    for index, reading in enumerate(readings):
        seen.append(predictions(learner, [reading])[0])
        if index % 97 == 0:
            pickle.dumps(learner)
            learner.feed_forward(*reading[1:3], reading.velocity, terms=GROUPS)
            assert np.isfinite([*learner.stddev, *learner.external_wrench]).all()
    np.testing.assert_array_equal(seen, predictions(ArmLearner(optimizer="adam"), readings))


def test_a_prediction_uses_neither_its_own_effort_nor_anything_later(optimizer_name, readings):
    changed = [*readings[:100], readings[100]._replace(effort=readings[100].effort + 0.5)]
    changed += [r._replace(position=r.position + 0.01) for r in readings[101:120]]
    first, second = (
        predictions(ArmLearner(optimizer=optimizer_name), r) for r in (readings[:120], changed)
    )
    np.testing.assert_allclose(first[:101], second[:101], rtol=0, atol=1e-12)
    assert abs(first[101:] - second[101:]).max() > 1e-3


def test_once_frozen_no_effort_changes_any_prediction(trained, optimizer_name, readings):
    outputs = []
    for shift in (0.0, 5.0):
        learner, seen = trained(optimizer_name), []
        learner.learning = False
        for reading in readings[1000:1600]:
            x = Sample(*reading[:3])
            seen.append([learner.predict_one(x), learner.stddev])
            learner.learn_one(x, reading.effort + shift)
        outputs.append(seen)
    np.testing.assert_array_equal(*outputs)


def test_stddev_covers_the_residual(trained, optimizer_name, readings):
    learner, inside = trained(optimizer_name), []
    for reading in readings[1000:]:
        x = Sample(*reading[:3])
        inside.append(abs(reading.effort - learner.predict_one(x)) < 2 * learner.stddev)
        learner.learn_one(x, reading.effort)
    assert 0.9 < np.mean(inside) < 0.999


def test_stddev_grows_where_the_arm_has_not_been(optimizer_name, readings):
    learner = ArmLearner(optimizer=optimizer_name)
    run(learner, readings[:75])
    known = learner.stddev.mean()
    learner.learning = False
    run(learner, readings[230:250])
    assert learner.stddev.mean() > 1.5 * known


@pytest.mark.parametrize(("old", "new"), itertools.product(OPTIMIZERS, repeat=2))
def test_a_swap_keeps_what_was_learned(trained, readings, old, new):
    learner = trained(old)
    before = run(learner, readings[1000:1100]).rmse(20.5)
    x = Sample(*readings[1100][:3])
    torque = learner.predict_one(x)
    first = dataclasses.fields(OPTIMIZERS[new])[1].name
    learner.optimizer = dataclasses.replace(
        OPTIMIZERS[new], **{first: 0.999 * getattr(OPTIMIZERS[new], first)}
    )
    np.testing.assert_allclose(learner.predict_one(x), torque, atol=1e-12)
    assert run(learner, readings[1100:1200]).rmse() < 2.0 * before


@pytest.mark.parametrize("optimizer", ["adam", "rls"])
def test_a_learner_that_is_reset_is_a_new_one(trained, readings, optimizer):
    learner = trained(optimizer)
    run(learner, readings[1000:1100])
    learner.announce_load(1.0)
    learner.reset()
    assert not learner.ready
    pair = learner, ArmLearner(optimizer=optimizer)
    np.testing.assert_array_equal(*(predictions(each, readings[1100:1300]) for each in pair))


def test_a_new_first_guess_at_the_noise_takes_effect(trained, readings):
    learner = trained()
    run(learner, readings[1000:1050])
    before = learner.stddev
    learner.optimizer = dataclasses.replace(learner.optimizer, noise=20.0)
    assert (learner.stddev > 5 * before).all()


def test_late_efforts_teach_as_much_as_prompt_ones(readings):
    learner, samples = ArmLearner(), [Sample(*reading[:3]) for reading in readings]
    order = [*range(500), *range(520, 1000)]  # with a gap
    for index, earlier in zip(order, [None] * 10 + order, strict=False):
        learner.predict_one(samples[index])
        if earlier is not None:
            learner.learn_one(samples[earlier], readings[earlier].effort)
    assert run(learner, readings[1000:1100]).rmse() < 0.1


def test_efforts_that_keep_coming_too_late_are_refused(readings):
    learner, samples = ArmLearner(), [Sample(*reading[:3]) for reading in readings]
    for sample in samples[:1500]:
        learner.predict_one(sample)
    with pytest.raises(SampleError, match="too late"):
        for index in range(2):
            learner.predict_one(samples[1500 + index])
            learner.learn_one(samples[index], readings[index].effort)


def test_a_recording_may_be_predicted_whole_and_then_learned_whole(readings):
    learner = ArmLearner()
    for reading in readings[:1500]:
        learner.predict_one(Sample(*reading[:3]))
    for reading in readings[:1500]:
        learner.learn_one(Sample(*reading[:3]), reading.effort)
    assert run(learner, readings[1500:1600]).rmse() < 0.1


def test_one_velocity_glitch_is_no_divergence_or_contact(trained, readings, optimizer_name):
    learner, stream = trained(optimizer_name), readings[1000:1400]
    stream[100] = stream[100]._replace(velocity=stream[100].velocity + 5.0)
    result, descent = run(learner, stream), estimator_of(learner).served.descent
    assert not (result.contact.any() or (descent and descent.rollbacks))
    assert result.rmse(24.0) < 1.2 * run(trained(optimizer_name), readings[1000:1400]).rmse(24.0)


@pytest.mark.parametrize("rate", [50.0, 1000.0])
def test_velocity_noise_does_not_shake_a_standing_arms_prediction(readings, rate):
    learner, rng = ArmLearner(), np.random.default_rng(0)
    moves = SyntheticArm("panda", 10.0, rate, 0.6, motion="moves").readings()
    run(learner, (r._replace(velocity=r.velocity + rng.normal(0, 0.01, 7)) for r in moves))
    torques = [
        learner.predict_one(
            Sample(t, readings[0].position + rng.normal(0, 1e-5, 7), rng.normal(0, 0.01, 7))
        )
        for t in np.arange(0.0, 2.0, 1 / rate)
    ]
    assert np.std(torques[len(torques) // 2 :], axis=0).max() < 0.1


def test_stamps_taken_on_arrival_never_do_worse_than_the_urdf():
    readings, rng = (
        list(SyntheticArm("panda", 10.0, 500.0, 0.6).readings()),
        np.random.default_rng(0),
    )
    stalls = (rng.random(len(readings)) < 0.1) * rng.uniform(0.002, 0.012, len(readings))
    spacing = 3e-5 * np.arange(len(readings))
    stamps = np.maximum.accumulate([r.time for r in readings] + stalls - spacing) + spacing
    even = run(ArmLearner(), readings)
    bunched = run(ArmLearner(), [r._replace(time=t) for r, t in zip(readings, stamps, strict=True)])
    assert bunched.rmse(3.0) < 1.1 * even.rmse(3.0)
    assert bunched.rmse(0.0, 1.0) < bunched.rmse(0.0, 1.0, of="urdf_error")
    assert abs(bunched.error[250:]).max() < 3.0


def test_smooth_work_does_not_make_brisk_moves_worse_than_the_urdf():
    learner = ArmLearner()
    smooth, brisk = (
        SyntheticArm("panda", 20.0, n_cycles=1.5),
        SyntheticArm("panda", 5.0, motion="moves"),
    )
    plant = copy.copy(smooth._plant)  # another motion would draw other errors too
    plant._motion = brisk._plant._motion
    object.__setattr__(brisk, "_plant", plant)
    run(learner, smooth.readings())
    learner.learning = False
    result = run(learner, brisk.readings())
    assert result.rmse() < 0.8 * result.rmse(of="urdf_error")
    assert not result.contact.any()


def test_a_learner_is_ready_once_every_joint_has_moved_both_ways(trained, readings):
    assert trained().ready
    learner, plant = ArmLearner(), PANDA.arm(1.0)._plant
    for reading in readings[:1000]:
        state = np.array(plant._motion.at(reading.time))
        state[:, 2] = 0.0
        learner.learn_one(Sample(reading.time, *state[:2]), plant.robot.torque(*state))
    assert (learner.ready, estimator_of(learner).health.unready) == (False, ["panda_joint3"])


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("sgd", {"lr": 9.0}),
        ("sgd", {"lr": 1e300}),
        ("adagrad", {"lr": 5000.0}),
        ("adam", {"lr": 400.0}),
        ("ftrl", {"alpha": 1000.0, "l2": 0.0}),
        ("ons", {"gamma": 2e-6}),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_last_good_state_comes_back_after_divergence(trained, readings, name, change):
    learner = trained(name)
    learner.optimizer = dataclasses.replace(learner.optimizer, **change)
    result = run(learner, readings[1000:1500])
    assert estimator_of(learner).served.descent.rollbacks
    assert result.rmse(20.5) < result.rmse(20.5, of="urdf_error")


@pytest.mark.parametrize("field", ["time", "position", "velocity", "effort"])
def test_a_bad_sample_is_named_and_changes_nothing(trained, readings, field):
    learner, twin = trained(), trained()
    run(learner, readings[1000:1050])
    run(twin, readings[1000:1050])
    for bad in (
        [np.nan] if field == "time" else [np.full(7, np.nan), np.full(7, 1e6), [1.0], "text"]
    ):
        reading = readings[1050]._replace(**{field: bad})
        with pytest.raises(SampleError, match=field):
            learner.learn_one(Sample(*reading[:3]), reading.effort)
    np.testing.assert_array_equal(
        *(predictions(each, readings[1050:1100]) for each in (learner, twin))
    )


def test_a_long_rest_costs_no_accuracy():
    assert after_rest("adam", 120.0) < 1.5


def test_feed_forward_gives_the_true_torques_of_a_plan(trained, optimizer_name):
    learner, plant = trained(optimizer_name), PANDA.arm(1.0)._plant
    times = np.arange(20.0, 30.0, 0.1)
    plan = np.swapaxes([plant._motion.at(time) for time in times], 0, 1)
    truth = np.array([plant.at(time, [])[0][2] for time in times])
    torques, of_urdf = (
        learner.feed_forward(*plan, terms=GROUPS),
        ArmLearner().feed_forward(*plan, terms=GROUPS),
    )
    assert np.linalg.norm(torques - truth) < 0.5 * np.linalg.norm(of_urdf - truth)
    np.testing.assert_array_equal(learner.feed_forward(*plan[:, 3], terms=GROUPS), torques[3])


def test_a_malformed_plan_is_refused(trained):
    learner, plan = trained(), np.zeros((3, 4, 7))
    with pytest.raises(SampleError, match="7 values a point"):
        learner.feed_forward(*plan[..., :6], terms=GROUPS)
    with pytest.raises(SampleError, match="of one shape"):
        learner.feed_forward(plan[0], plan[1, :2], plan[2], terms=GROUPS)
    plan[2, 3, 0] = np.nan
    with pytest.raises(SampleError, match="point 3: acceleration must be finite"):
        learner.feed_forward(*plan, terms=GROUPS)
