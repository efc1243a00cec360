"""The MuJoCo work cell's trials: `python -m benchmarks.workcell [SEEDS]`."""

import sys
from dataclasses import replace
from multiprocessing import Pool
from typing import Any

import numpy as np

from benchmarks.recordings import simulator
from benchmarks.report import print_table
from dense_armor_ros._cli.cautions import cautions
from dense_armor_ros._cli.playback import play
from dense_armor_ros._cli.score import Score
from dense_armor_ros._settings import Settings
from dense_armor_ros._stream.message import Message
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros.arm._optimizers import OPTIMIZERS

_HEADS = [
    "False",
    "Found",
    "Delay, ms",
    "Link",
    "RMSE, Nm",
    "In 2 `stddev`",
    "Mass, kg",
    "Warnings",
]


def messages(log: Any, told: str | None = None) -> list[Message]:
    """Turn a log into messages. `told` announces each change of load: its `mass`, or its `time`."""
    news = {log.time.searchsorted(t): m if told == "mass" else -1.0 for t, m in log.changes if told}
    rows = enumerate(zip(log.time.tolist(), log.position, log.velocity, log.effort, strict=True))
    return [Message(1.0 + t, t, log.names, *arrays, news.get(i)) for i, (t, *arrays) in rows]


def trial(
    job: Any, log: Any, told: str | None = None, optimizer: str = "rls", freeze: float | None = None
) -> dict[str, float]:
    """Return the work cell's own figures, and how many pushes were put on or next to their link."""
    pipeline, summary = Pipeline(Settings(optimizer, urdf=str(job.arm.urdf))), Score()
    steps = list(play(pipeline, messages(log, told), freeze))
    for step in steps:
        summary.add(step)
    fields = {
        "predicted": "predicted",
        "stddev": "stddev",
        "contact": "contact",
        "mass": "payload_mass",
    }
    out = {key: np.array([getattr(step, field) for step in steps]) for key, field in fields.items()}
    events, located = summary.summary()["contact_events"], 0
    for start, end, link in log.pushes:
        links = [event["link"] for event in events if start <= event["start"] < end]
        located += bool(links) and abs(int(links[0][-1]) - int(link[-1])) <= 1
    return simulator()[1].score(job, log, out, told) | {
        "located": located,
        "warnings": len([*cautions(pipeline)]),
    }


def _run(name: str, seed: int, optimizer: str = "rls", freeze: float | None = None) -> Any:
    simulate, trials = simulator()
    job, told = trials.TRIALS[name]
    job = replace(job, seed=seed)
    return trial(job, simulate.simulate(job), told, optimizer, freeze)


def _wear(seed: int) -> list[Any]:
    """Let the second joint's friction rise by half over 270 s, and return what is warned of."""
    simulate = simulator()[0]
    job = simulate.Job(wear=1.5, seconds=300, seed=seed)
    pipeline = Pipeline(Settings(urdf=str(job.arm.urdf)))
    for _ in play(pipeline, messages(simulate.simulate(job))):
        pass
    warned = (
        f"{w.quantity} of `{w.joint}`, {w.change:+.0%}" for w in pipeline.wear() if w.alarming
    )
    return [seed, "; ".join(warned)]


def _cells(results: list[dict[str, float]]) -> list[str]:
    def each(key: str) -> list[float]:
        return [result[key] for result in results]

    def span(key: str, digits: int) -> str:
        return "–".join(dict.fromkeys(f"{f(each(key)):.{digits}f}" for f in (min, max)))

    pushes = sum(each("pushes"))
    of_pushes = [
        f"{sum(each('found'))} of {pushes}",
        span("delay_ms", 0),
        str(sum(each("located"))),
    ]
    errors = [
        span("rmse", 2),
        span("in_2_sigma", 2),
        span("mass_p95", 2),
        str(sum(each("warnings"))),
    ]
    return [" ".join(map(str, each("false"))), *(of_pushes if pushes else [""] * 3), *errors]


def main() -> None:
    """Print the tables."""
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 5)
    with Pool() as pool:
        rows = [
            [f"`{name}`", *_cells(pool.starmap(_run, [(name, seed) for seed in seeds]))]
            for name in simulator()[1].TRIALS
        ]
        print_table(f"Seeds 0 to {seeds[-1]}", ["Trial", *_HEADS], rows)
        variants = {f"`{name}`": (name, None) for name in OPTIMIZERS}
        variants["`rls`, learning off after 30 s"] = "rls", 30.0
        results = pool.starmap(_run, [("pick", 0, *variant) for variant in variants.values()])
        rows = [[name, *_cells([each])] for name, each in zip(variants, results, strict=True)]
        print_table("`pick`, seed 0", ["Optimizer", *_HEADS], rows)
        print_table("Wear", ["Seed", "Warning at the end"], pool.map(_wear, seeds))


if __name__ == "__main__":
    main()
