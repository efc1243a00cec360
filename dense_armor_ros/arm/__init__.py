"""The arm's learner: joint torques, contact and payload from a URDF and a stream of samples.

>>> from dense_armor_ros.datasets import SyntheticArm
>>> learner = ArmLearner("panda")
>>> for reading in SyntheticArm("panda", period_s=10.0).readings():
...     x = Sample(reading.time, reading.position, reading.velocity)
...     torque = learner.predict_one(x)
...     learner.learn_one(x, reading.effort)
>>> bool(abs(torque - reading.effort).max() < 0.3)
True
"""

from dense_armor_ros._common.events import Event
from dense_armor_ros.arm._forces.payload import Payload
from dense_armor_ros.arm._learner import ArmLearner, Sample

__all__ = ["ArmLearner", "Event", "Payload", "Sample"]
