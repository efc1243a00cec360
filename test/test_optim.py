import copy
import dataclasses
import math
import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy.optimize import minimize

from benchmarks import sudden_change
from dense_armor_ros._common.declare import specs
from dense_armor_ros.errors import SampleError, SettingError
from dense_armor_ros.optim import SGD, AdaGrad, Adam, FTRLProximal, OnlineNewtonStep
from dense_armor_ros.optim import RecursiveLeastSquares as Rls
from dense_armor_ros.optim._presets import OPTIMIZERS

DIM = 4
GRADIENTS = np.random.default_rng(0).normal(size=(60, DIM))
EVERY = [*OPTIMIZERS.values(), *(type(optimizer)() for optimizer in OPTIMIZERS.values())]
EVERY += [OnlineNewtonStep.from_bounds(1.0, 0.5, 1.0), FTRLProximal(l1=2.0), Rls(forgetting=0.9)]


@pytest.fixture(params=EVERY, ids=repr)
def optimizer(request):
    return dataclasses.replace(request.param)


def sample(optimizer, row):
    """What `step` takes after the weights."""
    return (row[None], row[:1] + 0.3) if isinstance(optimizer, Rls) else (row,)


def stepped(optimizer, rows=GRADIENTS):
    weights, path = np.zeros(DIM), []
    for row in rows:
        weights = optimizer.step(weights, *sample(optimizer, row))
        path.append(weights)
    return np.array(path)


def scanned(jax, optimizer):
    def step(carry, row):
        state, weights = optimizer.update(*carry, *sample(optimizer, row))
        return (state, weights), weights

    return jax.lax.scan(step, (optimizer.init_state(DIM), jax.numpy.zeros(DIM)), GRADIENTS)[1]


def test_the_sudden_change_table_matches_to_four_decimals(capsys):
    with capsys.disabled():
        means = list(sudden_change.table().values())
    published = [
        (0.1624, 0.0401),
        (0.0773, 0.9610),
        (0.2772, 0.5705),
        (0.1479, 0.0536),
        (1.7168, 3.9491),
    ]
    np.testing.assert_allclose(means[:5], published, atol=5e-5, rtol=0)
    discounted, least_squares = means[5:]
    assert discounted[1] < 0.5
    assert least_squares[0] <= 0.06
    assert least_squares[1] <= 0.05


def test_the_pure_form_agrees_with_the_object_and_changes_nothing(optimizer):
    state, weights = optimizer.init_state(DIM), np.zeros(DIM)
    for row, expected in zip(GRADIENTS, stepped(optimizer), strict=True):
        arguments = state, weights, *sample(optimizer, row)
        before = pickle.dumps(arguments)
        state, weights = optimizer.update(*arguments)
        assert pickle.dumps(arguments) == before
        np.testing.assert_array_equal(weights, expected)


def test_a_scanned_stream_agrees_with_a_stepped_one(jax, optimizer):
    np.testing.assert_allclose(scanned(jax, optimizer), stepped(optimizer), rtol=1e-6, atol=1e-9)


def test_update_runs_under_jit_and_vmap(jax, optimizer):
    state, update = optimizer.init_state(DIM), jax.jit(optimizer.update)
    first = jax.vmap(lambda row: update(state, np.zeros(DIM), *sample(optimizer, row))[1])
    np.testing.assert_allclose(first(GRADIENTS)[0], stepped(optimizer)[0], rtol=1e-6)


def test_hyper_parameters_can_be_mapped_over(jax):
    paths = jax.vmap(lambda lr: scanned(jax, Adam(lr)))(np.array([0.1, 0.2]))
    np.testing.assert_allclose(paths[1], stepped(Adam(0.2)), rtol=1e-9)


def test_equality_ignores_the_state(optimizer):
    fresh = dataclasses.replace(optimizer)
    stepped(optimizer)
    assert optimizer == fresh
    assert hash(optimizer) == hash(fresh)
    assert SGD(0.1) != SGD(0.2)
    assert SGD(0.1) != AdaGrad(0.1)


def test_a_copy_carries_the_state_on_by_itself(optimizer):
    stepped(optimizer)
    pickled, copied = pickle.loads(pickle.dumps(optimizer)), copy.copy(optimizer)
    expected = stepped(optimizer)
    np.testing.assert_array_equal(stepped(pickled), expected)
    np.testing.assert_array_equal(stepped(copied), expected)


