"""`torques annotate`. The scorecard's `annotated/` cases have its accuracy on robosuite's logs."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import pyarrow.parquet as pq
import pytest

from benchmarks.scenarios import PANDA
from dense_armor_ros import checkpoint
from dense_armor_ros._cli.main import main
from dense_armor_ros.arm import Sample
from dense_armor_ros.datasets import Fault
from simulation.datasets import column, cut, write_aloha, write_lerobot
from test.messages import JOINTS

FRAMES = 300
PUSH = Fault("push", 19.0, 15.0, 2.0)


@pytest.fixture(scope="module")
def episodes():
    """Four of 6 s. The last has a push of 15 N."""
    _, *signals = map(
        np.array, zip(*(r[:4] for r in PANDA.arm(24.0, faults=[PUSH]).readings()), strict=True)
    )
    return cut(*signals, FRAMES)[:4]


@pytest.fixture(scope="module")
def annotated(episodes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("aloha")
    data = write_aloha(folder / "data", episodes)
    assert main(["annotate", str(data), "--out", str(folder / "out"), "--rate=50", "--jobs=1"]) == 0
    return folder / "out"


@pytest.fixture
def annotate(torques, annotated):
    """Runs the command with a model that is learned already."""
    options = "--out", "out", "--rate", 50, "--jobs", 1, "--load", annotated / "arm.npz"
    return lambda data, *more: torques.json("annotate", data, *options, *more)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_each_frame_gets_its_force_and_the_first_is_as_good_as_the_rest(annotated):
    force = np.linalg.norm(column(annotated, "external_wrench")[:, :3], axis=1)
    assert np.median(force[975:1025]) == pytest.approx(15.0, rel=0.1)
    assert force[:950].max() < 3.0
    contact = column(annotated, "contact")
    assert (contact[:950].any(), contact[975:1025].all()) == (False, True)
    assert abs(column(annotated, "payload")).max() < 0.2
    (arm,) = json.loads((annotated / "annotation.json").read_text())["arms"]
    assert arm["contact_share"] == pytest.approx(2 / 24, abs=0.02)
    assert (arm["free_motion_error"] < 1.0, arm["misfits"]) == (True, 0)


def test_the_forces_are_those_that_the_saved_model_gives_on_the_robot(annotated, episodes):
    learner = checkpoint.load(annotated / "arm.npz")
    learner.learning = False
    wrenches = []
    for frame, (*state, effort) in enumerate(zip(*episodes[-1].values(), strict=True)):
        learner.learn_one(Sample(frame / 50, *state), effort)
        wrenches.append(learner.external_wrench)
    written = column(annotated, "external_wrench")[-FRAMES:]
    np.testing.assert_allclose(written[1:], wrenches[1:], atol=1e-3)


def test_smoothing_takes_out_the_delay(annotate, annotated):
    assert not annotate(annotated, "--smooth")["causal"]
    causal, smooth = (
        abs(column(Path(f), "external_wrench")[900:, :3]).sum(1) for f in (annotated, "out")
    )
    middles = [
        np.average(np.arange(FRAMES), weights=each * (each > 5.0)) for each in (causal, smooth)
    ]
    assert 0.3 < middles[0] - middles[1] < 5.0


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_lerobot_gets_the_same_forces_with_its_metadata(annotate, annotated, episodes, version):
    data = write_lerobot(Path("data"), episodes[-2:], 50, version)
    Path("other disk").mkdir()
    (data / "videos").symlink_to("../other disk")
    (data / "videos/a.mp4").write_bytes(b"frames")
    (data / "videos/back").symlink_to(data.resolve())
    before = contents(data)
    annotate(data)
    assert contents(data) == before
    assert Path("out/videos/a.mp4").samefile(data / "videos/a.mp4")
    wrench = column(Path("out"), "external_wrench")
    np.testing.assert_allclose(wrench, column(annotated, "external_wrench")[600:], atol=0.05)
    key = "observation.external_wrench"
    assert json.loads(Path("out/meta/info.json").read_text())["features"][key]["shape"] == [6]
    if version == "v2.1":
        last = json.loads(Path("out/meta/episodes_stats.jsonl").read_text().splitlines()[-1])
        mean = last["stats"][key]["mean"]
    else:
        whole = json.loads(Path("out/meta/stats.json").read_text())[key]
        np.testing.assert_allclose(whole["std"], wrench.std(0), atol=1e-4)
        listing = pq.read_table("out/meta/episodes/chunk-000/file-000.parquet")
        mean = listing[f"stats/{key}/mean"][-1].as_py()
    np.testing.assert_allclose(mean, wrench[FRAMES:].mean(0), atol=1e-4)


@pytest.mark.parametrize("named", [False, True])
def test_two_arms_with_grippers_and_no_velocity(annotate, annotated, episodes, named):
    gripper = np.ones((FRAMES, 1))
    both = {
        key: np.hstack((episodes[0][key], gripper, episodes[-1][key], gripper))
        for key in ("qpos", "effort")
    }
    names = [f"{side}_{name}" for side in ("left", "right") for name in (*JOINTS, "gripper")]
    data = write_lerobot(Path("data"), [both], 50, names=names if named else None)
    left, right = annotate(data, "--load", annotated / "arm.npz")["arms"]
    assert list(right["columns"].values()) == list(range(8, 15))
    assert (left["name"], left["contact_share"], right["contact_share"] > 0.25) == ("left", 0, True)
    assert column(Path("out"), "external_torque").shape == (FRAMES, 14)


def test_each_arm_of_one_model_goes_on_from_its_own_checkpoint(torques):
    arms = "".join(
        f"""<body pos="0 {y} 0"><joint name="{side}_1" axis="0 1 0"/><geom size="0.1"/>
        <body><joint name="{side}_2"/><geom size="0.1" pos="0.2 0 0.1"/></body></body>"""
        for side, y in (("left", 1), ("right", -1))
    )
    Path("two.xml").write_text(f"<mujoco><worldbody>{arms}</worldbody></mujoco>")
    noise = 0.01 * np.random.default_rng(0).normal(size=(FRAMES, 4))
    write_aloha(Path("data"), [{"qpos": 1e-4 * noise, "effort": noise + np.tile([-8, 0], 2)}])
    options = "--rate", 50, "--jobs", 1, "--urdf", "two.xml"
    torques("annotate", "data", "--out", "a", *options)
    loads = "--load", "a/arm-1.npz", "--load", "a/arm-2.npz"
    _, right = torques.json("annotate", "data", "--out", "b", *options, *loads)["arms"]
    assert right["columns"] == {"right_1": 2, "right_2": 3}
    np.testing.assert_allclose(*(column(Path(each), "external_torque") for each in "ab"))


def test_no_episode_starts_with_the_part_of_another_or_with_an_earlier_copys_model(torques):
    readings = PANDA.arm(24.0, faults=[Fault("payload", 19.0, 1.0)]).readings()
    _, *signals = map(np.array, zip(*(each[:4] for each in readings), strict=True))
    data = write_aloha(Path("data"), cut(*signals, FRAMES)[:4])
    (data / "arm.npz").write_text("from an earlier run")
    torques("annotate", data, "--out", "out", "--rate", 50, "--jobs", 1)
    payload = column(Path("out"), "payload")
    assert abs(payload[:950]).max() < 0.2
    assert payload[-1] == pytest.approx(1.0, abs=0.2)
    assert abs(checkpoint.load("out/arm.npz").payload.mass) < 0.2


def test_an_episode_may_start_in_contact(annotate, episodes):
    annotate(write_aloha(Path("data"), [{key: each[70:140] for key, each in episodes[-1].items()}]))
    assert column(Path("out"), "contact")[20:].all()


def test_an_episode_of_another_arm_is_named(annotate, episodes):
    other = episodes[1] | {"effort": episodes[1]["effort"] + 3.0 * (-1) ** np.arange(7)}
    (arm,) = annotate(write_aloha(Path("data"), [*episodes[:3], other]))["arms"]
    assert list(arm["episodes_that_do_not_fit"]) == ["episode_3.hdf5"]


@pytest.mark.parametrize(("factor", "advice"), [(-1.0, "[-1.0]"), (1000.0, "effort_scale")])
def test_effort_in_other_units_is_refused_with_its_fix(torques, episodes, factor, advice):
    wrong = [each | {"effort": factor * each["effort"]} for each in episodes]
    data = write_aloha(Path("data"), wrong)
    assert advice in torques.error("annotate", data, "--out", "out", "--rate", 50)
    assert os.listdir() == ["data"]


def test_mistakes_get_one_message(torques, episodes, annotated):
    def error(data, *options):
        return torques.error("annotate", data, "--out", "out", *options)

    data = write_aloha(Path("data"), episodes[:1])
    no_effort = write_lerobot(Path("none"), [{"qpos": episodes[0]["qpos"]}], 50)
    assert "Its keys are observation.state." in error(no_effort)
    assert "give --rate" in error(data)
    assert "is no data set" in error("nowhere")
    assert "never changed" in error(data, "--out", "data/out")
    assert "give --force" in error(data, "--out", annotated)
    assert "no empty folder" in error(data, "--out", no_effort, "--force")
    Path("photos").mkdir()
    Path("photos/annotation.json").write_text('{"images": []}')
    assert "no empty folder" in error(data, "--out", "photos", "--force")
    with h5py.File(write_aloha(Path("ms"), episodes[:1]) / "episode_0.hdf5", "r+") as file:
        file["timestamp"] = 20 * np.arange(FRAMES)
    assert "no seconds: give --rate" in error("ms")
    assert "observations/effort" in error(data, "--effort-key", "tau")
    (data / "episode_1.hdf5").write_text("text")
    assert "cannot read" in error(data, "--rate", 50)


def test_a_run_that_is_killed_leaves_no_folder_and_the_next_one_succeeds(
    annotate, annotated, episodes
):
    data = write_aloha(Path("data"), episodes * 50)
    code = "from dense_armor_ros._cli.main import main; main()"
    options = "--out", "out", "--rate", "50", "--jobs", "1", "--load", annotated / "arm.npz"
    with subprocess.Popen([sys.executable, "-c", code, "annotate", data, *options]) as process:
        while process.poll() is None and not list(Path().glob(".out*/*/episode_0.hdf5")):
            time.sleep(0.05)
        process.kill()
    assert not Path("out").exists()
    assert annotate(write_aloha(Path("few"), episodes[:1]))["episodes"] == 1


def test_workers_on_a_dask_cluster_give_the_same(annotate, annotated):
    distributed = pytest.importorskip("distributed")
    on_loopback = {"host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **on_loopback) as cluster:
        annotate(annotated, "--dask", cluster.scheduler_address, "--jobs", 2)
    ours, theirs = (column(Path(each), "external_wrench") for each in (annotated, "out"))
    np.testing.assert_allclose(ours, theirs, atol=1e-4)
