"""Spread a block's work over the samples that follow it, so that none of them is late."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from dense_armor_ros.arm._constants import OWN_WORK, STAGE

Stages = Iterator[None]
"""Work that yields between its stages, when the model may be read but not changed."""


def complete(stages: Stages) -> None:
    """Do all of the work now."""
    for _ in stages:
        pass


class Backlog:
    """Holds one block's work. It goes by the samples' time, and never by the wall clock.

    Attributes:
        stages: The work that is waiting, if any. While it runs it is not there, so that a signal
            handler which saves the model does not run it a second time.
    """

    def __init__(self) -> None:
        """Start with none."""
        self.stages: Stages | None = None

    def start(self, stages: Stages) -> None:
        """Take new work, once the old is done."""
        self.finish()
        self.stages = stages

    def advance(self, step: float, tested: bool) -> None:
        """Fill half a time step, or at least one stage. A contact test has taken one of them."""
        if stages := self.stages:
            self.stages = None
            with contextlib.suppress(StopIteration):
                for _ in range(max(int((step / 2 - OWN_WORK) / STAGE), 1) - tested):
                    next(stages)
                self.stages = stages

    def finish(self) -> None:
        """Do the rest. That must come before anything else changes or copies the model."""
        stages, self.stages = self.stages, None
        if stages:
            complete(stages)
