"""Reduce a recording to the blocks that the arm's learner learns, and to samples to test on."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dense_armor_ros._blas import Vector
from dense_armor_ros._offline.playback import play
from dense_armor_ros._settings import Settings
from dense_armor_ros._stream.message import Message
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros.arm._internal import TICK, Block, Estimator
from dense_armor_ros.errors import RecordingError


class TrainingBlock(NamedTuple):
    """A block and its weight in learning.

    Attributes:
        load_change, load_variance: What a jump or an announcement added to the load just before.
        estimate: The Kalman filter's parameters after the block.
    """

    block: Block
    weight: float
    load_change: Vector
    load_variance: Vector
    estimate: Vector


class TrainingSet(NamedTuple):
    """The blocks before the split; rows and targets after it; and the estimator of that replay."""

    blocks: list[TrainingBlock]
    test_rows: Vector
    test_targets: Vector
    estimator: Estimator


def training_set(settings: Settings, messages: Sequence[Message], split: float) -> TrainingSet:
    """Replay once. About 50 samples a second are kept to test on."""
    pipeline, tested_at = Pipeline(settings), -math.inf
    test: list[tuple[Vector, Vector]] = []
    blocks: list[TrainingBlock] = []
    last, seen = pipeline.estimator.model, None
    for step in play(pipeline, messages, split):
        estimator = pipeline.estimator
        if estimator.regressor is not last.regressor:  # the learner has started afresh
            last, blocks, test = estimator.model, [], []
        load = estimator.regressor.blocks["load"]
        if estimator.learned_blocks is not seen:
            seen = estimator.learned_blocks
            for block, weight, before, after in seen:
                change = (before.kalman.mean - last.kalman.mean)[load]
                added = (before.kalman.covariance.diagonal() - last.kalman.covariance.diagonal())[
                    load
                ]
                blocks.append(TrainingBlock(block, weight, change, abs(added), after.kalman.mean))
                last = after
        if step.urdf is not None and not step.contact and step.time >= max(split, tested_at + TICK):
            rows = estimator.latest.rows.T
            later_load = (estimator.model.kalman.mean - last.kalman.mean)[load]
            test.append((rows, step.measured - step.urdf - rows[:, load] @ later_load))
            tested_at = step.time
    if not blocks or not test:
        raise RecordingError(f"tune needs samples to learn from before {split:g} s, and more after")
    rows, targets = map(np.concatenate, zip(*test, strict=True))
    return TrainingSet(blocks, rows, targets, estimator)
