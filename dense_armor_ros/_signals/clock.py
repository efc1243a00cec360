"""Turn stamps that are zero, repeated, jittered or jump into a time that the filters can use.

This module is compiled.
"""

import math

from dense_armor_ros._signals import LONGEST_STEP
from dense_armor_ros._signals.losses import Losses

_STUCK = 3  # repeats after which a stamp is taken to be stuck
_OUTAGE = 5.0  # s; in a longer gap the driver was off, and no samples were lost


class Clock:
    """Follows the stamps while they advance, and the times of arrival while they do not.

    Attributes:
        time: For the learner. It leaps when the stamps jump back, which restarts the filters.
        elapsed: Seconds since the first sample.
        period: The usual step, or 0 until there has been one.
        longest_gap: The longest step so far.
        losses: Samples that the stamps show to have been lost.
        gaps, jumps, unstamped: Steps too long for the filters; steps back; steps timed by arrival.
    """

    def __init__(self) -> None:
        """Start before the first sample."""
        self.time = self.elapsed = self.period = self.longest_gap = self._same_stamp_for = 0.0
        self.gaps = self.jumps = self.unstamped = 0
        self.losses = Losses()
        self._stamp = self._arrival = math.nan
        self._repeats = self._steps = 0

    def tick(self, stamp: float, arrival: float) -> str | None:
        """Advance to a sample, or return why it has no place in time."""
        step = true_step = stamp - self._stamp
        if 0.0 < step <= LONGEST_STEP:
            self._repeats = 0
            self.losses.add(step, self.period * (self._steps > 10))
            self._measure(step)
        elif not math.isfinite(stamp):
            return "no_time"
        elif math.isnan(step):
            step = true_step = 0.0
        elif stamp == 0.0 or self._stamp == 0.0 or (step == 0.0 and self._repeats >= _STUCK):
            step = true_step = arrival - self._arrival
            if not step > 0.0:
                return "repeated_stamp"
            self.unstamped += 1
            if step <= LONGEST_STEP:
                self._measure(step)
                step = self.period  # arrivals jitter far more than the samples did
            else:
                self.gaps += 1
        elif step == 0.0:
            self._repeats = self._repeats + 1
            self._arrival = arrival
            return "repeated_stamp"
        elif -LONGEST_STEP < step < 0.0:
            return "out_of_order"
        elif step < 0.0:
            self.jumps += 1
            step = 2.0 * LONGEST_STEP
            true_step = self.period
        else:
            self.gaps += 1
            if step < _OUTAGE:
                self.losses.add(step, self.period)
        if step > LONGEST_STEP:  # a driver that starts again may have another rate
            self._steps = 0
        self._same_stamp_for = self._same_stamp_for + true_step if stamp == self._stamp else 0.0
        self._stamp = stamp
        self._arrival = arrival
        self.time += min(step, 2.0 * LONGEST_STEP)
        self.elapsed += true_step
        self.longest_gap = max(self.longest_gap, true_step)
        return None

    @property
    def latest_stamp(self) -> float:
        """The latest sample's stamp. While the stamps are zero or stuck, it still advances."""
        return self._stamp + self._same_stamp_for

    def place(self, stamp: float) -> float:
        """Return the seconds since the first sample for a stamp near the latest, else `elapsed`."""
        offset = stamp - self._stamp
        return self.elapsed + (offset if abs(offset) < LONGEST_STEP else 0.0)

    def _measure(self, step: float) -> None:
        self._steps += 1
        self.period += (step - self.period) / min(self._steps, 50)
