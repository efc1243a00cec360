"""Annotate the episodes in parallel, a few at a time, so that memory stays bounded."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

import joblib
import numpy as np

from dense_armor_ros._storage.datasets import Columns, Episode
from dense_armor_ros._tools.annotate.forces import LearnedArm, forces_of
from dense_armor_ros._tools.annotate.trust import Trust
from dense_armor_ros.errors import SettingError

_EPISODES_PER_WORKER = 8  # that are read ahead
_CONNECTING = 10.0  # s


@contextlib.contextmanager
def workers(jobs: int, scheduler: str | None) -> Iterator[joblib.Parallel]:
    """Start so many processes, or connect to a Dask scheduler."""
    with contextlib.ExitStack() as stack:
        if scheduler:
            from distributed import Client

            try:
                stack.enter_context(Client(scheduler, timeout=_CONNECTING))
            except (OSError, ValueError) as error:
                raise SettingError(f"cannot reach the scheduler '{scheduler}': {error}") from None
            stack.enter_context(joblib.parallel_config(backend="dask"))
        yield stack.enter_context(joblib.Parallel(jobs, max_nbytes=None))


class Annotator:
    """A `datasets.Annotate`.

    Attributes:
        trust: For each arm, of the episodes so far.
    """

    def __init__(
        self,
        arms: Sequence[LearnedArm],
        parallel: joblib.Parallel,
        smooth: bool,
        on_done: Callable[[int], None],
    ) -> None:
        """`on_done` is given the number of episodes so far."""
        self._arms = arms
        self._parallel = parallel
        self._smooth = smooth
        self._on_done = on_done
        self.trust = [Trust() for _ in arms]

    def __call__(self, episodes: Iterable[Episode]) -> Iterator[Columns]:
        """Yield each episode's columns, with those of the arms side by side."""
        remaining = iter(episodes)
        at_once = _EPISODES_PER_WORKER * max(joblib.effective_n_jobs(self._parallel.n_jobs), 1)
        done = 0
        while some := list(itertools.islice(remaining, at_once)):
            jobs = (joblib.delayed(forces_of)(self._arms, each, self._smooth) for each in some)
            for episode, by_arm in zip(some, self._parallel(jobs), strict=True):
                for trust, forces in zip(self.trust, by_arm, strict=True):
                    trust.add(episode.name, forces)
                done += 1
                self._on_done(done)
                keys = by_arm[0].columns
                yield {key: np.hstack([each.columns[key] for each in by_arm]) for key in keys}
