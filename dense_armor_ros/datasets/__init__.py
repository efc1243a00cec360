"""Streams to learn from: a simulated arm, and a linear model that changes abruptly."""

from dense_armor_ros.datasets._sudden_change import sudden_change
from dense_armor_ros.datasets._synthetic_arm import Fault, Reading, SyntheticArm

__all__ = ["Fault", "Reading", "SyntheticArm", "sudden_change"]
