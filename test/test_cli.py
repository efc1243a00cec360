import csv
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from benchmarks.recordings import write_csv
from benchmarks.robots import chain
from benchmarks.scenarios import PANDA, Rig
from dense_armor_ros.datasets import Fault
from dense_armor_ros.optim._presets import OPTIMIZERS
from test.messages import JOINTS

PNG = b"\x89PNG"


def table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def column(rows, kind):
    return np.array([[float(row[f"{joint}/{kind}"]) for joint in JOINTS] for row in rows])


def test_replay_reports_the_error_of_the_rows_it_writes(torques, arm_csv):
    summary = torques.json(
        "replay", arm_csv, "--freeze-after", 4, "--out", "out.csv", "--plot", "a.png"
    )
    rows = table("out.csv")
    frozen = [row for row in rows if float(row["time"]) >= 4]
    error = column(frozen, "measured") - column(frozen, "predicted")
    assert summary["rmse"] == pytest.approx(np.mean(error**2) ** 0.5)
    assert summary["rmse"] < summary["urdf_rmse"]
    assert summary["samples"] == len(rows) == 300
    assert 0 < summary["step_us"]["p50"] <= summary["step_us"]["p99"]
    assert (column(rows, "stddev") > 0).all()
    assert Path("a.png").read_bytes().startswith(PNG)
    assert "URDF alone" in torques("replay", arm_csv).out


def test_replay_marks_contact_and_payload(torques):
    arm = PANDA.arm(20.0, faults=[Fault("push", 10.0), Fault("payload", 15.0)])
    assert torques.json("replay", write_csv(Path("a.csv"), arm), "--out", "o.csv")["contacts"] == 2
    rows = table("o.csv")
    assert [rows[index]["contact"] for index in (490, 550, 700)] == ["0", "1", "0"]
    force = np.mean([[float(row[f"force_{axis}"]) for axis in "xyz"] for row in rows[505:515]], 0)
    assert np.linalg.norm(force) == pytest.approx(10.0, rel=0.15)
    assert float(rows[-1]["payload_mass"]) - float(rows[700]["payload_mass"]) == pytest.approx(
        0.5, abs=0.03
    )


def test_what_cannot_be_computed_is_an_empty_cell(torques, arm_csv):
    lines = [line.split(",") for line in arm_csv.read_text().splitlines()]
    lines[1][1] = lines[101][-1] = ""
    Path("a.csv").write_text("\n".join(map(",".join, lines)))
    summary = torques.json("replay", "a.csv", "--out", "o.csv")
    assert summary["skipped"].items() >= {"no_position": 1, "no_effort": 1}.items()
    rows = table("o.csv")
    assert list(rows[0].values()) == ["0.0"] + [""] * 42
    wrench = [f"{part}_{axis}" for part in ("force", "torque") for axis in "xyz"]
    assert [name for name, cell in rows[100].items() if not cell] == [
        "panda_joint7/measured",
        "contact",
        *wrench,
        *(f"{name}_stddev" for name in wrench),
        *(f"{joint}/external" for joint in JOINTS),
    ]


def test_names_stay_text_in_the_table_the_csv_and_the_picture(torques, arm_csv):
    Path("$\\x$[b].csv").write_text(arm_csv.read_text().replace("panda_", "=[/b]$\\x$_panda_"))
    output = torques("replay", "$\\x$[b].csv", "--out", "o.csv", "--plot", "a.png")
    assert "=[/b]$\\x$_panda_joint1" in output.out
    assert "'=[/b]$\\x$_panda_joint1/measured" in table("o.csv")[0]


def test_replay_goes_on_from_its_checkpoint(torques, arm_csv):
    torques(
        "replay",
        arm_csv,
        "--optimizer",
        "adam",
        "--freeze-after",
        4,
        "--save",
        "a.npz",
        "--out",
        "1.csv",
    )
    summary = torques.json(
        "replay", arm_csv, "--load", "a.npz", "--freeze-after", 0, "--out", "2.csv"
    )
    assert summary["optimizer"] == "adam"
    np.testing.assert_array_equal(*(column(table(f"{n}.csv")[201:], "predicted") for n in "12"))


