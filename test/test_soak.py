"""The long cases, for `make soak`."""

import numpy as np
import pytest

from benchmarks.scenarios import HEAVY, PANDA, after_rest, run
from dense_armor_ros.arm import ArmLearner, Sample
from dense_armor_ros.datasets import Fault
from simulation.cache import cell_log
from simulation.contact import arms, jobs
from test.test_contact import check_push_and_load

pytestmark = pytest.mark.soak
rigs = pytest.mark.parametrize("rig", [PANDA, HEAVY], ids=["panda", "heavy"])


@rigs
@pytest.mark.parametrize("seed", range(2, 20))
def test_a_push_and_a_load_on_more_seeds(rig, seed):
    check_push_and_load(rig, seed)


@rigs
def test_ten_minutes_of_free_motion_raise_no_contact(rig):
    assert not run(ArmLearner(rig.urdf), rig.arm(600.0).readings()).contact.any()


def test_an_hour_at_rest_costs_no_accuracy(optimizer_name):
    assert after_rest(optimizer_name) < 1.5


@pytest.mark.parametrize("arm", [arms.PANDA, arms.UR5], ids=["sensed", "geared"])
def test_eight_hours_of_mixed_work_with_parts_give_no_warning(arm):
    """Jobs come in any order, with fresh noise. As it warms, the arm loses 20% of its friction."""
    if not arm.at_hand:
        pytest.skip("RECORDINGS does not name the folder with this arm's URDF")
    logs, rng = cell_log(jobs.mixed_work, arm, 0), np.random.default_rng(0)
    learner, count, masses = ArmLearner(arm.urdf, tip_frame=arm.tip), 0, []
    while count < 8 * 3600 * 50:
        log = logs[rng.integers(len(logs)) if count > 3000 else 5 * rng.integers(8)]
        times = (count + np.arange(len(log.time))) / 50
        friction = arm.geared * np.array(arm.coulomb) * np.tanh(log.velocity / 0.01)
        warming = 0.2 * np.expm1(-times / 1800)[:, None] * friction
        effort = log.effort + warming + rng.normal(0, 0.5 * arm.noise, log.effort.shape)
        masses.append(
            run(learner, zip(times, log.position, log.velocity, effort, strict=True)).mass[-1]
        )
        count += len(times)
        assert [e for e in learner.take_events() if e.kind in ("wear", "setup")] == []
    assert np.median(masses[-20:]) == pytest.approx(
        np.median(masses[5:25]), abs=0.1 * arm.geared**0.5
    )


def test_hours_with_a_part_in_the_gripper_give_no_warning():
    learner = ArmLearner()
    for reading in PANDA.arm(3 * 3600.0, faults=[Fault("payload", 60.0, 1.0)]).readings():
        learner.learn_one(Sample(*reading[:3]), reading.effort)
    assert [event for event in learner.take_events() if event.kind == "wear"] == []
