"""The exported C++ header, compiled and compared with Python."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from benchmarks.compiled import CompiledHeader
from benchmarks.robots import chain
from dense_armor_ros import checkpoint
from dense_armor_ros._regressor.terms import GROUPS
from dense_armor_ros.arm import ArmLearner
from dense_armor_ros.arm._internal import estimator_of
from dense_armor_ros.errors import SettingError
from test.learners import shift
from test.test_export import MIXED

pytestmark = pytest.mark.skipif(not shutil.which("g++"), reason="needs the compiler g++")

NASTY = 'a"; */ \\\n#error ??/ é\\'
ARMS = {
    "panda": ("panda", (0.0, 0.0, -9.81)),
    "one joint": (chain(1), (9.81, 0.0, 0.0)),
    "prismatic and endless": (MIXED.replace('"0 1 0"', '"0.6 -0.8 0"'), (3.0, -4.0, 8.0)),
    "branching": (
        chain(7).replace('<parent link="link5"/>', '<parent link="link1"/>'),
        (0, 0, -9.8),
    ),
    "odd names": (
        chain(2).replace("joint1", "a&quot;; */ \\&#10;#error ??/ é\\").replace('"chain"', '"x\\"'),
        (0.0, 0.0, 0.0),
    ),
}


@pytest.mark.parametrize("name", ARMS)
def test_the_header_gives_pythons_torques(torques, name):
    urdf, gravity = ARMS[name]
    learner = ArmLearner(urdf, gravity=gravity)
    robot, stddev = estimator_of(learner).robot, estimator_of(learner).model.regressor.stddev
    shift(learner, None, 0.3 * stddev * np.random.default_rng(0).normal(0.5, 1.0, len(stddev)))
    checkpoint.save(learner, "arm.npz")
    torques("export", "arm.npz", "--out", "arm.hpp", "--namespace", "cell::left")
    header, plan = (
        CompiledHeader(Path("arm.hpp"), "cell::left"),
        robot.typical_states(20).swapaxes(0, 1),
    )
    plan[1, :5] *= 0.01  # where friction sets in

    assert tuple(map(header.name, range(robot.size))) == robot.names
    assert (NASTY in robot.names) == (name == "odd names")
    choices = [{"terms": [term]} for term in GROUPS]
    for choice in [*choices, {"terms": GROUPS, "payload": (1.5, [0.02, -0.05, 0.1])}]:
        ours, pythons = (each.feed_forward(*plan, **choice) for each in (header, learner))
        np.testing.assert_allclose(ours, pythons, rtol=0, atol=1e-9, err_msg=str(choice))


@pytest.mark.parametrize(
    "namespace",
    ["", "1st", "left arm", "class", "a::", "x {} int y", "linux", "a::unix", "NAN", "exp"],
)
def test_a_namespace_that_would_not_compile_is_refused(torques, namespace):
    checkpoint.save(ArmLearner(chain(1)), "arm.npz")
    error = torques.error("export", "arm.npz", "--out", "arm.hpp", "--namespace", namespace)
    assert "no name for a C++ namespace" in error
    assert not Path("arm.hpp").exists()


def test_feed_forward_without_terms_is_an_error_that_says_what_to_choose(torques):
    learner = ArmLearner(chain(1))
    with pytest.raises(SettingError, match="for a UR inertia and payload"):
        learner.feed_forward([0.0], [0.0], [0.0])
    checkpoint.save(learner, "arm.npz")
    torques("export", "arm.npz", "--out", "arm.hpp")
    source = '#include "arm.hpp"\nauto torque = learned::feed_forward({}, {}, {});'
    command = ["g++", "-std=gnu++17", "-fsyntax-only", "-x", "c++", "-"]
    result = subprocess.run(command, input=source, text=True, capture_output=True)
    assert "for a UR inertia and payload" in result.stderr
