"""Recordings: the real ones, in the folder that RECORDINGS names, and simulated ones."""

import csv
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.message import Message
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._storage.params_file import read_params
from dense_armor_ros._storage.recordings import read_recording
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros.datasets import SyntheticArm


class Recording(NamedTuple):
    """A file, the time at which to freeze, and the URDF and parameter file beside it, if any."""

    file: str
    freeze: float = 0.0
    urdf: str = ""
    params: str = ""

    @property
    def path(self) -> Path:
        """Where the file is."""
        return Path(os.environ["RECORDINGS"], self.file)

    @property
    def at_hand(self) -> bool:
        """Whether the file is on this computer."""
        return bool(os.environ.get("RECORDINGS")) and self.path.exists()

    def settings(self, optimizer: str = "rls") -> Settings:
        """Return the defaults, with this arm's URDF."""
        urdf = str(self.path.with_name(self.urdf)) if self.urdf else "panda"
        given = read_params(self.path.with_name(self.params)) if self.params else {}
        return Settings(optimizer, urdf=urdf).changed(given)

    def messages(self) -> list[Message]:
        """Read the file."""
        joints = Urdf(self.settings().urdf).arm_joints
        return [message for message, _ in read_recording(self.path, joints)]


BAG = Recording("panda-bag-30hz", 16.0)
PANDA_50HZ = Recording("panda-1khz/excitation-50hz.csv", 14.0)
PANDA_1KHZ = Recording("panda-1khz/excitation.csv", 14.0)
TX40 = Recording("staubli-tx40/excitation.csv", 6.0, "tx40.urdf")
TOUCHES = [Recording(f"panda-touches/{name}.csv") for name in ("firm", "medium", "light")]
UR3_CYCLES = Recording("ur3/cycles.bag", 32.0, "ur3.urdf", "arm.yaml")
UR3_STICTION = Recording("ur3/stiction.bag", 0.0, "ur3.urdf", "arm.yaml")
UR3E = Recording("ur3e-rtde/work.csv", 23.0, "ur3e.urdf", "arm.yaml")
GEN3_SENSOR = Recording("kinova-gen3/sensor.csv", 3.3, "gen3.urdf")
GEN3_CURRENT = Recording("kinova-gen3/current.csv", 3.3, "gen3.urdf")


def write_csv(path: Path, arm: SyntheticArm) -> Path:
    """Write a simulated arm's stream with the plain header."""
    fields = ("position", "velocity", "effort")
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["time", *(f"{j}/{field}" for field in fields for j in arm.joint_names)])
        writer.writerows([r.time, *np.ravel(r[1:4]).tolist()] for r in arm.readings())
    return path
