"""Decide when the set-up is checked, and keep a sound model safe from a set-up that goes wrong.

A check needs seconds of motion, and the learner does not wait for it. So a model that comes to
contradict the last sound one is in doubt until the motion since then has been checked:

    TRUSTED -> IN_DOUBT -> TRUSTED             the arm itself had changed
                        -> FAULTY -> TRUSTED   the set-up is wrong; the sound model serves, frozen

With the rows H of states all over the workspace, the two models contradict each other if

    mean((H (parameters - sound parameters))² / (H P H' + nominal error²)) > 3²
"""

from __future__ import annotations

import enum

import numpy as np

from dense_armor_ros._common.findings import Finding
from dense_armor_ros._signals.motion import Motion
from dense_armor_ros._stream.setup.diagnosis import LEAST_MOTION, Diagnosis
from dense_armor_ros._stream.setup.survey import Survey
from dense_armor_ros.arm._internal import Estimator

SETUP_CHECK = "set-up"

_CONTRADICTION = 3.0  # standard deviations
_STATES = 20  # at which the two models are compared
_LONGEST_PAUSE = 300.0  # s of motion between two checks
_MOTION_TO_DECIDE = 2.0 * LEAST_MOTION  # s, for a check on which a model's fate depends


class Trust(enum.Enum):
    """How the model stands to the last one that was known to be sound."""

    TRUSTED = enum.auto()
    IN_DOUBT = enum.auto()
    FAULTY = enum.auto()


class SetupSupervisor:
    """Keeps the survey and the latest findings, and vouches for the models that a check confirms.

    Attributes:
        survey: The motion that the next check is to look at.
    """

    survey: Survey
    trust: Trust

    def __init__(self, estimator: Estimator, is_sound: bool) -> None:
        """Start with no motion seen."""
        self._estimator = estimator
        self.findings: list[Finding] = []
        self._has_marked = False
        self._enter(Trust.TRUSTED)
        if is_sound:
            estimator.mark(SETUP_CHECK)
            self._vouch()

    @property
    def check_is_due(self) -> bool:
        """Whether enough new motion has been seen."""
        return self.survey.seconds >= self._due

    def begin_check(self) -> None:
        """Note the model that a check is about to judge. The next waits for twice the motion."""
        estimator = self._estimator
        self._due = self.survey.seconds + min(self.survey.seconds, _LONGEST_PAUSE)
        self._has_marked = not (estimator.status.unready or estimator.status.spoiled)
        estimator.mark(SETUP_CHECK)

    def end_check(self, diagnosis: Diagnosis) -> None:
        """Take the result of that check."""
        if self.trust is not Trust.TRUSTED and not diagnosis.conclusive:
            return
        self.findings = diagnosis.findings
        if any(finding.spoils_model for finding in self.findings):
            if self.trust is not Trust.TRUSTED:
                self._enter(Trust.FAULTY)
        elif diagnosis.conclusive:
            self.trust = Trust.TRUSTED
            if self._has_marked:
                self._vouch()

    def compare_with_sound_model(self) -> None:
        """Begin to doubt a model that contradicts the sound one, or stop once it no longer does."""
        if not self._estimator.vouched(SETUP_CHECK) or self.trust is Trust.FAULTY:
            return
        difference = self._rows.dot(self._estimator.model.kalman.mean) - self._sound_torques
        contradicts = np.mean(difference**2 / self._variances) > _CONTRADICTION**2
        if contradicts and self.trust is Trust.TRUSTED:
            self._enter(Trust.IN_DOUBT)
        elif not contradicts:
            self.trust = Trust.TRUSTED

    def forget(self) -> None:
        """Let go of the sound model, since the user has discarded what was learned."""
        self._has_marked = False
        self.trust = Trust.TRUSTED

    def _enter(self, trust: Trust) -> None:
        """Change the state, and survey only the motion from now on."""
        self.trust = trust
        self.survey = Survey(self._estimator.robot)
        self._due = LEAST_MOTION if trust is Trust.TRUSTED else _MOTION_TO_DECIDE

    def _vouch(self) -> None:
        self._estimator.vouch(SETUP_CHECK)
        if not (model := self._estimator.vouched(SETUP_CHECK)):
            return
        regressor = model.regressor
        motions = (Motion.exact(*each) for each in regressor.robot.typical_states(_STATES))
        rows = np.hstack([regressor.compute(motion)[0] for motion in motions]).T.copy()
        rows[:, regressor.blocks["load"]] = 0.0  # a load may change by any amount
        self._rows = rows
        self._sound_torques = rows.dot(model.kalman.mean)
        self._variances = (
            model.kalman.variances(rows) + np.tile(regressor.nominal_error, _STATES) ** 2
        )
