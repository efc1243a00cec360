"""Migrate a checkpoint of format 1.

It gave its weights in units of the priors of its day. Its parameters are those of format 2, less
presliding and spring, and with the load inside the tip's link. The layouts and priors of both
formats stand here, and must stay as they are whatever becomes of the learner.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import block_diag, null_space

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.model import Robot
from dense_armor_ros.arm._internal import State
from dense_armor_ros.optim import RecursiveLeastSquares

_BLOCKS = (
    *("inertial", "filter_mix", "rotor_inertia", "viscous", "coulomb", "coulomb_soft"),
    *("hysteresis", "load_friction", "lag", "offset", "wrist_coupling"),
)
_BARELY = 0.1  # of the prior, for what format 1 did not learn: it got along without


def migrate(old: State) -> State:
    """Return the same model in the arrays of format 2."""
    robot = old.robot()
    effort_limit = np.maximum(old.array("strength", (robot.size,)), 0.5 * robot.effort_limit)
    unit = 0.005 * effort_limit
    stddev = _prior_of_format_2(robot, unit)
    ends = np.cumsum([0, *(each.size for each in stddev.values())])
    blocks = dict(zip(stddev, map(slice, ends, ends[1:]), strict=True))
    identity = np.eye(ends[-1])
    prior = _prior(robot, effort_limit)
    inertial = 10 * robot.size
    links = old.array("links", (len(old.arrays["links"]), inertial))
    axes = block_diag(links, np.diag(prior[inertial:]))
    size = len(axes)
    optimizer = old.optimizer
    rls = optimizer if isinstance(optimizer, RecursiveLeastSquares) else old.rls
    spread = abs(old.array("spread", (2, robot.size)))
    if optimizer is rls:
        root = old.array("state_1", (size, size)).T @ axes
    else:  # it knew no covariance: take one that accounts for about as much error as it left
        axes = old.array("whitening", (size, size)) @ axes
        root = axes * np.sqrt(spread[0].sum() / size)
    unseen = _BARELY * null_space(links / prior[:inertial]).T * prior[:inertial]
    root = np.vstack((root, np.pad(unseen, ((0, 0), (0, len(prior) - inertial)))))
    weights = old.array("weights", (size,))
    anchor = old.array("anchor", prior.shape)

    # `placed` puts each old parameter in its block, and `moved` also turns the tip's into the load.
    placed = np.vstack([identity[blocks[name]] for name in _BLOCKS])
    moved = placed.copy()
    moved[robot.tip_parameters] = 0.0
    moved[robot.tip_parameters, blocks["load"]] = np.linalg.inv(robot.load_to_link)
    parameters = anchor + weights @ axes
    mean = parameters @ moved
    # Of the new parameters, presliding is the part of the old hysteresis that comes sooner.
    sooner = identity[blocks["presliding"]] - identity[blocks["hysteresis"]]
    new = np.vstack((sooner, identity[blocks["spring"]]))
    new *= _BARELY * rls.prior * np.r_[stddev["presliding"], stddev["spring"]][:, None]
    root = np.vstack((root @ moved, new))
    first_stddev = rls.prior * np.concatenate([each.ravel() for each in stddev.values()])
    arrays = {
        **{name: mean[blocks[name]].reshape(each.shape) for name, each in stddev.items()},
        "covariance": root.T @ root,
        "prior_variance": np.maximum(first_stddev, abs(mean) / 3.0) ** 2,
        "nominal_error": unit,
        "mix_range": 100.0 * robot.speed_limit.max(),  # it knew no bound
        "usual_torque": np.mean([abs(robot.torque(*s)) for s in robot.typical_states(20)], axis=0),
    }
    if old.facts["seconds_moved"]:
        arrays["noise"] = _noise(spread * unit**2)
    if optimizer is not rls:
        own = slice(blocks["load"].start)
        arrays |= {f"optimizer_{name}": old.arrays[name] for name in old.arrays if "state_" in name}
        arrays["optimizer_anchor"] = (anchor @ placed + parameters @ (moved - placed))[own]
        arrays["optimizer_axes"] = (axes @ placed)[:, own]
        arrays["optimizer_weights"] = weights
        arrays["optimizer_unit"] = unit
    seconds = max(float(old.facts["seconds_moved"]), 0.001 * old.facts["samples_learned"])
    facts = old.facts | {"seconds_learned": seconds, "blocks": list(stddev)}
    return State(facts, arrays, optimizer, rls)


def _prior(robot: Robot, effort_limit: Vector) -> Vector:
    masses = robot.inertial[:, 0]
    unit = 0.005 * effort_limit
    speed = robot.speed_limit
    shape = np.repeat([1.0, 0.2, 0.04], [1, 3, 6])
    links = np.outer(0.025 * np.maximum(masses, 0.1 * masses.mean()), shape).ravel()
    links[robot.tip_parameters] = 0.12 * masses.sum() * np.repeat([1.0, 0.1, 0.01], [1, 3, 6])
    ones = np.ones(robot.size)
    minor = 0.5 * unit
    friction = [2.0 * unit / speed, 2.0 * unit, minor, minor, minor / (0.3 * effort_limit)]
    drives = np.array([0.4 * unit / speed, *friction, 0.3 * ones, unit])
    coupling = 0.5 * drives[: 3 * (robot.size > 1), -2:]
    return np.r_[links, np.full(11, 2.0), drives.ravel(), coupling.ravel()]


def _prior_of_format_2(robot: Robot, unit: Vector) -> dict[str, Vector]:
    """Return the standard deviations of format 2's blocks, in their order and shapes."""
    masses = np.maximum(robot.masses, 0.1 * robot.masses.mean())
    share = 0.025 if robot.inertial.any() else 1.0
    ones = np.ones(robot.size)
    coupled = np.array(
        [6.0 * unit / robot.speed_limit, 15.0 * unit / robot.speed_limit, 6.0 * unit]
    )
    return {
        "inertial": np.outer(share * masses, np.repeat([1.0, 0.2, 0.04], [1, 3, 6])),
        "filter_mix": np.full(11, 8.0),
        "rotor_inertia": coupled[0],
        "viscous": coupled[1],
        "coulomb": coupled[2],
        "coulomb_soft": 2.0 * unit,
        "hysteresis": 2.0 * unit,
        "load_friction": 0.0075 * ones,
        "lag": 0.2 * ones,
        "offset": unit,
        "presliding": 2.0 * unit,
        "spring": 0.1 * unit.max() * ones,
        "wrist_coupling": 0.25 * coupled[:, robot.size - 2 * (robot.size > 1) :],
        "load": 0.12 * robot.masses.sum() * np.repeat([1.0, 0.07, 0.0049], [1, 3, 6]),
        "tare": np.zeros(4),
        "baseline": np.zeros((2, robot.size)),
    }


def _noise(variances: Vector) -> Vector:
    """Spread format 1's two variances a joint over the terms of format 2's noise."""
    of_drive = np.multiply.outer([0.25, 0.75, 1.0, 0.25], variances).swapaxes(0, 1)
    shares = np.outer([_BARELY, 1.0], [0.15, 0.4, 0.5])
    of_acceleration = np.multiply.outer(shares**2, np.ones(variances.shape[1]))
    return np.concatenate((of_drive, of_acceleration), axis=1)
