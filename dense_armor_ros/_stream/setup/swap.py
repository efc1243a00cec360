"""Look for two joints whose efforts have changed places."""

from __future__ import annotations

import numpy as np

from dense_armor_ros._signals.friction import sliding_signals
from dense_armor_ros._stream.setup.windows import Windows, rms

_LEAST_GAIN = 2.0  # factor by which the product of the two errors must fall


def likeliest_swap(data: Windows) -> tuple[int, int] | None:
    """Fit each joint's own model to every effort, and return the pair that gains most, if any."""
    robot = data.robot
    gravity = np.array(robot.gravity)
    torque = data.torque(gravity)
    load = data.regressor(gravity)[:, :, robot.tip_parameters.start]
    direction = sliding_signals(data.velocity)["direction"]
    effects = np.array([np.ones_like(load), direction, data.velocity, data.acceleration, load])
    errors = []
    for joint, columns in enumerate(effects.T):
        residuals = data.effort - torque[:, [joint]]
        residuals -= columns @ np.linalg.lstsq(columns, residuals, rcond=None)[0]
        errors.append(np.log(rms(residuals) + 0.1 * robot.nominal_error[joint]))
    gains = np.diagonal(errors)[:, None] - np.array(errors)
    gains += gains.T
    first, second = np.unravel_index(gains.argmax(), gains.shape)
    return (int(first), int(second)) if gains.max() > np.log(_LEAST_GAIN) else None
