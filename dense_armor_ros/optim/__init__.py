"""Online optimizers, each in an object form and a pure form that share one arithmetic.

>>> optimizer = SGD(lr=0.1)
>>> optimizer.step([0.0, 0.0], [1.0, 0.5]).tolist()
[-0.1, -0.05]
>>> state, weights = optimizer.update(optimizer.init_state(2), [0.0, 0.0], [1.0, 0.5])
>>> weights.tolist()
[-0.1, -0.05]
"""

from dense_armor_ros.optim._adagrad import AdaGrad
from dense_armor_ros.optim._adam import Adam
from dense_armor_ros.optim._base import ElementwiseOptimizer, GradientOptimizer, Optimizer
from dense_armor_ros.optim._ftrl import FTRLProximal
from dense_armor_ros.optim._ons import OnlineNewtonStep
from dense_armor_ros.optim._rls import RecursiveLeastSquares
from dense_armor_ros.optim._sgd import SGD

__all__ = [
    "SGD",
    "AdaGrad",
    "Adam",
    "ElementwiseOptimizer",
    "FTRLProximal",
    "GradientOptimizer",
    "OnlineNewtonStep",
    "Optimizer",
    "RecursiveLeastSquares",
]
