"""Count the samples that the stamps show to have been lost."""

from __future__ import annotations

import statistics

_LONG = 1.8  # periods from which a step may have lost a sample
_SHORT = 0.5  # periods below which it is part of a burst
_SLOWER = 1.15  # periods from which the usual step shows a lower rate
_PATIENCE = 20  # steps by which a long one is judged
_MOST = 1000  # steps that may wait to be judged
_SETTLING = 100  # steps after a burst, in which the period is still wrong


class Losses:
    """Judges a long step by the steps that follow it.

    If they are short, samples came late and then in a burst. If they are long too, the driver has
    gone over to a lower rate. Neither loses a sample.

    Attributes:
        count: The samples lost.
    """

    def __init__(self) -> None:
        """Start with none."""
        self.count = 0
        self._period = 0.0
        self._unsettled = 0
        self._steps: list[float] = []

    def add(self, step: float, period: float) -> None:
        """Take a step, and the period up to it, or 0 if that is not known."""
        steps = self._steps
        self._unsettled = self._unsettled - 1
        if steps:
            steps.append(step / self._period)
            in_burst = steps[-1] < _SHORT or steps[-1] > _LONG > steps[-2]  # or just before one
            if len(steps) > _PATIENCE and (not in_burst or len(steps) == _MOST):
                self._judge()
            return
        if self._unsettled < 0:
            self._period = period
        if step > _LONG * self._period > 0.0:
            steps.append(step / self._period)

    def _judge(self) -> None:
        steps = self._steps
        self._steps = []
        if statistics.median(steps) > _SLOWER or len(steps) == _MOST:
            return
        if min(steps) > _SHORT:
            self.count += sum(round(step) - 1 for step in steps if step > _LONG)
            return
        self._unsettled = _SETTLING
        if (lost := round(sum(steps)) - len(steps)) > len(steps):  # beyond the period's error
            self.count += lost