def test_replay_takes_the_robot_from_its_checkpoint_and_shows_a_joint_named_all(torques):
    Path("a.urdf").write_text(chain(2).replace("joint1", "all"))
    write_csv(Path("a.csv"), Rig("a.urdf").arm(3.0))
    torques("replay", "a.csv", "--urdf", "a.urdf", "--save", "a.npz")
    Path("a.urdf").unlink()
    assert len(re.findall(r"^ +all ", torques("replay", "a.csv", "--load", "a.npz").out, re.M)) == 2


def test_replay_warns_of_a_suspect_effort(torques, arm_csv):
    Path("p.yaml").write_text("/**: {ros__parameters: {effort_scale: -1}}")
    assert (
        "looks negated" in torques("replay", arm_csv, "--params", "p.yaml", "--save", "a.npz").err
    )
    for command in (["report", "a.npz"], ["export", "a.npz", "--out", "a.urdf"]):
        assert (
            "'a.npz' was learned under a wrong set-up: effort looks negated"
            in torques(*command).err
        )


def test_replay_names_the_joints_that_need_motion(torques, arm_csv):
    out = torques("replay", arm_csv, "--freeze-after", "1").out
    assert re.search("not ready: too little motion in panda_joint", out)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "does not exist"),
        (["."], "not a bag" if find_spec("rosbags") else "needs rosbags"),
        (["header.csv"], "holds no samples"),
        (["other.csv"], "no matching joints: expected panda_joint1.*seen a"),
        (["a.csv", "--optimizer", "rsl"], "Did you mean 'rls'"),
        (["a.csv", "--urdf", "absent.urdf"], "cannot read URDF"),
        (["a.csv", "--urdf", "topic"], "needs a running robot"),
        (["a.csv", "--params", "absent.yaml"], "cannot read parameter file"),
        (["a.csv", "--load", "absent.npz"], "cannot read checkpoint"),
        (["a.csv", "--save", "other.csv"], "not a checkpoint"),
        (["a.csv", "--out", "./a.csv"], "would overwrite the recording"),
        (["a.csv", "--out", "a.csv/b.csv"], "would overwrite|cannot use"),
        (["a.csv", "--plot", "a.txt"], "must end in"),
        (["broken.csv", "--out", "other.csv", "--force"], "line 302"),
    ],
)
def test_a_mistake_gives_one_message_and_loses_no_file(torques, arm_csv, arguments, message):
    files = {
        "a.csv": arm_csv.read_text(),
        "broken.csv": arm_csv.read_text() + "oops\n",
        "header.csv": "time,a/position\n",
        "other.csv": "time,a/position\n0,0\n",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    assert re.search(message, torques.error("replay", *arguments))
    assert {path.name: path.read_text() for path in Path().iterdir()} == files


def test_compare_shows_every_optimizer_beside_the_urdf(torques, arm_csv):
    text = torques("compare", arm_csv).out
    assert all(word in text for word in [*OPTIMIZERS, *JOINTS, "URDF alone", "frozen", "live"])
    assert "best: rls" in text
    assert max(map(len, text.splitlines())) <= 100
    assert Path("compare.png").read_bytes().startswith(PNG)
    assert "baseline: momentum observer" in text
    summary = torques.json("compare", arm_csv, "--freeze-after", 3)
    compared, external = summary["optimizers"]["ftrl"], summary["external_torque"]
    assert 0.0 < external["learner"][-1] < external["observer"][-1]
    replayed = torques.json("replay", arm_csv, "--freeze-after", 3, "--optimizer", "ftrl")
    assert compared["live"]["rmse"] < compared["frozen"]["rmse"] == replayed["rmse"]


@pytest.mark.parametrize(
    "command",
    [pytest.param(["compare"], marks=pytest.mark.soak), ["tune", "--out", "t.yaml", "--trials", 2]],
)
def test_compare_and_tune_warn_as_replay_does(torques, arm_csv, command):
    pytest.importorskip("jax")
    Path("p.yaml").write_text("/**: {ros__parameters: {effort_scale: [-1.0]}}")
    assert torques(*command, arm_csv, "--params", "p.yaml").err.count("looks negated") == 1
    assert "nothing to learn from" in torques.error(*command, arm_csv, "--freeze-after", 0.1)


def test_tune_writes_no_setting_that_diverges(torques, arm_csv):
    pytest.importorskip("jax")
    Path("p.yaml").write_text("/**: {ros__parameters: {optimizer: sgd, sgd.lr: 900}}")
    output = torques("tune", arm_csv, "--params", "p.yaml", "--out", "t.yaml", code=1)
    assert "start from a smaller step" in output.err
    assert not Path("t.yaml").exists()


def test_replay_warns_of_a_leap_in_the_stamps(torques, arm_csv):
    Path("a.csv").write_text(arm_csv.read_text().replace("\n0.0,", "\n-1000,"))
    assert "the stamps leap ahead by 1e+03 s" in torques("replay", "a.csv").err


@pytest.mark.parametrize("optimizer_name", ["adam", "ons", "rls"])
def test_replay_gives_the_score_that_tune_reports(torques, arm_csv, optimizer_name):
    pytest.importorskip("jax")
    tuned = torques.json(
        "tune", arm_csv, "--optimizer", optimizer_name, "--out", "t.yaml", "--trials", 8
    )
    replayed = torques.json(
        "replay", arm_csv, "--params", "t.yaml", "--freeze-after", tuned["freeze_after"]
    )
    assert replayed["optimizer"] == optimizer_name
    assert replayed["rmse"] == tuned["rmse"] <= tuned["rmse_before"]


def test_tune_mends_a_poor_step_size(torques, arm_csv):
    pytest.importorskip("jax")
    Path("p.yaml").write_text(
        "/**: {ros__parameters: {optimizer: sgd, sgd.lr: 0.00001, max_rate: 99}}"
    )
    tuned = torques.json("tune", arm_csv, "--params", "p.yaml", "--out", "t.yaml")
    assert tuned["rmse"] < tuned["rmse_before"]
    assert tuned["parameters"]["sgd.lr"] > 1e-4
    assert tuned["parameters"]["max_rate"] == 99


@pytest.mark.parametrize(
    ("module", "arguments", "advice"),
    [
        ("jax", ["tune", "a.csv", "--optimizer", "sgd", "--out", "t.yaml"], "pip install jax"),
        ("rclpy", ["demo"], "[ros] extra"),
    ],
)
def test_a_missing_dependency_says_how_to_install_it(
    torques, monkeypatch, module, arguments, advice
):
    monkeypatch.setitem(sys.modules, module, None)
    assert advice in torques.error(*arguments)


def test_the_demo_is_pushed_picks_up_a_part_and_drops_it(rclpy, tmp_path):
    command = [sys.executable, "-m", "dense_armor_ros._cli.main", "demo", "--duration", "14"]
    text = subprocess.check_output(
        [*command, "--plot", tmp_path / "demo.png"], text=True, timeout=120
    )
    assert text.count("contact: learning pauses") == 2  # the push, and the fall until it is weighed
    assert re.search(r"contact over: up to \d+ N on panda_link[67]", text)
    assert re.search(r"the part weighs 0\.(4[5-9]|5[0-5])", text)
    assert re.search(r"dropped +A part of 0\.[45]\d kg", text.partition("The events")[2])
    assert (tmp_path / "demo.png").read_bytes().startswith(PNG)


def test_a_full_disk_is_named(torques, arm_csv):
    assert "'/dev/full': No space left" in torques.error("replay", arm_csv, "--out", "/dev/full")


def test_torques_says_once_that_it_runs_uncompiled(torques, arm_csv, monkeypatch):
    monkeypatch.setattr("dense_armor_ros._signals.compiled.COMPILED", False)
    assert torques("replay", arm_csv).err.count("without its compiled modules") == 1
