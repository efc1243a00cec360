"""Learn an arm from a sample of a data set's episodes, and check its set-up.

A learner takes its first motion to be free. Episodes are not, so it gets the freest ones first.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.optimize import nnls

from dense_armor_ros._storage.datasets import DataSet, Episode
from dense_armor_ros._stream.diagnostics.problems import stream_problems
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._tools.annotate.arms import Arm
from dense_armor_ros.errors import RecordingError

_MOST_EPISODES = 40  # that are looked at, spread evenly over the data set
_LONGEST = 60.0  # s of each that are used
_ENOUGH = 240.0  # s, beyond which more episodes teach little
_PAUSE = 1.0  # s between two episodes, so that the learner takes them as two runs
_HIGH = 95  # percent: a contact in any part of an episode must count
_SMOOTHING = 0.3  # s, over which the errors of the acceleration at a low rate cancel
_POINTS = 200  # of an episode, at which its residual is taken


def sample_of(data: DataSet) -> list[Episode]:
    """Return a bounded number of episodes, each of bounded length."""
    wanted = set(np.linspace(0, data.count - 1, _MOST_EPISODES).round().astype(int).tolist())
    sample = []
    for episode in data.episodes(wanted):
        kept = episode.time - episode.time[:1] < _LONGEST
        arrays = (None if each is None else each[kept] for each in episode[1:])
        if kept.sum() > 2:
            sample.append(Episode(episode.name, *arrays))  # type: ignore[arg-type]
    if not sample:
        raise RecordingError("the data set has no episode of more than two frames")
    return sample


def learned(arm: Arm, sample: Sequence[Episode], settings: Settings, load: Path | None) -> Pipeline:
    """Return the arm's learner. Raise RecordingError if its forces would be wrong."""
    pipeline = Pipeline(settings.changed({"learning": load is None}), load=load)
    residuals = [_residual(arm, episode, pipeline) for episode in sample]
    start = 0.0
    usable = 0
    is_checked = False
    for place in np.argsort(residuals, kind="stable"):
        if start > _ENOUGH:
            break
        for message in arm.messages(sample[place], start):
            if pipeline.predict(message) is not None:
                usable += pipeline.learn()
        pipeline.estimator.flush()
        pipeline.estimator.expect_no_change()
        start += np.ptp(sample[place].time) + _PAUSE
        if not is_checked and pipeline.setup.check_is_due:  # before forces can look like a misfit
            is_checked = pipeline.check_setup()
    if not is_checked:
        pipeline.check_setup()
    faults = [finding.message for finding in pipeline.findings() if finding.spoils_model]
    if faults:
        raise RecordingError(f"{'; '.join(faults)}. Parameters go into a file for --params")
    if not (usable if load else pipeline.counts["learned"]):
        causes = "; ".join(text for _, text in stream_problems(pipeline, pipeline.counts))
        raise RecordingError(f"no frame is of use: {causes or dict(pipeline.counts)}")
    if not load:  # the episode that happens to be learned last may end with a part
        pipeline.estimator.release_part()
    return pipeline


def _residual(arm: Arm, episode: Episode, pipeline: Pipeline) -> float:
    """Return the 95th percentile of what neither the URDF nor any friction and rotor explains.

    Those must not be negative, or they would explain a hand that leads the arm.
    """
    robot = pipeline.estimator.robot
    time = episode.time
    position = episode.position[:, arm.columns.position]
    effort = episode.effort[:, arm.columns.effort] * [pipeline.input.scales[j] for j in robot.names]
    if not (np.isfinite([position, effort]).all() and (np.diff(time) > 0.0).all()):
        return np.inf
    velocity = np.gradient(position, time, axis=0)
    acceleration = np.gradient(velocity, time, axis=0)
    width = round(_SMOOTHING / np.median(np.diff(time))) | 1
    signals = np.array([effort, np.sign(velocity), velocity, acceleration])
    some = np.s_[:: -(-len(time) // _POINTS)]
    smoothed = uniform_filter1d(signals, width, axis=1)[:, some]
    states = zip(position[some], *smoothed[2:], strict=True)
    residual = smoothed[0] - [robot.torque(*state).copy() for state in states]
    joints = zip(smoothed[1:].T, residual.T, strict=True)
    left = np.array([own - drive @ nnls(drive, own)[0] for drive, own in joints]).T
    return float(np.percentile(np.linalg.norm(left / robot.nominal_error**0.5, axis=1), _HIGH))
