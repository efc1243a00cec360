"""The arm and the learner on two hosts: network namespaces, joined by a cable and nothing else."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from dense_armor_ros._storage.checkpoints.archive import read_estimator


def ip(line):
    return subprocess.run(["ip", *line.split()], capture_output=True, text=True, check=True).stdout


@pytest.fixture
def hosts(ros):
    names = [f"torques{os.getpid()}{side}" for side in "ab"]
    with contextlib.ExitStack() as stack:
        for name in names:
            if not shutil.which("ip") or subprocess.run(["ip", "netns", "add", name]).returncode:
                pytest.skip("making network namespaces needs root and iproute2")
            stack.callback(ip, f"netns delete {name}")
        ip(f"link add cable netns {names[0]} type veth peer name cable netns {names[1]}")
        for number, name in enumerate(names, 1):
            ip(f"-n {name} address add 192.0.2.{number}/24 dev cable")
            ip(f"-n {name} link set lo up")
            ip(f"-n {name} link set cable up")
        # The kernel reports the link up to a second later, and Fast DDS looks for links only once.
        ros.until(lambda: all("state UP" in ip(f"-n {name} link show cable") for name in names))
        yield names


def test_the_learner_hears_an_arm_on_another_host(ros, hosts, tmp_path):
    from test.ros import command

    path = tmp_path / "arm.npz"
    nodes = [
        command("synthetic_arm", "/cell", {"rate_hz": 200}),
        command(
            "torque_learner",
            "/cell",
            {"urdf": "topic", "checkpoint": path, "checkpoint_period": 0.25},
        ),
    ]
    with contextlib.ExitStack() as stack:
        for host, node, peer in zip(hosts, nodes, ("192.0.2.2", "192.0.2.1"), strict=True):
            environment = os.environ | {"ROS_STATIC_PEERS": peer}
            process = stack.enter_context(
                subprocess.Popen(["ip", "netns", "exec", host, *node], env=environment)
            )
            stack.callback(process.terminate)
        assert ros.until(lambda: path.exists() and read_estimator(path).learned > 100)
        counters = Path(f"/proc/{process.pid}/net/dev").read_text()
    assert int(counters.partition("cable:")[2].split()[1]) > 100  # packets received