@pytest.mark.parametrize("bad", [-1.0, math.nan, math.inf, "0.1", True, [0.1]])
def test_a_bad_hyper_parameter_is_refused_by_name(optimizer_name, bad):
    kind = type(OPTIMIZERS[optimizer_name])
    for name in specs(kind):
        with pytest.raises(SettingError, match=f"^{name} must be"):
            kind(**{name: bad})


def test_a_bad_step_leaves_the_state_as_it_was(optimizer):
    stepped(optimizer)
    untouched = copy.copy(optimizer)
    for size, row in (DIM, np.ones(1)), (3, np.ones(3)), (DIM, np.full(DIM, np.nan)):
        with pytest.raises(SampleError, match=r"shape|finite"):
            optimizer.step(np.zeros(size), *sample(optimizer, row))
    np.testing.assert_array_equal(stepped(optimizer), stepped(untouched))


def test_a_step_that_overflows_is_refused():
    with pytest.raises(SampleError, match="not finite"):
        AdaGrad().step([0.0], [1e200])


@pytest.mark.parametrize("name", ["sgd", "adagrad", "adam"])
def test_the_rule_agrees_with_optax(jax, name):
    optax = pytest.importorskip("optax")
    ours, theirs = {
        "sgd": (SGD(0.05), optax.sgd(0.05)),
        "adagrad": (AdaGrad(0.5, 1e-14), optax.adagrad(0.5, initial_accumulator_value=0, eps=0)),
        "adam": (Adam(0.05, 0.8, 0.99, 1e-3), optax.adam(0.05, 0.8, 0.99, 1e-3)),
    }[name]
    weights = jax.numpy.zeros(DIM)
    state = theirs.init(weights)
    for gradient, expected in zip(GRADIENTS, stepped(ours), strict=True):
        change, state = theirs.update(gradient, state)
        weights = optax.apply_updates(weights, change)
        np.testing.assert_allclose(weights, expected, rtol=1e-9, atol=1e-12)


def test_ftrl_follows_its_closed_form_with_exact_zeros():
    path, total = stepped(FTRLProximal(0.5, 0.7, 3.0, 0.2)), GRADIENTS.cumsum(0)
    divisor = np.arange(1, 61)[:, None] ** 0.7 / 0.5 + 0.2
    np.testing.assert_allclose(path, -np.sign(total) * np.maximum(abs(total) - 3, 0) / divisor)
    assert (path == 0).any()


def test_ons_agrees_with_an_explicit_inverse():
    matrix, weights = 0.1 * np.eye(DIM), np.zeros(DIM)
    for gradient, found in zip(GRADIENTS, stepped(OnlineNewtonStep(0.5, 0.1)), strict=True):
        matrix += np.outer(gradient, gradient)
        weights = weights - np.linalg.inv(matrix) @ gradient / 0.5
        np.testing.assert_allclose(found, weights, atol=1e-10)


@pytest.mark.parametrize("eps", [1e-4, 1.0])
def test_the_projection_of_ons_agrees_with_a_general_solver(eps):
    matrix, weights, projected = eps * np.eye(DIM), np.zeros(DIM), 0
    ball = {"type": "ineq", "fun": lambda w: 0.25 - w @ w, "jac": lambda w: -2 * w}
    for gradient, found in zip(GRADIENTS, stepped(OnlineNewtonStep(0.1, eps, D=1.0)), strict=True):
        matrix += np.outer(gradient, gradient)
        free = weights - np.linalg.solve(matrix, gradient) / 0.1

        norm = matrix / np.trace(matrix)

        def distance(w, free=free, norm=norm):
            return (w - free) @ norm @ (w - free), 2 * norm @ (w - free)

        best = minimize(distance, 0 * free, jac=True, constraints=ball, tol=1e-14).x
        np.testing.assert_allclose(found, best, atol=1e-4)
        weights, projected = found, projected + (free @ free > 0.25)
    assert projected > 10


