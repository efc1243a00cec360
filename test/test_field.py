"""Faults from the field, on a simulated Panda: each gives its right result."""

import contextlib
import functools
import io
import json
from typing import NamedTuple

import numpy as np
import pytest

from benchmarks.scorecard.case import messages
from dense_armor_ros._cli.main import main
from dense_armor_ros._storage.params_file import read_params
from dense_armor_ros._stream.diagnostics.problems import problems
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._tools.replay.playback import score
from simulation import field as faults
from simulation.arms import TX40
from simulation.cache import rigid_log
from simulation.rigid import Job

AS_CLEAN = 1.25


def in_soak(*values):
    """Leave a case that is much like another to `make soak`."""
    return pytest.param(*values, marks=pytest.mark.soak)


class Replay(NamedTuple):
    """The summary, the RMSE of the last 25 s, and the warnings in one text."""

    summary: dict
    error: float
    warnings: str


class Field:
    """Runs `torques` on the inputs, once for each set of arguments."""

    def __init__(self, folder):
        self.folder, self.replay = folder, functools.cache(self._replay)

    def _run(self, command, name, urdf, *options):
        """Write the recording and the URDF of those names, unless they are there."""
        recording, urdf = self.folder / f"{name}.csv", self.folder / urdf if urdf else "panda"
        if not recording.exists():
            faults.recording(name).write_csv(recording)
        if urdf != "panda" and not urdf.exists():
            urdf.write_text(faults.urdf(urdf.stem), encoding="utf-8")
        with contextlib.redirect_stdout(io.StringIO()) as output:
            code = main([*map(str, [command, recording, "--urdf", urdf, "--json", *options])])
        return code, json.loads(output.getvalue())

    def _replay(self, name, urdf=None, *options):
        out = self.folder / "out.csv"
        code, summary = self._run("replay", name, urdf, "--out", out, *options)
        assert code == 0
        table, end = np.loadtxt(out, str, delimiter=",")[1:], 1 + 3 * len(summary["joints"])
        time = table[:, 0].astype(float)
        last = table[time > time[-1] - 25, 1:end].astype(float)
        error = np.mean((last[:, ::3] - last[:, 1::3]) ** 2) ** 0.5
        return Replay(summary, error, "; ".join(summary["warnings"]))

    def quick_replay(self, name):
        """Replay a long recording without writing its rows, and score its last 25 s."""
        samples = messages(faults.recording(name))
        result, pipeline = score(Settings(), samples, samples[-1].arrival - 25, frozen=False)
        warnings = "; ".join(text for _, text in problems(pipeline, pipeline.counts))
        return Replay(result.summary(), result.summary()["rmse"], warnings)

    def check(self, name, urdf=None):
        """Return the findings' messages by cause, and the parameter file."""
        out = self.folder / f"{name}.yaml"
        code, result = self._run("check", name, urdf, "--out", out)
        assert code == bool(result["findings"])
        return {finding["cause"]: finding["message"] for finding in result["findings"]}, out

    def assert_as_clean(self, replay):
        assert replay.error < AS_CLEAN * self.replay("clean").error
        assert replay.summary["contacts"] == 0


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    folder = tmp_path_factory.mktemp("field")
    faults.write_rostopic(faults.recording("clean"), folder / "rostopic.csv")
    return Field(folder)


@pytest.mark.parametrize("name", ["clean", "brakes", "spring"])
def test_a_sound_arm_is_learned_with_no_warning(field, name):
    field.assert_as_clean(field.replay(name))
    assert not field.replay(name).warnings


def test_check_finds_nothing_in_a_clean_recording(field):
    assert not field.check("clean")[0]


def test_time_on_the_brakes_is_not_scored(field):
    braked, clean = field.replay("brakes").summary, field.replay("clean").summary
    assert braked["samples"] - braked["scored"] == braked["skipped"]["drives_off"] > 700
    assert braked["rmse"] < AS_CLEAN * clean["rmse"]


