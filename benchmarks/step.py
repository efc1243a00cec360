"""What one step costs: the whole learner, the optimizers on given rows, and `LinearRegression`."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import padasip
import pinocchio as pin
from river import linear_model
from river import optim as river

from benchmarks.report import HEADS, interleave, print_table, versus
from benchmarks.robots import chain
from dense_armor_ros import optim
from dense_armor_ros._common.message import Message
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros.arm import ArmLearner, Sample
from dense_armor_ros.arm._internal import estimator_of
from dense_armor_ros.datasets import Fault, SyntheticArm
from dense_armor_ros.linear import LinearRegression
from dense_armor_ros.optim._presets import OPTIMIZERS

_RUNS = 5
_WEIGHTS = 89  # of the given rows: about as many as a Panda's motion determines


def whole_step(urdf: str, names: list[str], cycles: int) -> dict[str, np.ndarray]:
    """Time features, predict, learn, contact and payload at 50 Hz, beside `pinocchio.rnea`."""
    readings = list(SyntheticArm(urdf, 10.0, n_cycles=cycles).readings())
    items = [(Sample(*reading[:3]), reading.effort) for reading in readings]

    def stepper(learner: ArmLearner) -> Callable[[Any], Any]:
        def step(item: Any) -> Any:
            x, y = item
            torque = learner.predict_one(x)
            learner.learn_one(x, y)
            return torque, learner.contact, learner.payload

        return step

    robot = estimator_of(ArmLearner(urdf)).robot
    model = robot.model
    data = robot.data

    def rnea(item: Any) -> Any:
        x = item[0]
        return pin.rnea(model, data, x.position, x.velocity, x.velocity)

    return interleave({"rnea": rnea} | {n: stepper(ArmLearner(urdf, n)) for n in names}, items)


def _node_step(settings: Settings) -> Callable[[Message], None]:
    """Return the step as the node runs it. A shadow's work is part of it."""
    pipeline = Pipeline(settings)

    def step(message: Message) -> None:
        pipeline.predict(message)
        pipeline.learn()
        pipeline.shadows.catch_up()

    return step


def under_way() -> Iterator[list[Any]]:
    """Time the node's step for 6 s, after 6 s of learning. Give the median of several runs."""
    shadows = Settings(shadows=tuple(OPTIMIZERS))
    robot = estimator_of(ArmLearner()).robot
    loads = [Fault("payload", start, 2.0, 1.0) for start in (6.0, 8.0, 10.0)]

    def rnea(message: Message) -> Any:
        velocity = message.velocity
        return pin.rnea(robot.model, robot.data, message.position, velocity, velocity)

    for title, rate, settings, faults in (
        ("50 Hz", 50.0, Settings(), []),
        ("50 Hz, five shadows", 50.0, shadows, []),
        ("1 kHz", 1000.0, Settings(), []),
        ("1 kHz, the load changes each second", 1000.0, Settings(), loads),
        ("1 kHz, in a contact", 1000.0, Settings(), [Fault("push", 6.0, duration=6.0)]),
    ):
        arm = SyntheticArm("panda", 10.0, rate, 1.2, faults=faults)
        runs = []
        messages = [Message(1.0 + r.time, r.time, arm.joint_names, *r[1:4]) for r in arm.readings()]
        for _ in range(_RUNS):
            times = interleave({"step": _node_step(settings), "rnea": rnea}, messages)
            own = times["step"][round(6 * rate) :]
            median, *tails = np.percentile(own, [50, 99, 99.9])
            runs.append([median, median / np.median(times["rnea"]), own.mean(), *tails])
        yield [title, *np.median(runs, axis=0)]


