"""Everything that a learner has learned, as plain data, and back."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from dense_armor_ros._declare import specs
from dense_armor_ros._robot.model import Vector
from dense_armor_ros.arm._basis import Basis
from dense_armor_ros.arm._estimator import Fit
from dense_armor_ros.arm._learner import ArmLearner
from dense_armor_ros.arm._optimizers import OPTIMIZERS, name_of


class Snapshot(NamedTuple):
    """Facts that JSON can hold, and arrays. Learning goes on without changing either."""

    facts: dict[str, Any]
    arrays: dict[str, Vector]


def take_snapshot(learner: ArmLearner) -> Snapshot:
    """Take a snapshot. It copies next to nothing, so it can be done between two samples."""
    robot, estimator, trainer = learner._robot, learner._estimator, learner._trainer
    optimizer, fit = learner.optimizer, estimator.fit
    facts = {
        "urdf": robot.urdf.text,
        "joints": robot.names,
        "gravity": robot.gravity,
        "tip_frame": robot.tip_frame,
        "optimizer": name_of(optimizer),
        "hyper_parameters": {name: getattr(optimizer, name) for name in specs(optimizer)},
        "contact_sensitivity": learner.contact_sensitivity,
        "samples_learned": trainer.learned,
        "seconds_moved": trainer.spread.seconds,
        "roughness": trainer.roughness,
    }
    arrays = {
        "strength": learner._features.strength,
        **estimator.basis._asdict(),
        "anchor": fit.anchor,
        "weights": fit.weights,
        "spread": trainer.spread.moving.copy(),
        **{f"state_{index}": np.asarray(part) for index, part in enumerate(fit.state)},
    }
    return Snapshot(facts, arrays)


def rebuild(snapshot: Snapshot) -> ArmLearner:
    """Make the learner of a snapshot."""
    facts = snapshot.facts
    if not facts["urdf"].startswith("<"):
        raise ValueError("its URDF is not XML")
    learner = ArmLearner(
        facts["urdf"],
        joints=facts["joints"],
        gravity=facts["gravity"],
        tip_frame=facts["tip_frame"],
    )
    restore(learner, snapshot)
    return learner


def restore(learner: ArmLearner, snapshot: Snapshot) -> None:
    """Put a snapshot into a new learner of the same robot. Raise ValueError if it does not fit."""
    facts, arrays = snapshot

    def stored(name: str, like: Any) -> Any:
        array = arrays[name].astype(float)
        if array.shape != np.shape(like) or not np.isfinite(array).all():
            raise ValueError(f"'{name}' is not finite, or has the wrong shape {array.shape}")
        return array if array.ndim else float(array)

    strength = learner._robot.strength
    learner._rescale(np.maximum(stored("strength", strength), 0.5 * strength))
    estimator, trainer = learner._estimator, learner._trainer

    # Rounding decides the basis among its equals, so the stored one is used and not a new one.
    links, others = arrays["links"], len(estimator.basis.whitening) - len(estimator.basis.links)
    size = len(links) + others
    estimator.basis = Basis(
        stored("links", np.empty((len(links), 10 * len(learner.joint_names)))),
        stored("whitening", np.empty((size, size))),
    )
    anchor = stored("anchor", estimator.fit.anchor)
    estimator.start(type(OPTIMIZERS[facts["optimizer"]])(**facts["hyper_parameters"]), anchor)
    state = tuple(stored(f"state_{i}", part) for i, part in enumerate(estimator.fit.state))
    estimator.restore(Fit(anchor, stored("weights", estimator.fit.weights), state))

    trainer.spread.restore(
        abs(stored("spread", trainer.spread.moving)), float(facts["seconds_moved"])
    )
    trainer.roughness, trainer.learned = float(facts["roughness"]), int(facts["samples_learned"])
    trainer.guard.trust()
    learner.contact_sensitivity = facts["contact_sensitivity"]
