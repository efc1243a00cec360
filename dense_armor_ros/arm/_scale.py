"""Notice that the arm is much stronger than its URDF suggests.

Every prior and threshold follows from the effort limits. Those may be placeholders, and the links'
weight, which then stands in for them, says nothing of a gearbox's friction.
"""

from __future__ import annotations

import numpy as np

from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm._features import UNIT

_WINDOW = 0.4  # s of errors to each median
_SPACING = 0.017  # s between those errors
_TRIGGER = 0.4  # of the strength: more than an arm loses to friction
_USUAL = 0.15  # of the strength: what a rough arm loses


class Scale:
    """Compares the URDF's error in the first motion with each joint's strength.

    Attributes:
        needed: Higher strengths, once the error has shown the present ones to be too low.
    """

    def __init__(self, strength: Vector) -> None:
        """Start with no error seen."""
        self._strength = strength
        self.needed: Vector | None = None
        self._errors: list[Vector] = []
        self._latest = 0.0

    def observe(self, urdf_error: Vector, seconds: float) -> None:
        """Take an error in nominal errors, after that many seconds of motion."""
        if seconds < self._latest + _SPACING:
            return
        self._errors.append(abs(urdf_error))
        if seconds // _WINDOW > self._latest // _WINDOW and len(self._errors) > 4:
            share = UNIT * np.median(self._errors, axis=0)
            self._errors.clear()
            if share.max() > _TRIGGER:
                self.needed = self._strength * np.maximum(share / _USUAL, 1.0)
        self._latest = seconds
