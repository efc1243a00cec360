import numpy as np
import pytest

from benchmarks.contact import by_learner
from benchmarks.recordings import TOUCHES
from benchmarks.scenarios import HEAVY, PANDA, push_and_load, run, standing
from dense_armor_ros.arm import ArmLearner, Sample
from dense_armor_ros.arm._internal import estimator_of
from dense_armor_ros.datasets import Fault

rigs = pytest.mark.parametrize("rig", [PANDA, HEAVY], ids=["panda", "heavy"])


def test_real_touches_are_flagged_promptly_and_one_by_one(real):
    results = [by_learner(recording) for recording in TOUCHES]
    delays = [delay for result in results for delay in result.delays]
    assert len(delays) >= 0.97 * sum(result.labelled for result in results)
    assert np.median(delays) <= 0.040
    assert max(result.false for result in results) <= 1


@pytest.mark.parametrize("recording", TOUCHES, ids=str)
@pytest.mark.parametrize("lead", [0.1, 0.4])
def test_a_touch_in_the_first_second_does_not_hide_the_later_ones(real, recording, lead):
    result = by_learner(recording, lead=lead)
    assert len(result.delays) >= 0.8 * result.labelled


def check_push_and_load(rig, seed):
    trial = push_and_load(rig, seed)
    assert (trial["events in the push"], trial["false events"]) == (1, 0)
    assert trial["delay"] <= 0.0601
    assert trial["force error"] <= 0.15
    assert trial["error after the push"] <= 1.1
    assert trial["mass error"] <= 0.05
    assert trial["error after the load"] <= 1.5


@rigs
@pytest.mark.parametrize("seed", range(2))
def test_a_push_is_flagged_and_a_load_is_learned(rig, seed):
    check_push_and_load(rig, seed)


def test_a_push_that_is_taken_for_a_load_leaves_no_trace():
    nearly_down = PANDA.arm(40.0, 17, [Fault("push", 30.0, 10.0)])
    result = run(ArmLearner(), nearly_down.readings())
    assert result.onsets()[0] == pytest.approx(30.0, abs=0.06)
    assert result.rmse(33.0, 40.0) <= 1.1 * result.rmse(23.0, 30.0)
    assert result.mass_at(34.0) == pytest.approx(result.mass_at(29.9), abs=0.03)


def test_every_optimizer_offers_contact_and_payload(optimizer_name):
    trial = push_and_load(PANDA, 0, optimizer_name)
    assert (trial["events in the push"], trial["false events"]) == (1, 0)
    assert trial["delay"] <= 0.0601
    assert trial["mass error"] <= 0.1


@rigs
def test_free_motion_raises_no_contact(rig):
    assert not run(ArmLearner(rig.urdf), rig.arm(100.0).readings()).contact.any()


@pytest.mark.parametrize("rate", [50.0, 1000.0])
def test_abrupt_starts_reversals_and_stops_are_no_contact(rate):
    plant, rng = PANDA.arm(1.0)._plant, np.random.default_rng(0)
    position, velocity, readings = (plant.robot.lower + plant.robot.upper) / 2, np.zeros(7), []
    for _ in range(3):
        push = rng.uniform(-4.0, 4.0, 7)
        for sign, seconds in (0, 1.5), (1, 0.3), (-1, 0.6), (1, 0.3):
            for _ in range(round(seconds * rate)):
                position = position + velocity / rate + sign * push / rate**2 / 2
                velocity = velocity + sign * push / rate
                torque = plant.robot.torque(position, velocity, sign * push)
                torque = torque + plant._friction.torque(velocity) + rng.normal(0, 0.05, 7)
                readings.append(
                    (len(readings) / rate, position, velocity + rng.normal(0, 1e-3, 7), torque)
                )
    assert not run(ArmLearner(), readings).contact.any()


def test_an_arm_far_from_its_urdf_is_learned_before_it_is_tested_for_contact(readings):
    rubbing = [(*r[:3], r.effort + 25.0 * np.tanh(r.velocity / 0.03)) for r in readings[:45]]
    settling = [(*r[:3], r[3] + 10.0 * (r[0] > 0.05)) for r in standing(0.3)]
    assert not any(run(ArmLearner(), each).contact.any() for each in (rubbing, settling))


