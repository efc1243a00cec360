"""All that the rest of this package may import from `arm`, beyond its public names."""

from dense_armor_ros.arm._blocks import TICK, Block
from dense_armor_ros.arm._consistent import friction_line, physically_consistent
from dense_armor_ros.arm._descent import Descent, gradient, tick_rows
from dense_armor_ros.arm._estimator import WARM_UP, Estimator, Options
from dense_armor_ros.arm._feed_forward import TERMS, feed_forward, known_terms
from dense_armor_ros.arm._kalman import PRIOR_TAIL
from dense_armor_ros.arm._learner import ArmLearner, estimator_of, learner_of
from dense_armor_ros.arm._model import Model
from dense_armor_ros.arm._motion import Motion, Prediction
from dense_armor_ros.arm._optimizers import OPTIMIZERS, RLS, known_name, name_of
from dense_armor_ros.arm._payload import Payload
from dense_armor_ros.arm._prior import LIGHTEST_LINK, LINK_SIZE, LOAD_SIZE, body, prior
from dense_armor_ros.arm._regressor import Regressor
from dense_armor_ros.arm._reporter import wear_sentence
from dense_armor_ros.arm._state import State, restore, restore_into, state_of
from dense_armor_ros.arm._tracker import LearnedBlock
from dense_armor_ros.arm._wear import (
    KNOWN,
    OFFSET_SCALE,
    SETTLED_MOTION,
    WORKING_SPEED,
    Wear,
    known_joints,
)
from dense_armor_ros.arm._wrench import Touch, Wrench
