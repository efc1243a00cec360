"""Average samples into ticks, and gather those into a `Block`. This module is compiled."""

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros.arm._model.blocks import BLOCK, TICK, Block, Tick
from dense_armor_ros.arm._model.noise_terms import squared_terms
from dense_armor_ros.arm._signals.motion import Prediction


class BlockBuilder:
    """Takes samples, and now and then returns a block."""

    def __init__(self, speed_limit: Vector) -> None:
        """Start empty."""
        self._speed_limit = speed_limit
        self._ticks: list[Tick] = []
        self._rows: Vector | float = 0.0  # this tick's sums, without its latest sample
        self._targets: Vector | float = 0.0
        self._count = 0
        self._tick_seconds = 0.0
        self._seconds = 0.0
        self._touched = self._averaged = False

    def add(
        self, sample: Prediction, target: Vector, signal: Vector, touched: bool, seconds: float
    ) -> Block | None:
        """Take in one sample."""
        self._touched |= touched
        self._tick_seconds += seconds
        if self._tick_seconds < TICK:
            self._rows += sample.rows
            self._targets += target
            self._count += 1
            return None
        rows = sample.rows
        mean = target
        if self._count:
            share = 1.0 / (self._count + 1)
            rows = share * (self._rows + rows)
            mean = share * (self._targets + mean)
            self._rows = 0.0
            self._targets = 0.0
            self._count = 0
            self._averaged = True
        departures = (sample.rows - rows).T, target - mean
        terms = squared_terms(sample.motion, sample.inertia, self._speed_limit)
        tick = Tick(rows.T, mean, self._tick_seconds, sample, *departures, signal, terms)
        self._ticks.append(tick)
        self._seconds = self._seconds + self._tick_seconds
        self._tick_seconds = 0.0
        return self.close() if self._seconds >= BLOCK else None

    def close(self) -> Block | None:
        """Return the whole ticks so far, if there are any."""
        if not self._ticks:
            return None
        ticks = self._ticks
        departing = self._ticks if self._averaged else []
        rows = np.array([t.rows for t in ticks] + [t.rows_departure for t in departing])
        targets = np.array([t.target for t in ticks] + [t.target_departure for t in departing])
        noise_terms = np.array([t.noise_terms for t in ticks])
        count = len(ticks)
        block = Block(
            rows=rows,
            targets=targets,
            last=[t.last for t in ticks],
            signals=np.array([t.signal for t in ticks]),
            noise_terms=noise_terms,
            seconds=np.array([t.seconds for t in ticks]),
            duration=self._seconds,
            touched=self._touched,
            mean_rows=rows[:count].sum(0) / count,
            mean_target=targets[:count].sum(0) / count,
            mean_noise_terms=noise_terms.sum(0) / count,
        )
        self._ticks = []
        self._seconds = 0.0
        self._touched = False
        self._averaged = False
        return block
