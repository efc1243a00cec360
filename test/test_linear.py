import math
import pickle

import numpy as np
import pytest

from dense_armor_ros.errors import SampleError, SettingError
from dense_armor_ros.linear import LinearRegression
from dense_armor_ros.optim import SGD, Adam, RecursiveLeastSquares
from dense_armor_ros.optim._presets import OPTIMIZERS

widths = pytest.mark.parametrize("width", [1, 2, 10])


def stream(width):
    for row in np.random.default_rng(0).normal(size=(50, width)):
        yield dict(enumerate(row)), 1.0 + row.sum()


def learned(optimizer, width, **options):
    model = LinearRegression(optimizer, **options)
    for x, y in stream(width):
        model.learn_one(x, y)
    return model


@widths
@pytest.mark.parametrize("intercept", [True, False])
def test_the_weights_follow_the_gradient_of_the_squared_loss(width, intercept):
    optimizer, weights = Adam(0.05), np.zeros(width + 1)
    for x, y in stream(width):
        row = np.r_[list(x.values()), intercept]
        weights = optimizer.step(
            weights, 2 * (row @ weights - y) * row + 0.1 * np.r_[weights[:-1], 0]
        )
    model = learned(Adam(0.05), width, l2=0.1, intercept=intercept)
    np.testing.assert_allclose([*model.weights.values(), model.intercept], weights, atol=1e-12)


@widths
def test_feature_order_and_pickling_change_nothing(optimizer_name, width):
    model = learned(OPTIMIZERS[optimizer_name], width)
    twin = pickle.loads(pickle.dumps(model))
    for x, y in stream(width):
        backwards = dict(reversed(x.items()))
        assert type(model.predict_one(x)) is float
        assert twin.predict_one(backwards) == pytest.approx(model.predict_one(x))
        model.learn_one(x, y)
        twin.learn_one(backwards, y)


@widths
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_bad_sample_is_named_and_changes_nothing(optimizer_name, width):
    model, twin = (learned(OPTIMIZERS[optimizer_name], width) for _ in range(2))
    x, y = next(stream(width))
    for bad_x, bad_y, cause in [
        ({}, y, "missing features"),
        (x | {"new": 1.0}, y, "new features"),
        (x | {0: math.nan}, y, "feature 0 must be a finite number"),
        (x | {0: "1.5"}, y, "feature 0 must be a finite number"),
        (x | {0: None}, y, "feature 0 must be a finite number"),
        (x | {0: 1e200}, y, "overflows"),
        (x, math.inf, "y must be a finite number"),
    ]:
        with pytest.raises(SampleError, match=cause):
            model.learn_one(bad_x, bad_y)
    model.learn_one(x, y)
    twin.learn_one(x, y)
    assert model.weights == twin.weights


@widths
def test_a_feature_that_outgrows_the_step_is_named_and_the_rule_stays_exact(width):
    model = learned(SGD(0.02), width)
    weights = np.r_[list(model.weights.values()), model.intercept]
    with pytest.warns(RuntimeWarning, match="diverges.*feature 0, at 30") as caught:
        for x, y in list(stream(width))[:5]:
            model.learn_one(x | {0: 30.0}, y)
            row = np.r_[30.0, list(x.values())[1:], 1.0]
            weights -= 0.02 * 2 * (row @ weights - y) * row
    assert caught[0].filename == __file__
    np.testing.assert_allclose([*model.weights.values(), model.intercept], weights)


@widths
@pytest.mark.filterwarnings("error")
def test_targets_that_leap_or_vanish_are_no_divergence(width):
    model = LinearRegression(SGD(0.02))
    for factor in (0.0, 1.0, 1e9, 0.0):
        for x, y in stream(width):
            model.learn_one(x, factor * y)
    assert abs(model.intercept) < 1e9


@pytest.mark.parametrize("x", [None, [0, 1], np.ones(2)], ids=repr)
def test_a_first_sample_must_be_a_dict(x):
    model = LinearRegression(SGD())
    for call in (model.predict_one, lambda x: model.learn_one(x, 1.0)):
        with pytest.raises(SampleError, match="must be a dict"):
            call(x)


def test_feature_keys_pick_the_features():
    model = LinearRegression(SGD(0.1), intercept=False, feature_keys=["a"])
    assert model.predict_one({"a": 1.0}) == 0.0
    model.learn_one({"a": 1.0, "note": "text"}, 1.0)
    assert model.weights == {"a": 0.2}
    with pytest.raises(SampleError, match=r"missing features \['a'\]"):
        model.predict_one({"b": 1.0})


@pytest.mark.parametrize(
    "arguments",
    [
        ("sgd",),
        (SGD(), -1.0),
        (RecursiveLeastSquares(), 0.1),
        (SGD(), 0, True, "qd0"),
        (SGD(), 0, True, ["a", "a"]),
    ],
)
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(SettingError):
        LinearRegression(*arguments)
