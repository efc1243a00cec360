"""`torques report`."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from benchmarks.robots import chain
from dense_armor_ros import checkpoint
from dense_armor_ros._storage.checkpoints.archive import write_state
from dense_armor_ros.arm import ArmLearner, Sample
from dense_armor_ros.arm._internal import estimator_of, state_of
from test.learners import shift


def test_it_says_what_is_not_determined(torques, trained):
    checkpoint.save(ArmLearner(), "new.npz")
    checkpoint.save(trained("adam"), "taught.npz")
    new, taught = (torques.json("report", name) for name in ("new.npz", "taught.npz"))
    assert len(new["undetermined"]) == 4 * 7 + 1
    assert len(new["needs_motion"]) == 7
    assert new["links"] == {"determined": 0, "combinations": 43}
    assert taught["links"]["determined"] > 5
    assert not [name for name in taught["undetermined"] if name.endswith("coulomb")]
    assert "Needs more motion" in torques("report", "new.npz").out


def test_it_shows_the_urdfs_values_and_draws_the_curves(torques):
    urdf = chain(2).replace("<axis", '<dynamics friction="0.5"/><axis', 1)
    checkpoint.save(ArmLearner(urdf), "arm.npz")
    joints = torques.json("report", "arm.npz", "--plot", "arm.png")["joints"]
    assert [own["coulomb"]["urdf"] for own in joints.values()] == [0.5, None]
    assert Path("arm.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("block", "changes", "places"),
    [
        ("coulomb", [0, 0.5], [1]),
        ("coulomb", [0.5, 0], [0]),
        ("coulomb", [0, 0.5, 0, 0.01, 0.5], [1, 4]),
        ("offset", [-1, 0, 0], [0]),
    ],
)
def test_the_worn_arms_of_a_fleet_stand_out_whatever_their_dates(
    torques, saved, block, changes, places
):
    files = [saved(arm, -2 * (arm == 2), by, block) for arm, by in enumerate(changes)]
    found = torques.json("report", *files)["outliers"]
    assert {(each["joint"], each["quantity"]) for each in found} == {("panda_joint3", block)}
    assert sorted(each["file"] for each in found) == [files[place] for place in places]
    assert "* panda_joint3 stands out" in torques("report", *files).out


@pytest.mark.parametrize(("last", "said"), [(0.5, ["It rose on 2030-03-19"]), (0.0, [])])
def test_a_history_names_the_day_of_a_change_unless_it_was_repaired(torques, saved, last, said):
    files = [saved("arm", day, by) for day, by in enumerate([0, 0, 0.5, 0.5, last])]
    concerns = torques.json("report", *reversed(files))["concerns"]
    assert [re.search("It rose on [-0-9]+", each["sentence"])[0] for each in concerns] == said


def test_neither_a_copy_of_the_last_day_nor_an_unlearned_first_one_hides_a_change(torques, saved):
    files = [saved("arm", day, by) for day, by in enumerate([0, 0.5, 0.5, 0.5], 1)]
    state = state_of(estimator_of(ArmLearner()))
    state.facts.update(arm_name="arm", data_time=1.9e9)
    write_state(state, Path("new.npz"))
    (concern,) = torques.json("report", "new.npz", *files, shutil.copy(files[-1], "arm.npz"))[
        "concerns"
    ]
    assert "It rose on 2030-03-19" in concern["sentence"]


def test_arms_that_were_started_from_one_checkpoint_are_not_one_history(torques, trained, readings):
    files = []
    for arm, by in enumerate([0.5, 0.0, 0.0]):
        learner = trained()
        for time, position, velocity, effort, *_ in readings[1000 : 1030 + 30 * arm]:
            learner.learn_one(Sample(time, position, velocity), effort)
        shift(learner, "coulomb", by * np.eye(7)[2])
        checkpoint.save(learner, file := f"{arm}.npz")
        files.append(file)
    assert [each["file"] for each in torques.json("report", *files)["outliers"]] == ["0.npz"]


def test_a_model_that_awaited_its_check_is_not_all_clear(torques, saved):
    (doubt,) = torques.json("report", saved("arm", in_doubt=True))["doubts"]
    assert "yet to be checked" in doubt


def test_a_model_of_a_wrong_set_up_is_a_concern_and_no_peer(torques, saved):
    files = saved("a", findings=["effort looks negated"]), saved("b", by=0.5)
    (concern,) = torques.json("report", *files)["concerns"]
    assert (concern["file"], "looks negated" in concern["sentence"]) == (files[0], True)


def test_arms_with_different_urdfs_are_not_compared(torques, saved, trained):
    heavier = estimator_of(trained()).robot.urdf.text.replace('<mass value="', '<mass value="1')
    report = torques.json("report", saved("a"), saved("b", by=0.5, urdf=heavier))
    assert (report["concerns"], len(report["doubts"])) == ([], 2)


def test_a_small_change_is_drawn_and_not_marked(torques, saved):
    files = saved("arm"), saved("arm", 1, 0.03)
    assert torques.json("report", *files, "--plot", "trend.png")["outliers"] == []
    assert Path("trend.png").read_bytes().startswith(b"\x89PNG")


def test_mistakes_get_one_message(torques):
    checkpoint.save(ArmLearner(chain(1)), "a.png")
    checkpoint.save(ArmLearner(chain(2)), "b.npz")
    Path("c.npz").write_text("text")
    assert "have different joints" in torques.error("report", "a.png", "b.npz")
    assert "'c.npz' is corrupt" in torques.error("report", "b.npz", "c.npz")
    assert "would overwrite" in torques.error("report", "a.png", "--plot", "a.png")
