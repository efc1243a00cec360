"""Each joint's ripple, and faults of one joint's signal. The scorecard has all the warnings."""

import json
from pathlib import Path

import numpy as np
import pytest

from benchmarks.scenarios import run
from dense_armor_ros import checkpoint
from dense_armor_ros._regressor.terms import GROUPS
from dense_armor_ros.arm import ArmLearner
from dense_armor_ros.arm._internal import estimator_of
from dense_armor_ros.datasets import SyntheticArm
from test.messages import JOINTS
from test.test_check import write

JOINT = np.eye(7)


def with_ripple(readings, amplitude=lambda time: 0.3):
    """Give the second joint 240 cycles a turn."""
    return [
        r._replace(effort=r.effort + amplitude(r.time) * np.sin(240 * r.position[1]) * JOINT[1])
        for r in readings
    ]


@pytest.fixture(scope="module")
def shift():
    return list(SyntheticArm("panda", 10.0, 100.0, 12).readings())


@pytest.fixture(scope="module")
def days(shift, tmp_path_factory):
    """Checkpoints of a gear that is sound, and then of one whose ripple has grown fourfold."""
    folder, learner = tmp_path_factory.mktemp("days"), ArmLearner()
    readings = with_ripple(shift, lambda time: 0.2 if time < 60.0 else 0.8)
    for name, first, end in (("monday", 0, 4500), ("tuesday", 4500, 6000), ("friday", 6000, None)):
        run(learner, readings[first:end])
        checkpoint.save(learner, folder / f"{name}.npz")
    return [
        folder / f"{name}.npz" for name in ("monday", "tuesday", "friday")
    ], learner.take_events()


def test_an_arm_without_ripple_has_no_lines(torques, trained):
    checkpoint.save(trained(), "a.npz")
    assert [own["ripple"] for own in torques.json("report", "a.npz")["joints"].values()] == [[]] * 7
    assert "No ripple" in torques("report", "a.npz").out


def test_a_line_is_reported_for_its_joint_alone(torques, days):
    joints = torques.json("report", days[0][0], "--plot", "a.png")["joints"]
    assert [len(own["ripple"]) for own in joints.values()] == [0, 1, 0, 0, 0, 0, 0]
    assert joints["panda_joint2"]["ripple"][0]["order"] == pytest.approx(240, abs=1)
    assert joints["panda_joint2"]["ripple"][0]["amplitude"] == pytest.approx(0.2, rel=0.2)
    assert "Ripple of the gears" in torques("report", days[0][0]).out


def test_a_line_that_grows_is_warned_of_and_stands_out_among_the_days(torques, days):
    files, events = days
    (warning,) = [event for event in events if event.kind == "wear"]
    assert (warning.joint, warning.quantity, round(warning.order)) == (
        "panda_joint2",
        "ripple",
        240,
    )
    (found,) = torques.json("report", *files)["outliers"]
    assert (Path(found["file"]).stem, found["joint"], found["quantity"]) == (
        "friday",
        "panda_joint2",
        "ripple",
    )


def test_a_new_baseline_ends_the_warning(days):
    learner = checkpoint.load(days[0][-1])
    assert any(entry.alarming for entry in estimator_of(learner).wear())
    estimator_of(learner).set_baseline()
    assert not any(entry.alarming for entry in estimator_of(learner).wear())


def test_ripple_is_predicted_and_is_not_fed_forward(shift, days):
    learner = checkpoint.load(days[0][0])
    learner.learning = False
    result = run(learner, with_ripple(shift[4500:5500], lambda _: 0.2))
    assert np.std(result.error[200:, 1]) < 0.1  # the ripple alone is 0.14
    poses = np.outer(np.linspace(0.0, 0.05, 50), JOINT[1])
    torque = learner.feed_forward(poses, 0 * poses + 0.3, 0 * poses, terms=GROUPS)[:, 1]
    assert abs(np.diff(torque, 2)).max() < 1e-3


def test_saturated_effort_is_named_with_its_level_and_is_not_learned(torques, readings):
    level = round(np.percentile([abs(reading.effort[1]) for reading in readings], 75), 1)
    limit = np.where(JOINT[1], level, np.inf)
    summary = torques.json("replay", write(JOINTS, readings, lambda e: np.clip(e, -limit, limit)))
    (warning,) = summary["warnings"]
    assert "panda_joint2" in warning
    assert f"{level:.3g}" in warning
    assert summary["skipped"]["saturated"] > 300
    assert not summary["wear"]


def test_swapped_efforts_are_named(torques, readings):
    recording = write(JOINTS, readings[:1000], lambda effort: effort[[2, 1, 0, 3, 4, 5, 6]])
    (finding,) = json.loads(torques("check", recording, "--json", code=1).out)["findings"]
    assert finding["cause"] == "swapped"
    assert all(joint in finding["message"] for joint in ("panda_joint1", "panda_joint3"))
