"""How far the residual strays when nothing touches the arm."""

from __future__ import annotations

import numpy as np

from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm._blend import blend

_FIRST_GUESS = 3.0  # nominal errors
_SETTLING = 0.6  # s of residuals before the spread is trusted
_MEMORY_MOVING, _MEMORY_STILL = 8.0, 2.0  # s
_CLIP, _CLIP_STILL = 16.0, 5.0  # variances
_LEAST = 1e-4  # squared nominal errors; lets a spread of zero grow


class Spread:
    """The mean square of the residual and of the smoothed residual, as two rows.

    A standing arm is much quieter than a moving one, so each has its own figure. That of the
    standing arm starts from the moving arm's at each stop, since the model may be off in that pose.

    Attributes:
        raw, smoothed: The rows that apply now, in squared nominal errors.
        settled: Whether they have been measured, and are no longer a guess.
        moving: Both rows for the moving arm.
        seconds: How long the moving arm has been watched.
        still: Whether the standing arm's figure applies.
    """

    def __init__(self, size: int) -> None:
        """Start from a wide guess."""
        self.settled = False
        self.restore(np.full((2, size), _FIRST_GUESS**2), 0.0)

    def restore(self, moving: Vector, seconds: float) -> None:
        """Go on from a stored figure."""
        self.moving, self.seconds = np.array(moving), seconds
        self._use(self.moving, still=False)

    def select(self, still: bool) -> None:
        """Switch between the standing and the moving arm's figure."""
        if still != self.still:
            self._use(self.moving.copy() if still else self.moving, still)

    def update(self, squares: Vector, step: float, unusual: bool) -> None:
        """Take in a sample's two rows of squares, flattened. The memory grows over time."""
        if self.settled and (self.still or unusual):  # the onset of a touch must not widen it
            squares = np.minimum(
                squares, (_CLIP_STILL if self.still else _CLIP) * self._flat + _LEAST
            )
        if self.still:
            self._still_seconds += step
            memory = min(0.2 * self._still_seconds, _MEMORY_STILL)
        else:
            self.seconds += step
            memory = min(0.5 * self.seconds, _MEMORY_MOVING)
        blend(self._flat, squares, step / (memory + step + 0.03))
        self.settled = self.seconds > _SETTLING or self._still_seconds > _SETTLING

    def _use(self, variance: Vector, still: bool) -> None:
        self.raw, self.smoothed = variance
        self._flat, self.still, self._still_seconds = variance.reshape(-1), still, 0.0
        self.settled = self.seconds > _SETTLING
