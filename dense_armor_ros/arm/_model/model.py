"""All that has been learned about the arm, as a value that never changes.

    measured = URDF's torque + parameters @ rows + noise

`Model.learned` takes one step of the Kalman filter and of the noise, and returns a new model.

The joints of an arm warm up and cool down together. So beside each parameter's own drift, the
process noise has two directions that all joints share: one scales all friction, and one scales its
viscous part alone.
"""

from __future__ import annotations

import math
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._regressor.regressor import Regressor
from dense_armor_ros._signals.filters import picking
from dense_armor_ros._signals.friction import SHARP_SPEED, Stiction, forward_signals
from dense_armor_ros._signals.motion import MOVING_SPEED, Motion, Prediction
from dense_armor_ros.arm._model.blocks import Block
from dense_armor_ros.arm._model.kalman import Estimate
from dense_armor_ros.arm._model.noise import BLOCK_MEAN, Noise
from dense_armor_ros.optim import RecursiveLeastSquares

CORRELATION_TIME = 0.03  # s within which errors are alike, so that more samples tell no more
UNCERTAINTY_FACTOR = 4.0  # on the filter's variance: its errors last long, which it does not assume
KNOWN = 0.2  # of its friction, or of an `offset_scale`: the standard deviation of a known joint
FIRST_MOTION = 3.0  # s of motion in which the scale of the arm's errors is still being found
_SAMPLE_FACTOR = 12.0  # on a sample's variance, since its block's mean is learned too
_FIRST_NOISE = 0.07  # of the URDF's error: the least noise then, lest early data count too much
_TAILS_TIME = 6.0  # s of motion: so little data may be forgotten for a rare term's sake
_MIX_MEMORY = 30.0  # s of motion for which the range of the filters' mix is kept: a few cycles
_NOVEL_MOTION = 30.0  # s of motion, after which work mostly repeats itself, and so do its errors
_FALLBACK_FILTER = picking("12 ms twice")  # beyond that range: it lags little, and does not spike
_LOAD_ZERO_AFTER = 12.0  # s of motion, by when the zero of the load has settled
_USUAL_MEMORY = 60.0  # s over which the usual speed and torque are averaged: a few cycles
_RARE_SHARE = 0.5  # of one joint's squared error; on real arms a term that they lack gets under 0.3
_WARMING = 0.04  # of all friction: how far it drifts in the time that `rls` remembers
_COOLING = 0.1  # of friction, by which it may change during a stop: on all joints, and on each one
_ROUGH = 0.3  # of a sudden change, by which its first estimate may be off
_OFFSET_AFTER_STOP = 0.15  # `offset_scale`s by which a sensor may have drifted during a stop


def in_first_pose(motion: Motion) -> bool:
    """Tell whether the arm is still where it was when the filters started."""
    return motion.rest == motion.age


def _moves(block: Block) -> bool:
    return block.samples[-1].motion.moving and not in_first_pose(block.motion)


class Update(NamedTuple):
    """The first half of learning a block.

    Attributes:
        kalman: The filter of the model `before`, once it has taken in the block's single samples.
        held: The variance that stiction and the samples' own doubt add to the block's mean.
    """

    before: Model
    kalman: Estimate
    held: Vector


