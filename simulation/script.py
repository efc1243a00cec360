"""Write the script of a production cell, move by move, and keep the truth about it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import mujoco
import numpy as np

from simulation.arms import STEP, Arm, chain_model, least_jerk
from simulation.elastic import Script, simulate
from simulation.log import Log

UP = np.array([0.0, 0.0, 1.0])
_NIGHT = 43200.0  # s


class Cell:
    """An elastic arm with a tool that its URDF lacks, between a pick and a place station.

    Attributes:
        override: The speed, as a share of the usual one.
        night: When twelve hours pass between two samples.
    """

    def __init__(self, arm: Arm, rng: np.random.Generator) -> None:
        """Draw the tool and the stations, and stand for a second."""
        self.arm = arm
        self.rng = rng
        self.override = 1.0
        self.home = np.array(arm.home, float)
        self.rated_force = 9.81 * arm.rated_load
        self.tool = arm.rated_load * rng.uniform(0.1, 0.35)
        self._rows = [self.home[None]]
        self.now = STEP
        self._mass = [(0.0, self.tool)]
        self.warmth = [(0.0, 0.0)]
        self.wear = [(0.0, 1.0)]
        self._forces: list[tuple[float, float, float, np.ndarray]] = []  # start, end, ramp, N
        self._announcements: list[tuple[float, float]] = []
        self.faults: list[tuple[float, str]] = []
        self.night = np.inf
        reach = np.r_[0.0, 0.25, 0.25, [0.4] * (len(self.home) - 3)]
        self.pick, self.place = (
            self.home + rng.uniform(-reach, reach) + side * np.eye(len(reach))[0]
            for side in (0.7, -0.7)
        )
        self._model = chain_model(arm)
        self.wait(1.0)

    @property
    def here(self) -> np.ndarray:
        """The pose at the end of the script so far."""
        return self._rows[-1][-1]

    def wait(self, seconds: float) -> None:
        """Stand still."""
        self._add(np.tile(self.here, (round(seconds / STEP), 1)))

    def go(self, goal: np.ndarray, seconds: float = 0.0, stop: float = 0.0) -> None:
        """Move with least jerk; with `stop`, brake from half way within that many seconds."""
        done = least_jerk(seconds or max(0.6, 1.4 * np.abs(goal - self.here).max()) / self.override)
        if stop:
            done = done[: len(done) // 2]
            braking = (done[-1] - done[-2]) * np.linspace(1, 0, round(stop / STEP))
            done = np.r_[done, done[-1] + np.cumsum(braking)]
        self._add(self.here + np.outer(done, goal - self.here))

    def shifted(self, metres: np.ndarray) -> np.ndarray:
        """Return the pose in which the tip has moved by about so much."""
        model = self._model
        jacobian = np.zeros((6, len(self.home)))
        data = mujoco.MjData(model)
        data.qpos[:] = self.here
        mujoco.mj_forward(model, data)
        mujoco.mj_jacBody(model, data, jacobian[:3], jacobian[3:], model.body("part").id)
        return self.here + np.linalg.pinv(jacobian, rcond=0.02) @ np.r_[metres, 0, 0, 0]

    def push(self, force: np.ndarray, seconds: float, ramp: float, after: float = 0.0) -> None:
        """Let a force act on the tool, from `after` seconds on. It rises for `ramp` seconds."""
        self._forces.append((self.now + after, self.now + after + seconds, ramp, force))

    def hold(
        self, part: float, announced: float | None = None, after: float = 0.0, within: float = 0.1
    ) -> None:
        """Change what the tool holds to `part` kg, and announce that it holds `announced` kg."""
        start = self.now + after
        self._mass += [(start, self._mass[-1][1]), (start + within, self.tool + part)]
        if announced is not None:
            self._announcements.append((self.now - 0.05, self.tool + announced))

    def cycle(self, *work: Callable[[], object]) -> None:
        """Visit both stations. `work` happens at the first, on the way, and at the second."""
        first, on_the_way, second = (*work, *[lambda: None] * 3)[:3]
        for station, at_station in ((self.pick, first), (self.place, second)):
            self.go(station)
            self.go(self.shifted(-0.06 * UP))
            self.wait(0.3)
            at_station()
            self.wait(0.3)
            self.go(station)
            if station is self.pick:
                on_the_way()
        self.go(self.home)
        self.wait(self.rng.uniform(0.2, 1.5))

    def work_until(self, time: float) -> None:
        """Do plain cycles."""
        while self.now < time:
            self.cycle()

    def run(self, rate: int) -> Log:
        """Simulate the script, and report at that rate in Hz."""
        path = np.concatenate(self._rows)
        time = np.arange(len(path)) * STEP
        force = np.zeros((len(path), 3))
        for start, end, ramp, newtons in self._forces:
            share = np.minimum((time - start) / ramp, (end - time) / 0.1)
            force += np.outer(np.clip(share, 0, 1), newtons)
        script = Script(path, force, self._mass, self.warmth, self.wear)
        starts = self._mass[1::2]
        ends = self._mass[2::2]
        return replace(
            simulate(self.arm, script, rate, self.rng),
            changes=[(start[0], end[1]) for start, end in zip(starts, ends, strict=True)],
            pushes=[(start, end, self.arm.tip) for start, end, *_ in self._forces],
            announcements=self._announcements,
            faults=self.faults,
            stop=(self.night, _NIGHT),
        )

    def _add(self, rows: np.ndarray) -> None:
        self._rows.append(rows)
        self.now += len(rows) * STEP
