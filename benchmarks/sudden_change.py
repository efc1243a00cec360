"""The sudden-change table, and its figure."""

import time

import numpy as np
from matplotlib.figure import Figure

from benchmarks.report import print_table
from dense_armor_ros import optim
from dense_armor_ros.datasets import sudden_change
from dense_armor_ros.linear import LinearRegression

OPTIMIZERS = {
    "SGD(lr=0.05)": optim.SGD(lr=0.05),
    "AdaGrad(lr=0.5)": optim.AdaGrad(lr=0.5),
    "Adam(lr=0.05)": optim.Adam(lr=0.05),
    "FTRLProximal(l2=0.1)": optim.FTRLProximal(l2=0.1),
    "OnlineNewtonStep()": optim.OnlineNewtonStep(),
    "OnlineNewtonStep(0.1, 100, discount=0.9)": optim.OnlineNewtonStep(0.1, 100, discount=0.9),
    "RecursiveLeastSquares(forgetting=0.9)": optim.RecursiveLeastSquares(forgetting=0.9),
}


def errors_of(optimizer: optim.Optimizer) -> tuple[np.ndarray, float]:
    """Return each absolute error, and the median microseconds of predict plus learn."""
    model = LinearRegression(optimizer)
    errors = []
    times = []
    for x, y in sudden_change():
        began = time.perf_counter()
        prediction = model.predict_one(x)
        model.learn_one(x, y)
        times.append(time.perf_counter() - began)
        errors.append(abs(prediction - y))
    return np.array(errors), 1e6 * float(np.median(times))


def table() -> dict[str, tuple[float, float]]:
    """Print and return the mean absolute errors of the first 200 and the last 100 samples."""
    runs = {name: errors_of(optimizer) for name, optimizer in OPTIMIZERS.items()}
    means = {name: (errors[:200].mean(), errors[300:].mean()) for name, (errors, _) in runs.items()}
    rows = [[f"`{name}`", *(f"{m:.4f}" for m in means[name]), runs[name][1]] for name in runs]
    print_table("Sudden change", ["Optimizer", "First 200", "Last 100", "µs"], rows)
    return means


def main() -> None:
    """Print the table, and draw docs/sudden_change.png."""
    table()
    figure = Figure(figsize=(10, 4), constrained_layout=True)
    axis = figure.subplots()
    for name, optimizer in OPTIMIZERS.items():
        smooth = np.convolve(errors_of(optimizer)[0], np.ones(15) / 15, "valid")
        axis.semilogy(np.arange(14, 400), smooth, label=name)
    axis.axvline(200, color="black", ls=":")
    axis.set(xlabel="sample", ylabel="absolute error, mean of the last 15")
    axis.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=9)
    figure.savefig("docs/sudden_change.png", dpi=100)


if __name__ == "__main__":
    main()
