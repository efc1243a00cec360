"""Search for the motion after which predictions over the workspace are most certain.

The motion goes from pose to pose in straight lines of the joints, with least jerk, so limits on the
poses hold at every instant. The search moves a few neighbouring poses at a time, and keeps what
lowers the variance (I-optimal design).
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.interpolate import BPoly
from scipy.linalg import cho_factor, cho_solve

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._regressor.regressor import Regressor
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._signals.motion import Motion
from dense_armor_ros._tools.teach.bounds import Bounds
from dense_armor_ros.errors import SettingError

# Seconds for each move, in turn. Long moves cover the range. Brisk ones show how the sensors lag:
# after smooth motion alone, the learner errs several times more on ordinary work.
_RHYTHM = (0.5, 3.0, 0.7, 3.0)
_PEAK = 1.875  # a move's top speed over its mean
_PEAK_ACCELERATION = 10 / 3**0.5  # its top acceleration over its way / its duration²
_SHORTEST, _LONGEST = 5.0, 300.0  # s
_SAMPLES = 6  # in each move, for the variance
_CHECKS = 100  # in each move, for the height, the speed and the links' distance
_INDEPENDENT = 0.1  # s between samples whose errors are unrelated
_HALVINGS = 6  # of a change that is too fast for the tool
_NUDGE = 0.01  # of a move, over which the tool's speed is measured
_WIDEST = 3  # poses that move together
_TRIALS = 80  # for each move
_WORKSPACE = 200  # states


def design(
    robot: Robot, bounds: Bounds, duration: float, advance: Callable[[float], None] = lambda _: None
) -> BPoly:
    """Return position as a function of time, from rest to rest; the same for the same arguments."""
    if not _SHORTEST <= duration <= _LONGEST:
        raise SettingError(f"--duration must be {_SHORTEST:g} to {_LONGEST:g} s, not {duration:g}")
    times = np.cumsum([0.0, *np.tile(_RHYTHM, int(duration))])
    times = times[times <= duration]
    times = times / times[-1] * duration
    moves = len(times) - 1
    rng = np.random.RandomState(0)
    lengths = np.diff(times, prepend=0.0)[:, None]
    most = np.minimum(bounds.speed / _PEAK, bounds.acceleration * lengths / _PEAK_ACCELERATION)
    travel = np.cumsum(most * lengths, axis=0)  # how far each joint can have gone
    poses = np.tile(bounds.start, (moves + 1, 1))
    variance = _Variance(robot)
    rows = variance.rows(_through(poses, times))
    information = _gram(rows)
    least = variance.left(information)

    for trial in range(_TRIALS * moves):
        advance(trial / (_TRIALS * moves))
        width = rng.randint(1, min(_WIDEST + 1, moves))
        before = rng.randint(moves - width)
        near = slice(before, before + width + 2)
        changed = slice(before, before + width + 1)
        tried = _shifted(poses[near], travel[near], bounds, rng)
        tried = _slowed(poses[near], tried, times[near], bounds)
        path = _through(tried, times[near])
        new = variance.rows(path)
        gained = information + _gram(new) - _gram(rows[changed])
        left = variance.left(gained)
        checked = _within(path, _CHECKS)
        if left < least and bounds.allow(checked, path(checked)):
            least = left
            information = gained
            poses[near] = tried
            rows[changed] = new
    if (poses == bounds.start).all():
        raise SettingError("no motion fits the limits: widen --range, or lower --min-height")
    return _through(poses, times)


def expected_error(robot: Robot, path: BPoly) -> float:
    """Return the error of the torque over the workspace after a motion, in nominal errors."""
    variance = _Variance(robot)
    return (variance.left(_gram(variance.rows(path))) / (_WORKSPACE * robot.size)) ** 0.5


class _Variance:
    """The Kalman filter's variance of the torque, summed over typical states, after a motion."""

    def __init__(self, robot: Robot) -> None:
        self._regressor = Regressor(robot)
        typical = np.hstack([self._torques(state) for state in robot.typical_states(_WORKSPACE)])
        stddev = self._regressor.stddev[:, None]
        sizes, axes = np.linalg.eigh((stddev * typical) @ (stddev * typical).T)
        shown = sizes > 1e-8 * sizes[-1]  # the other directions move no joint
        self._axes = stddev * axes[:, shown]
        self._weights = np.diag(np.sqrt(sizes[shown]))

    def rows(self, path: BPoly) -> Vector:
        """Return the regressor by move, in units of the prior and of the noise."""
        states = np.stack([path(_within(path, _SAMPLES), order) for order in range(3)], axis=1)
        rows = np.hstack([self._torques(state) for state in states]).T @ self._axes
        counts = np.diff(path.x)[:, None, None] / (_SAMPLES * _INDEPENDENT)
        return rows.reshape(len(counts), -1, rows.shape[1]) * np.sqrt(counts)

    def left(self, information: Vector) -> float:
        factor = cho_factor(information + np.eye(len(information)), check_finite=False)
        return float(np.vdot(self._weights, cho_solve(factor, self._weights, check_finite=False)))

    def _torques(self, state: Vector) -> Vector:
        return self._regressor.compute(Motion.exact(*state))[0] / self._regressor.nominal_error


def _through(poses: Vector, times: Vector) -> BPoly:
    return BPoly(np.repeat([poses[:-1], poses[1:]], 3, axis=0), times)


def _within(path: BPoly, count: int) -> Vector:
    """Spread that many times over each move."""
    moves = np.arange(len(path.x))
    return np.interp(np.arange(0.5, moves[-1] * count) / count, moves, path.x)


def _gram(rows: Vector) -> Vector:
    flat = rows.reshape(-1, rows.shape[-1])
    return flat.T @ flat


def _shifted(poses: Vector, travel: Vector, bounds: Bounds, rng: np.random.RandomState) -> Vector:
    """Move about half of the joints in the inner poses, as far as range and speed allow."""
    size = np.minimum(bounds.upper - bounds.lower, travel[-1] - travel[0]) / 2
    shift = size * rng.standard_normal(len(size)) * (rng.uniform(size=len(size)) < 0.5)
    poses = poses.copy()
    for index in range(1, len(poses) - 1):
        anchors = poses[[index - 1, -1]]
        reach = abs(travel[[index - 1, -1]] - travel[index])
        lower = np.maximum(bounds.lower, (anchors - reach).max(0))
        upper = np.minimum(bounds.upper, (anchors + reach).min(0))
        poses[index] = np.clip(poses[index] + shift, lower, upper)
    return poses


def _slowed(before: Vector, tried: Vector, times: Vector, bounds: Bounds) -> Vector:
    """Take back so much of a change of the poses that the tool is likely to keep its speed."""
    for _ in range(_HALVINGS):
        middles = (tried[1:] + tried[:-1]) / 2
        nudge = _NUDGE * np.diff(tried, axis=0)
        ways = np.linalg.norm(bounds.origins(middles + nudge) - bounds.origins(middles), axis=2)
        if (_PEAK * ways.max(axis=1) / _NUDGE <= bounds.tool_speed * np.diff(times)).all():
            break
        tried = (before + tried) / 2
    return tried
