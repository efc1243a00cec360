"""Reduce a recording to the rows and targets that its optimizer would be given."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dense_armor_ros._cli.playback import play
from dense_armor_ros._robot.model import Vector
from dense_armor_ros._settings import Settings
from dense_armor_ros._stream.message import Message
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros.arm._methods import BATCH, INDEPENDENT
from dense_armor_ros.errors import RecordingError
from dense_armor_ros.optim import RecursiveLeastSquares


class Lessons(NamedTuple):
    """Samples to learn from, in nominal errors, and samples to be tested on, in Nm.

    Rows are samples by joints by weights. `shares` is each sample's weight for least squares.
    """

    rows: Vector
    targets: Vector
    shares: Vector
    test_rows: Vector
    test_targets: Vector


def collect_lessons(settings: Settings, messages: Sequence[Message], split: float) -> Lessons:
    """Replay once, and keep about 50 samples a second. Those that were not learned are left out."""
    pipeline = Pipeline(settings)
    train: list[tuple[Vector, Vector, float]] = []
    test, last, learned, features = [], -math.inf, 0, pipeline.learner._features
    for step in play(pipeline, messages, split):
        was_learned, learned = pipeline.counts["learned"] > learned, pipeline.counts["learned"]
        if step.urdf is None or step.time - last < BATCH:
            continue
        if features is not pipeline.learner._features:  # it has started again, at another scale
            train.clear()
        estimator, features = pipeline.learner._estimator, pipeline.learner._features
        rows, target = (estimator.method.axes @ features.matrix).T, step.measured - step.urdf
        if step.time >= split:
            test.append((rows, target))
        elif was_learned:
            share = min((step.time - last) / INDEPENDENT, 1.0)
            train.append((rows / features.unit[:, None], target / features.unit, share))
        else:
            continue
        last = step.time
    if not train or not test:
        raise RecordingError(f"tune needs samples to learn from before {split:g} s, and more after")

    lessons = Lessons(
        *map(np.array, zip(*train, strict=True)), *map(np.array, zip(*test, strict=True))
    )
    if isinstance(settings.chosen, RecursiveLeastSquares):
        # The replay has widened the prior of friction; here it is that wide from the start.
        widened = features.widened(pipeline.learner._trainer.roughness)
        axes = estimator.method.axes / features.prior * widened
        root = np.linalg.cholesky(axes @ axes.T)
        return lessons._replace(rows=lessons.rows @ root, test_rows=lessons.test_rows @ root)
    return lessons
