"""Migrate a checkpoint of format 1.

It gave its weights in units of the priors of its day, which are therefore kept here. Its parameters
are today's, less presliding and spring, and with the load inside the tip's link.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import block_diag, null_space

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.model import Robot
from dense_armor_ros.arm._internal import PRIOR_TAIL, Model, Regressor, State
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
    regressor = Regressor(robot, 0.005 * effort_limit)
    prior, inertial = _prior(robot, effort_limit), 10 * robot.size
    links = old.array("links", (len(old.arrays["links"]), inertial))
    axes = block_diag(links, np.diag(prior[inertial:]))
    size, optimizer = len(axes), old.optimizer
    rls = optimizer if isinstance(optimizer, RecursiveLeastSquares) else old.rls
    spread = abs(old.array("spread", (2, robot.size)))
    if optimizer is rls:
        root = old.array("state_1", (size, size)).T @ axes
    else:  # it knew no covariance: take one that accounts for about as much error as it left
        axes = old.array("whitening", (size, size)) @ axes
        root = axes * np.sqrt(spread[0].sum() / size)
    unseen = _BARELY * null_space(links / prior[:inertial]).T * prior[:inertial]
    root = np.vstack((root, np.pad(unseen, ((0, 0), (0, len(prior) - inertial)))))
    weights, anchor = old.array("weights", (size,)), old.array("anchor", prior.shape)

    # `placed` puts each old parameter in its block, and `moved` also turns the tip's into the load.
    placed = np.eye(regressor.size)[np.r_[tuple(regressor.blocks[name] for name in _BLOCKS)]]
    moved, tip = placed.copy(), robot.tip_parameters
    moved[tip] = 0.0
    moved[tip, regressor.blocks["load"]] = np.linalg.inv(robot.load_to_link)
    parameters, model = anchor + weights @ axes, Model.of_urdf(regressor, rls)
    # Of the new parameters, presliding is the part of the old hysteresis that comes sooner.
    stddev = regressor.named(model.kalman.prior**0.5)
    sooner = regressor.selector(presliding=stddev["presliding"], hysteresis=-stddev["presliding"])
    root = np.vstack(
        (root @ moved, _BARELY * sooner, _BARELY * regressor.selector(spring=stddev["spring"]))
    )
    noise, unit = model.noise.weights, regressor.nominal_error
    noise[:, :4] = np.multiply.outer([0.25, 0.75, 1.0, 0.25], spread * unit**2).swapaxes(0, 1)
    noise[0, 4:] *= _BARELY**2
    arrays = {
        **regressor.named(parameters @ moved),
        "covariance": root.T @ root,
        "prior_variance": np.maximum(model.kalman.prior, (parameters @ moved / PRIOR_TAIL) ** 2),
        "nominal_error": unit,
        "mix_range": 100.0 * robot.speed_limit.max(),  # it knew no bound
        "noise": noise
        if old.facts["seconds_moved"]
        else Model.of_urdf(regressor, rls).noise.weights,
        "noise_evidence": model.noise.evidence,
        "usual_torque": np.mean([abs(robot.torque(*s)) for s in robot.typical_states(20)], axis=0),
    }
    if optimizer is not rls:
        own = slice(regressor.learnable)
        arrays |= {f"optimizer_{name}": old.arrays[name] for name in old.arrays if "state_" in name}
        arrays["optimizer_anchor"] = (anchor @ placed + parameters @ (moved - placed))[own]
        arrays["optimizer_axes"] = (axes @ placed)[:, own]
        arrays["optimizer_weights"], arrays["optimizer_unit"] = weights, unit
    seconds = max(float(old.facts["seconds_moved"]), 0.001 * old.facts["samples_learned"])
    facts = old.facts | {"seconds_learned": seconds}
    return State(facts, arrays, optimizer, rls)


def _prior(robot: Robot, effort_limit: Vector) -> Vector:
    masses, unit, speed = robot.inertial[:, 0], 0.005 * effort_limit, robot.speed_limit
    shape = np.repeat([1.0, 0.2, 0.04], [1, 3, 6])
    links = np.outer(0.025 * np.maximum(masses, 0.1 * masses.mean()), shape).ravel()
    links[robot.tip_parameters] = 0.12 * masses.sum() * np.repeat([1.0, 0.1, 0.01], [1, 3, 6])
    ones, minor = np.ones(robot.size), 0.5 * unit
    friction = [2.0 * unit / speed, 2.0 * unit, minor, minor, minor / (0.3 * effort_limit)]
    drives = np.array([0.4 * unit / speed, *friction, 0.3 * ones, unit])
    coupling = 0.5 * drives[: 3 * (robot.size > 1), -2:]
    return np.r_[links, np.full(11, 2.0), drives.ravel(), coupling.ravel()]
