"""Test the reported velocity against the positions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.findings import Finding, among
from dense_armor_ros._common.text import listed
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._signals import LONGEST_STEP, Mean
from dense_armor_ros._signals.means import Means

_SHARE = 0.1  # of the speed, by which a sound velocity may be off
_LAG = 0.05  # s by which a driver's filter may delay it
_NOISE = 0.03  # rad/s or m/s
_VERDICT = 3.5  # windows; a late stamp or a jump spoils two
_ALIKE = 0.9  # squared correlation
_SIDES = np.array([[1.0], [-1.0]])
_UNITS = {"in degrees": 180 / np.pi, "in rpm": 30 / np.pi, "negated": -1.0}


class VelocityCheck:
    """Two CUSUM tests for each joint: that its velocity is too large, and that it is too small.

    Between two windows, with the position's slope d and the mean reported velocity v,

        score = max(0, score + min(±(v - d) sign(d) / slack - 1, 1))

    A joint that fails is given the velocity c |v| sign(d), with c fitted by least squares. That
    mends any unit, factor or sign, and lags less than the slope. It is then tested in its turn.

    Attributes:
        failures: How often each joint has failed: as reported, and then as corrected.
        verdicts: Windows in which any has.
        factor: Each joint's c.
        agreed: Windows in which the arm moved and no joint was in doubt.
    """

    def __init__(self, robot: Robot) -> None:
        """Start with no doubt."""
        size = robot.size
        self.failures = np.zeros(size, int)
        self.factor = np.ones(size)
        self.verdicts = self.agreed = 0
        self._means = Means(robot, robot.size)
        self._scores = np.zeros((2, size))
        self._slope = np.zeros(size)
        self._last: Mean | None = None
        self._latest: tuple[float, Vector, Vector]
        self._products: Any = 0.0  # of v, |v|, d, |d| and d - v, since the doubt began

    def add(self, time: float, position: Vector, velocity: Vector) -> bool:
        """Take a sample, and tell whether it ended a window."""
        self._latest = time, position, velocity
        if mean := self._means.add(time, position, velocity):
            last = self._last
            self._last = mean
            if last and mean.follows:
                self._test(*self._compare(last, *mean[:3]))
        return mean is not None

    def doubts(self) -> bool:
        """Tell whether any joint is suspect, up to the latest sample."""
        if not self._last or self._latest[0] - self._last.time > LONGEST_STEP:
            return False
        return bool(self._scores.any() or self._compare(self._last, *self._latest)[2].max() > 0.0)

    def _compare(
        self, last: Mean, time: float, position: Vector, velocity: Vector
    ) -> tuple[Vector, Vector, Vector]:
        """Return v and d since a window, and what they add to the scores."""
        step = time - last.time
        reported = 0.5 * (velocity + last.value)
        slope = (position - last.position) / step
        speed = abs(slope)
        along = reported * np.copysign(1.0, slope)
        if self.verdicts:
            along = np.where(self.failures, self.factor * abs(reported), along)
        slack = _NOISE + _SHARE * speed + abs(slope - self._slope) * (_LAG / step)
        return reported, slope, np.minimum(_SIDES * ((along - speed) / slack), 2.0) - 1.0

    def _test(self, reported: Vector, slope: Vector, gains: Vector) -> None:
        speed = abs(slope)
        self._slope = slope
        self._scores = scores = np.maximum(self._scores + gains, 0.0)
        doubt = scores.max()
        self.agreed += not doubt and speed.max() > 2 * _NOISE
        if not (doubt or self.verdicts):
            self._products = 0.0
            return

        signals = np.concatenate((reported, abs(reported), slope, speed, slope - reported))
        self._products += np.outer(signals, signals)
        size = len(slope)
        shared = self._products.diagonal(2 * size)[size : 2 * size]
        self.factor = shared / (self._products.diagonal()[:size] + 1e-12)
        if doubt > _VERDICT:
            failed = (scores > _VERDICT).any(axis=0)
            self.failures += failed
            self.verdicts = self.verdicts + 1
            scores[:, failed] = 0.0

    def findings(self, names: Sequence[str]) -> Iterator[Finding]:
        """Say which joints' velocity is wrong, and how."""
        if not self.verdicts:
            return
        size = len(self.failures)
        products = self._products
        power = products.diagonal() + 1e-12
        alike = products**2 > _ALIKE * np.outer(power, power)
        faults = defaultdict(list)
        coupled = []
        for joint in np.flatnonzero(self.failures).tolist():
            slope, speed, surplus = joint + size * np.arange(2, 5)
            factor = products[joint, slope] / power[slope]
            leaders = [other for other in range(size) if other != joint and alike[surplus, other]]
            if alike[joint, slope] or not products[joint, joint]:
                units = (unit for unit, ratio in _UNITS.items() if abs(factor / ratio - 1) < _SHARE)
                faults[next(units, f"{factor:.1f} times its slope")].append(names[joint])
            elif alike[joint, speed]:
                faults["without a sign"].append(names[joint])
            elif leaders:
                coupled.append(f"{names[joint]} moves with {names[leaders[0]]}")
            else:
                faults["unrelated to it"].append(names[joint])
        if faults:
            how = "; ".join(
                f"{fault} on {among(joints, names)}" for fault, joints in faults.items()
            )
            yield Finding(
                "velocity",
                f"velocity disagrees with position ({how}), so one derived from position "
                "takes its place: have the driver report rad/s or m/s",
            )
        if coupled:
            yield Finding(
                "misfit",
                f"the position of {listed(coupled)}, and its velocity does not, which fits no "
                "model of this URDF: have the driver report each joint's own position",
            )