@pytest.mark.soak
def test_bunched_stamps_are_as_good_as_even_ones(field):
    bunched, even = field.quick_replay("bunched-stamps"), field.quick_replay("even-stamps")
    assert bunched.error < 1.05 * even.error
    assert not bunched.warnings


@pytest.mark.soak
def test_held_values_are_timed_by_their_changes(field):
    field.assert_as_clean(replay := field.quick_replay("held-values"))
    assert not replay.warnings


@pytest.mark.parametrize(
    ("kind", "told"),
    [("unsigned", "a sign"), in_soak("degrees", "degrees"), in_soak("halved", "0.5 times")],
)
def test_a_wrong_velocity_is_replaced(field, kind, told):
    replay, (findings, _) = field.replay(f"velocity-{kind}"), field.check(f"velocity-{kind}")
    field.assert_as_clean(replay)
    assert findings == {"velocity": replay.warnings}
    assert told in replay.warnings


@pytest.mark.parametrize(
    ("name", "down"), [in_soak("tilted", [1, 0, -1]), in_soak("ceiling", [0, 0, 1])]
)
def test_gravity_is_found(field, name, down):
    findings, params = field.check(name)
    assert list(findings) == ["gravity"]
    assert findings["gravity"] in field.replay(name).warnings
    assert field.replay(name).summary["ready_at"] is None
    found = np.array(read_params(params)["gravity"], float)
    assert found @ down > np.cos(np.radians(3)) * np.linalg.norm(found) * np.linalg.norm(down)
    field.assert_as_clean(field.replay(name, None, "--params", params))


@pytest.mark.soak
def test_effort_scale_is_found(field):
    findings, params = field.check("effort-scale")
    assert list(findings) == ["effort_scale"]
    found = np.array(read_params(params)["effort_scale"], float)
    np.testing.assert_allclose(found, [1, -12, 1, -12, 1, 1, 1], rtol=0.15)
    field.assert_as_clean(field.replay("effort-scale", None, "--params", params))


def test_a_coupled_joint_is_a_misfit(field):
    assert list(field.check("coupled")[0]) == ["misfit"]
    warnings = field.replay("coupled").warnings
    assert "fits no model of this URDF" in warnings
    assert "panda_joint4 moves with panda_joint2" in warnings


@pytest.mark.parametrize(
    ("name", "urdf"),
    [
        ("rostopic", None),
        ("free-fingers", "free-fingers.urdf"),
        *(
            in_soak("clean", f"{n}.urdf")
            for n in ("same-name", "blank-first-line", "undeclared-prefix")
        ),
    ],
)
def test_another_spelling_gives_the_same_result(field, name, urdf):
    replay, clean = field.replay(name, urdf), field.replay("clean")
    assert list(replay.summary["joints"]) == list(clean.summary["joints"])
    assert replay.error == pytest.approx(clean.error, rel=0.01)
    assert not replay.warnings


@pytest.mark.skipif(not TX40.at_hand, reason="RECORDINGS names no folder with the TX40's URDF")
@pytest.mark.soak
def test_urs_recorder_gives_the_same_result(field):
    log = rigid_log(Job(TX40, seconds=30, rate=125))
    log.write_csv(field.folder / "six-joints.csv")
    faults.write_rtde(log, field.folder / "rtde.csv")
    rtde, plain = (field.replay(name, TX40.urdf) for name in ("rtde", "six-joints"))
    assert rtde.error == pytest.approx(plain.error, rel=0.01)


def test_a_heavy_link_is_named_and_learned(field):
    findings, _ = field.check("clean", "heavy-link.urdf")
    assert list(findings) == ["urdf"]
    assert findings["urdf"].startswith("panda_link4 ")
    assert "effort_scale" not in field.replay("clean", "heavy-link.urdf").warnings
    field.assert_as_clean(field.replay("clean", "heavy-link.urdf"))


def test_an_arm_without_masses_is_learned_with_a_warning(field):
    replay = field.replay("clean", "no-masses.urdf")
    assert field.check("clean", "no-masses.urdf")[0] == {"urdf": replay.warnings}
    assert replay.error < 2 * field.replay("clean").error
