"""All that the rest of this package may import from `arm`, beyond its public names."""

from dense_armor_ros.arm._compiled import COMPILED, NOT_COMPILED
from dense_armor_ros.arm._estimator import Estimator
from dense_armor_ros.arm._forces.location import Touch
from dense_armor_ros.arm._forces.payload import Payload
from dense_armor_ros.arm._forces.sensor import DELAY_TIMES_BANDWIDTH
from dense_armor_ros.arm._forces.wrench import Wrench
from dense_armor_ros.arm._health.signatures import Signatures
from dense_armor_ros.arm._health.wear import (
    WORKING_SPEED,
    Wear,
)
from dense_armor_ros.arm._learner import ArmLearner, estimator_of, learner_of
from dense_armor_ros.arm._learning.announcements import Announcement
from dense_armor_ros.arm._learning.steps import LearnedBlock
from dense_armor_ros.arm._learning.verdicts import LEAST_PART
from dense_armor_ros.arm._model.blocks import TICK, Block
from dense_armor_ros.arm._model.descent import Descent, gradient, tick_rows
from dense_armor_ros.arm._model.feed_forward import (
    CHOOSE_TERMS,
    feed_forward,
    known_terms,
    torques_by_term,
)
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._model.optimizers import OPTIMIZERS, RLS, known_name, name_of
from dense_armor_ros.arm._model.physical import friction_line, physically_consistent
from dense_armor_ros.arm._model.regressor import Regressor
from dense_armor_ros.arm._model.rows import HARMONICS, SIGNALS
from dense_armor_ros.arm._model.terms import (
    GROUPS,
    LIGHTEST_LINK,
    LINK_SIZE,
    LOAD_SIZE,
    Term,
    body,
    steady_features,
)
from dense_armor_ros.arm._options import Options
from dense_armor_ros.arm._signals import Mean
from dense_armor_ros.arm._signals.clock import Clock
from dense_armor_ros.arm._signals.friction import (
    BREAKAWAY_SPEED,
    SHARP_SPEED,
    SOFT_SPEED,
    sliding_signals,
)
from dense_armor_ros.arm._signals.gate import WARM_UP
from dense_armor_ros.arm._signals.means import Means
from dense_armor_ros.arm._signals.motion import Motion, Prediction
from dense_armor_ros.arm._signals.repeats import Repeats, stands_still
from dense_armor_ros.arm._signals.velocity_guard import VELOCITY_CHECK, VelocityGuard
from dense_armor_ros.arm._state import State, restore, state_of
