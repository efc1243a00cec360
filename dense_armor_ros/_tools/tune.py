"""Rank many hyper-parameters by running the arm's own learning steps on a recording."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.declare import Spec, specs
from dense_armor_ros._common.message import Message
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._tools.replay.playback import play
from dense_armor_ros.arm._internal import (
    TrainingSet,
)
from dense_armor_ros.errors import RecordingError
from dense_armor_ros.optim import Optimizer, RecursiveLeastSquares

_DECADES = 1.3  # each way from the present value


def training_set(settings: Settings, messages: Sequence[Message], split: float) -> TrainingSet:
    """Replay once: learn up to the split, and test on what follows."""
    pipeline = Pipeline(settings)
    data = TrainingSet(pipeline.estimator)
    for step in play(pipeline, messages, split):
        if not data.is_of(pipeline.estimator):
            data = TrainingSet(pipeline.estimator)
        data.add_learned()
        if step.urdf is not None and not step.contact and step.time >= split:
            data.add_test(step.time, step.measured - step.urdf)
    if not data.is_complete:
        raise RecordingError(f"tune needs samples to learn from before {split:g} s, and more after")
    return data


def rank(
    optimizer: Optimizer,
    data: TrainingSet,
    trials: int,
    advance: Callable[[float], None] = lambda _: None,
) -> list[Optimizer]:
    """Draw settings around the optimizer's own, and return those that stay finite, best first."""
    rng = np.random.default_rng(0)
    drawn = {
        name: _draw(spec, getattr(optimizer, name), trials, rng)
        for name, spec in specs(optimizer).items()
        if getattr(optimizer, name)  # what is switched off stays off
    }
    candidates: list[Any] = [
        dataclasses.replace(optimizer, **{name: values[i] for name, values in drawn.items()})
        for i in range(trials)
    ]
    if isinstance(optimizer, RecursiveLeastSquares):
        learned = []
        for rls in candidates:
            learned.append(data.filtered(rls))
            advance(len(learned) / trials)
    else:
        learned = list(data.descended(optimizer, drawn))
    errors = data.errors(np.array(learned))
    return [candidates[i] for i in np.argsort(errors) if np.isfinite(errors[i])]


def _draw(spec: Spec, value: float, count: int, rng: np.random.Generator) -> Vector:
    """Draw evenly in the logarithm of the distance to the bound that matters, to two digits."""
    decay = 1 in (spec.below, spec.at_most)
    bound = 1.0 if decay else spec.above or 0.0
    most = 0.9 if decay else spec.at_most or np.inf
    distances = (abs(value - bound) or 1e-3) * 10 ** rng.uniform(-_DECADES, _DECADES, count)
    rounded = np.array([float(f"{min(distance, most):.2g}") for distance in distances])
    return np.array([float(f"{x:.12g}") for x in (bound - rounded if decay else bound + rounded)])
