"""Flag a contact when the residual stays beyond what noise, stiction and the model explain.

With the smoothed residual e, its covariance S = H P H' + R, and n joints, a sample's level is

    level = sensitivity sqrt(e' S⁻¹ e) / (sqrt(n) + 4)

which is a chi-squared test with its threshold at 1. A force on the tip that is clear in the wrench
reaches that level too. `next_state` turns levels into contacts.
"""

from __future__ import annotations

import enum
import math

import numpy as np

from dense_armor_ros._common.blas import Vector, add_to_diagonal, dot, inverse_root
from dense_armor_ros._signals.friction import slowness
from dense_armor_ros._signals.motion import Motion, Prediction
from dense_armor_ros.arm._forces.joint_noise import ContactNoise
from dense_armor_ros.arm._forces.smoothing import Smoother
from dense_armor_ros.arm._model.equation import Equation
from dense_armor_ros.arm._model.model import Model

_THRESHOLD = 4.0  # standard deviations beyond the mean of noise; real tails are heavy
_CABLE_TORQUE = 0.18  # of the largest nominal error: cables push this much on any joint
_ONSET_AT_REST = 0.5  # the level from which a contact may be beginning
_ONSET_IN_MOTION = 0.8  # higher, for the same reason
# Seconds beyond the onset before a contact is flagged. They are no multiple of a usual period, or
# the rounding of the stamps would decide.
_PERSISTENCE = 0.0085
_WRENCH_PERSISTENCE = 0.011  # s that a wrench must stay clear: a jerk shows in the torque first
_RELEASE = 0.6  # the level below which a contact may be ending
_HOLD = 0.15  # s that it then stays flagged, since a hand or a tool rebounds
_RINGING = 0.07  # of a contact's peak: the standard deviation with which the arm then vibrates
_RINGING_TIME_FREE = 0.2  # s over which that dies down
_RINGING_TIME_TOUCHED = 1.0  # s, the same while the contact is still flagged

_SELF_DRIVEN = 1.5  # of a residual, as a standard deviation, if the joint's own drive may cause it
_TORQUE_TO_MOTION = 0.03  # s from the torque with which a joint starts to its first motion
_TORQUE_TO_ACCELERATION = 0.075  # s from that torque until the filters show the acceleration
_STARTING_SPEED = 0.003  # rad/s or m/s from which a joint counts as starting to move
_BACKDRIVE_SPEED = 0.0003  # rad/s or m/s from which it counts as back-driven


class ContactState(enum.Enum):
    """FREE -> RISING -> TOUCHED <-> FADING -> FREE. A contact is flagged in TOUCHED and FADING."""

    FREE, RISING, TOUCHED, FADING = range(4)


FREE, RISING, TOUCHED, FADING = ContactState


def next_state(state: ContactState, seconds: float, level: float, onset: float) -> ContactState:
    """Return the state after a sample. `seconds` have passed in the present one."""
    if state is FREE:
        return RISING if level > onset else FREE
    if state is RISING:
        if level > 1.0 and seconds >= _PERSISTENCE:
            return TOUCHED
        return RISING if level > onset else FREE
    if state is TOUCHED:
        return TOUCHED if level > _RELEASE else FADING
    if level > 1.0:
        return TOUCHED
    return FADING if seconds < _HOLD else FREE


def cable_variance(model: Model) -> float:
    """Return the variance that is allowed on every joint, however small its own noise."""
    return float(_CABLE_TORQUE * model.regressor.nominal_error.max()) ** 2


