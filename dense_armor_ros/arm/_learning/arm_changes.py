"""Find a sudden change of the arm itself: in its friction, or in its sensors' offsets.

Each cause competes by its marginal likelihood; see `likelihood.py`.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.sites import Sites
from dense_armor_ros.arm._forces.likelihood import explain, force_effects
from dense_armor_ros.arm._learning.carrying import Weight
from dense_armor_ros.arm._learning.residuals import CLEAR_ODDS, LARGEST_MISFIT, Observation
from dense_armor_ros.arm._learning.trust import wide_move
from dense_armor_ros.arm._model.blocks import BLOCK
from dense_armor_ros.arm._model.model import Model

BLOCKS_OF_A_CHANGE = round(6.0 / BLOCK)
"""Six seconds of motion, in which a changed arm must show itself."""

_MARGIN = 4.0  # times its misfit that the best force must leave
_NEW_OFFSETS = 2.0  # `offset_scale`s by which sensors may be zeroed anew while the driver is down


def offset_stddev_after_gap(model: Model) -> Vector:
    """Return by how much each joint's sensor may have been zeroed anew, in Nm."""
    return _NEW_OFFSETS * model.regressor.offset_scale


def has_new_offsets(model: Model, sites: Sites, observations: Sequence[Observation]) -> bool:
    """Tell whether offsets of a plausible size explain the first blocks after a gap.

    In one pose a force can explain nearly anything, so it must be clearly likelier to win.
    """
    weight = Weight.of(model, observations)
    values, whiten, _ = weight.residuals
    effects = weight.residuals.effects(model, "offset") * offset_stddev_after_gap(model)
    offsets = explain(values, effects)
    forces = force_effects(sites, observations[-1].block.motion.position)
    force = explain(values, whiten @ np.tile(forces, (1, len(observations), 1)))
    size = np.mean(offsets.coefficients**2) ** 0.5
    rival = max(CLEAR_ODDS, weight.log_odds, force.log_odds.max() - CLEAR_ODDS)
    return bool(max(size, offsets.misfit) < LARGEST_MISFIT and offsets.log_odds > rival)


def lasting_change(
    model: Model, sites: Sites, observations: Sequence[Observation]
) -> Vector | None:
    """Return the change of the parameters that explains seconds of wide motion, if one does.

    Its rival is a force on any link that is quadratic in time, plus a drag against that link's
    motion. Under a hand that keeps changing its push, or on a surface, the change never wins.
    """
    regressor = model.regressor
    motions = [each.block.motion for each in observations]
    if np.linalg.norm(np.ptp([each.position for each in motions], axis=0)) < 2 * wide_move(model):
        return None
    weights = np.concatenate([each.noise for each in observations]) ** -0.5
    values = weights * np.concatenate([each.residual(model) for each in observations])
    rows = weights[:, None] * np.concatenate([each.block.rows for each in observations])

    steady = np.array([force_effects(sites, motion.position) for motion in motions])
    velocity = np.einsum("bsjk,bj->bsk", steady[..., :3], [each.velocity for each in motions])
    direction = velocity / (np.linalg.norm(velocity, axis=-1, keepdims=True) + 1e-9)
    drag = steady[..., :3] @ direction[..., None]
    time = np.linspace(-1.0, 1.0, len(motions))[:, None, None, None]
    effects = np.concatenate([drag, *(steady * time**power for power in range(3))], axis=-1)
    force = explain(values, np.concatenate(effects, axis=1) * weights[:, None]).misfit.min()

    of_arm = regressor.each("of_arm")
    changing = (regressor.drift > 0.0) | (regressor.friction_masks[0] > 0.0)
    for columns in (changing & of_arm, changing):  # the load may have changed at the same time
        scale = regressor.stddev[columns]
        arm = explain(values, rows[:, columns] * scale)
        if _MARGIN * max(float(arm.misfit), 1.0) <= force:
            change = np.zeros(regressor.size)
            change[columns] = arm.coefficients * scale
            return change
    return None
