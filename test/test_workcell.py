"""Short runs of the rigid work cell. `make scorecard` has all of its trials."""

import csv

import numpy as np
import pytest

from benchmarks.scorecard.case import messages
from benchmarks.scorecard.rigid import trial
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._tools.replay.playback import play
from simulation.arms import TX40
from simulation.cache import rigid_log
from simulation.rigid import Job
from simulation.trials import announcing

PICK = Job(parts=(0.3, 2), push=15, seconds=70, push_pause=(2.0, 3.0))


@pytest.mark.parametrize(
    ("told", "optimizer", "freeze"),
    [("mass", "rls", None), ("time", "sgd", None), (None, "rls", 30.0)],
)
def test_parts_are_weighed_and_pushes_found(told, optimizer, freeze):
    figures = trial(PICK, told, freeze, optimizer=optimizer)
    assert figures["false"] <= 1
    assert not figures["warnings"]
    assert figures["found"] >= 0.9
    assert figures["located"] >= 0.8
    assert figures["delay_ms"] <= 60
    assert figures["rmse"] <= 0.38 * 1.4
    assert 0.90 <= figures["in_2_sigma"] <= 0.99
    assert figures["mass_p95"] <= 0.15


def test_replay_reads_announcements_and_lists_the_events(torques):
    log = announcing(rigid_log(PICK), "mass")
    summary = torques.json("replay", log.write_csv("a.csv"), "--out", "o.csv")
    events = summary["contact_events"]
    assert (summary["warnings"], summary["wear"]) == ([], [])
    assert 2.0 < summary["ready_at"] < 30.0
    for event in events:
        assert any(a <= event["start"] < b < event["end"] < b + 0.7 for a, b, _ in log.pushes)
    assert np.median([event["force"] for event in events]) == pytest.approx(15.0, rel=0.15)
    with open("o.csv") as file:
        assert sum(row["contact"] == "1" for row in csv.DictReader(file)) > 10 * len(events) > 0


def test_a_repeated_cycle_does_no_harm_elsewhere():
    elsewhere = rigid_log(Job(roam=True, profile="trapezoid", seconds=30))
    pipeline = Pipeline(Settings())
    list(play(pipeline, messages(rigid_log(PICK))[:1500] * 3))
    steps = list(play(pipeline, messages(elsewhere), freeze_after=0.0))
    own, urdf = np.array([(s.measured - s.predicted, s.measured - s.urdf) for s in steps]).swapaxes(
        0, 1
    )
    assert np.linalg.norm(own) < 0.8 * np.linalg.norm(urdf)
    assert not any(step.contact for step in steps)


@pytest.mark.soak
def test_replay_names_the_one_worn_joint(torques):
    summary = torques.json("replay", rigid_log(Job(wear=1.5, seconds=300)).write_csv("a.csv"))
    worn = {"joint": "panda_joint2", "quantity": "friction", "change": pytest.approx(0.5, abs=0.15)}
    assert summary["wear"] == [worn]
    assert "friction of panda_joint2 has changed by +" in summary["warnings"][0]


def test_loads_and_pushes_are_no_fault_of_the_set_up(torques):
    log = rigid_log(Job(seed=11, seconds=40, quiet=0, parts=(0.3, 2), push=15))
    assert torques.json("check", log.write_csv("a.csv")) == {"findings": [], "parameters": {}}


@pytest.mark.skipif(not TX40.at_hand, reason="RECORDINGS names no folder with the TX40's URDF")
def test_the_geared_arms_friction_is_found():
    from benchmarks.physical import friction_errors

    ((share, deviations),) = friction_errors(Job(TX40, seconds=30.0), (30.0,))
    assert share.max() < 0.25
    assert (deviations < 2).sum() >= 5
