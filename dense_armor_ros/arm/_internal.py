"""All that the rest of this package may import from `arm`, beyond its public names."""

from dense_armor_ros.arm._estimator import Estimator
from dense_armor_ros.arm._forces.sensor import DELAY_TIMES_BANDWIDTH
from dense_armor_ros.arm._forces.wrench import Wrench
from dense_armor_ros.arm._health.signatures import Signatures
from dense_armor_ros.arm._health.wear import WORKING_SPEED, Wear
from dense_armor_ros.arm._learner import estimator_of, learner_of
from dense_armor_ros.arm._learning.announcements import Announcement
from dense_armor_ros.arm._model.feed_forward import torques_by_term
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._model.physical import friction_line, physically_consistent
from dense_armor_ros.arm._options import Options
from dense_armor_ros.arm._shadows import Shadows
from dense_armor_ros.arm._state import State, restore, state_of
from dense_armor_ros.arm._training import TrainingSet
