import numpy as np
import pytest

from benchmarks.contact import by_learner
from benchmarks.recordings import TOUCHES
from benchmarks.scenarios import HEAVY, PANDA, push_and_load, run
from dense_armor_ros.arm import ArmLearner, Sample
from dense_armor_ros.datasets import Fault

rigs = pytest.mark.parametrize("rig", [PANDA, HEAVY], ids=["panda", "heavy"])


def test_real_touches_are_flagged_promptly_and_one_by_one(real):
    results = [by_learner(recording) for recording in TOUCHES]
    delays = [delay for result in results for delay in result.delays]
    assert len(delays) >= 0.97 * sum(result.labelled for result in results)
    assert np.median(delays) <= 0.040
    assert max(result.false for result in results) <= 1


@rigs
@pytest.mark.parametrize("seed", range(20))
def test_a_push_is_flagged_and_a_load_is_learned(rig, seed):
    trial = push_and_load(rig, seed)
    assert (trial["events in the push"], trial["false events"]) == (1, 0)
    assert trial["delay"] <= 0.0601
    assert trial["force error"] <= 0.15
    assert trial["error after the push"] <= 1.1
    assert trial["mass error"] <= 0.05
    assert trial["error after the load"] <= 1.5


def test_every_optimizer_offers_contact_and_payload(optimizer_name):
    trial = push_and_load(PANDA, 0, optimizer_name)
    assert (trial["events in the push"], trial["false events"]) == (1, 0)
    assert trial["delay"] <= 0.0601
    assert trial["mass error"] <= 0.1


@rigs
def test_ten_minutes_of_free_motion_raise_no_contact(rig):
    assert not run(ArmLearner(rig.urdf), rig.arm(600.0).readings()).contact.any()


@pytest.mark.parametrize("rate", [50.0, 1000.0])
def test_abrupt_starts_reversals_and_stops_are_no_contact(rate):
    plant, rng = PANDA.arm(1.0)._plant, np.random.default_rng(0)
    position, velocity, readings = (plant.robot.lower + plant.robot.upper) / 2, np.zeros(7), []
    for _ in range(5):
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


def test_sensitivity_moves_the_threshold():
    readings = list(PANDA.arm(25.0, faults=[Fault("push", 20.0, 1.0)]).readings())
    flagged = []
    for sensitivity in (0.0, 1.0, 3.0):
        learner = ArmLearner()
        learner.contact_sensitivity = sensitivity
        flagged.append(bool(run(learner, readings).contact[1000:1100].any()))
    assert flagged == [False, False, True]


def test_a_load_is_found_at_its_centre_and_leaves_the_friction_alone():
    learner = ArmLearner()
    readings = list(PANDA.arm(40.0, faults=[Fault("payload", 30.0, 2.0, duration=5.0)]).readings())
    run(learner, readings[:1500])
    empty, friction = learner.payload, learner._features.coulomb(learner._estimator.parameters)
    run(learner, readings[1500:1750])
    loaded = learner.payload
    moment = loaded.mass * loaded.com - empty.mass * empty.com
    np.testing.assert_allclose(moment / 2.0, [0.04, -0.03, 0.05], atol=0.01)
    np.testing.assert_allclose(
        learner._features.coulomb(learner._estimator.parameters), friction, atol=0.03
    )
    run(learner, readings[1750:])
    assert learner.payload.mass == pytest.approx(empty.mass, abs=0.05)


@pytest.mark.parametrize(
    "fault", [Fault("friction", 20.0, 6.0), Fault("push", 20.0, 30.0, 1e3)], ids=str
)
def test_no_change_blocks_learning_for_good(optimizer_name, fault):
    learner = ArmLearner(optimizer=optimizer_name)
    readings = list(PANDA.arm(90.0, faults=[fault]).readings())
    run(learner, readings[:3000])
    learned = learner._trainer.learned
    result = run(learner, readings[3000:])
    assert learner._trainer.learned - learned > 0.7 * 1500
    assert result.rmse() < (0.2 if fault.kind == "friction" else 0.9) * result.rmse(of="urdf_error")


def test_the_wrench_is_bounded_in_a_singular_pose():
    learner, x = ArmLearner(), Sample(0.0, np.zeros(7))
    learner.learn_one(x, learner.predict_one(x) + np.eye(7)[0] - np.eye(7)[2])
    assert np.linalg.norm(learner.external_wrench) < np.sqrt(2) / (2 * 0.005)
