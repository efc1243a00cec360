"""Name what is wrong with a stream, and the fix."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Mapping

import numpy as np

from dense_armor_ros._common.findings import WHOLE_ROBOT
from dense_armor_ros._common.text import listed
from dense_armor_ros._robot.ranges import beyond_limits
from dense_armor_ros._signals.gate import WARM_UP
from dense_armor_ros._stream.joints import chained
from dense_armor_ros._stream.pipeline import Pipeline

_FOREIGN = ("other_joints", "several_arms", "max_rate", "overload")
_FEWEST = 25  # recent samples from which the effort is judged
_LOADED = 5.0  # nominal errors: a torque large enough to judge by
_FROZEN = 0.5  # s of the same values; a driver that reads slowly holds them for less
_TYPO = 0.7  # likeness of two names

DRIVES_OFF = (
    "the drives seem off: the arm is at rest and reports far less torque than gravity needs, so "
    "nothing is learned. If they are on, move the arm, and the real cause will be named"
)

# What to say when most of the arm's messages share a cause.
_ADVICE = {
    "no_names": "messages have no joint names, so their values cannot be matched to the URDF: "
    "have the driver fill in the field `name` of sensor_msgs/JointState",
    "missing_joints": "messages lack some of the arm's joints: publish all in one message",
    "no_position": "position is empty, short or NaN: check the driver's position interface",
    "no_effort": "effort is empty, short or NaN, so nothing is learned: "
    "enable the driver's effort interface",
    "zero_effort": "effort is all zeros, so nothing is learned: "
    "read the driver's own topic, not joint_state_publisher's, or enable its effort interface",
    "repeated_stamp": "time does not advance: check the driver's stamps",
    "out_of_order": "stamps are out of order: look for a second publisher of these joints",
    "malformed": "messages cannot be decoded as sensor_msgs/JointState: check their publisher",
    "no_time": "samples have no time: check the time column",
}


def problems(pipeline: Pipeline, counts: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    """Yield the stream's problems, then the set-up's. An arm that moves little is no problem."""
    yield from stream_problems(pipeline, counts)
    messages: dict[str, list[str]] = {}
    for finding in pipeline.findings():
        messages.setdefault(finding.cause, []).append(finding.message)
    yield from ((cause, "; ".join(said)) for cause, said in messages.items() if cause != "motion")


def stream_problems(pipeline: Pipeline, counts: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    """Yield a key and a sentence for each problem that the `counts` of some period show."""
    own = sum(count for cause, count in counts.items() if cause not in _FOREIGN)
    if counts.get("several_arms") and not own:
        seen = listed(pipeline.input.layout.others)
        yield "joints", f"several arms in one message ({seen}): set joint_prefix to pick one"
    elif counts.get("other_joints") and not own and not counts.get("max_rate"):
        expected = listed(pipeline.names or pipeline.input.layout.joints)
        seen = listed(pipeline.input.layout.others)
        advice = "Set urdf or joint_prefix"
        if known := [
            name for name in pipeline.input.layout.others if name in pipeline.input.layout.joints
        ]:
            advice = f"If the URDF is of a whole robot, set joints to [{listed(known)}]"
        yield "joints", f"no matching joints: expected {expected}; seen {seen}. {advice}"
    for cause, advice in _ADVICE.items():
        if 2 * counts.get(cause, 0) > own:
            yield cause, advice + WHOLE_ROBOT * (not pipeline.estimator.robot.is_chain)
    if spikes := counts.get("out_of_range"):
        yield (
            "out_of_range",
            (
                f"{spikes} samples were out of range and skipped ({pipeline.refusal}): "
                "a spike, or units other than rad, rad/s and Nm (see effort_scale)"
            ),
        )
    if (
        own > 1
        and counts.get("repeated_values", 0) > 0.9 * own
        and pipeline.input.repeats.seconds > _FROZEN
    ):
        yield (
            "frozen",
            (
                "the stream is frozen: the same values come again and again. "
                "Check that the driver runs, and read its own topic"
            ),
        )
    clock = pipeline.input.clock
    if own and clock.gaps > 2 and not clock.period:
        yield "slow", "samples are over 0.25 s apart: at least 5 Hz is needed, timed in seconds"
    settling = counts.get("warm_up", 0)
    if 2 * settling > own and settling * max(clock.period, pipeline.input.interval) > 2.5 * WARM_UP:
        yield (
            "restarts",
            (
                "positions or stamps keep jumping, so little is learned: "
                "look for a second publisher of these joints"
            ),
        )
    if own and (late := list(pipeline.input.layout.late().values())):
        yield (
            "late",
            (
                f"{listed(late)} appeared only after learning had begun, and is not modelled: "
                "restart, with a new checkpoint if there is one"
            ),
        )
    if own:
        yield from pipeline.base.problems()
    if own and (locked := _locked(pipeline)):
        yield "joints", locked
    if own and (
        beyond := beyond_limits(pipeline.estimator.robot, pipeline.estimator.latest.motion.position)
    ):
        advice = "it is treated as having no limits. If so, give it the type continuous"
        yield "limits", f"{'; '.join(beyond)}: {advice}"
    if own and (dead := _dead(pipeline)):
        text = f"effort is always zero on {listed(dead)}: check the driver's effort interface"
        yield "effort", text + WHOLE_ROBOT * (not pipeline.estimator.robot.is_chain)


def recent_errors(pipeline: Pipeline) -> tuple[float, float] | None:
    """Return the RMSE in Nm of the last few seconds: the model's, and the URDF's own."""
    if not pipeline.recent:
        return None
    urdf, predicted, measured = np.array(pipeline.recent).swapaxes(0, 1)
    return float(np.mean((measured - predicted) ** 2) ** 0.5), float(
        np.mean((measured - urdf) ** 2) ** 0.5
    )


def _locked(pipeline: Pipeline) -> str | None:
    """Name the chain's joints that the messages lack, and any name that may be meant for one."""
    layout = pipeline.input.layout
    urdf = pipeline.urdf
    absent = [joint for joint in layout.absent() if joint not in pipeline.base.heard]
    if not pipeline.settings.joints:
        absent = chained(urdf, absent, layout.modelled)
    if not (layout.seen and absent):
        return None
    strange = [name for name in layout.seen if name not in (*layout.names, *urdf.moving_joints)]
    near = difflib.get_close_matches(absent[0], strange[:100], 1, _TYPO)
    return (
        f"the data lacks {listed(absent)}, which is taken to be locked at zero"
        + (f" (is '{listed(near)}' meant?)" if near else "")
        + ": report it under that name, or if it is locked, leave it out of the parameter joints"
    )


def _dead(pipeline: Pipeline) -> list[str]:
    """Return the joints that bear a load, and report no effort."""
    if len(pipeline.recent) < _FEWEST:
        return []
    urdf, _, measured = np.array(pipeline.recent).swapaxes(0, 1)
    loaded = np.mean(urdf**2, axis=0) > (_LOADED * pipeline.estimator.robot.nominal_error) ** 2
    if any(finding.cause == "dead_band" for finding in pipeline.findings()):
        return []
    return [pipeline.names[joint] for joint in np.flatnonzero(loaded & ~measured.any(axis=0))]
