import copy
import dataclasses
import io
import json
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from benchmarks.recordings import BAG
from benchmarks.robots import chain
from benchmarks.scenarios import run
from dense_armor_ros import checkpoint
from dense_armor_ros._signals.motion import Motion
from dense_armor_ros._storage.checkpoints.archive import write_state
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros.arm import ArmLearner, Payload, Sample
from dense_armor_ros.arm._internal import estimator_of, state_of
from dense_armor_ros.errors import CheckpointError
from dense_armor_ros.optim import ElementwiseOptimizer
from dense_armor_ros.optim._presets import OPTIMIZERS

DATA = Path(__file__).with_name("data")
KILLER = """
import os, random, signal, sys, time
from dense_armor_ros import checkpoint
from dense_armor_ros._storage.checkpoints import archive
path = checkpoint.Path(sys.argv[1])
state = archive.read_state(path)
random.seed(0)
for kill in range(100):
    if not (child := os.fork()):
        while True:
            archive.write_state(state, path)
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


def without_gear_losses(learner, torque):
    """Take off the share of the load's torque that a gear loses, which old formats left out."""
    estimator = estimator_of(learner)
    load, sample = estimator.model.regressor.blocks["load"], estimator.latest
    of_load = estimator.served.snapshot.parameters[load] @ sample.rows[load]
    return torque - of_load * (1.0 - 1.0 / sample.gain)


def test_format_1_still_loads_and_predicts_the_same():
    expected = json.loads((DATA / "format_1.json").read_text())
    learner = checkpoint.load(DATA / "format_1.npz")
    estimator = estimator_of(learner)
    rows, urdf, _ = estimator.model.regressor.compute(Motion.exact(*np.array(expected["plan"])))
    np.testing.assert_allclose(
        urdf + estimator.served.snapshot.parameters @ rows, expected["plan_torque"], atol=1e-8
    )
    for x in expected["samples"]:
        torque = learner.predict_one(Sample(*x))
    np.testing.assert_allclose(without_gear_losses(learner, torque), expected["torque"], atol=1e-8)
    assert (abs(np.log(learner.stddev / expected["stddev"])) < np.log(3.0)).all()


def released(name):
    path = BAG.path.parents[1] / f"released/format-{name}.npz"
    if not path.exists():
        pytest.skip("there is no folder of released checkpoints beside RECORDINGS")
    return path


@pytest.mark.parametrize("optimizer", ["rls", "adam"])
@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_released_checkpoints_are_migrated_whole(real, readings, tmp_path, version, optimizer):
    """The scorecard's `released/` cases have how well they predict."""
    old = checkpoint.load(released(f"{version}-panda-{optimizer}"))
    checkpoint.save(old, tmp_path / "new.npz")
    new = checkpoint.load(tmp_path / "new.npz")
    assert (new.optimizer, new.ready, new.payload.mass) == (
        old.optimizer,
        old.ready,
        old.payload.mass,
    )
    assert type(new.optimizer) is type(OPTIMIZERS[optimizer])
    np.testing.assert_array_equal(*(run(each, readings[:100]).error for each in (old, new)))


def test_a_released_checkpoint_goes_on_learning_with_no_contact(real, torques):
    live = torques.json("replay", BAG.path, "--load", released("4-panda-rls"))
    assert (live["rmse"] < 1.03 * 0.408, live["contacts"]) == (True, 0)


def test_released_checkpoints_keep_their_part_and_their_worn_gear(real):
    with np.load(path := released("4-part-held")) as file:
        part = file["trusted_part" if "trusted_part" in file else "part"]
    np.testing.assert_array_equal(estimator_of(checkpoint.load(path)).physical_model.part, part)
    worn = estimator_of(checkpoint.load(released("4-worn-gear"))).wear()
    assert part[0] == pytest.approx(1.0, abs=0.1)
    assert [each.quantity for each in worn if each.alarming] == ["ripple"]


def test_format_2_still_loads_with_its_baseline_and_predicts_the_same():
    expected = json.loads((DATA / "format_2.json").read_text())
    learner = checkpoint.load(DATA / "format_2.npz")
    torques = [learner.predict_one(Sample(*x)) for x in expected["samples"]]
    torque = without_gear_losses(learner, torques[-1])
    np.testing.assert_allclose(torque, expected["torque"], atol=1e-9)
    # Terms that the file lacks start from their priors, and those add a little to the stddev.
    np.testing.assert_allclose(learner.stddev, expected["stddev"], rtol=1e-3)
    assert (learner.payload.mass, learner.ready) == (expected["mass"], True)
    assert [entry.alarming for entry in estimator_of(learner).wear()] == [False] * 4


