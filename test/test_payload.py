import copy
import warnings

import numpy as np
import pytest

from benchmarks.scenarios import PANDA, run
from dense_armor_ros.arm import ArmLearner, Sample
from dense_armor_ros.arm._internal import Model, estimator_of
from dense_armor_ros.datasets import Fault, SyntheticArm
from dense_armor_ros.errors import SampleError


@pytest.fixture(scope="module")
def loaded():
    """From 20 s to 32 s, with 2 kg from 22 s to 27 s."""
    return list(PANDA.arm(32.0, faults=[Fault("payload", 22.0, 2.0, 5.0)]).readings())[1000:]


def friction(learner):
    model = estimator_of(learner).model
    return model.friction_rows(1.0) @ model.kalman.mean


def test_a_load_is_found_at_its_centre_and_is_gone_after_its_release(trained, loaded):
    learner = trained()
    run(learner, loaded[:100])
    empty = learner.payload
    run(learner, loaded[100:350])
    full = learner.payload
    moment = full.mass * full.com - empty.mass * empty.com
    np.testing.assert_allclose(moment / 2.0, [0.04, -0.03, 0.05], atol=0.01)
    run(learner, loaded[350:])
    assert learner.payload.mass == pytest.approx(empty.mass, abs=0.05)
    assert estimator_of(learner).state.load.found == 2


@pytest.mark.parametrize("after_stop", [False, True])
def test_a_load_leaves_the_friction_alone(trained, loaded, readings, after_stop):
    def friction_after(work):
        learner = trained() if after_stop else ArmLearner()
        run(learner, work if after_stop else readings[:1000] + work)
        return friction(learner)

    with_load, without = friction_after(loaded[:350]), friction_after(readings[1000:1350])
    np.testing.assert_allclose(with_load, without, atol=0.02)


@pytest.mark.parametrize("mass", [2.0, None, -1.0])
@pytest.mark.parametrize("early", [0, 50], ids=["on time", "a second early"])
@pytest.mark.parametrize("learning", [True, False])
def test_an_announced_load_raises_no_contact(trained, loaded, mass, early, learning):
    learner = trained()
    learner.learning = learning
    run(learner, loaded[: 100 - early])
    learner.announce_load(mass)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        result = run(learner, loaded[100 - early : 300])
    assert not result.contact.any()
    assert result.mass[-1] == pytest.approx(2.0, abs=0.15)
    assert result.rmse(23.0) < 0.12


def test_a_load_that_is_weighed_over_many_samples_of_a_fast_stream_raises_no_contact(trained):
    arm = SyntheticArm("panda", 10.0, 1000.0, 0.35, faults=[Fault("payload", 2.0, 2.0)])
    learner, readings = trained(), list(arm.readings())
    run(learner, readings[:2000])
    learner.announce_load()
    result = run(learner, readings[2000:])
    assert not result.contact.any()
    assert result.mass[-1] == pytest.approx(2.0, abs=0.15)


def test_contact_is_still_found_after_ctrl_c_while_a_load_was_weighed(trained, loaded, monkeypatch):
    learner, learned = trained(), Model.learned
    run(learner, loaded[:100])

    def interrupted(model, *lesson):
        if estimator_of(learner).state.load.found:
            raise KeyboardInterrupt
        return learned(model, *lesson)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Model, "learned", interrupted)
        run(learner, loaded[100:200])
    pushed = PANDA.arm(4.0, faults=[Fault("push", 2.0, 30.0)]).readings()
    contact = run(learner, pushed).contact
    assert contact[105:150].all()
    assert not contact[75:100].any()


def test_with_learning_off_the_published_load_is_the_one_that_is_served_and_saved(trained):
    learner = trained()
    learner.learning = False
    creeping = [Fault("payload", 21.0 + step, 0.01) for step in range(30)]
    run(
        learner, list(PANDA.arm(55.0, faults=[*creeping, Fault("payload", 52.0)]).readings())[1000:]
    )
    saved, pose = copy.copy(learner), Sample(0.0, np.ones(7) - 2 * np.eye(7)[3])
    assert learner.payload.mass == saved.payload.mass > trained().payload.mass + 0.4
    np.testing.assert_array_equal(learner.predict_one(pose), saved.predict_one(pose))


def test_a_slight_change_does_not_use_up_an_announcement(trained):
    faults = [Fault("payload", 22.0, 0.1), Fault("payload", 23.0, 1.0)]
    learner, readings = trained(), list(PANDA.arm(25.0, faults=faults).readings())
    run(learner, readings[1000:1100])
    before = learner.payload.mass
    learner.announce_load()
    result = run(learner, readings[1100:])
    assert not result.contact.any()
    assert result.mass[-1] - before == pytest.approx(1.1, abs=0.05)


def test_an_announced_load_is_used_at_once(trained):
    learner = trained()
    learner.announce_load(1.5, [0.0, 0.01, 0.1])
    assert learner.payload.mass == pytest.approx(1.5)
    np.testing.assert_allclose(learner.payload.com, [0.0, 0.01, 0.1], atol=1e-12)


@pytest.mark.parametrize("mass", [0.0, 1.0, 5.0])
def test_a_wrong_announcement_is_corrected_with_a_warning(trained, loaded, mass):
    learner = trained()
    run(learner, loaded[:100])
    learner.announce_load(mass)
    with pytest.warns(UserWarning, match=f"announced as {mass:g} kg, but weighs [12]"):
        result = run(learner, loaded[100:300])
    assert not result.contact.any()
    assert result.mass_at(23.0) == pytest.approx(2.0, abs=0.15)


def test_an_announcement_that_is_repeated_does_not_stop_learning(readings):
    learner = ArmLearner()
    for start in range(0, 750, 5):
        learner.announce_load(0.0)
        run(learner, readings[start : start + 5])
    assert run(learner, readings[750:850]).rmse() < 0.1


@pytest.mark.parametrize(("mass", "com"), [(1e6, None), (1.0, [np.nan, 0, 0]), (1.0, [0, 0])])
def test_an_absurd_announcement_is_refused(trained, mass, com):
    learner = trained()
    with pytest.raises(SampleError):
        learner.announce_load(mass, com)
    assert learner.payload.mass == trained().payload.mass


@pytest.mark.parametrize("from_checkpoint", [False, True])
def test_a_load_that_is_there_at_the_start_is_found_as_a_load(trained, from_checkpoint):
    learner = trained() if from_checkpoint else ArmLearner()
    result = run(learner, PANDA.arm(10.0, faults=[Fault("payload", 0.0, 2.0)]).readings())
    assert not result.contact.any()
    assert result.mass[-1] == pytest.approx(2.0, abs=0.15)


def test_a_second_try_after_a_missed_grip_raises_no_contact(trained, readings):
    learner = trained()
    learner.announce_load(1.5)
    with pytest.warns(UserWarning, match="announced as 1.5 kg"):
        run(learner, readings[1000:1150])
    learner.announce_load(1.5)
    gripped = list(PANDA.arm(25.0, faults=[Fault("payload", 23.0, 1.5)]).readings())[1150:]
    assert not run(learner, gripped).contact.any()
