"""The long cases, for `make soak`."""

from dataclasses import replace

import pytest

from benchmarks.scenarios import HEAVY, PANDA, after_rest, run
from benchmarks.workcell import trial
from dense_armor_ros.arm import ArmLearner
from test.test_contact import check_push_and_load

pytestmark = pytest.mark.soak
rigs = pytest.mark.parametrize("rig", [PANDA, HEAVY], ids=["panda", "heavy"])


@pytest.mark.parametrize("seed", range(5))
def test_the_work_cells_trials(workcell, seed):
    results = {}
    for name, (job, told) in workcell[1].TRIALS.items():
        job = replace(job, seed=seed)
        results[name] = figures = trial(job, workcell[0].simulate(job), told)
        assert figures["false"] <= 1, name
        assert not figures["delay_ms"] > 60.001, name
        assert 0.90 <= figures["in_2_sigma"] <= 0.99, name
        assert name == "geared" or figures["mass_p95"] <= 0.15, name
        if name.startswith(("pushes", "taps", "lean", "pick")):
            assert figures["rmse"] <= 1.4 * results["empty"]["rmse"], name
    total = {key: sum(each[key] for each in results.values()) for key in figures}
    assert total["false"] <= 3
    assert not total["warnings"]
    assert total["found"] >= 0.95 * total["pushes"]
    assert total["located"] >= 0.8 * total["pushes"]
    assert results["pick"]["found"] >= 0.9 * results["pick"]["pushes"]
    assert results["empty"]["rmse"] <= 0.38
    assert results["pick-told"]["mass_p95"] <= 0.08


@rigs
@pytest.mark.parametrize("seed", range(2, 20))
def test_a_push_and_a_load_on_more_seeds(rig, seed, request):
    if (rig, seed) == (PANDA, 17):
        reason = "this push is 12 degrees from straight down, and is taken for a load"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    check_push_and_load(rig, seed)


@rigs
def test_ten_minutes_of_free_motion_raise_no_contact(rig):
    assert not run(ArmLearner(rig.urdf), rig.arm(600.0).readings()).contact.any()


def test_an_hour_at_rest_costs_no_accuracy(optimizer_name):
    assert after_rest(optimizer_name) < 1.5
