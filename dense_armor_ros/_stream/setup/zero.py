"""Look for a joint whose reported position is off by a constant angle."""

from __future__ import annotations

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._signals.friction import sliding_signals
from dense_armor_ros._stream.setup.fit import Fit, fit
from dense_armor_ros._stream.setup.windows import Windows, rms

_ANGLES = np.radians([-135, -90, -60, -40, -25, -15, -8, -4, 4, 8, 15, 25, 40, 60, 90, 135, 180])
_REFINING_STEPS = np.radians([8.0, 3.0])
_MOST_WINDOWS = 100  # for the coarse search


def likeliest_zero(data: Windows, least: float) -> tuple[int, float, Fit] | None:
    """Return the joint, the angle to add to its position, and the fit with that angle.

    A coarse search over all joints is refined by parabolas through the cost of the full fit.
    Return None if no angle of at least `least` helps.
    """
    gravity = np.array(data.robot.gravity)
    ones = np.ones(data.robot.size)
    joint, angle = _coarse(data)
    for step in _REFINING_STEPS if angle else ():
        below, at, above = (
            fit(data.turned(joint, angle + shift), gravity, ones, iterations=3).cost
            for shift in (-step, 0.0, step)
        )
        curvature = max(below - 2.0 * at + above, 1e-9)
        angle += step * np.clip(0.5 * (below - above) / curvature, -1.5, 1.5)
    if abs(angle) < least:
        return None
    return joint, float(angle), fit(data.turned(joint, angle), gravity, ones)


def _coarse(data: Windows) -> tuple[int, float]:
    """Compare the URDF's torque with the effort, less all that drives and a load can explain."""
    robot = data.robot
    some = np.s_[:: -(-len(data.effort) // _MOST_WINDOWS)]
    position = data.position[some]
    velocity = data.velocity[some]
    acceleration = data.acceleration[some]
    effects = [np.ones_like(velocity), acceleration, *sliding_signals(velocity).values()]
    load = data.regressor(np.array(robot.gravity))[some, :, robot.tip_parameters][..., :4]
    columns = np.concatenate([load, *(each[:, None] * np.eye(robot.size) for each in effects)], 2)
    weight = data.effort.any(axis=0) / np.sqrt(rms(data.effort) + robot.nominal_error)
    basis, _ = np.linalg.qr((columns * weight[:, None]).reshape(position.size, -1))

    def left_over(shift: Vector) -> float:
        states = zip(position + shift, velocity, acceleration, strict=True)
        torque = np.array([robot.torque(*state).copy() for state in states])
        residual = ((data.effort[some] - data.of_base[some] - torque) * weight).ravel()
        return float(abs(residual - basis @ (residual @ basis)).sum())

    trials = [(joint, angle) for joint in range(robot.size) for angle in _ANGLES.tolist()]
    return min(
        [(0, 0.0), *trials], key=lambda trial: left_over(trial[1] * np.eye(robot.size)[trial[0]])
    )
