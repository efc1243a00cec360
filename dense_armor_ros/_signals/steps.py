"""Recover the arm's own time step from stamps that were taken on arrival.

With the usual period T, the stamped step s, the joints' travel d and their velocity v:

    step = T + b (s - T),    b = E[(s - T) (d.v - T v.v)] / E[(s - T)² v.v]

So the stamps' jitter is believed as far as the travel has gone along with it. A scalar Kalman
update then corrects that step by this sample's own measurement of it, d.v / v.v.
This module is compiled.
"""

from dense_armor_ros._common.blas import Vector

_MEMORY = 200  # samples: enough to give the period to 1% under a jitter of two periods
_ROUNDING = 0.001  # of the period: stamps with less jitter than this are passed on unchanged
_SHORTEST_STEP = 0.2  # of the period: bounds what a wrong step can do to a derivative
_VELOCITY_NOISE = 0.01  # rad/s or m/s: slower travel tells nothing about time


class StepEstimator:
    """Keeps the running means of the equation above."""

    def __init__(self) -> None:
        """Start with no step seen."""
        self._count = 0
        self._period = self._jitter = self._jitter_at_speed = self._shared = self._scatter = 0.0

    def step(self, stamped: float, travel: Vector, before: Vector, after: Vector | None) -> float:
        """Return the step, given the velocity before it and, if that is measured, after it."""
        self._count += self._count < _MEMORY
        rate = 1.0 / self._count
        self._period += rate * (stamped - self._period)
        period = self._period
        jitter = stamped - self._period
        self._jitter += rate * (jitter * jitter - self._jitter)
        if self._jitter < (_ROUNDING * period) ** 2:
            return stamped

        speed = along = distance = 0.0  # v.v, d.v and d.d
        for j in range(len(travel)):
            velocity = before[j] if after is None else 0.5 * (before[j] + after[j])
            speed += velocity * velocity
            along += travel[j] * velocity
            distance += travel[j] * travel[j]
        self._jitter_at_speed += rate * (speed * jitter * jitter - self._jitter_at_speed)
        self._shared += rate * (jitter * (along - speed * period) - self._shared)
        believed = self._shared / (self._jitter_at_speed + _VELOCITY_NOISE**2 * self._jitter)
        step = period + min(max(believed, 0.0), 1.0) * jitter
        if after is not None and len(travel) > 1:
            across = distance - along * along / (speed + 1e-30)
            self._scatter += rate * (across - self._scatter)
            variance = (stamped - step) ** 2 + max(1.0 - believed, 0.0) * self._jitter
            noise = abs(self._scatter) + (_VELOCITY_NOISE * period) ** 2
            step += variance * (along - speed * step) / (variance * speed + noise)
        return max(step, _SHORTEST_STEP * period)
