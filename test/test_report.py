"""`torques report`."""

from pathlib import Path

import numpy as np
import pytest

from benchmarks.robots import chain
from dense_armor_ros import checkpoint
from dense_armor_ros.arm import ArmLearner
from test.learners import shift


def save_changed(learner, path, block, joint, change):
    shift(learner, block, change * np.eye(7)[joint])
    checkpoint.save(learner, path)
    return path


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
    ("block", "changes", "place"),
    [("coulomb", [0, 0.5], 1), ("coulomb", [0, 0.5, 0, 0.01], 1), ("offset", [-1, 0, 0], 0)],
)
def test_the_joint_that_stands_out_is_marked(torques, trained, block, changes, place):
    files = [save_changed(trained(), f"{i}.npz", block, 2, by) for i, by in enumerate(changes)]
    (found,) = torques.json("report", *files)["outliers"]
    assert (found["joint"], found["quantity"]) == ("panda_joint3", block)
    assert found["file"] == files[place]
    assert "* panda_joint3 stands out" in torques("report", *files).out


def test_a_small_change_is_drawn_and_not_marked(torques, trained):
    files = [save_changed(trained(), f"{by}.npz", "coulomb", 2, by) for by in (0.0, 0.03)]
    assert torques.json("report", *files, "--plot", "trend.png")["outliers"] == []
    assert Path("trend.png").read_bytes().startswith(b"\x89PNG")


def test_mistakes_get_one_message(torques):
    checkpoint.save(ArmLearner(chain(1)), "a.png")
    checkpoint.save(ArmLearner(chain(2)), "b.npz")
    Path("c.npz").write_text("text")
    assert "have different joints" in torques.error("report", "a.png", "b.npz")
    assert "'c.npz' is corrupt" in torques.error("report", "b.npz", "c.npz")
    assert "would overwrite" in torques.error("report", "a.png", "--plot", "a.png")
