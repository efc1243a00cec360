"""The table of the model's terms. To add one, add a row to `TERMS`.

    torque = URDF's torque + Σ parameter × feature

Learning, checkpoints, feed-forward, the physical model, the report and the exports all follow from
this table. Air drag on each joint, for example, would be

    Term("drag", "Nm s^2/rad^2", lambda s: s.error / s.speed**2, ("velocity", "speed"), "friction")

Each parameter starts as N(0, stddev²). Some then drift, as a random walk whose variance grows by
(drift × stddev)² in the time that `rls.forgetting` remembers.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._common.declare import unknown
from dense_armor_ros._regressor.rows import HARMONICS, SIGNALS
from dense_armor_ros._robot.model import NOMINAL_ERROR, Robot
from dense_armor_ros._signals.filters import FILTERS
from dense_armor_ros._signals.friction import sliding_signals

LINK_SIZE = 0.2  # m: turns an error of a link's mass into ones of its first moments and inertias
LOAD_SIZE = 0.07  # m: the usual distance from the tip to the centre of a load
LIGHTEST_LINK = 0.1  # of the mean mass: a URDF may give a link no mass at all
_LINK_MASS_ERROR = 0.025  # of the link's mass, as CAD models have it
_USUAL_LOAD = 0.12  # of the arm's mass: about what arms are made to carry

GROUPS = ("inertia", "gravity", "friction", "payload", "offset")
"""The groups of terms. Users choose among these for feed-forward, and know them as `terms`."""

CHOOSE_TERMS = (
    "No choice is safe on every arm, so choose from inertia, gravity, friction and payload those "
    "that your arm does not add itself: for a Franka inertia, friction and payload; for a UR "
    "inertia and payload. Never command offset"
)

_WRITTEN_BY_NAME = (  # by `rows.py` or `equation.py`; the last three are records, and have no rows
    *("inertial", "filter_mix", "delay", "counterbalance", "wrist_coupling", "load"),
    *("compensated_load", "imu_bias", "load_zero", "baseline", "part"),
)


class Scales(NamedTuple):
    """What a prior is stated in: each joint's nominal error in Nm, and its speed limit."""

    robot: Robot
    error: Vector
    speed: Vector


@dataclass(frozen=True)
class Term:
    """One kind of parameter.

    Attributes:
        name: Its name in checkpoints and reports. A stored name must keep its meaning.
        stddev: Gives the prior's standard deviations, whose shape is that of the parameters.
        feature: For a term with one parameter a joint: the `rows.SIGNALS` whose product it is.
            Without them, the term must be one of `_WRITTEN_BY_NAME`.
        coupled: Whether it also acts across the last two joints, as it does in a geared wrist.
        group: The name under which feed-forward gives its torque. Without one, it is left out.
        drift: See above. What drifts is also what can change all at once, as in a repair.
        positive: Whether a real arm has it at zero or above.
        looks_ahead: Whether it only serves to guess the acceleration, and so is in no force.
        at_rest: Whether an arm that has not yet moved can tell anything of it.
        of_arm: False for what only `rls` learns, such as the load and the filter's own records.
        widening: For a term that is small on most arms: its prior's factor once one shows it.
        scales_force: Whether it is a share of the gear's torque, by which forces are corrected.
        usual_share: Its usual size as a share of its prior, for the gradient optimizers' steps.
        exported_as: Its key in the exported YAML, if not its name. Terms with one key are summed.
    """

    name: str
    unit: str
    stddev: Callable[[Scales], Vector]
    feature: tuple[str, ...] = ()
    group: str = ""
    drift: float = 0.0
    positive: bool = False
    looks_ahead: bool = False
    at_rest: bool = False
    of_arm: bool = True
    widening: float = 1.0
    scales_force: bool = False
    usual_share: float = 1.0
    exported_as: str = ""
    coupled: bool = False

    def __post_init__(self) -> None:
        """Refuse a row that would be learned wrongly, or left out of something in silence."""
        friction_signals = {*sliding_signals(np.zeros(0)), "urdf_load"}
        signals = friction_signals if self.group == "friction" else set(SIGNALS)
        if self.group not in ("", *GROUPS):
            raise ValueError(f"the group of the term '{self.name}' must be one of {GROUPS}")
        if bool(self.feature) == (self.name in _WRITTEN_BY_NAME):
            raise ValueError(
                f"the term '{self.name}' needs a feature, or code that writes its rows"
            )
        if not signals.issuperset(self.feature):
            raise ValueError(f"the term '{self.name}' may use only the signals {sorted(signals)}")


def known_terms(terms: Iterable[str]) -> tuple[str, ...]:
    """Check the names of terms, typed in any case."""
    listed = terms if isinstance(terms, Iterable) and not isinstance(terms, str) else [terms]
    typed = tuple(str(term).strip().lower() for term in listed)
    for term in typed:
        if term not in GROUPS:
            raise unknown("term", term, GROUPS)
    return typed


def body(size: float) -> Vector:
    """Return the scale of a body's mass, first moments and inertias, per kg."""
    return np.repeat([1.0, size, size**2], [1, 3, 6])


LOAD_SHAPE = body(LOAD_SIZE)


def link_masses(robot: Robot) -> Vector:
    """Return the masses to which the links' errors are in proportion."""
    return np.maximum(robot.masses, LIGHTEST_LINK * robot.masses.mean())


def _links(scales: Scales) -> Vector:
    share = _LINK_MASS_ERROR if scales.robot.inertial.any() else 1.0
    return np.outer(share * link_masses(scales.robot), body(LINK_SIZE))


