"""What a simulated arm reports, together with what really happened."""

from __future__ import annotations

import csv
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

_MOVING = 0.1  # rad/s, over all joints


@dataclass
class Log:
    """Arrays have a row for each sample. Times are in seconds.

    Attributes:
        mass: The true load beyond the URDF, in kg.
        changes: When each change of the load starts, and the mass after it.
        pushes: Each force's start and end, and the link on which it acts.
        force: The force on an elastic arm's tip in N, in the tip's axes.
        coulomb: A rigid arm's Coulomb friction in Nm, before any wear.
        announcements: When the cell announces a load, and its mass; -1 if that is unknown.
        faults: When something went wrong with a part, and the kind of event that says so.
        stop: When the driver is down, and for how long. `time` leaves that out; `stamps` has it.
    """

    names: list[str]
    time: np.ndarray
    position: np.ndarray
    velocity: np.ndarray
    effort: np.ndarray
    mass: np.ndarray
    changes: list[tuple[float, float]] = field(default_factory=list)
    pushes: list[tuple[float, float, str]] = field(default_factory=list)
    force: np.ndarray | None = None
    coulomb: np.ndarray | None = None
    announcements: list[tuple[float, float]] = field(default_factory=list)
    faults: list[tuple[float, str]] = field(default_factory=list)
    stop: tuple[float, float] = (np.inf, 0.0)

    @property
    def stamps(self) -> np.ndarray:
        """The time of each sample as the driver gives it."""
        return self.time + self.stop[1] * (self.time > self.stop[0])

    @property
    def announced(self) -> dict[int, float]:
        """The announced masses, by the index of the sample that they come with."""
        return {int(self.time.searchsorted(time)): mass for time, mass in self.announcements}

    def during(self, spans: list[tuple[float, float]]) -> np.ndarray:
        """Tell which samples lie between the start and the end of any of the spans."""
        inside = np.zeros(len(self.time), bool)
        for start, end in spans:
            inside |= (self.time >= start) & (self.time < end)
        return inside

    def moves_again(self, time: float) -> float:
        """Return the first time from this one on at which the arm moves."""
        moving = (self.time >= time) & (np.linalg.norm(self.velocity, axis=1) > _MOVING)
        return self.time[moving][0] if moving.any() else self.time[-1]

    def write_csv(self, path: Path | str) -> Path:
        """Write a recording with the plain header, and the announcements in the column `load`."""
        fields = ("position", "velocity", "effort")
        header = ["time", *(f"{name}/{each}" for each in fields for name in self.names), "load"]
        table = np.c_[self.stamps, self.position, self.velocity, self.effort].round(7).tolist()
        announced = self.announced
        with open(path, "w", newline="") as file:
            rows = ([*row, announced.get(index, "")] for index, row in enumerate(table))
            csv.writer(file).writerows([header, *rows])
        return Path(path)
