"""The real arms' logs, and the checkpoints of released versions."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import recordings as logs
from benchmarks.contact import by_learner
from benchmarks.recordings import Recording
from benchmarks.scorecard.case import HONEST, NONE, Case, Figures, Target, onsets, replay
from dense_armor_ros._storage.checkpoints.archive import write_state
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._tools.replay.playback import play

_LARGEST_ERRORS = {  # Nm. The last four are 3% over those of version 0.1.0
    logs.BAG: 0.328,
    logs.PANDA_50HZ: 0.406,
    logs.PANDA_1KHZ: 0.374,
    logs.TX40: 2.99,
    logs.UR3_CYCLES: 0.922,
    logs.UR3E: 0.708,
    logs.GEN3_SENSOR: 0.708,
    logs.GEN3_CURRENT: 2.39,
}
# The error in Nm that each checkpoint gave in the version that wrote it.
_RELEASED = {
    "format-1-panda-rls": 0.477,
    "format-1-panda-adam": 0.624,
    "format-1-tx40-rls": 3.434,
    "format-2-panda-rls": 0.420,
    "format-2-panda-adam": 0.490,
    "format-2-tx40-rls": 3.475,
    "format-3-panda-rls": 0.420,
    "format-3-panda-adam": 0.490,
    "format-3-tx40-rls": 3.478,
    "format-4-panda-rls": 0.408,
    "format-4-panda-adam": 0.464,
    "format-4-tx40-rls": 3.475,
}


def _sound_arm(recording: Recording) -> Figures:
    """Replay frozen for the error, and live for the alarms."""
    samples = recording.messages()
    settings = recording.settings()
    frozen, live = (replay(Pipeline(settings), samples, at) for at in (recording.freeze, None))
    return {
        "frozen_rmse": frozen.summary["rmse"],
        "urdf_rmse": frozen.summary["urdf_rmse"],
        "in_2_sigma": frozen.summary["within_2_stddev"],
        "contacts": live.summary["contacts"],
        "wear": sum(event.kind == "wear" for event in live.summary["events"]),
        "findings": sum(finding.spoils_model for finding in live.pipeline.findings()),
    }


def _stiction() -> Figures:
    """Count the contacts while the arm first stands. Those on later spikes may be real."""
    recording = logs.UR3_STICTION
    events = replay(Pipeline(recording.settings()), recording.messages()).summary["contact_events"]
    return {"early_contacts": sum(event["start"] < 4 for event in events), "contacts": len(events)}


def _new_run() -> Figures:
    """Learn from one log of the UR3, and predict its other one frozen."""
    pipeline = Pipeline(logs.UR3_CYCLES.settings())
    replay(pipeline, logs.UR3_CYCLES.messages())
    with tempfile.TemporaryDirectory() as folder:
        write_state(pipeline.state(), path := Path(folder, "arm.npz"))
        loaded = Pipeline(logs.UR3_STICTION.settings(), load=path)
    summary = replay(loaded, logs.UR3_STICTION.messages(), 0.0).summary
    return {"frozen_rmse": summary["rmse"], "in_2_sigma": summary["within_2_stddev"]}


def _cold_starts(recording: Recording) -> Figures:
    """Start the learner afresh at ten places, and count the contacts in 8 s from each."""
    samples = recording.messages()
    contacts = 0
    for first in samples[: len(samples) * 3 // 4 : len(samples) * 3 // 40][:10]:
        part = [each for each in samples if 0.0 <= each.stamp - first.stamp < 8.0]
        flags = [bool(step.contact) for step in play(Pipeline(recording.settings()), part)]
        contacts += len(onsets(np.array(flags)))
    return {"contacts": contacts}


def _touches() -> Figures:
    results = [by_learner(recording) for recording in logs.TOUCHES]
    delays = [delay for result in results for delay in result.delays]
    return {
        "found": len(delays) / sum(result.labelled for result in results),
        "delay_ms": 1e3 * np.median(delays),
        "false": sum(result.false for result in results),
    }


def _ripple() -> Figures:
    """Give the line that is nearest to the gears' own, on each of the Panda's first five joints."""
    result = replay(Pipeline(logs.PANDA_1KHZ.settings()), logs.PANDA_1KHZ.messages())
    orders = result.pipeline.estimator.health.gears.signatures.lines[:, :, 0]
    return {
        f"joint{number}": min(orders[number - 1], key=lambda order: abs(order - expected))
        for number, expected in enumerate((240, 240, 240, 240, 160), 1)
    }


def _released(path: Path, recording: Recording, optimizer: str) -> Figures:
    pipeline = Pipeline(recording.settings(optimizer), load=path)
    return {"frozen_rmse": replay(pipeline, recording.messages(), 0.0).summary["rmse"]}


def cases() -> Iterator[Case]:
    """Yield a case for each log and each checkpoint."""
    once = partial(Case, seeded=False)
    for log, error in _LARGEST_ERRORS.items():
        targets = {"contacts": NONE, "wear": NONE, "findings": NONE}
        targets |= {"frozen_rmse": Target(most=error), "in_2_sigma": HONEST}
        yield once(f"real/{log.file}", partial(_sound_arm, log), targets, log.at_hand)
    targets = {"early_contacts": NONE, "contacts": Target(most=3)}
    yield once("real/ur3/stiction.bag", _stiction, targets, logs.UR3_STICTION.at_hand)
    targets = {"frozen_rmse": Target(most=1.40), "in_2_sigma": Target(0.85)}
    yield once("real/ur3/new-run", _new_run, targets, logs.UR3_CYCLES.at_hand)
    for log in (logs.UR3_CYCLES, logs.UR3E, logs.PANDA_50HZ):
        measure = partial(_cold_starts, log)
        yield once(f"real/{log.file}/cold-starts", measure, {"contacts": NONE}, log.at_hand)
    targets = {"found": Target(0.97), "delay_ms": Target(most=40), "false": Target(most=1)}
    yield once("real/panda-touches", _touches, targets, logs.TOUCHES[0].at_hand)
    targets = {f"joint{number}": Target(236, 244) for number in range(1, 5)}
    targets["joint5"] = Target(158, 162)
    yield once("real/panda-1khz/ripple", _ripple, targets, logs.PANDA_1KHZ.at_hand)
    for name, error in _RELEASED.items():
        file = Recording(f"../released/{name}.npz")
        log = logs.TX40 if "tx40" in name else logs.BAG
        measure = partial(_released, file.at_hand and file.path, log, name.rpartition("-")[2])
        targets = {"frozen_rmse": Target(most=round(1.03 * error, 3))}
        yield once(f"released/{name}", measure, targets, file.at_hand)