def _counterbalance(scales: Scales) -> Vector:
    return np.full((2, HARMONICS), 0.01 * scales.error[scales.robot.bearing_joint])


def _compensated_load(scales: Scales) -> Vector:
    robot = scales.robot
    share = _LINK_MASS_ERROR * (robot.load_gravity != robot.gravity)
    return share * robot.masses.sum() * LOAD_SHAPE[:4]


def _wrist_coupling(scales: Scales) -> Vector:
    """Give a small share of the prior of each joint's own drive: most wrists are not coupled."""
    own = np.array([term.stddev(scales) for term in TERMS if term.coupled])
    return 0.07 * own[:, -2:] if scales.robot.size > 1 else own[:, :0]


# fmt: off
TERMS = [
    # Corrections to each link's mass, first moments and inertias.
    Term("inertial", "kg, kg m, kg m^2", _links, group="inertia", at_rest=True, widening=10.0),
    # Weights on the filters of the acceleration. Ones this large can undo the filters' lag.
    Term("filter_mix", "1", lambda _: np.full(len(FILTERS) - 1, 12.0), looks_ahead=True),

    # The drives. Their priors are wide enough for a gearbox.
    Term("rotor_inertia", "kg m^2", lambda s: 3.0 * s.error / s.speed,
         ("acceleration",), "inertia", positive=True, usual_share=0.4, coupled=True),
    Term("viscous", "Nm s/rad", lambda s: 15.0 * s.error / s.speed,
         ("velocity",), "friction", drift=0.002, positive=True, usual_share=0.5,
         exported_as="curve_viscous", coupled=True),
    Term("coulomb", "Nm", lambda s: 5.0 * s.error,
         ("direction",), "friction", drift=0.04, exported_as="curve_sharp", coupled=True),
    Term("coulomb_soft", "Nm", lambda s: 2.0 * s.error,
         ("soft_direction",), "friction", exported_as="curve_soft"),
    Term("hysteresis", "Nm", lambda s: 2.0 * s.error,
         ("gear_travel",), "friction", exported_as="curve_sharp"),
    Term("load_friction", "Nm/Nm", lambda s: np.full(s.robot.size, 10.0 * NOMINAL_ERROR),
         ("urdf_load", "direction"), "friction", positive=True, scales_force=True,
         exported_as="curve_load"),
    # By which an elastic joint's torque lags, as a share of its own inertial torque.
    Term("lag", "1", lambda s: np.full(s.robot.size, 0.2), ("lagging_torque",),
         looks_ahead=True),
    Term("offset", "Nm", lambda s: s.error, ("one",), "offset", drift=0.04, at_rest=True),
    Term("presliding", "Nm", lambda s: 2.0 * s.error,
         ("presliding_travel",), "friction", positive=True, exported_as="curve_breakaway"),
    # A cable is as stiff at the wrist as at the base. The prior is narrow: gravity can mimic it.
    Term("spring", "Nm/rad", lambda s: np.full(s.robot.size, 0.1 * s.error.max()),
         ("angle",), "offset", widening=50.0),
    # The share of its load that a standing gear holds, so that the motor's current relaxes.
    Term("holding", "1", lambda s: np.full(s.robot.size, 0.013), ("held_load",),
         of_arm=False, widening=15.0, scales_force=True),
    # By which the effort comes later than the velocity. The prior is narrow, since a wrong delay
    # distorts every quick force.
    Term("delay", "s", lambda s: np.full(s.robot.size, 0.003), of_arm=False),
    # A gas spring on the joint that bears the most weight: sines, then cosines, of multiples of its
    # angle.
    Term("counterbalance", "Nm", _counterbalance, group="gravity", of_arm=False, widening=1e3),
    Term("wrist_coupling", "as those", _wrist_coupling, group="friction", widening=5.0),

    # All that is at the tip beyond the URDF. It drifts, since cables sag.
    Term("load", "kg, kg m, kg m^2", lambda s: _USUAL_LOAD * s.robot.masses.sum() * LOAD_SHAPE,
         group="payload", drift=0.003, at_rest=True, of_arm=False),

    # The load whose weight the driver takes off the effort, if it takes off the arm's own.
    Term("compensated_load", "kg, kg m", _compensated_load, at_rest=True, of_arm=False),
    # Of an accelerometer on the base. It also takes up a degree or two of error in its mounting.
    Term("imu_bias", "m/s^2", lambda _: np.full(3, 0.2), drift=0.01, at_rest=True, of_arm=False),
    # Records with no feature. They are in the filter, so that later data corrects them too.
    # The zero of the published load:
    Term("load_zero", "kg, kg m", lambda _: np.zeros(4), of_arm=False),
    # Friction and offset when the baseline for wear was taken:
    Term("baseline", "Nm", lambda s: np.zeros((2, s.robot.size)), of_arm=False),
    # The share of the load that is a part, and not the empty tool:
    Term("part", "kg, kg m, kg m^2", lambda _: np.zeros(10), of_arm=False),
]
# fmt: on


def steady_features(
    angle: Vector, velocity: Vector, acceleration: Vector, urdf_torque: Vector
) -> Iterator[tuple[Term, Vector]]:
    """Yield each physical term of a joint with its feature, for joints that slide steadily."""
    signals = {"one": np.ones_like(angle), "angle": angle, "acceleration": acceleration}
    signals |= {**sliding_signals(velocity), "urdf_load": abs(urdf_torque)}
    for term in TERMS:
        if term.feature and term.group:
            yield term, np.asarray(math.prod(signals[name] for name in term.feature))