@dataclass(frozen=True, eq=False)
class Model:
    """The Kalman filter's estimate and its noise, set by the hyper-parameters of `rls`.

    Attributes:
        usual_torque: Each joint's mean absolute torque, at which its friction is quoted.
        usual_speed, seconds_slid: Its mean speed while it slides, and for how many seconds it has.
        baseline_speed, baseline_torque: The usual ones at the time of its baseline for wear.
        wear_seconds: For how long its friction, and its offset, have been seen to differ from that.
        seconds, seconds_moved: Seconds of data learned; those of them in motion.
        mix_range: The most that the mix of filters has had to add to the acceleration, of late.
        pose_range: Each joint's least and greatest position in all the motion that was learned.
        lineage: Shared by all models that were learned from one start, and by no others.
    """

    regressor: Regressor
    rls: RecursiveLeastSquares
    kalman: Estimate
    noise: Noise
    usual_torque: Vector
    usual_speed: Vector
    seconds_slid: Vector
    baseline_speed: Vector
    baseline_torque: Vector
    wear_seconds: Vector
    pose_range: Vector
    seconds: float = 0.0
    seconds_moved: float = 0.0
    mix_range: float = 0.0
    lineage: str = field(default_factory=lambda: uuid.uuid4().hex)

    @classmethod
    def of_urdf(cls, regressor: Regressor, rls: RecursiveLeastSquares) -> Model:
        """Return the model before any data."""
        unit = regressor.nominal_error
        variance = (rls.prior * regressor.stddev) ** 2
        kalman = Estimate(regressor.prior_mean.copy(), np.diag(variance), variance)
        noise = Noise.first_guess(unit, regressor.robot.speed_limit).with_floor(rls.noise * unit)
        zeros = np.zeros(len(unit))
        return cls(
            regressor,
            rls,
            kalman,
            noise,
            usual_torque=zeros,
            usual_speed=zeros,
            seconds_slid=zeros,
            baseline_speed=zeros,
            baseline_torque=zeros,
            wear_seconds=np.array([zeros, zeros]),
            pose_range=np.array([regressor.robot.lower, regressor.robot.upper]),
        )

    def configured(self, rls: RecursiveLeastSquares) -> Model:
        """Go on with other hyper-parameters. A new first guess at the noise replaces its floor.

        A prior is what is known before any data. So a wider one cannot make a trained model less
        sure than the default prior is.
        """
        if not self.seconds and rls != self.rls:
            return self._afresh(rls)
        kalman = self.kalman
        noise = self.noise
        if rls.noise != self.rls.noise:
            noise = noise.with_floor(rls.noise * self.regressor.nominal_error)
        if rls.prior != self.rls.prior:
            variance = np.maximum((min(rls.prior, 1.0) * self.regressor.stddev) ** 2, kalman.prior)
            kalman = kalman.widened(variance - kalman.prior)._replace(prior=variance)
        return replace(self, rls=rls, kalman=kalman, noise=noise)

    @cached_property
    def load(self) -> Vector:
        """The load's ten inertial parameters, of which the first is its mass.

        Data tells a change of load well, but its zero only weakly from the errors of the last
        links. So that zero is held once it has settled, and `load_zero` is its change since.
        """
        blocks = self.regressor.blocks
        mean = self.kalman.mean
        load = mean[blocks["load"]].copy()
        load[:4] -= mean[blocks["load_zero"]]
        return load

    def with_load_moved(self, change: Vector) -> Model:
        """Add to the load's parameters."""
        return replace(self, kalman=self.kalman.shifted(self._in_block("load", change)))

    @property
    def part(self) -> Vector:
        """The share of the load that is a part in the gripper. The rest is the empty tool."""
        return self.kalman.mean[self.regressor.blocks["part"]]

    @property
    def tool_stddev(self) -> float:
        """The standard deviation of the empty tool's mass, in kg."""
        return math.sqrt(UNCERTAINTY_FACTOR * self.kalman.variances(self._tool_rows[:1]).item())

    def with_part_moved(self, change: Vector, errors: Vector | None = None) -> Model:
        """Add to the part, and so to the load. `errors.T @ errors` is the change's covariance."""
        kalman = self.kalman.shifted(change.dot(self._part_rows))
        if errors is not None:
            kalman = kalman.drifted(0.0 * kalman.mean, errors.dot(self._part_rows))
        return replace(self, kalman=kalman)

    def without_part(self) -> Model:
        """Go back to the empty tool, whatever error there was in the part's estimate."""
        variances = self.kalman.covariance.diagonal()[self.regressor.blocks["part"]]
        if not (self.part.any() or variances.any()):
            return self
        places = self.regressor.indices("load", "part")
        rows = np.vstack((self._tool_rows, 0.0 * self._tool_rows))
        return replace(self, kalman=self.kalman.cloned(rows, places))

    def with_part_as_tool(self) -> Model:
        """Take the whole load for the empty tool."""
        places = self.regressor.indices("part")
        return replace(self, kalman=self.kalman.cloned(0.0 * self._tool_rows, places))

    def with_drives_changed(self, terms: Sequence[str], change: Vector, variance: Vector) -> Model:
        """Take a rough estimate of how some terms have changed. Later blocks are to refine it."""
        regressor = self.regressor
        own = regressor.indices(*terms)
        shift, widening = np.zeros((2, regressor.size))
        shift[own] = change[: len(own)]
        widening[own] = UNCERTAINTY_FACTOR * variance[: len(own)] + (_ROUGH * shift[own]) ** 2
        for term in regressor.friction_terms:  # the rest of friction's curve changes with it
            if term.unit == "Nm":
                of_coulomb = _ROUGH * shift[regressor.blocks["coulomb"]]
                widening[regressor.blocks[term.name]] += of_coulomb**2
        return replace(self, kalman=self.kalman.shifted(shift).widened(widening))

    def aged(self, seconds: float) -> Model:
        """Admit the drift that so many seconds of motion bring."""
        return replace(self, kalman=self._drifted(self.kalman, seconds))

    def widened(self, block: str, variance: Vector) -> Model:
        """Admit that a block's parameters may have changed, with that variance."""
        return replace(self, kalman=self.kalman.widened(self._in_block(block, variance)))

    def after_stop(self) -> Model:
        """Expect an arm that has cooled down. A second stop in a row adds nothing to the first."""
        if not self.seconds_moved:
            return self
        regressor = self.regressor
        kalman = self.kalman
        rows = self.friction_rows(self.usual_speed)
        friction = np.maximum(abs(rows.dot(kalman.mean)), regressor.nominal_error)
        common = (rows / friction[:, None]).mean(axis=0, keepdims=True)
        cooling = max(_COOLING**2 - kalman.variances(common).item(), 0.0)
        own = self._in_block("coulomb", (_COOLING * friction) ** 2)
        own += self._in_block("offset", (_OFFSET_AFTER_STOP * regressor.offset_scale) ** 2)
        kalman = kalman.drifted(0.0 * own, cooling**0.5 * self._warmth)
        return replace(self, kalman=kalman.widened(cooling / _COOLING**2 * own))

    def friction_rows(self, speed: Vector | float, torque: Vector | None = None) -> Vector:
        """Return the rows that give each joint's friction while it slides, under that torque."""
        load = self.usual_torque if torque is None else torque
        return self.regressor.friction_rows({**forward_signals(speed), "urdf_load": load})

    @cached_property
    def stiction(self) -> Stiction:
        """The friction at a low speed, which any move shows."""
        rows = self.friction_rows(MOVING_SPEED)
        friction = np.maximum(rows.dot(self.kalman.mean), 0.0)
        return Stiction.of(friction, self.kalman.variances(rows) ** 0.5)

    @property
    def has_baseline(self) -> NDArray[np.bool_]:
        """Which joints have a baseline for wear."""
        variances = self.kalman.covariance.diagonal()[self.regressor.blocks["baseline"]]
        return variances[: self.regressor.robot.size] > 0.0  # those of friction come first

    @cached_property
    def known_joints(self) -> NDArray[np.bool_]:
        """Which joints have moved enough, both ways, for their friction to be known at their speed.

        An arm that has been learned stays so after a stop, although its friction is then less sure.
        """
        if (known := self.has_baseline).all():
            return known
        rows = self.friction_rows(self.usual_speed)
        limit = KNOWN * np.maximum(abs(rows.dot(self.kalman.mean)), self.regressor.offset_scale)
        # Until a joint has reversed, its friction rests on its offset's prior, which may be off.
        own = self.regressor.blocks["offset"]
        per_offset = rows.dot(self.kalman.covariance[:, own]).diagonal() / self.kalman.prior[own]
        of_offset = per_offset**2 * (self.regressor.offset_scale**2 - self.kalman.prior[own])
        return known | (self.kalman.variances(rows) + np.maximum(of_offset, 0.0) < limit**2)

    @cached_property
    def unknown_friction(self) -> Vector:
        """The prior's standard deviation for the joints that are not known, and else zero."""
        return self.regressor.stddev[self.regressor.blocks["coulomb"]] * ~self.known_joints

    @cached_property
    def holding_friction(self) -> Vector:
        """The friction that stays when a joint stops: most of a gear's, and none of a seal's."""
        rows = self.regressor.selector(hysteresis=1.0, presliding=1.0)
        return np.clip(rows.dot(self.kalman.mean), 0.0, self.stiction.expected)

    def force_covariance(self, rows: Vector, activity: float) -> Vector:
        """Return the covariance that the parameters' errors give to the forces of those rows.

        The delay's fades with the activity, as the noise's terms for quick changes take over. Its
        feature is the effort's slope, so each hit would raise its own threshold.
        """
        shares = np.maximum(self.regressor.but_delay, 1.0 - activity)
        return UNCERTAINTY_FACTOR * self.kalman.covariance_of(rows * shares)

    def friction_band(self, sample: Prediction) -> tuple[Vector, Vector]:
        """Return by how much each joint's true friction can be below, and above, the predicted."""
        all_friction, _ = self._warmth
        motion = sample.motion
        return self.stiction.band(
            motion.velocity, motion.hysteresis[0], all_friction.dot(sample.rows)
        )

    @property
    def trusted_mix(self) -> float:
        """The largest correction of the acceleration that is trusted: any, in the first motion."""
        return self.mix_range if self.seconds_moved >= FIRST_MOTION else math.inf

    def filter_weights(self, parameters: Vector) -> Vector:
        """Return weights on the accelerations, for the learned mix less the fallback filter."""
        block = self.regressor.blocks["filter_mix"]
        mix = self.regressor.of_urdf[block] + parameters[block]
        return np.concatenate(([0.0], mix)) - _FALLBACK_FILTER

    def urdf_error(self, block: Block) -> Vector:
        """Return how far each joint is from the URDF, as far as the load does not explain that."""
        target = block.target
        load = self.regressor.blocks["load"]
        of_load = block.rows[:, load].dot(self.kalman.mean[load])
        return np.minimum(abs(target), abs(target - of_load))

    def measurement_update(self, block: Block, weight: float) -> Update:
        """Do the first half of the work of `learned`."""
        moved = self.seconds_moved + block.duration * _moves(block)
        start = self._without_first_pose() if moved and not self.seconds_moved else self
        if not moved or in_first_pose(block.motion):
            # The arm has not moved since the filters started. Its joints may hold any torque within
            # their friction, and only give way to touches.
            held = self.stiction.variance(block.motion.velocity, 1.0)
            return Update(self, start.kalman, block.doubt + held)
        held = (self.unknown_friction * (1.0 - block.sliding)) ** 2
        return Update(self, start._with_samples(block, weight), block.doubt + held)

    def learned(self, block: Block, weight: float, update: Update | None = None) -> Model:
        """Learn from a block. `weight` is under 1 where it tells little that is new."""
        update = update or self.measurement_update(block, weight)
        moves = _moves(block)
        moved = self.seconds_moved + block.duration * moves
        kalman, noise = self._with_mean(update, block, weight, moved)
        kalman = self._drifted(kalman, weight * block.duration)
        if moved >= FIRST_MOTION and int(moved) > int(self.seconds_moved):
            kalman = self._with_rare_terms(kalman, moved)
            if moved > _NOVEL_MOTION:
                kalman = kalman.with_prior_again(self.regressor.scaling_force, 1.0 / _NOVEL_MOTION)
        if self.seconds_moved < _LOAD_ZERO_AFTER <= moved:
            kalman = self._with_load_zero(kalman)

        accelerations = np.array([each.motion.accelerations for each in block.samples])
        corrections = self.filter_weights(kalman.mean) @ accelerations
        kept = self.mix_range * math.exp((self.seconds_moved - moved) / _MIX_MEMORY)
        mix_range = max(kept, *(math.hypot(*each) for each in corrections.tolist()))
        seconds = self.seconds + block.duration
        speed = abs(block.motion.velocity)
        sliding = block.duration * (speed > SHARP_SPEED)
        torque_rate = block.duration / min(seconds, _USUAL_MEMORY)
        speed_rate = sliding / np.minimum(self.seconds_slid + block.duration, _USUAL_MEMORY)
        poses = self.pose_range
        if moves:
            noise = noise.with_roughness(block, self.regressor.offset_scale, moved)
            position = block.motion.position
            lowest, highest = poses if self.seconds_moved else (position, position)
            poses = np.array([np.minimum(lowest, position), np.maximum(highest, position)])
        return replace(
            self,
            kalman=kalman,
            noise=noise,
            pose_range=poses,
            usual_torque=self.usual_torque
            + torque_rate * (abs(block.samples[0].urdf) - self.usual_torque),
            usual_speed=self.usual_speed + speed_rate * (speed - self.usual_speed),
            seconds_slid=self.seconds_slid + sliding,
            seconds=seconds,
            seconds_moved=moved,
            mix_range=mix_range,
        )

    @property
    def _warmth(self) -> Vector:
        """The two directions of the parameters in which all joints warm up, as rows."""
        return self.regressor.friction_masks * self.kalman.mean

    def _without_first_pose(self) -> Model:
        """Go back to the prior, but for the load and the noise, when the arm first moves.

        What stiction held in the first pose was learned as offsets and weights. To keep that would
        rule out the very friction that held it, and the first reversal would look like a contact.
        """
        return replace(self, kalman=self._afresh(self.rls).kalman)

    def _afresh(self, rls: RecursiveLeastSquares) -> Model:
        first = Model.of_urdf(self.regressor, rls)
        return first.with_load_moved(self.load - self.part).with_part_moved(self.part)

    def _drifted(self, kalman: Estimate, seconds: float) -> Estimate:
        forgotten = (1.0 - self.rls.forgetting) * seconds / CORRELATION_TIME
        together = _WARMING * forgotten**0.5 * self._warmth
        # Parameters that can stand in for each other would run away if they went on forgetting.
        fading = self.regressor.is_redundant * (self.seconds_moved / _TAILS_TIME) ** 2
        of_tails = 1.0 / (1.0 + fading)
        return kalman.drifted(forgotten * self.regressor.drift**2, together, of_tails)

    @property
    def _part_rows(self) -> Vector:
        return self.regressor.picker("load") + self.regressor.picker("part")

    @property
    def _tool_rows(self) -> Vector:
        return self.regressor.picker("load") - self.regressor.picker("part")

    @property
    def _least_variance(self) -> Vector:
        return (self.rls.min_noise * self.regressor.nominal_error) ** 2

    def _with_samples(self, block: Block, weight: float) -> Estimate:
        """Learn from the errors of a block's predictions.

        They show how to guess the acceleration, and how quickly friction turns over. The inertias
        are left alone, since a guessed acceleration would bias them. So is the load's weight once
        its zero has settled, or if that guess makes most of the error.
        """
        errors = block.sample_targets - block.sample_rows.dot(self.kalman.mean)
        variance = np.maximum(self.noise.of_drives(block.noise_terms), self._least_variance)
        variance = _SAMPLE_FACTOR * variance + block.doubt
        share = weight * min(block.duration / len(errors) / CORRELATION_TIME, 1.0)
        rows = block.sample_rows.reshape(errors.size, -1)
        correction = self.kalman.correction(
            rows, errors.ravel(), variance.ravel(), share, self.rls.outlier
        )
        own = self.regressor.from_samples
        if self.seconds_moved < _LOAD_ZERO_AFTER and not self.noise.is_rough(block):
            own = np.concatenate((own, self.regressor.indices("load")[:4]))
        return self.kalman.corrected_in(own, correction)

    def _with_mean(
        self, update: Update, block: Block, weight: float, moved: float
    ) -> tuple[Estimate, Noise]:
        """Learn from the mean of a block's equation, and return the new noise too."""
        _, kalman, held = update
        noise = self.noise
        innovations = block.target - block.rows.dot(kalman.mean)
        rows = self._rows_to_learn_by(block, kalman.mean)
        if not moved or in_first_pose(block.motion):
            rows = rows * self.regressor.each("at_rest")  # a standing arm hides its drives' terms
        elif moved < FIRST_MOTION:
            noise = noise.at_least(_FIRST_NOISE * self.urdf_error(block))
        share = block.duration / CORRELATION_TIME
        of_mean = share * noise.variance(block.mean_noise_terms, BLOCK_MEAN)
        variance = np.maximum(of_mean, self._least_variance) + held
        correction = kalman.correction(
            rows, innovations, variance, weight * share, self.rls.outlier
        )
        of_samples = block.sample_targets - block.sample_rows.dot(self.kalman.mean)
        unsure = abs(correction.uncertainty) + held
        return kalman.corrected(correction), noise.updated(block, of_samples, innovations, unsure)

    def _rows_to_learn_by(self, block: Block, parameters: Vector) -> Vector:
        """Return H for a block's mean. It differs from the block's rows in two ways.

        Where friction turns over, the error of its timing would be taken for a delay or for a
        rotor's inertia, so only sliding joints teach those. And the gears lose a share of the
        load's torque too. That is a product of two parameters, so H has its derivative by each.
        """
        blocks = self.regressor.blocks
        rows = block.rows.copy()
        rows[:, blocks["delay"]] *= block.sliding
        rows[:, blocks["rotor_inertia"]] *= block.sliding
        urdf = block.middle.urdf
        more = abs(urdf + rows[:, blocks["load"]].dot(parameters[blocks["load"]])) - abs(urdf)
        rows[:, blocks["load_friction"]] += more * rows[:, blocks["coulomb"]]
        return rows

    def _with_rare_terms(self, kalman: Estimate, seconds_moved: float) -> Estimate:
        """Switch on the rare term that explains most, if that is much of a joint's error."""
        blocks, stddev = self.regressor.blocks, self.regressor.stddev
        priors = (
            (blocks[term.name], (term.widening * stddev[blocks[term.name]]) ** 2)
            for term in self.regressor.terms
            if term.widening > 1.0
        )
        return kalman.with_wider_prior(priors, _RARE_SHARE * seconds_moved / CORRELATION_TIME)

    def _in_block(self, block: str, values: Vector) -> Vector:
        parameters = np.zeros(self.regressor.size)
        parameters[self.regressor.blocks[block]] = values
        return parameters

    def _with_load_zero(self, kalman: Estimate) -> Estimate:
        kalman = kalman.cloned(self._tool_rows[:4], self.regressor.indices("load_zero"))
        kalman.mean[self.regressor.blocks["load_zero"]] = 0.0
        return kalman
