"""Models, samples and blocks that are made to order, to test one mechanism at a time."""

from dataclasses import replace

import numpy as np

from dense_armor_ros._regressor.regressor import Regressor
from dense_armor_ros._robot.model import Robot
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._signals.motion import Motion
from dense_armor_ros._signals.motion_table import motion_table
from dense_armor_ros.arm._model.blocks import BlockBuilder, Residuals
from dense_armor_ros.arm._model.equation import Equation
from dense_armor_ros.arm._model.kalman import Estimate
from dense_armor_ros.arm._model.model import Model
from dense_armor_ros.arm._model.snapshot import Snapshot
from dense_armor_ros.optim._presets import RLS

ROBOT = Robot(Urdf("panda"))
REGRESSOR = Regressor(ROBOT)
POSE = np.array([0.3, 0.4, -0.4, -1.6, 0.5, 1.7, 0.6])
ONES, ZEROS, JOINT = np.ones(7), np.zeros(7), np.eye(7)
UNTAUGHT = Model.of_urdf(REGRESSOR, RLS)


def known(noise=0.05, **parameters):
    """Return a Panda that is known all but exactly, with that noise in Nm and those corrections."""
    mean, weights = np.zeros(REGRESSOR.size), 1e-6 * UNTAUGHT.noise.weights
    for name, value in parameters.items():
        REGRESSOR.named(mean)[name][:] = value
    weights[:, 0] = noise**2
    _, covariance, prior = UNTAUGHT.kalman
    return replace(
        UNTAUGHT,
        kalman=Estimate(mean, 1e-9 * covariance, np.maximum(prior, mean**2)),
        noise=UNTAUGHT.noise._replace(weights=weights, least=1e-6 * weights),
        usual_speed=0.5 * ONES,
        seconds=30.0,
        seconds_moved=30.0,
        mix_range=np.inf,
    )


def sample(model, speed=0.0, *, activity=None, rest=0.0, pose=POSE, filters=0.0):
    """Predict at a steady speed. `filters` is by how much the others differ from the main one."""
    exact = Motion.exact(pose, speed * ONES, ZEROS)
    exact.accelerations[1:] = filters
    table = motion_table(pose, exact.velocity, exact.hysteresis, exact.accelerations)
    activity = float(np.any(speed)) if activity is None else activity
    motion = Motion(table, 1.0, activity, rest)
    return Snapshot(model, model.kalman.mean).predict(motion)


def equation(prediction, residual=ZEROS, seconds=0.02):
    """Return an interval of steady motion that the prediction misses by that residual."""
    target = prediction.torque - prediction.urdf + residual
    return Equation(np.vstack((prediction.rows, target, ONES)), prediction, seconds)


def block(prediction, residuals=ZEROS, touched=False):
    """Return a block at 50 Hz of one sample, with one residual or with five."""
    builder = BlockBuilder(ROBOT.speed_limit)
    for residual in np.broadcast_to(residuals, (5, 7)):
        interval = equation(prediction, residual)
        full = builder.add(interval, interval.target, Residuals(*[residual] * 3), touched)
    return full


def of_load(mass, prediction):
    """Return the torques of a mass at the tip."""
    return mass * prediction.rows[REGRESSOR.blocks["load"].start]


def of_force(force, pose=POSE):
    """Return the torques that resist a force on the tip, in the base's axes."""
    return -np.dot(force, ROBOT.tip_jacobian(pose, True)[:3])
