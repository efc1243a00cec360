import numpy as np
import pytest

from benchmarks.scenarios import PANDA, run
from dense_armor_ros import checkpoint
from dense_armor_ros._diagnostics.model_warnings import wear_warnings
from dense_armor_ros.arm import ArmLearner
from dense_armor_ros.arm._internal import estimator_of, wear


def alarms(learner, threshold=0.25):
    return [entry for entry in wear(estimator_of(learner).model, threshold) if entry.alarming]


@pytest.fixture(scope="module")
def drifted(trained):
    """The fourth joint's offset has crept up by 1 Nm."""
    learner, readings = trained(), list(PANDA.arm(140.0).readings())[1000:]
    drift = (
        r._replace(effort=r.effort + np.eye(7)[3] * min(r.time - 20.0, 100.0) / 100.0)
        for r in readings
    )
    run(learner, drift)
    return learner


def test_there_is_no_baseline_before_the_arm_is_known():
    assert wear(estimator_of(ArmLearner()).model, 0.25) == []


def test_a_drifting_offset_is_named_with_its_size(drifted):
    ((joint, quantity, change, _),) = alarms(drifted)
    assert (joint, quantity, change) == ("panda_joint4", "offset", pytest.approx(1.0, abs=0.3))
    assert "offset of panda_joint4 has changed by +0." in str(wear_warnings(alarms(drifted)))
    assert not alarms(drifted, threshold=0.0)


def test_the_baseline_is_kept_in_the_checkpoint_until_it_is_set_again(drifted, tmp_path):
    checkpoint.save(drifted, tmp_path / "a.npz")
    loaded = checkpoint.load(tmp_path / "a.npz")
    assert alarms(loaded) == alarms(drifted)
    assert estimator_of(loaded).set_baseline() == 7
    model = estimator_of(loaded).model
    np.testing.assert_allclose(
        [entry.change for entry in wear(model, 0.25)], np.zeros(14), atol=1e-12
    )