class WithoutValueTypes(pickle.Unpickler):
    """The released pickles also hold a payload and a sample, which are for one version only."""

    def find_class(self, module, name):
        if module.startswith("dense_armor_ros.arm."):
            return {"Payload": Payload, "Sample": Sample}[name]
        return super().find_class(module, name)


@pytest.mark.parametrize("release", [1, 2])
def test_a_pickled_linear_regression_of_a_released_version_loads(release):
    with (DATA / f"release_{release}.pickle").open("rb") as file:
        *_, regression, prediction = WithoutValueTypes(file).load()
    assert regression.predict_one({"x": 1.0}) == prediction


@pytest.mark.parametrize("command", [["report"], ["export", "--out", "a.urdf"]])
@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("prior_variance", 0.0, "holds zeros"), ("coulomb", 1e200, "far from any real arm")],
)
def test_absurd_arrays_are_refused(torques, saved, command, name, value, cause):
    def filled(data):
        np.save(file := io.BytesIO(), np.full_like(np.load(io.BytesIO(data)), value))
        return file.getvalue()

    rewritten(saved, f"{name}.npy", filled)
    assert cause in torques.error(*command, saved)


def test_the_file_holds_named_blocks_in_si_units(saved):
    with np.load(saved) as file:
        friction = sum(
            file[name] for name in ("coulomb", "coulomb_soft", "hysteresis", "presliding")
        )
        friction += file["viscous"] * 0.8  # rad/s
        facts = json.loads(file["facts.json"])
        assert len(file["covariance"]) == sum(file[name].size for name in facts["blocks"])
    assert facts["format"] == 5
    assert friction[3] == pytest.approx(1.2794 / 2, rel=0.1)


@dataclasses.dataclass(frozen=True)
class Momentum(ElementwiseOptimizer):
    lr: float = 0.002
    beta: float = 0.5

    def start(self, zero):
        return (zero,)

    def rule(self, state, weights, gradient):
        velocity = self.beta * state[0] + gradient
        return (velocity,), weights - self.lr * velocity


def test_a_users_own_optimizer_can_be_copied_and_saved(readings, tmp_path):
    learner = ArmLearner(optimizer=Momentum(beta=0.4))
    run(learner, readings[:200])
    checkpoint.save(learner, tmp_path / "a.npz")
    twins = copy.deepcopy(learner), checkpoint.load(tmp_path / "a.npz")
    expected = run(learner, readings[300:400]).error
    for twin in twins:
        assert twin.optimizer == Momentum(beta=0.4)
        np.testing.assert_array_equal(run(twin, readings[300:400]).error, expected)
    rewritten(tmp_path / "a.npz", "facts.json", lambda data: data.replace(b"Momentum", b"Absent"))
    with pytest.warns(UserWarning, match="Absent is not defined here"):
        assert checkpoint.load(tmp_path / "a.npz").optimizer == Settings().chosen


def test_another_tip_frame_on_the_same_link_gives_the_same_torques(saved, readings):
    estimators = (
        Pipeline(Settings(tip_frame=t), load=saved).estimator for t in ("", "panda_link8")
    )
    np.testing.assert_allclose(*(each.predict(*readings[0][:3]).torque for each in estimators))


@pytest.mark.soak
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
        (
            lambda p: rewritten(
                p, "offset.npy", lambda d: d.replace(b"(7,), }" + b" " * 11, b"(100000000000,), }")
            ),
            "declares the shape",
        ),
        (lambda p: rewritten(p, "facts.json", lambda data: b"[" * 100_000), "corrupt"),
        (lambda p: np.savez(p, other=1), "not a checkpoint"),
        (lambda p: rewritten(p, "offset.npy", lambda data: data[:-8] + b"\xff" * 8), "not finite"),
        (lambda p: rewritten(p, "facts.json", lambda data: b'{"format": 6}'), "format 6"),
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
        write_state(state_of(estimator_of(trained())), Path("/dev/full"))


def test_a_checkpoint_goes_on_with_the_optimizer_that_is_set(saved):
    learner = Pipeline(Settings("ftrl"), load=saved).estimator
    assert learner.served.optimizer == Settings("ftrl").chosen
    assert learner.payload.mass == checkpoint.load(saved).payload.mass


def test_a_checkpoint_is_refused_under_another_effort_scale(tmp_path):
    write_state(Pipeline(Settings(effort_scale=(2.0,))).state(), tmp_path / "a.npz")
    assert Pipeline(Settings(effort_scale=(2.0,) * 7), load=tmp_path / "a.npz").arm_known
    with pytest.raises(CheckpointError, match=r"learned with effort_scale \[2.0\]"):
        Pipeline(Settings(), load=tmp_path / "a.npz")
