"""Reduce a recording to the rows and targets that its optimizer would be given."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dense_armor_ros._offline.playback import play
from dense_armor_ros._robot.model import Vector
from dense_armor_ros._settings import Settings
from dense_armor_ros._stream.message import Message
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros.arm._constants import CORRELATION, TICK
from dense_armor_ros.arm._prior import prior
from dense_armor_ros.errors import RecordingError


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
    pipeline, blocks, test, last = Pipeline(settings), [], [], -math.inf
    for step in play(pipeline, messages, split):
        estimator = pipeline.estimator
        estimator.on_learned = lambda block, _: blocks.append(
            (block, pipeline.estimator.model.kalman.mean)
        )
        if step.urdf is not None and step.time >= max(split, last + TICK):
            test.append((estimator.latest.rows.T, step.measured - step.urdf))
            last = step.time
    blocks = [(block, mean) for block, mean in blocks if len(mean) == estimator.regressor.size]
    if not blocks or not test:
        raise RecordingError(f"tune needs samples to learn from before {split:g} s, and more after")

    # The load is the Kalman filter's whatever the setting, so it is taken off the targets.
    size, descent, regressor = estimator.regressor.learnable, estimator.descent, estimator.regressor
    axes = descent.axes if descent else np.diag(prior(regressor)[0][:size])
    unit = descent.unit if descent else regressor.unit
    rows = np.concatenate([block.rows[: len(block.last)] for block, _ in blocks])
    targets = [(b.targets - b.rows[..., size:] @ mean[size:])[: len(b.last)] for b, mean in blocks]
    test_rows, test_targets = map(np.array, zip(*test, strict=True))
    return Lessons(
        rows[..., :size] @ axes.T / unit[:, None],
        np.concatenate(targets) / unit,
        np.minimum(np.concatenate([block.seconds for block, _ in blocks]) / CORRELATION, 1.0),
        test_rows[..., :size] @ axes.T,
        test_targets - test_rows[..., size:] @ estimator.parameters[size:],
    )
