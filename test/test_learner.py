import copy
import dataclasses
import itertools
import pickle

import numpy as np
import pytest

from benchmarks.robots import chain
from benchmarks.scenarios import PANDA, Rig, after_rest, run
from dense_armor_ros.arm import ArmLearner, Sample
from dense_armor_ros.arm._optimizers import OPTIMIZERS
from dense_armor_ros.datasets import SyntheticArm
from dense_armor_ros.errors import SampleError


def predictions(learner, readings):
    return np.array([r.effort for r in readings]) - run(learner, readings).error


def test_the_first_prediction_is_the_urdfs(readings):
    learner = ArmLearner()
    _, position, velocity, *_ = readings[0]
    expected = learner._robot.torque(position, velocity, np.zeros(7))
    np.testing.assert_allclose(learner.predict_one(Sample(0.0, position, velocity)), expected)


def test_every_optimizer_halves_the_urdfs_error_in_a_minute(optimizer_name):
    result = run(ArmLearner(optimizer=optimizer_name), PANDA.arm(70.0).readings())
    assert result.rmse(60.0) < 0.5 * result.rmse(60.0, of="urdf_error")
    assert not result.contact.any()


@pytest.mark.parametrize("rate", [30.0, 1000.0])
@pytest.mark.parametrize("optimizer", ["adam", "rls"])
@pytest.mark.parametrize("with_velocity", [True, False])
def test_the_same_settings_serve_any_rate(rate, optimizer, with_velocity):
    readings = SyntheticArm("panda", 10.0, rate, n_cycles=1.5).readings()
    readings = (r if with_velocity else r._replace(velocity=None) for r in readings)
    result = run(ArmLearner(optimizer=optimizer), readings)
    assert result.rmse(10.0) < 0.5 * result.rmse(10.0, of="urdf_error")


@pytest.mark.parametrize("rate", [1000.0, 5000.0])
@pytest.mark.parametrize("optimizer", ["sgd", "rls"])
def test_every_sample_of_a_fast_stream_counts(rate, optimizer):
    stream = SyntheticArm("panda", 10.0, rate).readings()
    readings = list(itertools.islice(stream, round(0.35 * rate)))
    first, last = round(0.31 * rate), set()
    for index in range(first, first + 5):
        changed = readings.copy()
        changed[index] = readings[index]._replace(effort=readings[index].effort + 0.1)
        last.add(predictions(ArmLearner(optimizer=optimizer), changed)[-1].tobytes())
    assert len(last) == 5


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


@pytest.mark.parametrize("effort", [0.0, 3.0, 1000.0])
def test_the_data_sets_the_scale_where_the_urdf_cannot(optimizer_name, effort):
    rig = Rig(chain(3, mass=1.0, effort=effort), friction=15.0, noise=0.3)
    learner, readings = ArmLearner(rig.urdf, optimizer_name), list(rig.arm(30.0).readings())
    run(learner, readings[:1000])
    copied, result = (run(each, readings[1100:]) for each in (copy.copy(learner), learner))
    assert result.rmse() < 0.3 * result.rmse(of="urdf_error")
    assert not result.contact.any()
    np.testing.assert_array_equal(result.error, copied.error)
    learner.reset()
    np.testing.assert_array_equal(learner._features.strength, learner._robot.strength)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_goes_on_as_the_original_does(trained, readings, duplicate):
    learner = trained()
    learner.learning = False
    twin = duplicate(learner)
    np.testing.assert_array_equal(*(predictions(each, readings[:50]) for each in (learner, twin)))


def test_a_prediction_uses_neither_its_own_effort_nor_anything_later(optimizer_name, readings):
    changed = [*readings[:100], readings[100]._replace(effort=readings[100].effort + 0.5)]
    changed += [r._replace(position=r.position + 0.01) for r in readings[101:110]]
    first, second = (
        predictions(ArmLearner(optimizer=optimizer_name), r) for r in (readings[:110], changed)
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


def test_the_stddev_of_rls_grows_where_the_arm_has_not_been(readings):
    learner = ArmLearner()
    run(learner, readings[:75])
    known = learner.stddev.mean()
    learner.learning = False
    run(learner, readings[230:250])
    assert learner.stddev.mean() > 2 * known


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


def test_reset_returns_to_the_urdf_and_learns_again(trained, readings):
    learner = trained()
    learner.reset()
    np.testing.assert_array_equal(
        learner.predict_one(Sample(*readings[0][:3])), learner.urdf_torque
    )
    assert run(learner, readings[:500]).rmse(5.0) < 0.1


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
    assert learner._trainer.guard.rollbacks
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


def test_an_hour_at_rest_costs_no_accuracy(optimizer_name):
    assert after_rest(optimizer_name) < 1.5


def test_feed_forward_gives_the_true_torques_of_a_plan(trained, optimizer_name):
    learner, plant = trained(optimizer_name), PANDA.arm(1.0)._plant
    times = np.arange(20.0, 30.0, 0.1)
    plan = np.swapaxes([plant._motion.at(time) for time in times], 0, 1)
    truth = np.array([plant.at(time, [])[0][2] for time in times])
    torques, of_urdf = learner.feed_forward(*plan), ArmLearner().feed_forward(*plan)
    assert np.linalg.norm(torques - truth) < 0.5 * np.linalg.norm(of_urdf - truth)
    np.testing.assert_array_equal(learner.feed_forward(*plan[:, 3]), torques[3])


def test_a_malformed_plan_is_refused(trained):
    learner, plan = trained(), np.zeros((3, 4, 7))
    with pytest.raises(SampleError, match="7 values a point"):
        learner.feed_forward(*plan[..., :6])
    with pytest.raises(SampleError, match="of one shape"):
        learner.feed_forward(plan[0], plan[1, :2], plan[2])
    plan[2, 3, 0] = np.nan
    with pytest.raises(SampleError, match="point 3: acceleration must be finite"):
        learner.feed_forward(*plan)
