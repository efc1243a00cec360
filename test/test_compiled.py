"""The modules with a .pxd give the same results compiled and as Python, and may fail to compile."""

import os
import shutil
import subprocess
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import numpy as np
import pytest

from dense_armor_ros._signals.compiled import COMPILED
from dense_armor_ros._signals.motion import Motion
from dense_armor_ros._signals.motion_table import ROWS
from dense_armor_ros.arm import ArmLearner
from dense_armor_ros.arm._internal import estimator_of
from test import ROOT

compiled_only = pytest.mark.skipif(not COMPILED, reason="the package is not compiled")

# Stop and go at 200 Hz, with jitter, a glitch, a dead band, a push, a load, and then no velocity.
SHIFT = """
import sys
import numpy as np
from dense_armor_ros._signals.compiled import COMPILED
from dense_armor_ros._tools.replay.playback import play
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._common.message import Message
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros.datasets import Fault, SyntheticArm

faults = [Fault("push", 3.5, 20.0, 0.5), Fault("payload", 4.6, 1.0)]
arm, messages = SyntheticArm("panda", 7.0, 200.0, 1, faults=faults, motion="moves"), []
for i, (time, position, velocity, effort, *_) in enumerate(arm.readings()):
    velocity = velocity + 5.0 * (i == 300) if time < 6.5 else []
    effort = np.where(abs(effort) < 0.02, 0.0, effort)
    stamp = 1.0 + time + 2e-4 * np.sin(i * i)
    messages.append(Message(stamp, time, arm.joint_names, position, velocity, effort))
steps = list(play(Pipeline(Settings()), messages))
np.save(sys.argv[1], [[*s.predicted, *s.stddev, s.contact, s.payload_mass] for s in steps])
print(COMPILED, *{event.kind for step in steps for event in step.events})
"""


@pytest.fixture
def sources(tmp_path):
    """A checkout in which nothing has been compiled."""
    leave_out = shutil.ignore_patterns("*.so", "__pycache__")
    shutil.copytree(ROOT / "dense_armor_ros", tmp_path / "dense_armor_ros", ignore=leave_out)
    shutil.copy(ROOT / "setup.py", tmp_path)
    return tmp_path


def python(folder, *arguments):
    result = subprocess.run(
        [sys.executable, *arguments], cwd=folder, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result


@compiled_only
def test_both_ways_agree(sources):
    plain = python(sources, "-c", SHIFT, "plain").stdout.split()
    compiled = python(sources.parent, "-c", SHIFT, sources / "compiled").stdout.split()
    assert (plain[0], compiled[0]) == ("False", "True")
    assert {"contact", "load"} <= set(plain[1:]) == set(compiled[1:])
    np.testing.assert_allclose(
        np.load(sources / "plain.npy"), np.load(sources / "compiled.npy"), atol=1e-6
    )


def test_without_cython_the_build_succeeds_and_leaves_nothing_stale(sources):
    (sources / "Cython.py").write_text("raise ImportError('no Cython here')")
    for module in (
        "_signals/steps",
        "_signals/repeats",
    ):  # one with a .pxd, and one without
        Path(sources, "dense_armor_ros", module + EXTENSION_SUFFIXES[0]).touch()
    assert "is not compiled" in python(sources, "setup.py", "build_ext", "--inplace").stderr
    assert not list(sources.rglob("*.so"))


def test_a_node_that_is_not_compiled_says_so_once(ros, readings, sources, monkeypatch):
    from test.messages import clean

    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(sources), *sys.path]))
    monkeypatch.chdir(sources)
    learner = ros.learner(fresh=True)
    learner.send(clean(readings[:25]))
    assert learner.values()["compiled"] == "False"
    assert "not compiled" in learner.report()["timing"].message
    assert learner.process.log.count("without its compiled modules") == 1


@pytest.mark.parametrize("shape", [(ROWS, 1), (ROWS, 6), (1, 7), (6, 7)])
def test_an_array_that_is_too_short_raises_and_is_not_read_beyond(shape):
    with pytest.raises((IndexError, ValueError)):
        estimator_of(ArmLearner()).served.snapshot.predict(Motion(np.zeros(shape)))
