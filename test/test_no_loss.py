"""No command loses a model or a file."""

from pathlib import Path

import numpy as np
import pytest
import yaml

from benchmarks.robots import chain
from benchmarks.scenarios import PANDA, run
from dense_armor_ros import checkpoint
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._tools.replay.playback import play
from dense_armor_ros.arm import ArmLearner
from test import ROOT
from test.messages import JOINTS, clean
from test.test_check import write


@pytest.fixture
def sound(trained, tmp_path):
    checkpoint.save(trained(), tmp_path / "arm.npz")
    return tmp_path / "arm.npz"


def frozen_error(path, readings):
    learner = checkpoint.load(path)
    learner.learning = False
    return run(learner, readings[1000:1300]).rmse(21.0)


@pytest.mark.parametrize(("factor", "seconds"), [(-1.0, 20), (0.1, 20), (-1.0, 8)])
def test_replay_of_a_wrong_effort_replaces_no_sound_checkpoint(
    torques, sound, readings, factor, seconds
):
    before = sound.read_bytes()
    recording = write(JOINTS, readings[: 50 * seconds], lambda effort: factor * effort)
    for load in (["--load", sound], []):
        output = torques("replay", recording, *load, "--save", sound, code=1)
        assert "is kept as it was" in output.err
        assert sound.read_bytes() == before


@pytest.mark.parametrize("seconds", [9, 25])
def test_the_sound_model_serves_again_once_the_driver_is_mended(sound, seconds):
    messages = clean(PANDA.arm(seconds + 25.0).readings())
    wrong = [m._replace(effort=-m.effort) for m in messages[: 50 * seconds]]
    pipeline = Pipeline(Settings(), load=sound)
    steps = list(play(pipeline, wrong + messages[len(wrong) :]))
    errors = [step.measured - step.predicted for step in steps[len(wrong) + 100 :]]
    assert np.sqrt(np.mean(np.square(errors))) < 0.1
    assert pipeline.ready
    assert pipeline.estimator.served.learning


def test_the_node_keeps_its_checkpoint_under_a_wrong_effort(ros, sound, readings):
    learner = ros.learner({"checkpoint": sound, "checkpoint_period": 0.2})
    learner.send([m._replace(effort=-m.effort) for m in clean(readings[:1000])])
    learner.complaint("looks negated")
    assert not learner.trigger("save").success
    assert learner.process.stop() == 0
    assert frozen_error(sound, readings) < 0.1


def test_a_model_that_does_not_go_on_from_a_checkpoint_keeps_it(torques, sound, arm_csv):
    before = sound.read_bytes()
    assert "kept as" in torques("replay", arm_csv, "--save", sound).err
    assert Path("arm.old-1.npz").read_bytes() == before
    assert "kept as" not in torques("replay", arm_csv, "--load", sound, "--save", sound).err
    with pytest.warns(UserWarning, match="arm.old-2.npz"):
        checkpoint.save(ArmLearner(), sound)


def test_a_save_that_migrates_a_format_keeps_the_old_file(tmp_path):
    old = (ROOT / "test/data/format_2.npz").read_bytes()
    (tmp_path / "a.npz").write_bytes(old)
    with pytest.warns(UserWarning, match="has format 2"):
        checkpoint.save(checkpoint.load(tmp_path / "a.npz"), tmp_path / "a.npz")
    assert (tmp_path / "a.old-1.npz").read_bytes() == old


COMMANDS = {
    "rows": (["replay", "arm.csv", "--out"], "x.csv"),
    "png": (["replay", "arm.csv", "--plot"], "x.png"),
    "svg": (["report", "arm.npz", "--plot"], "x.svg"),
    "pdf": (["report", "arm.npz", "--plot"], "x.pdf"),
    "parameters": (["check", "arm.csv", "--out"], "x.yaml"),
    **{
        each: (["export", "arm.npz", "--out"], f"x.{each}")
        for each in ("urdf", "xml", "yaml", "hpp")
    },
    **{
        f"teach {each}": (
            ["teach", "--urdf", "a.urdf", "--start", "0", "--duration", 5, "--out"],
            f"x.{each}",
        )
        for each in ("csv", "yaml")
    },
}


@pytest.mark.parametrize("name", COMMANDS)
def test_an_output_replaces_only_its_own_kind(torques, sound, readings, name):
    command, file = COMMANDS[name]
    Path("a.urdf").write_text(chain(1))
    others = [Path(write(JOINTS, readings[:400])), sound, Path("a.urdf")]
    if name != "parameters":
        others.append(ROOT / "config/rls.yaml")
    for other in others:
        Path(file).write_bytes(other.read_bytes())
        assert "--force" in torques.error(*command, file)
        assert Path(file).read_bytes() == other.read_bytes()
    torques(*command, file, "--force")
    assert Path(file).read_bytes() != other.read_bytes()
    torques(*command, file)


def test_an_export_does_not_replace_the_urdf_that_it_was_learned_with(torques, sound):
    torques("export", sound, "--out", "a.urdf")
    checkpoint.save(ArmLearner("a.urdf"), "b.npz")
    assert "learned with" in torques.error("export", "b.npz", "--out", "a.urdf")


def test_force_lets_a_checkpoint_replace_another_file_and_keeps_that(torques, arm_csv):
    Path("a.npz").write_text("precious")
    torques("replay", arm_csv, "--save", "a.npz", "--force")
    assert checkpoint.load("a.npz").joint_names == tuple(JOINTS)
    assert Path("a.old-1.npz").read_text() == "precious"


CELL = """\
# Cell 4
camera:
  ros__parameters:
    rate: 30  # Hz
    name: "eye"
/**/torque_learner:
  ros__parameters:
    max_rate: 125  # the PC is slow
    rls:
      noise: 0.7
"""


@pytest.mark.parametrize("given", [[], ["--params", "p.yaml"]])
def test_check_and_tune_change_a_parameter_file_in_place(torques, readings, given):
    Path("p.yaml").write_text(CELL)
    recording = write(JOINTS, readings[:400], np.negative)
    torques("check", recording, *given, "--out", "p.yaml", code=1)
    assert Path("p.yaml").read_text() == CELL + "    effort_scale: [-1.0]\n"
    torques("tune", recording, "--params", "p.yaml", "--out", "p.yaml", "--trials", 2)
    text = Path("p.yaml").read_text()
    assert text.startswith(CELL.removesuffix("0.7\n"))
    assert "rls.noise" not in text
    assert yaml.safe_load(text)["/**/torque_learner"]["ros__parameters"]["effort_scale"] == [-1.0]


def test_a_block_that_other_nodes_read_too_is_left_as_it_is(torques, readings):
    shared = "/**:\n  ros__parameters:\n    use_sim_time: true\n"
    Path("p.yaml").write_text(shared)
    torques("check", write(JOINTS, readings[:400], np.negative), "--out", "p.yaml", code=1)
    assert Path("p.yaml").read_text().startswith(f"{shared}/**/torque_learner:")
