"""Tell a weight that arrived at once from a force that is building up.

Each block of the last two seconds gives the mass m_k that would explain its residual. That series
is fitted by m_k = M clip((k - start) / rise, 0, 1), for every start and for short and long rises.
A load has a short rise. So has, in the end, anything that stays the same for two seconds.
"""

from __future__ import annotations

import numpy as np

from dense_armor_ros._common.blas import Vector

HISTORY = 20  # blocks
_SUDDEN_RISES = (0.5, 1.0, 2.0)  # blocks: a gripper takes over a weight within 0.2 s
_GRADUAL_RISES = (4.0, 6.0, 10.0, 16.0, 40.0, 100.0)
_CLEAR = 1.0  # log odds by which one kind of onset must beat the other to count as shown
_LEAST_GROWTH = 0.3  # of its final size, by which a gradual force has grown within the history
_STEADY_BLOCKS = 2  # at the end, in which a load has all of its weight
_POSE_ERROR = 0.05  # of the mass: its centre is unknown, so it seems to change with the pose


def _shapes(rises: tuple[float, ...]) -> Vector:
    """Return a row for each rise and each start, with the newest block last."""
    starts = [(start, rise) for rise in rises for start in np.arange(-rise, HISTORY - 1, 0.5)]
    return np.array([np.clip((np.arange(HISTORY) - at) / rise, 0, 1) for at, rise in starts])


_SUDDEN = _shapes(_SUDDEN_RISES)
_GRADUAL = _shapes(_GRADUAL_RISES)
_SUDDEN = _SUDDEN[_SUDDEN[:, -_STEADY_BLOCKS] == 1.0]
_GRADUAL = _GRADUAL[_GRADUAL[:, 0] < (1.0 - _LEAST_GROWTH) * _GRADUAL[:, -1]]
_STILL_RISING = _GRADUAL[:, -1] < 1.0


def came_at_once(masses: Vector, variances: Vector) -> bool:
    """Tell whether the mass has clearly stopped growing, and did not clearly grow slowly."""
    weights = 1.0 / (variances + (_POSE_ERROR * masses[-1]) ** 2)
    sudden, gradual = (
        0.5 * shapes.dot(weights * masses) ** 2 / np.square(shapes).dot(weights)
        for shapes in (_SUDDEN[:, -len(masses) :], _GRADUAL[:, -len(masses) :])
    )
    return bool(sudden.max() > np.max(gradual + np.where(_STILL_RISING, _CLEAR, -_CLEAR)))
