"""Give a learner parameters that it has not learned."""

from dataclasses import replace

import numpy as np

from dense_armor_ros.arm._internal import estimator_of


def shift(learner, block, change):
    """Add to a block of parameters, or with None for the block, to all of them."""
    estimator = estimator_of(learner)
    model, whole = estimator.model, np.zeros(estimator.model.regressor.size)
    (estimator.model.regressor.named(whole)[block] if block else whole)[:] = change
    estimator.adopt(replace(model, kalman=model.kalman.shifted(whole)), estimator.served.descent)


def ruin(learner, block, change):
    """The same in mid-run, with no gap after which a change would be expected."""
    estimator = estimator_of(learner)
    whole = np.zeros(estimator.model.regressor.size)
    estimator.model.regressor.named(whole)[block][:] = change
    estimator._change_models(lambda model: replace(model, kalman=model.kalman.shifted(whole)))
