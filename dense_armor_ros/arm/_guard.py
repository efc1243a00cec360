"""Notice that learning has diverged, and bring back the last good state."""

from __future__ import annotations

import math

from dense_armor_ros.arm._estimator import Estimator

_MEMORY = 0.5  # s
_PERIOD = 1.0  # s between snapshots
_LONGEST_STRIDE = 2.0  # times the recent squared error


class Guard:
    """Keeps two snapshots a second apart, and trusts the older. Errors are squared and summed.

    Attributes:
        error, urdf_error: Their recent means.
        rollbacks: How often the last good state has been brought back.
    """

    def __init__(self, estimator: Estimator) -> None:
        """Trust the estimator as it is."""
        self._estimator = estimator
        self.error = self.urdf_error = self._seconds = 0.0
        self.rollbacks = 0
        self.trust()

    def trust(self) -> None:
        """Take the present state as good: it was loaded, or changed on purpose."""
        self._good = self._candidate = self._estimator.fit
        self._good_error, self._age = math.inf, 0.0

    def observe(self, error: float, urdf_error: float, step: float) -> None:
        """Take in the errors of a sample that is about to be learned."""
        if self._seconds < _MEMORY:
            self._seconds += step
        rate = step / self._seconds
        self.error += rate * (error - self.error)
        self.urdf_error += rate * (urdf_error - self.urdf_error)
        self._age += step
        if self._age > _PERIOD and self.error <= max(self.urdf_error, 2.0 * self._good_error):
            self._good, self._candidate = self._candidate, self._estimator.fit
            self._good_error, self._age = min(self.error, self.urdf_error), 0.0

    def check(self, error: float) -> None:
        """Undo a step that moved the model by more than the error that prompted it."""
        if not self._estimator.method.stride <= _LONGEST_STRIDE * (error + self.error + 1.0):
            self.roll_back()

    def roll_back(self) -> None:
        """Bring back the last good state."""
        self._estimator.restore(self._good)
        self._candidate, self._age = self._good, 0.0
        self.rollbacks += 1
