"""The long cases, for `make soak`."""

import pytest

from benchmarks.scenarios import HEAVY, PANDA, after_rest, run
from dense_armor_ros.arm import ArmLearner
from test.test_contact import check_push_and_load

pytestmark = pytest.mark.soak
rigs = pytest.mark.parametrize("rig", [PANDA, HEAVY], ids=["panda", "heavy"])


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