def test_from_bounds_sets_the_constants_of_the_regret_bound():
    assert OnlineNewtonStep.from_bounds(2.0, 4.0, 1.0) == OnlineNewtonStep(1 / 64, 256.0, 4.0)
    assert OnlineNewtonStep.from_bounds(0.1, 1.0, 0.5).gamma == 0.25
    with pytest.raises(SettingError, match="G must be"):
        OnlineNewtonStep.from_bounds(0.0, 1.0, 1.0)


def fit(optimizer, rows, targets):
    state, weights = optimizer.init_state(DIM, targets.shape[1]), np.zeros(DIM)
    for row, target in zip(rows, targets, strict=True):
        state, weights = optimizer.update(state, weights, row, row @ weights - target)
    return state, weights


def test_rls_is_ridge_regression_when_the_noise_is_known():
    rows = GRADIENTS.reshape(-1, 2, DIM)
    targets = 0.01 * rows[..., 0] ** 2
    _, weights = fit(Rls(prior=0.5, noise=1.0, min_noise=1.0), rows, targets)
    ridge = np.linalg.solve(
        GRADIENTS.T @ GRADIENTS + 4 * np.eye(DIM), GRADIENTS.T @ targets.ravel()
    )
    np.testing.assert_allclose(weights, ridge, atol=1e-12)


def test_rls_takes_stacked_samples_as_it_takes_them_in_turn():
    optimizer, rows = Rls(prior=0.5, noise=1.0, min_noise=1.0), GRADIENTS[:6].reshape(3, 2, DIM)
    targets = 0.01 * rows[..., 0] ** 2
    state, weights = fit(optimizer, rows, targets)
    start = optimizer.init_state(DIM, 2), np.zeros(DIM)
    stacked, same = optimizer.learn(*start, GRADIENTS[:6], -targets.ravel(), 3.0)
    np.testing.assert_allclose(same, weights, atol=1e-12)
    np.testing.assert_allclose(stacked[1] @ stacked[1].T, state[1] @ state[1].T, atol=1e-12)
    np.testing.assert_array_equal(stacked[2], state[2])


def test_rls_learns_each_outputs_noise_and_shrugs_off_outliers():
    rng = np.random.default_rng(1)
    rows, truth = rng.normal(size=(2000, 2, DIM)), np.arange(DIM)
    targets = rows @ truth + rng.normal(0, [0.01, 1.0], (2000, 2))
    targets[20::300] += 1e4
    state, weights = fit(Rls(), rows, targets)
    np.testing.assert_allclose(np.sqrt(state[2]), [0.01, 1.0], rtol=0.25)
    np.testing.assert_allclose(weights, truth, atol=0.002)


def test_forgetting_cannot_wind_up_where_nothing_is_excited():
    optimizer, rows = Rls(forgetting=0.5, prior=2.0), np.tile(np.eye(DIM)[:1], (5000, 1, 1))
    state, _ = fit(optimizer, rows, np.ones((5000, 1)))
    assert optimizer.variance(state, np.eye(DIM)).max() < 3 * 2.0**2


def test_widening_adds_to_the_variance_and_raises_the_noise():
    optimizer = Rls(prior=2.0, noise=0.1)
    state = optimizer.widen(optimizer.init_state(2), np.array([[3.0, 0.0]]), least_noise=0.5)
    np.testing.assert_allclose(optimizer.variance(state, np.eye(2)), [13.0, 4.0])
    np.testing.assert_allclose(state[2], 0.25)


def test_the_library_imports_neither_jax_nor_ros():
    code = (
        "import sys; from dense_armor_ros import arm, checkpoint, datasets, linear, optim;"
        "optim.OnlineNewtonStep(D=1.0).step([0.0], [1.0]); arm.ArmLearner();"
        "assert not {'jax', 'rclpy'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("discount", [0.99, 0.999, 0.9999])
def test_a_discount_forgets_at_its_rate_down_to_eps(discount):
    optimizer, zero = OnlineNewtonStep(eps=1.0, discount=discount), np.zeros(2)
    state, _ = optimizer.update(optimizer.init_state(2), zero, [10.0, 0.0])
    for _ in range(round(1 / (1 - discount))):
        state, _ = optimizer.rule(state, zero, zero)
    curvatures = -1e-3 / optimizer.update(state, zero, [1e-3, 1e-3])[1]
    np.testing.assert_allclose(curvatures, [1 + 100 / math.e, 1], rtol=0.03)
