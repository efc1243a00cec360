"""Wear is a lasting rise of one joint's friction. Warmth, which all joints share, is none."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.scenarios import PANDA, run
from dense_armor_ros import checkpoint
from dense_armor_ros._stream.diagnostics.model_warnings import wear_warnings
from dense_armor_ros.arm import ArmLearner
from dense_armor_ros.arm._health.wear import wear, with_baseline, with_wear_confirmed
from dense_armor_ros.arm._internal import estimator_of
from test.learners import shift
from test.models import JOINT, ONES, REGRESSOR, known

FRICTION = PANDA.arm(1.0)._plant._friction


def alarms(learner):
    return [entry for entry in estimator_of(learner).wear() if entry.alarming]


@pytest.fixture(scope="module")
def day():
    return list(PANDA.arm(140.0).readings())[1000:]


def with_friction(readings, share):
    """Add a share of the friction, which is a function of time."""
    return (
        r._replace(effort=r.effort + share(r.time) * FRICTION.torque(r.velocity)) for r in readings
    )


@pytest.fixture(scope="module")
def drifted(trained, day):
    """The fourth joint's offset has crept up by 1 Nm."""
    learner = trained()
    run(
        learner,
        (r._replace(effort=r.effort + np.eye(7)[3] * min(r.time - 20, 100) / 100) for r in day),
    )
    return learner


def test_there_is_no_baseline_until_enough_motion_has_settled_it(trained, readings):
    run(learner := ArmLearner(), readings[:750])
    assert learner.ready
    assert estimator_of(learner).wear() == []
    assert len(estimator_of(trained()).wear()) == 14


def test_a_drifting_offset_is_named_with_its_size(drifted):
    ((joint, quantity, change, *_),) = alarms(drifted)
    assert (joint, quantity, change) == ("panda_joint4", "offset", pytest.approx(1.0, abs=0.3))
    assert "offset of panda_joint4 has changed by +0." in str(wear_warnings(alarms(drifted)))
    assert [event.joint for event in drifted.take_events() if event.kind == "wear"] == [joint]


def test_the_baseline_is_kept_in_the_checkpoint_until_it_is_set_again(drifted, tmp_path):
    checkpoint.save(drifted, tmp_path / "a.npz")
    loaded = checkpoint.load(tmp_path / "a.npz")
    assert alarms(loaded) == alarms(drifted)
    estimator = estimator_of(loaded)
    loaded.wear_threshold = 0.0
    assert not alarms(loaded)
    assert estimator.set_baseline() == 7
    np.testing.assert_allclose(
        [entry.change for entry in estimator.wear()], np.zeros(14), atol=1e-12
    )


def test_an_arm_that_warms_up_is_followed_and_is_not_worn(trained, day):
    learner = trained()
    result = run(learner, with_friction(day[:2000], lambda time: -0.01 * (time - 20.0)))
    assert max(abs(entry.change) for entry in estimator_of(learner).wear()[:7]) < 0.1
    assert result.rmse(55.0) < 1.15 * run(trained(), day[:2000]).rmse(55.0)


@pytest.mark.parametrize("worn", [0.0, 0.6])
def test_on_a_cold_morning_only_a_joint_that_is_worse_than_the_others_is_worn(trained, day, worn):
    learner = trained()
    result = run(learner, with_friction(day[:4000], lambda _: 1.4 * (1 + worn * np.eye(7)[3]) - 1))
    events = [event for event in learner.take_events() if event.kind == "wear"]
    assert [event.joint for event in events] == ["panda_joint4"] * bool(worn)
    assert result.rmse(22.0, 25.0) < (0.12 if worn else 0.065)


def test_a_change_that_is_small_in_nm_is_no_wear(trained, day):
    learner = trained()
    run(learner, with_friction(day[:4000], lambda _: 0.6 * np.eye(7)[5]))
    assert estimator_of(learner).wear()[5].change > 0.3
    assert not alarms(learner)


def test_a_change_must_last_before_it_is_warned_of(trained):
    shift(learner := trained(), "coulomb", 0.5 * np.eye(7)[3])
    assert estimator_of(learner).wear()[3].severity > 1.0
    assert not alarms(learner)


def changed_by(factors, stddev=0.0):
    """Return a model whose Coulomb friction has changed from 10 Nm by those factors."""
    model, change = with_baseline(known(coulomb=10.0), ONES > 0), np.zeros(REGRESSOR.size)
    change[REGRESSOR.blocks["coulomb"]] = 10.0 * (factors - 1.0)
    return replace(model, kalman=model.kalman.shifted(change)).widened("coulomb", stddev**2 * ONES)


@pytest.mark.parametrize(
    ("model", "worn"),
    [
        (changed_by(1.0 + 0.3 * JOINT[3]), [3]),
        (changed_by(1.0 + 0.3 * JOINT[3], stddev=2.0), []),
        (changed_by(1.4 * (1.0 + 0.3 * JOINT[3])), []),
        (changed_by(2.5 * ONES), list(range(7))),
    ],
    ids=["one joint", "within its uncertainty", "cold, and unevenly", "beyond any cold"],
)
def test_what_counts_as_wear(model, worn):
    assert [j for j, entry in enumerate(wear(model, 0.25)[:7]) if entry.severity > 1] == worn


@pytest.mark.parametrize(("speed", "alarming"), [(0.5, True), (0.05, False)])
def test_only_motion_like_that_of_the_baseline_confirms_a_change(speed, alarming):
    model = changed_by(1.0 + 0.3 * JOINT[3])
    for _ in range(21):
        model = with_wear_confirmed(model, wear(model, 0.25), speed * ONES)
    assert wear(model, 0.25)[3].alarming == alarming


@pytest.mark.parametrize(("stddev", "severe"), [(0.1, True), (0.2, False)])
def test_an_offset_must_have_drifted_by_six_of_the_filters_standard_deviations(stddev, severe):
    model = with_baseline(known(), ONES > 0)
    model = model.widened("offset", stddev**2 * ONES)
    REGRESSOR.named(model.kalman.mean)["offset"][0] += 1.0
    assert (max(entry.severity for entry in wear(model, 0.25)) > 1.0) == severe
