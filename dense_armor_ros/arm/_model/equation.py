"""The arm's equation over the interval between two samples. This module is compiled.

A prediction has to guess the acceleration. A force need not, since its effort is already known.
Over an interval T, the mean acceleration is exactly the velocity's change over T, so

    mean(τ) − τ_urdf(q, q̇, Δq̇ / T) = Φ(q, q̇, Δq̇ / T) θ − mean(τ_external)

holds on any motion. The velocity's noise makes it rough, and so one low-pass runs over both of its
sides (De Luca and Mattone 2003). That leaves the low-passed external torque, and nothing else.
"""

import numpy as np

from dense_armor_ros._common.blas import Flags, Vector
from dense_armor_ros._regressor.regressor import Regressor
from dense_armor_ros._signals import LONGEST_STEP
from dense_armor_ros._signals.motion import Motion, Prediction

SHORTEST_INTERVAL = 0.0035  # s, so that a stream of over 250 Hz costs little more than that one


class Equation:
    """Both sides of the equation, with a column for each joint.

    Attributes:
        table: Holds the next three, so that they are filtered and averaged as one.
        rows, target: Φ, and the effort less the URDF's torque.
        gain: As in a `Prediction`.
        sample, seconds: The sample that ends the interval, and its length.
    """

    def __init__(self, table: Vector, sample: Prediction, seconds: float) -> None:
        """Keep the table, without copying it."""
        self.table = table
        self.rows = table[:-2]
        self.target = table[-2]
        self.gain = table[-1]
        self.sample = sample
        self.seconds = seconds

    def residual(self, parameters: Vector) -> Vector:
        """Return the effort that a model with these parameters leaves unexplained."""
        return self.target - parameters.dot(self.rows)


class EquationBuilder:
    """Integrates the effort less the URDF's static torque, by the trapezoidal rule.

    The delay's feature is the slope of that, less the slope of friction. Friction's timing has
    terms of its own, and a delay that stood in for them would distort every quick force.
    """

    def __init__(self, regressor: Regressor) -> None:
        """Start before the first sample."""
        self._writer = regressor.writer
        self._of_urdf = regressor.of_urdf
        self._has_mass = float(regressor.robot.inertial.any())
        self._delay = regressor.blocks["delay"].start
        self._mix = regressor.blocks["filter_mix"].start
        self._first_ahead = regressor.looking_ahead.start
        self._last_ahead = regressor.looking_ahead.stop
        self._is_friction = regressor.friction_masks[0]
        self._friction = np.zeros(regressor.size)
        self._first: Prediction | None = None
        self._silent: Flags | None = None
        self._seconds = 0.0
        zeros = np.zeros((4, regressor.robot.size))
        self._latest, self._aligned, self._integral, self._at_first = zeros
        self._friction_change, self._plain = np.zeros((2, regressor.robot.size))  # for `_closed`

    def use(self, parameters: Vector) -> None:
        """Take friction from these parameters."""
        self._friction = self._is_friction * parameters

    def add(
        self, sample: Prediction, target: Vector, step: float, silent: Flags | None
    ) -> Equation | None:
        """Take a sample, and return the interval if it ends one.

        `target` is its effort less the URDF's torque. Joints that are `silent` tell nothing.
        """
        motion = sample.motion
        rows = sample.typed_rows
        inertia = sample.typed_inertia
        accelerations = motion.typed_accelerations
        starts = self._starts_anew(motion, step)
        for j in range(len(target)):
            own = target[j]
            for k in range(len(target)):
                own += self._has_mass * inertia[k, j] * accelerations[0, k]
            for row in range(self._mix, self._mix + len(accelerations) - 1):
                own += self._of_urdf[row] * rows[row, j]
            aligned = 0.5 * (own + self._latest[j]) if motion.is_derived and not starts else own
            self._integral[j] += 0.5 * step * (aligned + self._aligned[j])
            self._latest[j] = own
            self._aligned[j] = aligned
        self._seconds += step
        if silent is not None:
            self._silent = silent if self._silent is None else self._silent | silent
        if not starts and self._seconds < SHORTEST_INTERVAL:
            return None
        if starts:  # the first interval has no length, and no acceleration
            self._first = sample
            self._seconds = 0.0
            self._at_first[:] = self._aligned
        equation = self._closed(sample)
        self._first = sample
        self._silent = silent
        self._seconds = 0.0
        self._integral[:] = 0.0
        self._at_first[:] = self._aligned
        return equation

    def _starts_anew(self, motion: Motion, step: float) -> bool:
        """Tell whether the velocity at the sample before is unknown, or too old."""
        if self._first is None or not 0.0 < step < LONGEST_STEP:
            return True
        return motion.is_derived and self._first.motion.age == 0.0

    def _closed(self, sample: Prediction) -> Equation:
        assert self._first is not None
        start = self._first.motion
        end = sample.motion
        first = self._first.typed_rows
        last = sample.typed_rows
        size = last.shape[0]
        joints = last.shape[1]
        result = table = np.empty((size + 2, joints))
        friction_change = self._friction_change
        friction_change[:] = 0.0
        for row in range(size):
            weight = self._friction[row]
            for j in range(joints):
                table[row, j] = 0.5 * (first[row, j] + last[row, j])
                if weight:
                    friction_change[j] += weight * (last[row, j] - first[row, j])
        table[self._first_ahead : self._last_ahead] = 0.0
        per_second = 1.0 / self._seconds if self._seconds else 0.0
        plain = self._plain
        correction = change = np.empty(joints)
        for j in range(joints):
            plain[j] = (end.typed_velocity[j] - start.typed_velocity[j]) * per_second
            change[j] = plain[j] - 0.5 * (
                start.typed_accelerations[0, j] + end.typed_accelerations[0, j]
            )
        self._writer.add_acceleration(table, end.position, correction)
        for j in range(joints):
            inertial = 0.0
            for k in range(joints):
                inertias = self._first.typed_inertia[k, j] + sample.typed_inertia[k, j]
                inertial += 0.5 * self._has_mass * inertias * plain[k]
            rise = self._aligned[j] - self._at_first[j] - friction_change[j]
            table[self._delay + j, j] = -rise * per_second
            mean = self._integral[j] * per_second if per_second else self._aligned[j]
            table[size, j] = mean - inertial
            table[size + 1, j] = sample.typed_gain[j]
        if self._silent is not None:
            result[:-1, self._silent] = 0.0
        return Equation(result, sample, self._seconds)


class LowPass:
    """Two equal first-order stages over both sides of the equation.

    Attributes:
        output: The filtered equation. Each new interval changes it in place.
    """

    def __init__(self, equation: Equation) -> None:
        """Start from that interval."""
        self.output = Equation(equation.table.copy(), equation.sample, equation.seconds)
        self._once = equation.table.flatten()
        self._twice = self.output.table.ravel()
        self._elapsed = 0.0

    def add(self, equation: Equation, delay: float) -> None:
        """Take the next interval. The output lags by `delay` seconds; at first it is the mean."""
        values = equation.table.ravel()
        self._elapsed = self._elapsed + equation.seconds if equation.seconds else 0.0
        memory = min(equation.seconds + 0.5 * delay, self._elapsed)
        gain = equation.seconds / memory if memory else 1.0
        for index in range(len(values)):
            self._once[index] += gain * (values[index] - self._once[index])
            self._twice[index] += gain * (self._once[index] - self._twice[index])
        self.output.sample = equation.sample
        self.output.seconds = equation.seconds