class ContactDetector:
    """Keeps the state of contact, and the filters of the residual.

    Attributes:
        active: Whether a contact is flagged.
        signal: The latest residual as it was tested, in Nm: smoothed, and less what stiction holds.
    """

    def __init__(self, model: Model) -> None:
        """Start with no contact."""
        joints = model.regressor.robot.size
        self._cables = cable_variance(model)
        self._threshold = math.sqrt(joints) + _THRESHOLD
        self.signal = np.zeros(joints)
        self._smoother = Smoother(joints)
        self._noise = ContactNoise(model)
        self._seconds_clear: float | None = None
        self.state = FREE
        self._seconds_in_state = 0.0
        self.active = False
        self._squared_peak = 0.0
        self._parameters = model.kalman.mean
        self._seconds_beyond_onset: float | None = None
        self._awaits_first_sample = not model.seconds  # of an arm of which nothing is known

    def test(
        self,
        model: Model,
        equation: Equation,
        residual: Vector,
        sensitivity: float,
        jump_stddev: Vector | None = None,
        weighing: bool = False,
        level_of_wrench: float = 0.0,
        latest: Vector | None = None,
    ) -> None:
        """Take the filtered equation, and the latest interval's unfiltered residual.

        `jump_stddev` is by how much each parameter may just have jumped, as the load does after an
        announcement. `weighing` says that the estimate of the load is still being refined.
        `latest` is the residual of the interval's last sample, if the interval is long.
        """
        sample = equation.sample
        step = equation.seconds
        motion = sample.motion
        if self._noise.model is not model:
            self._noise = ContactNoise(model)
        common = self._cables + _RINGING**2 * self._squared_peak  # the variance on every joint
        variance = self._noise.of(sample, common)
        if latest is not None:
            residual = self._smoother.brought_forward(residual, latest, self._noise.smoothness)
        self._update_held(model, sample, residual)
        self._smoother.add(residual, motion, step, model.noise.delay)
        touched = self.state is TOUCHED
        self.signal = self._smoother.less_stiction(model.stiction, motion.activity, step, touched)
        ringing_time = _RINGING_TIME_TOUCHED if self.active else _RINGING_TIME_FREE
        self._squared_peak *= math.exp(-2.0 * step / ringing_time)
        onset = _ONSET_AT_REST + motion.activity * (_ONSET_IN_MOTION - _ONSET_AT_REST)
        scale = sensitivity / self._threshold

        # The full covariance is costly. Most samples are within even this part of it.
        level = scale * math.sqrt(dot(self.signal, self.signal / variance))
        seconds_before = self._seconds_beyond_onset
        self._seconds_beyond_onset = None
        if level > min(onset, _RELEASE):
            # At rest the parameters' errors are steady, and are taken out with the stiction.
            share = 1.0 if weighing else motion.activity
            covariance = share * model.force_covariance(equation.rows.T, motion.activity)
            add_to_diagonal(covariance, variance + self._unlearned_friction(model, motion) ** 2)
            signal = self._unexplained(model, sample, covariance, jump_stddev)
            level = scale * _mahalanobis(signal, covariance)
            if level > onset:
                seconds = 0.0 if seconds_before is None else seconds_before + step
                self._seconds_beyond_onset = seconds
                if not self.active:  # before a contact is flagged, its own drives are suspects too
                    add_to_diagonal(
                        covariance,
                        _self_driven(signal, motion, model, seconds) * self._unsteady(motion) ** 2,
                    )
                    level = scale * _mahalanobis(signal, covariance)

        level = max(level, self._once_it_has_lasted(sensitivity * level_of_wrench, step))
        self._seconds_in_state += step
        state = next_state(self.state, self._seconds_in_state, level, onset)
        if state is not self.state:
            self.state = state
            self.active = state in (TOUCHED, FADING)
            self._seconds_in_state = step if state is FADING else 0.0
        if self.active:
            self._squared_peak = max(self._squared_peak, dot(self.signal, self.signal))

    def _unsteady(self, motion: Motion) -> Vector:
        """Return 0 for a joint that has slid one way for the last second, and 1 for most others.

        Such a joint has shown its friction, which cannot set in or turn over any further.
        """
        return 1.0 - np.maximum(self._smoother.direction * motion.hysteresis[0], 0.0) ** 2

    def _unlearned_friction(self, model: Model, motion: Motion) -> Vector | float:
        """Return the stddev of the friction of a joint that starts, until that is known."""
        if not (model.seconds_moved and model.unknown_friction.any()):
            return 0.0
        along = np.clip(np.sign(self.signal) * motion.velocity / _STARTING_SPEED, 0.0, 1.0)
        starting = along * slowness(motion.velocity) * self._unsteady(motion)
        return starting * model.unknown_friction

    def _once_it_has_lasted(self, level_of_wrench: float, step: float) -> float:
        """Hold the wrench's level at the threshold, until it has been beyond that for a while."""
        if level_of_wrench <= 1.0:
            self._seconds_clear = None
            return level_of_wrench
        self._seconds_clear = 0.0 if self._seconds_clear is None else self._seconds_clear + step
        return level_of_wrench if self.active or self._seconds_clear > _WRENCH_PERSISTENCE else 1.0

    def _update_held(self, model: Model, sample: Prediction, residual: Vector) -> None:
        """Treat an unknown arm's first residual as stiction.

        Subtract whatever the model later learns of that torque, so that it is not counted twice.
        """
        held = self._smoother.held
        parameters = model.kalman.mean
        if self._awaits_first_sample:
            held[:] = residual
            self._awaits_first_sample = False
        elif parameters is not self._parameters and sample.motion.activity < 1.0:
            rest = held - (parameters - self._parameters).dot(sample.rows)
            np.copyto(held, rest, where=abs(rest) < abs(held))
        self._parameters = parameters

    def _unexplained(
        self, model: Model, sample: Prediction, covariance: Vector, jump_stddev: Vector | None
    ) -> Vector:
        """Return the signal less the likeliest jump, and less any friction within its limits.

        The covariance of that jump is added to `covariance`.
        """
        signal = self.signal
        smoothed = self._smoother.smoothed
        if jump_stddev is not None:
            of_jump = (sample.rows.T * jump_stddev**2).dot(sample.rows)
            covariance += of_jump
            signal = smoothed = smoothed - of_jump.dot(np.linalg.solve(covariance, smoothed))
        below, above = self._unsteady(sample.motion) * model.friction_band(sample)
        excess = smoothed - np.minimum(np.maximum(smoothed, below), above)
        return np.where(abs(excess) < abs(signal), excess, signal)


def _self_driven(signal: Vector, motion: Motion, model: Model, seconds: float) -> Vector:
    """Return the variance of what slow joints may be doing by themselves.

    A joint that is pushed gives way against the torque that it reports, whereas one that its
    drive starts gains speed with it. That torque comes first, the speed next, and the estimate
    of the acceleration last. By then, only friction that is not yet learned is left in doubt.
    """
    slow = slowness(motion.velocity)
    stiction = model.stiction
    along = np.sign(signal) * motion.velocity
    if seconds > _TORQUE_TO_ACCELERATION:
        starting = along > _STARTING_SPEED
        return (starting * slow * (stiction.limit - stiction.expected)) ** 2
    least = _STARTING_SPEED if seconds >= _TORQUE_TO_MOTION else -_BACKDRIVE_SPEED
    arm_starts = dot(abs(signal), along) > _STARTING_SPEED * math.sqrt(dot(signal, signal))
    share = np.maximum((along > least) * slow, arm_starts * slow.min())
    return (_SELF_DRIVEN * share * signal) ** 2


def _mahalanobis(signal: Vector, covariance: Vector) -> float:
    whiten = inverse_root(covariance)
    return 0.0 if whiten is None else math.hypot(*whiten.dot(signal).tolist())
