import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from benchmarks.robots import chain
from benchmarks.scenarios import run
from dense_armor_ros import checkpoint
from dense_armor_ros._settings import Settings
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros.arm import ArmLearner, Sample
from dense_armor_ros.errors import CheckpointError

DATA = Path(__file__).with_name("data")
KILLER = """
import os, random, signal, sys, time
from dense_armor_ros import checkpoint
path = checkpoint.Path(sys.argv[1])
snapshot = checkpoint._read(path)
random.seed(0)
for kill in range(100):
    if not (child := os.fork()):
        while True:
            checkpoint._write(snapshot, path)
    time.sleep(random.uniform(0.002, 0.02))
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    print(checkpoint.load(path).payload.mass)
"""


@pytest.fixture
def saved(trained, tmp_path):
    checkpoint.save(trained(), tmp_path / "arm.npz")
    return tmp_path / "arm.npz"


def rewritten(path, name, change):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w") as archive:
        for member, data in members.items():
            archive.writestr(member, data)


def test_a_loaded_learner_predicts_and_learns_exactly_as_the_saved_one(
    optimizer_name, readings, tmp_path
):
    learner = ArmLearner(optimizer=optimizer_name)
    run(learner, readings[:500])
    checkpoint.save(learner, tmp_path / "new" / "arm.npz")
    loaded = checkpoint.load(tmp_path / "new" / "arm.npz")
    assert loaded.optimizer == learner.optimizer
    np.testing.assert_array_equal(
        *(run(each, readings[600:800]).error for each in (learner, loaded))
    )


def test_format_1_still_loads_and_predicts_the_same():
    expected = json.loads((DATA / "format_1.json").read_text())
    learner = checkpoint.load(DATA / "format_1.npz")
    np.testing.assert_allclose(
        learner.feed_forward(*expected["plan"]), expected["plan_torque"], atol=1e-8
    )
    for x in expected["samples"]:
        torque = learner.predict_one(Sample(*x))
    np.testing.assert_allclose(
        [torque, learner.stddev], [expected["torque"], expected["stddev"]], atol=1e-8
    )


def test_a_hundred_kills_during_saves_leave_a_loadable_file(saved):
    mass = checkpoint.load(saved).payload.mass
    output = subprocess.check_output([sys.executable, "-c", KILLER, saved], text=True)
    assert list(map(float, output.split())) == [mass] * 100
    assert list(saved.parent.glob(".*.tmp")), "no kill came in the middle of a save"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda p: p.write_bytes(b""), "corrupt"),
        (lambda p: p.write_bytes(p.read_bytes()[:-100]), "corrupt"),
        (
            lambda p: p.write_bytes(p.read_bytes()[:90000] + b"flip" + p.read_bytes()[90004:]),
            "corrupt",
        ),
        (lambda p: np.savez(p, other=1), "not a checkpoint"),
        (lambda p: rewritten(p, "weights.npy", lambda data: data[:-8] + b"\xff" * 8), "not finite"),
        (lambda p: rewritten(p, "facts.json", lambda data: b'{"format": 2}'), "format 2"),
        (
            lambda p: p.unlink() or checkpoint.save(ArmLearner(chain(7)), p),
            "another robot, 'chain'",
        ),
        (lambda p: p.unlink() or checkpoint.save(ArmLearner(gravity=[0, 0, 0]), p), "its gravity"),
        (lambda p: rewritten(p, "facts.json", lambda d: d.replace(b"0.73", b"0.93")), "masses"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_never_overwritten(saved, spoil, message):
    spoil(saved)
    before = saved.read_bytes()
    with pytest.raises(CheckpointError, match=f"arm.npz.*{message}"):
        Pipeline(Settings(), load=saved)
    with pytest.raises(CheckpointError, match=f"arm.npz.*{message}"):
        checkpoint.save(ArmLearner(), saved)
    assert saved.read_bytes() == before


def test_a_full_disk_is_reported(trained):
    with pytest.raises(CheckpointError, match="No space left"):
        checkpoint._write(checkpoint.take_snapshot(trained()), Path("/dev/full"))


def test_a_checkpoint_goes_on_with_the_optimizer_that_is_set(saved):
    learner = Pipeline(Settings("ftrl"), load=saved).learner
    assert learner.optimizer == Settings("ftrl").chosen
    assert learner.payload.mass == checkpoint.load(saved).payload.mass
