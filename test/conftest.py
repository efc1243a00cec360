import copy
import json
import os
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path

import hypothesis
import numpy as np
import pytest

import dense_armor_ros
from benchmarks.recordings import write_csv
from benchmarks.scenarios import PANDA, run
from dense_armor_ros._cli.main import main
from dense_armor_ros._storage.checkpoints.archive import write_state
from dense_armor_ros.arm import ArmLearner
from dense_armor_ros.arm._internal import estimator_of, state_of
from dense_armor_ros.optim._presets import OPTIMIZERS
from test import ROOT
from test.learners import shift

PACKAGE = Path(dense_armor_ros.__file__).parent

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
if worker := os.environ.get("PYTEST_XDIST_WORKER"):  # so that no worker hears another's nodes
    os.environ["ROS_DOMAIN_ID"] = str(1 + int(worker.removeprefix("gw")))
hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


# These cannot skip themselves: under launch_testing's plugin, a skip on import skips every test.
_NEEDS = {
    "test_annotate.py": "pyarrow",
    "test_descriptions.py": "mujoco",
    "test_field.py": "mujoco",
    "test_node_cell.py": "mujoco",
    "test_pages.py": "playwright",
    "test_scorecard.py": "mujoco",
    "test_soak.py": "mujoco",
    "test_whole_robots.py": "mujoco",
    "test_workcell.py": "mujoco",
}
collect_ignore = [name for name, package in _NEEDS.items() if not find_spec(package)]


def pytest_report_header():
    return f"testing {PACKAGE}"


def pytest_terminal_summary(terminalreporter):
    for name in collect_ignore:
        terminalreporter.write_line(f"SKIPPED test/{name}: {_NEEDS[name]} is not installed")


def pytest_sessionstart():
    """Refuse to test a compiled module that is older than its source."""
    for built in PACKAGE.rglob(f"*{EXTENSION_SUFFIXES[0]}"):
        source = built.with_name(built.name.partition(".")[0] + ".py")
        if source.stat().st_mtime > built.stat().st_mtime + 1.0 and source.is_relative_to(ROOT):
            pytest.exit(f"{source} has changed since it was compiled: run `make test`")


@pytest.fixture(scope="session", autouse=True)
def same_package_in_subprocesses():
    """`python -m` looks in the working directory first."""
    os.chdir(PACKAGE.parent)


@pytest.fixture(params=list(OPTIMIZERS))
def optimizer_name(request):
    return request.param


@pytest.fixture(scope="session")
def readings():
    """Forty seconds of the simulated Panda at 50 Hz."""
    return list(PANDA.arm(40.0).readings())


@pytest.fixture(scope="session")
def trained(readings):
    """Gives a fresh copy of a learner that has seen the first 20 s of `readings`."""
    learners = {}

    def fresh(optimizer="rls"):
        if optimizer not in learners:
            learner = ArmLearner(optimizer=optimizer)
            run(learner, readings[:1000])
            learners[optimizer] = learner
        return copy.copy(learners[optimizer])

    return fresh


@pytest.fixture(scope="session")
def arm_csv(tmp_path_factory):
    """Six seconds of the simulated Panda."""
    return write_csv(tmp_path_factory.mktemp("recording") / "arm.csv", PANDA.arm(6.0))


@pytest.fixture
def saved(trained):
    """Saves a Panda as that of an arm on a day, with more of one term on the third joint."""

    def save(arm, day=0, by=0.0, block="coulomb", **facts):
        shift(learner := trained(), block, by * np.eye(7)[2])
        state = state_of(estimator_of(learner))
        state.facts.update(arm_name=str(arm), data_time=1.9e9 + day * 86400.0, **facts)
        write_state(state, path := Path(f"{arm}-{day}.npz"))
        return str(path)

    return save


@pytest.fixture
def real():
    if not os.environ.get("RECORDINGS"):
        pytest.skip("RECORDINGS does not name a folder of real recordings")
    pytest.importorskip("rosbags")


@pytest.fixture
def jax():
    jax = pytest.importorskip("jax")
    jax.config.update("jax_enable_x64", True)
    yield jax
    jax.config.update("jax_enable_x64", False)


class Torques:
    """Runs the command in this process."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *arguments, code=0):
        result = main([str(argument) for argument in arguments])
        output = self._capsys.readouterr()
        assert result == code, output.err
        return output

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").out)

    def error(self, *arguments):
        message = self(*arguments, code=1).err
        assert message.startswith("error: ")
        assert message.count("\n") == 1
        return message


@pytest.fixture
def torques(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Torques(capsys)


@pytest.fixture(scope="session")
def rclpy():
    rclpy = pytest.importorskip("rclpy")
    rclpy.init(args=[], signal_handler_options=rclpy.signals.SignalHandlerOptions.NO)
    yield rclpy
    rclpy.try_shutdown()


@pytest.fixture
def ros(rclpy, tmp_path):
    from test.ros import Ros

    ros = Ros(tmp_path)
    yield ros
    ros.close()
