"""`torques annotate`."""

from __future__ import annotations

import importlib.util
import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from dense_armor_ros._cli.options import settings_of, stored_settings
from dense_armor_ros._cli.terminal import progress, warn
from dense_armor_ros._common.text import how_to_install, listed, printable
from dense_armor_ros._storage.checkpoints.archive import read_state, write_state
from dense_armor_ros._storage.datasets import DataSet, Keys
from dense_armor_ros._storage.files import new_folder
from dense_armor_ros._tools.annotate.arms import arms_in
from dense_armor_ros._tools.annotate.forces import LearnedArm
from dense_armor_ros._tools.annotate.learning import learned, sample_of
from dense_armor_ros.errors import RecordingError, SettingError

_REPORT = "annotation.json"
_MOST_PRINTED = 10  # episodes


def run(options: Namespace) -> None:
    """Learn each arm, write the copy, and say how far to trust it."""
    needed = ["h5py", "joblib", "pyarrow", *["distributed"] * bool(options.dask)]
    if lacking := [name for name in needed if importlib.util.find_spec(name) is None]:
        advice = how_to_install(" ".join(lacking), "[data,dask]" if options.dask else "[data]")
        raise SettingError(f"annotate needs {' and '.join(lacking)}. {advice}")
    from dense_armor_ros._tools.annotate.running import Annotator, workers

    data = _opened(options)
    _check_folder(options.dataset.resolve(), options.out.resolve(), options.force)
    with new_folder(options.out) as folder, workers(options.jobs, options.dask) as parallel:
        arms, reports = _learned_arms(data, options, folder)
        names = {key: [n for arm in arms for n in arm.names[key]] for key in arms[0].names}
        with progress("annotating") as advance:
            annotator = Annotator(arms, parallel, options.smooth, lambda n: advance(n / data.count))
            data.write(folder, annotator, names)
        for report, trust in zip(reports, annotator.trust, strict=True):
            report |= trust.summary()
        summary = {"episodes": data.count, "causal": not options.smooth, "arms": reports}
        (folder / _REPORT).write_text(json.dumps(summary, indent=2), encoding="utf-8")
    warn(sentence for report in reports for sentence in report["warnings"])
    if options.json:
        print(json.dumps(summary, indent=2))
        return
    print(printable(f"wrote {data.count} episodes to '{options.out}'"))
    for report in reports:
        _print(report)


def _opened(options: Namespace) -> DataSet:
    from dense_armor_ros._storage.datasets import aloha, lerobot

    folder = options.dataset
    keys = Keys(options.position_key, options.velocity_key, options.effort_key)
    if (folder / lerobot.INFO).is_file():
        return lerobot.LeRobot(folder, keys)
    if folder.is_dir() and aloha.episode_files(folder):
        return aloha.Aloha(folder, keys, options.rate)
    raise RecordingError(
        f"'{folder}' is no data set: give a folder that has {lerobot.INFO}, or episode_0.hdf5"
    )


def _check_folder(source: Path, out: Path, force: bool) -> None:
    if out.is_relative_to(source) or source.is_relative_to(out):
        raise SettingError(f"--out '{out}' must be apart from the data set, which is never changed")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        if not _is_our_copy(out):
            raise SettingError(f"--out '{out}' is no empty folder: choose another")
        if not force:
            raise SettingError(f"--out '{out}' is an earlier copy: choose another, or give --force")


def _is_our_copy(folder: Path) -> bool:
    """Many data sets have a file of the report's name, so go by its content."""
    try:
        arms = json.loads((folder / _REPORT).read_bytes())["arms"]
        return bool(arms) and all("free_motion_error" in arm for arm in arms)
    except (LookupError, OSError, TypeError, ValueError):
        return False


def _learned_arms(
    data: DataSet, options: Namespace, folder: Path
) -> tuple[list[LearnedArm], list[dict[str, Any]]]:
    """Learn or load each arm, and save its checkpoint. Also return what there is to say of each."""
    loads = options.load or []
    sample = sample_of(data)
    stored = [settings_of(options, stored_settings(options, path)) for path in loads]
    arms = arms_in(sample[0], data.names, stored or [settings_of(options, None)])
    if len(loads) not in (0, len(arms)):
        raise SettingError(f"the data has {len(arms)} arms: give --load once for each, in order")
    found, reports = [], []
    with progress("learning") as advance:
        for index, arm in enumerate(arms):
            settings = stored[index] if loads else settings_of(options, None)
            settings = settings.changed({"joints": settings.joints or arm.joints, "shadows": ()})
            pipeline = learned(arm, sample, settings, loads[index] if loads else None)
            path = folder / f"arm{f'-{index + 1}' * (len(arms) > 1)}.npz"
            write_state(read_state(loads[index]) if loads else pipeline.state(), path)
            found.append(LearnedArm(arm, settings.changed({"learning": False}), read_state(path)))
            warnings = [each.message for each in pipeline.findings() if each.cause != "motion"]
            if unready := pipeline.estimator.status.unready:
                warnings.append(f"{listed(unready)} moved too little to be learned well")
            columns = dict(zip(arm.joints, arm.columns.position, strict=True))
            facts = {"name": arm.name, "checkpoint": path.name, "columns": columns}
            frame = settings.wrench_frame or pipeline.estimator.robot.tip_frame
            reports.append(facts | {"wrench_frame": frame, "warnings": warnings})
            advance((index + 1) / len(arms))
    return found, reports


def _print(report: dict[str, Any]) -> None:
    columns = ", ".join(f"{joint} {place}" for joint, place in report["columns"].items())
    lines = [f"{report['name'] or 'the'} arm, saved as {report['checkpoint']}; columns: {columns}"]
    if (error := report["free_motion_error"]) is None:
        lines.append("  it never moves freely, so its error is not known")
    else:
        stddev = report["free_motion_stddev"]
        lines.append(f"  error in free motion: {error:.2f} N, with a stddev of {stddev:.2f} N")
    lines.append(f"  in contact: {report['contact_share']:.0%} of the time")
    misfits = list(report["episodes_that_do_not_fit"].items())
    lines += [f"  {name} may not fit: {reason}" for name, reason in misfits[:_MOST_PRINTED]]
    if report["misfits"] > _MOST_PRINTED:
        lines.append(f"  so may {report['misfits'] - _MOST_PRINTED} more: see {_REPORT}")
    print(*map(printable, lines), sep="\n")