def given_rows() -> Iterator[list[Any]]:
    """Time predict and learn on the Panda's seven rows a sample, beside padasip and River."""
    estimator = estimator_of(ArmLearner())
    items = []
    axes = estimator.served.new_descent(optim.SGD()).axes
    unit = estimator.model.regressor.nominal_error
    axes = np.linalg.svd(axes / np.linalg.norm(axes, axis=0))[0].T[:_WEIGHTS] @ axes
    for reading in SyntheticArm("panda", 10.0, n_cycles=1).readings():
        prediction = estimator.predict(*reading[:3])
        rows = (axes @ prediction.rows[: axes.shape[1]] / unit).T.copy()
        dicts = [dict(enumerate(row)) for row in rows.tolist()]
        items.append((rows, (reading.effort - prediction.urdf) / unit, dicts))
    outputs, dim = rows.shape

    def own(name: str) -> Callable[[Any], None]:
        optimizer: Any = OPTIMIZERS[name]
        state = optimizer.init_state(dim, outputs) if name == "rls" else optimizer.init_state(dim)
        weights = np.zeros(dim)

        def step(item: Any) -> None:
            nonlocal state, weights
            rows = item[0]
            state, weights = optimizer.learn(state, weights, rows, rows.dot(weights) - item[1])

        return step

    def adaptive(peer: Any) -> Callable[[Any], Any]:
        return lambda item: [
            (peer.predict(row), peer.adapt(y, row)) for row, y in zip(*item[:2], strict=True)
        ]

    bayes = linear_model.BayesianLinearRegression()
    times = interleave(
        {name: own(name) for name in ("rls", "ons", "sgd")}
        | {
            "padasip RLS": adaptive(padasip.filters.FilterRLS(dim, mu=0.9999, w="zeros")),
            "padasip LMS": adaptive(padasip.filters.FilterLMS(dim, mu=1e-3, w="zeros")),
            "River Bayesian": lambda item: [
                (bayes.predict_one(x), bayes.learn_one(x, y))
                for x, y in zip(item[2], item[1].tolist(), strict=True)
            ],
        },
        items,
    )
    faster = min("padasip RLS", "River Bayesian", key=lambda name: np.median(times[name]))
    pairs = ("rls", faster), ("ons", faster), ("rls", "padasip RLS"), ("sgd", "padasip LMS")
    for name, peer in pairs:
        yield versus(f"{outputs} rows of {dim}, `{name}`", times[name], peer, times[peer])


def linear() -> Iterator[list[Any]]:
    """Time `predict_one` plus `learn_one` beside River's linear regression."""
    pairs = [
        (optim.SGD(1e-3), river.SGD(1e-3)),
        (optim.AdaGrad(), river.AdaGrad()),
        (optim.Adam(), river.Adam(1e-3)),
        (optim.FTRLProximal(1e-3), river.FTRLProximal()),
    ]
    for count, (ours, theirs) in itertools.product([2, 100], pairs):
        keys = [f"x{index}" for index in range(count)]
        rows = np.random.default_rng(0).normal(size=(3000, count)).tolist()
        items = [(dict(zip(keys, row, strict=True)), sum(row)) for row in rows]
        models = LinearRegression(ours), linear_model.LinearRegression(theirs.clone())
        calls = [lambda i, m=m: (m.predict_one(i[0]), m.learn_one(i[0], i[1])) for m in models]
        own, peer = interleave(dict(enumerate(calls)), items).values()
        yield versus(
            f"`LinearRegression`, {count} features, {type(ours).__name__}", own, "River", peer
        )


def main() -> None:
    """Print the tables."""
    times = whole_step("panda", ["rls", "sgd", "ons"], cycles=10)
    rows = [versus(f"Panda step, `{n}`", times[n], "rnea", times["rnea"]) for n in times][1:]
    print_table("One step", HEADS, [*rows, *given_rows(), *linear()])
    heads = ["Panda step", "Median, µs", "In calls of rnea", "Mean, µs", "p99, µs", "p99.9, µs"]
    print_table(f"As the node runs it; medians of {_RUNS} runs", heads, under_way())

    growth = []
    for joints in (2, 7, 14, 30):
        times = whole_step(chain(joints), ["sgd", "rls"], cycles=1)
        rnea, sgd, rls = (np.median(values) for values in times.values())
        growth.append([joints, rnea, sgd, sgd / rnea, rls, rls / rnea])
    heads = ["Joints", "rnea, µs", "`sgd`, µs", "Ratio", "`rls`, µs", "Ratio"]
    print_table("Growth with the number of joints", heads, growth)


if __name__ == "__main__":
    main()
