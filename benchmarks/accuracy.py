"""Error on the real recordings, beside the URDF alone, offline least squares, River and padasip."""

from typing import Any
from xml.etree import ElementTree

import numpy as np
import padasip
from river import linear_model

from benchmarks.recordings import BAG, PANDA_1KHZ, PANDA_50HZ, TX40, Recording
from benchmarks.report import print_table
from dense_armor_ros._robot.urdf import Urdf
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import Settings
from dense_armor_ros._tools.replay.playback import play, score
from dense_armor_ros.optim._presets import OPTIMIZERS

_RECORDINGS = {
    "Bag, 30 Hz": BAG,
    "Panda, 50 Hz": PANDA_50HZ,
    "Panda, 1 kHz": PANDA_1KHZ,
    "TX40": TX40,
}


def _peers(recording: Recording) -> dict[str, float]:
    """Return the frozen error of other fits on this package's features, scaled by its prior."""
    pipeline = Pipeline(recording.settings())
    samples = []
    for step in play(pipeline, recording.messages(), recording.freeze):
        estimator = pipeline.estimator
        if step.urdf is not None and step.time > 0.3:
            scale = estimator.model.regressor.stddev
            samples.append(
                (
                    step.time,
                    (estimator.latest.rows.T * scale)[:, scale > 0],
                    step.measured - step.urdf,
                )
            )
    time, rows, targets = map(np.array, zip(*samples, strict=True))
    test = time >= recording.freeze
    dim = rows.shape[2]
    x = rows[~test].reshape(-1, dim)
    y = targets[~test].ravel()

    bayes = linear_model.BayesianLinearRegression()
    rls = padasip.filters.FilterRLS(dim, 1.0, w="zeros")
    for row, target in zip(x, y, strict=True):
        bayes.learn_one(dict(enumerate(row)), target)
        rls.adapt(target, row)
    fits = {
        "Offline least squares, first part": np.linalg.lstsq(x, y, rcond=None)[0],
        "Offline least squares, test part included": np.linalg.lstsq(
            rows.reshape(-1, dim), targets.ravel(), rcond=None
        )[0],
        "River `BayesianLinearRegression`": [bayes.predict_one({i: 1.0}) for i in range(dim)],
        "padasip `FilterRLS`": rls.w,
    }
    return {name: np.mean((rows[test] @ w - targets[test]) ** 2) ** 0.5 for name, w in fits.items()}


def _column(recording: Recording) -> dict[str, Any]:
    messages = recording.messages()
    column = {}
    for name in reversed(OPTIMIZERS):
        frozen, live = (
            score(recording.settings(name), messages, recording.freeze, kind)[0].summary()
            for kind in (True, False)
        )
        column["URDF alone"] = frozen["urdf_rmse"]
        column[f"`{name}`, frozen (live)"] = f"{frozen['rmse']:.3f} ({live['rmse']:.3f})"
        if name == "rls":
            steps = play(Pipeline(recording.settings()), messages)
            masses = [step.payload_mass for step in steps if step.time >= 5.0]
            more = {
                "`rls`: frozen residuals within 2 `stddev`": f"{frozen['within_2_stddev']:.1%}",
                "`rls`: contacts": live["contacts"],
                "`rls`: payload from 5 s on, kg": f"{min(masses):.2f} to {max(masses):.2f}",
            }
    return column | _peers(recording) | more | _without_hand(recording)


def _without_hand(recording: Recording) -> dict[str, Any]:
    """Start from the URDF that suits the recorded Pandas."""
    errors: Any = "", ""
    if not recording.urdf:
        robot = ElementTree.fromstring(Urdf("panda").text)
        for link in robot.iterfind("link[inertial]"):
            if not link.attrib["name"].startswith("panda_link"):
                link.remove(link.findall("inertial")[0])
        settings = Settings(urdf=ElementTree.tostring(robot, "unicode"))
        summary = score(settings, recording.messages(), recording.freeze)[0].summary()
        errors = summary["urdf_rmse"], summary["rmse"]
    return {"No hand: URDF alone": errors[0], "No hand: `rls`, frozen": errors[1]}


def main() -> None:
    """Print the table."""
    columns = [_column(recording) for recording in _RECORDINGS.values()]
    rows = [[key, *(column[key] for column in columns)] for key in columns[0]]
    print_table("RMSE in Nm after the freeze", ["", *_RECORDINGS], rows)


if __name__ == "__main__":
    main()