def test_sensitivity_moves_the_threshold():
    readings = list(PANDA.arm(25.0, faults=[Fault("push", 20.0, 1.0)]).readings())
    flagged = []
    for sensitivity in (0.0, 1.0, 3.0):
        learner = ArmLearner()
        learner.contact_sensitivity = sensitivity
        flagged.append(bool(run(learner, readings).contact[1000:1100].any()))
    assert flagged == [False, False, True]


def test_a_touch_is_put_on_its_link_with_its_force(trained):
    learner, touches = trained(), []
    for reading in list(PANDA.arm(24.0, faults=[Fault("push", 22.0, 20.0)]).readings())[1000:]:
        learner.learn_one(Sample(*reading[:3]), reading.effort)
        touches.append(estimator_of(learner).sensor.touch())
    assert not any(touches[:100])
    assert {touch.link for touch in touches[120:]} == {"panda_link7"}
    np.testing.assert_allclose([np.linalg.norm(t.force) for t in touches[120:]], 20.0, rtol=0.15)


@pytest.mark.parametrize("start", [20.0, 20.5, 22.0])
def test_no_lean_spoils_the_model_even_just_after_it_is_loaded(trained, start):
    readings = list(PANDA.arm(56.0, faults=[Fault("push", start, 30.0, 30.0)]).readings())
    result = run(trained(), readings[1000:])
    assert result.contact[(result.time > start + 0.6) & (result.time < start + 30.0)].mean() > 0.99
    assert not result.contact[result.time > start + 31.0].any()
    assert result.rmse(start + 31.0) < 0.1


def test_an_arm_that_has_changed_for_good_is_learned_anew(trained):
    learner = trained()
    result = run(
        learner, list(PANDA.arm(60.0, faults=[Fault("friction", 22.0, 6.0)]).readings())[1000:]
    )
    assert estimator_of(learner).state.arm_changes
    assert not result.contact[result.time > 50.0].any()
    assert result.rmse(50.0) < 0.2 * result.rmse(50.0, of="urdf_error")


@pytest.mark.parametrize("first", [(0.0, 0.8), (0.3, 0.8), (0.0, 5.0)])
def test_a_cold_standing_arm_that_is_touched_at_once_finds_the_next_touch(first):
    result = run(
        ArmLearner(), standing(12.0, [(*first, [20.0, 5.0, 0.0]), (9.0, 10.0, [0.0, 10.0, 0.0])])
    )
    later = result.contact[result.time > 8.0]
    assert later[53:100].all()
    assert not (later[:50].any() or later[115:].any())


def test_a_steady_downward_push_on_a_standing_arm_stays_a_force_and_leaves_no_trace(trained):
    result = run(trained(), standing(16.0, [(4.0, 10.0, [0.0, 0.0, -20.0])]))
    assert result.contact[(result.time > 4.1) & (result.time < 10.0)].all()
    assert np.ptp(result.mass) < 0.02
    assert not result.contact[result.time > 10.5].any()


def test_contact_and_payload_work_with_learning_off_from_the_start():
    learner = ArmLearner()
    learner.learning = False
    result = run(
        learner, PANDA.arm(20.0, faults=[Fault("push", 10.0), Fault("payload", 15.0)]).readings()
    )
    np.testing.assert_allclose(result.onsets(), [10.0, 15.0], atol=0.07)
    assert result.mass_at(18.0) - result.mass_at(14.0) == pytest.approx(0.5, abs=0.05)
    np.testing.assert_allclose(result.error[:750], result.urdf_error[:750], atol=1e-12)


def test_the_wrench_is_bounded_in_a_singular_pose():
    learner, x = ArmLearner(), Sample(0.0, np.zeros(7))
    learner.learn_one(x, learner.predict_one(x) + np.eye(7)[0] - np.eye(7)[2])
    assert np.linalg.norm(learner.external_wrench) < np.sqrt(2) / (2 * 0.005)
