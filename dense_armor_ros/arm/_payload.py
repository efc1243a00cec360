"""Decide when the load has changed, from the innovations and from what the cell announces."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm import _constants as c
from dense_armor_ros.arm._hypotheses import LOAD_SHAPE, Explanation


class Payload(NamedTuple):
    """A load beyond the URDF.

    Attributes:
        mass: In kg; negative if the arm is lighter than its URDF.
        com: The centre of mass in the tip frame, in m; zero for a load under 20 g.
    """

    mass: float
    com: Vector

    @classmethod
    def of(cls, load: Vector) -> Payload:
        """Read it from the mass and the first moment."""
        mass = load.item(0)
        return cls(mass, load[1:4] / mass if abs(mass) >= c.CENTRELESS else np.zeros(3))


class LoadJudge:
    """Lets a jump of the load compete with noise and with a force.

    A steady downward push on the tip is a load, for all that the data can say. It goes into the
    load and not into the arm's parameters, so it leaves no trace when it ends.

    Attributes:
        expected: Seconds for which a change is still expected, and so is no contact.
        weighing: Seconds for which the latest change is still being refined.
        found: Changes that nobody announced.
        mistakes, mistake: Wrong announcements; what was wrong with the latest of them.
    """

    def __init__(self, masses: Vector, lightest: float) -> None:
        """Start with no change expected. `lightest` is the mass with all of the tool taken off."""
        self._light, self._heaviest = c.LIGHT_LOAD * masses.sum(), c.HEAVY_LOAD * masses.sum()
        self._lightest = lightest - self._light
        self.expected = self.weighing = self._odds = self._bias = 0.0
        self._announced: float | None = None
        self.found, self.mistakes, self.mistake = 0, 0, ""

    def expect(self, seconds: float) -> None:
        """Expect a change to any mass, within that time."""
        self.expected, self._announced, self._odds = seconds, None, 0.0

    def announce(self, mass: float | None, present: float) -> None:
        """Expect a change. What the scale is off by at present is not held against the new mass."""
        self._bias = min(max(present - (self._announced or 0.0), -self._light), self._light)
        self.expect(c.ANNOUNCEMENT)
        self._announced = mass

    def is_news(self, mass: float | None) -> bool:
        """Tell whether an announcement is more than the last one again."""
        return mass is None or mass != self._announced

    def compare(self, odds: float | None, activity: float = 1.0) -> None:
        """Carry over a block's odds for a load against any force; None for a quiet block.

        A standing arm shows little of the difference, so it takes its time to believe a load.
        """
        if odds is None:
            self._odds = 0.0
        else:
            most = c.BLOCK_ODDS * max(activity, c.STANDING_ODDS)
            odds = self._odds + min(max(odds, -c.BLOCK_ODDS), most)
            self._odds = min(max(odds, -c.FORCE_ODDS[1]), c.FORCE_ODDS[1])

    def jump(self, window: Explanation, mass: float) -> Vector | None:
        """Return the variance to add to the load, if the window shows that it has changed."""
        change = float(window.cause[0])
        clear = window.log_odds > c.LOAD_ODDS
        possible = mass + change > self._lightest and np.linalg.norm(window.cause) < self._heaviest
        if window.misfit > c.FIT or not possible:
            return None
        if self.expected and self._announced is not None:
            if self._as_announced(mass + change):
                self.expected = 0.0
            elif not clear:
                return None
        elif not (clear and (self.expected or self._odds > c.FORCE_ODDS[0])):
            return None
        elif not self.expected:
            self.found, self._announced = self.found + 1, None
        elif abs(change) > self._light:  # else it may be the model's error, and the load is to come
            self.expected = 0.0
        self.weighing, self._odds = c.WEIGHING, 0.0
        return (LOAD_SHAPE * math.hypot(change, self._light)) ** 2 + (
            window.cause * LOAD_SHAPE
        ) ** 2

    def wait(self, seconds: float, mass: float) -> None:
        """Let time pass, and note an announcement that has not come true."""
        self.weighing = max(self.weighing - seconds, 0.0)
        if (
            self._announced is not None
            and 0.0 < self.expected <= seconds
            and not self._as_announced(mass)
        ):
            self.complain(
                f"the load was announced as {self._announced:.3g} kg, but weighs {mass:.2f} kg, "
                "which is used instead. Announce all of the load beyond the URDF, or -1 if that is "
                "unknown or negative"
            )
            self._announced = None
        self.expected = max(self.expected - seconds, 0.0)

    def complain(self, mistake: str) -> None:
        """Note a wrong announcement."""
        self.mistakes, self.mistake = self.mistakes + 1, mistake

    def _as_announced(self, mass: float) -> bool:
        announced = self._announced or 0.0
        error = min(abs(mass - announced), abs(mass - self._bias - announced))
        return error < c.TOLERANCE * announced + self._light
