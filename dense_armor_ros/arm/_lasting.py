"""Tell a lasting change from a touch, while a contact keeps the optimizer paused."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

import numpy as np

from dense_armor_ros._robot.model import Robot, Vector
from dense_armor_ros.arm._features import Features

_SPACING = 0.017  # s between the samples kept
_WINDOW = 1.2  # s of samples that one fit uses
_FIRST_FIT, _REFIT = 1.4, 0.2  # s into the contact, and between fits
_PRIOR = np.array([3.0] + 3 * [0.8] + 6 * [0.15])  # times the tip link's own
_UNEXPLAINED = 0.02  # of the residual's energy, beyond noise, that a load may leave
_EVIDENCE = 30.0  # variances by which a load must beat a push, summed over the window
_LONGEST_PUSH = 3.0  # s after which a load need only explain as much
_PATIENCE = 8.0  # s of pause after which any change is learned
_RECOVERY = 1.5  # s of patience regained for each second of learning


class Load(NamedTuple):
    """A change of the parameters, and one row for each direction in which it is uncertain."""

    change: Vector
    doubt: Vector


class LastingChange:
    """Fits a load on the tip to the residual of a long contact, and times the pause."""

    def __init__(self, robot: Robot, features: Features) -> None:
        """Start with full patience."""
        self._robot, self._unit = robot, features.unit[:, None]
        self._size = len(features.prior)
        # One row for each standard deviation of a load: its mass is expected at the tip frame.
        self._prior = np.diag(_PRIOR * features.prior[robot.tip_parameters])
        self._prior[0] = self._prior[0, 0] * robot.kilogram_at(np.zeros(3))
        self._samples: deque[tuple[float, Vector, Vector, Vector]] = deque()
        self._paused = self._clock = 0.0
        self._next_fit = _FIRST_FIT

    def learning(self, step: float) -> None:
        """Note a sample that was free of contact."""
        if self._paused:
            self._paused = max(self._paused - _RECOVERY * step, 0.0)
            self._samples.clear()
            self._clock, self._next_fit = 0.0, _FIRST_FIT

    def out_of_patience(self, step: float) -> bool:
        """Note a sample that was not learned, and tell whether there have been too many."""
        self._paused += step
        if self._paused < _PATIENCE:
            return False
        self.learning(_PATIENCE)
        return True

    def find_load(
        self, step: float, position: Vector, matrix: Vector, residual: Vector, variance: Vector
    ) -> Load | None:
        """Take a sample of the contact, and return a load if that is what explains it."""
        self._clock += step
        samples = self._samples
        if not samples or self._clock - samples[-1][0] >= _SPACING:
            of_load = matrix[self._robot.tip_parameters].T @ self._prior.T
            of_force = self._robot.tip_jacobian(position, base_axes=True)[:3].T
            samples.append((self._clock, of_load / self._unit, of_force / self._unit, residual))
            while samples[0][0] < self._clock - _WINDOW:
                samples.popleft()
        if self._clock < self._next_fit:
            return None
        self._next_fit = self._clock + _REFIT
        load = self._fit(variance**-0.5)
        if load:
            self.learning(_PATIENCE)
        return load

    def _fit(self, weight: Vector) -> Load | None:
        """Accept a load that explains the residual better than a steady push does.

        A standing arm cannot tell a load from a downward push, except by how long it lasts.
        """
        _, of_load, of_force, residual = map(np.array, zip(*self._samples, strict=True))
        target = (residual * weight).ravel()
        of_load = (of_load * weight[:, None]).reshape(len(target), -1)
        of_force = (of_force * weight[:, None]).reshape(len(target), -1)

        spectrum, axes = np.linalg.eigh(of_load.T @ of_load + np.eye(10))
        root = axes / np.sqrt(np.maximum(spectrum, 1.0))
        solution = root @ (root.T @ (of_load.T @ target))
        left_by_load = np.mean((target - of_load @ solution) ** 2)
        force = np.linalg.lstsq(of_force, target, rcond=None)[0]
        left_by_force = np.mean((target - of_force @ force) ** 2)
        if left_by_load > 3.0 + _UNEXPLAINED * np.mean(target**2):
            return None
        clearly_better = (left_by_force - left_by_load) * len(target) > _EVIDENCE * left_by_load
        if not (
            clearly_better or (self._clock > _LONGEST_PUSH and left_by_load < 1.1 * left_by_force)
        ):
            return None

        load = Load(np.zeros(self._size), np.zeros((10, self._size)))
        load.change[self._robot.tip_parameters] = solution @ self._prior
        load.doubt[:, self._robot.tip_parameters] = 2.0 * root.T @ self._prior
        return load
