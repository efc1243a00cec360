"""The physical model, and feed-forward by term."""

import numpy as np
import pytest
from scipy.optimize import minimize

from benchmarks.recordings import BAG, PANDA_50HZ, TX40
from dense_armor_ros._regressor.terms import GROUPS
from dense_armor_ros._robot.bodies import pseudo_inertia
from dense_armor_ros.arm import ArmLearner, Payload
from dense_armor_ros.arm._internal import estimator_of, physically_consistent
from dense_armor_ros.arm._model.nearest import nearest
from dense_armor_ros.errors import SampleError, SettingError
from test.learners import shift

ROBOT = estimator_of(ArmLearner()).robot
PLAN = ROBOT.typical_states(6).swapaxes(0, 1)


def test_the_solver_agrees_with_a_general_one():
    rng = np.random.default_rng(0)
    mean, root = rng.normal(size=12), np.eye(12) + 0.2 * rng.normal(size=(12, 12))
    mean[10:] = -1.0, 1.0

    def margins(z):
        x = mean + root @ z
        return np.r_[np.linalg.eigvalsh(pseudo_inertia(x[:10])), x[10:]]

    z = np.linalg.solve(root, nearest(mean, root, np.eye(12)[None, :10], np.eye(12)[10:]) - mean)
    constraint = {"type": "ineq", "fun": margins}
    reference = minimize(lambda z: z @ z, np.zeros(12), constraints=constraint, method="SLSQP")
    assert margins(z)[:4].min() > 0
    assert margins(z).min() > -1e-6
    assert z @ z == pytest.approx(reference.fun, rel=0.01)


def test_a_wild_estimate_gives_a_definite_mass_matrix_and_friction_that_resists():
    learner = ArmLearner()
    stddev = estimator_of(learner).model.regressor.stddev
    shift(learner, None, 3 * stddev * np.random.default_rng(0).normal(size=len(stddev)))
    for position in PLAN[0]:
        plan = np.tile(position, (7, 1)), np.zeros((7, 7)), np.eye(7)
        inertia = learner.feed_forward(*plan, terms=["inertia"])
        np.testing.assert_allclose(inertia, inertia.T, atol=1e-9)
        assert np.linalg.eigvalsh(inertia)[0] > 0
        for speed in (0.002, 0.02, 0.2, 2.0):
            friction = learner.feed_forward(plan[0], speed * plan[2], plan[1], terms=["friction"])
            assert friction.diagonal().min() > -1e-5


def test_an_untaught_learner_feeds_forward_the_urdf():
    expected = [ROBOT.torque(*state).copy() for state in PLAN.swapaxes(0, 1)]
    np.testing.assert_allclose(ArmLearner().feed_forward(*PLAN, terms=GROUPS), expected, atol=1e-4)


def test_the_terms_add_up_and_each_holds_its_own(trained):
    learner, still = trained(), (PLAN[0], 0 * PLAN[1], 0 * PLAN[2])
    parts = {term: learner.feed_forward(*PLAN, terms=[term]) for term in GROUPS}
    assert all(part.any() for part in parts.values())
    np.testing.assert_allclose(
        sum(parts.values()), learner.feed_forward(*PLAN, terms=GROUPS), atol=1e-9
    )
    at_rest = learner.feed_forward(*still, terms=["inertia", "friction"])
    np.testing.assert_allclose(at_rest, 0, atol=1e-9)
    for term in ("gravity", "offset"):
        np.testing.assert_allclose(learner.feed_forward(*still, terms=term), parts[term])
    assert not learner.feed_forward(*PLAN, terms=[]).any()


def test_a_given_payload_takes_the_place_of_the_learned_one(trained):
    learner, position, still = trained(), PLAN[0, 0], np.zeros(7)
    weight = 2.0 * 9.81 * ROBOT.tip_jacobian(position, base_axes=True)[2]
    loaded, empty, beside = (
        learner.feed_forward(position, still, still, payload=payload, terms=GROUPS)
        for payload in (2.0, 0, Payload(2.0, np.array([0.1, 0.0, 0.0])))
    )
    np.testing.assert_allclose(loaded - empty, weight, atol=1e-9)
    assert 0.5 < abs(beside - loaded).max() <= 2.0 * 9.81 * 0.1


def test_the_physical_payload_is_the_published_one(trained):
    learner = trained()
    before = learner.payload.mass
    shift(learner, "load_zero", [0.1, 0.0, 0.0, 0.0])
    model = estimator_of(learner).model
    mass = model.regressor.named(physically_consistent(model))["load"][0]
    assert mass == pytest.approx(before - 0.1, abs=0.03)


def test_wrong_terms_and_payloads_are_named():
    learner = ArmLearner()
    with pytest.raises(SettingError, match="Did you mean 'gravity'"):
        learner.feed_forward(*PLAN, terms=["gravty"])
    for payload in ("heavy", np.nan, 1e9, (1.0, [0.0, 0.0]), (1.0, [np.nan] * 3)):
        with pytest.raises(SampleError, match="payload must be"):
            learner.feed_forward(*PLAN, payload=payload, terms=GROUPS)


def test_the_model_is_solved_again_only_after_learning(trained, readings):
    learner = trained()
    model = estimator_of(learner).model
    first = physically_consistent(model)
    learner.feed_forward(*PLAN, payload=1.0, terms=GROUPS)
    assert physically_consistent(model) is first
    for reading in readings[1000:1050]:
        learner.learn_one(reading[:3], reading.effort)
    assert not np.array_equal(physically_consistent(estimator_of(learner).model), first)


@pytest.mark.parametrize("recording", [BAG, PANDA_50HZ, TX40], ids=lambda each: each.file)
def test_on_real_arms_it_costs_under_a_tenth(real, recording):
    from benchmarks.physical import frozen_errors

    assert frozen_errors(recording)["Ratio"] < 1.1
