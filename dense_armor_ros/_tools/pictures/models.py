"""Draw a run, a comparison, or what was learned."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dense_armor_ros._common.events import KINDS, Event
from dense_armor_ros._common.text import short_labels
from dense_armor_ros._stream.step import Step
from dense_armor_ros._tools.pictures import new_figure, plain, save
from dense_armor_ros._tools.report.figures import friction_curves
from dense_armor_ros._tools.report.learned import Learned, is_history, short_names
from dense_armor_ros._tools.report.outliers import Outlier

_MOST_POINTS = 4000
_MOST_LABELS = 12
_LONGEST_LABEL = 24
_MEASURED = "#9aa5b1"
_PREDICTED = "#0b69c7"
_URDF = "#c2410c"


class Trace:
    """The steps to draw, thinned as they grow so that memory stays flat. No contact is lost."""

    def __init__(self) -> None:
        """Start empty."""
        self._steps: list[Step] = []
        self._stride = 1
        self._seen = 0
        self._contacts: list[list[float]] = []
        self._touched = False

    def add(self, step: Step) -> None:
        """Take in one step."""
        if step.predicted is None:
            return
        if step.contact is not None:
            if step.contact and not self._touched:
                self._contacts.append([step.time, step.time])
            if step.contact or self._touched:
                self._contacts[-1][1] = step.time
            self._touched = step.contact
        else:  # a spike would flatten the curves
            step = step._replace(measured=np.full_like(step.predicted, np.nan))
        if self._seen % self._stride == 0:
            self._steps.append(step)
            if len(self._steps) == _MOST_POINTS:
                self._steps = self._steps[::2]
                self._stride = 2 * self._stride
        self._seen += 1

    def draw(
        self, path: Path, title: str, events: Sequence[Event], freeze: float | None = None
    ) -> None:
        """Draw each joint's torques, the error, the force and the payload, and mark the events."""
        names = self._steps[-1].names
        steps = [step for step in self._steps if len(step.names) == len(names)]
        time = [step.time for step in steps]
        measured, predicted = np.array([(s.measured, s.predicted) for s in steps]).swapaxes(0, 1)
        rows = (len(names) + 4) // 2
        figure = new_figure(title, 1.45 * rows + 0.6)
        axes = figure.subplots(rows, 2, sharex=True, squeeze=False).ravel()
        for joint, (name, axis) in enumerate(zip(names, axes, strict=False)):
            axis.plot(time, measured[:, joint], color=_MEASURED, lw=2.2, label="measured")
            axis.plot(time, predicted[:, joint], color=_PREDICTED, lw=0.9, label="predicted")
            axis.set_title(f"{plain(name)}, Nm", loc="left", fontsize=9)
        if not len(names) % 2:
            axes[len(names)].set_visible(False)
        error, force, payload = axes[-3:]
        newtons = [np.linalg.norm(s.wrench.value[:3]) if s.wrench else np.nan for s in steps]
        force.plot(time, newtons, color=_URDF, lw=0.7)
        force.set_title("force on the tip, N", loc="left", fontsize=9)
        for kind in KINDS:
            if kind != "contact" and (starts := [e.start for e in events if e.kind == kind]):
                for axis in (force, payload):
                    style = {
                        "colors": KINDS[kind].colour,
                        "lw": 1.0,
                        "linestyles": "--",
                        "label": kind,
                    }
                    axis.vlines(starts, 0, 1, transform=axis.get_xaxis_transform(), **style)
        error.plot(time, np.sqrt(np.mean((measured - predicted) ** 2, axis=1)), color=_URDF, lw=0.7)
        error.set_title("error over all joints, Nm", loc="left", fontsize=9)
        payload.plot(time, [step.payload_mass for step in steps], color="#15803d")
        payload.set_title("payload beyond the URDF, kg", loc="left", fontsize=9)
        for axis in axes:
            spans = [(start, end - start) for start, end in self._contacts]
            shade = {
                "color": KINDS["contact"].colour,
                "alpha": 0.3,
                "label": "contact" if spans else None,
            }
            axis.broken_barh(spans, (0, 1), transform=axis.get_xaxis_transform(), **shade)
            if freeze is not None and freeze <= time[-1]:
                axis.axvline(freeze, color="black", ls=":", label="learning stops")
        force.set_xlabel("s")
        payload.set_xlabel("s")
        axes[0].legend(*(part[:2] for part in axes[0].get_legend_handles_labels()), fontsize=8)
        if payload.get_legend_handles_labels()[0]:
            place = {"loc": "upper right", "ncol": 6, "frameon": False, "fontsize": 8}
            figure.legend(*payload.get_legend_handles_labels(), **place)
        save(figure, path)


def draw_comparison(
    path: Path, title: str, joints: Sequence[str], panels: Mapping[str, Mapping[str, list[float]]]
) -> None:
    """Draw a panel of bars for each kind of error: a group a joint, and a bar a model."""
    figure = new_figure(title, 3.0 * len(panels))
    axes = figure.subplots(len(panels), sharex=True, sharey=True)
    for axis, (kind, errors) in zip(axes, panels.items(), strict=True):
        width = 0.8 / len(errors)
        colors = itertools.chain([_MEASURED], (f"C{index}" for index in itertools.count()))
        for index, (model, values) in enumerate(errors.items()):
            places = np.arange(len(joints)) - 0.4 + (index + 0.5) * width
            axis.bar(places, values, width, label=model, color=next(colors))
        axis.set_ylabel(f"{kind} RMSE, Nm")
        axis.set_xticks(range(len(joints)), [plain(joint) for joint in joints], fontsize=8)
    axes[0].margins(y=0.15)  # room for the legend
    axes[0].legend(loc="upper center", ncol=len(errors), frameon=False, fontsize=9)
    save(figure, path)


def draw_joints(path: Path, checkpoint: Learned) -> None:
    """Draw each joint's friction by speed with two standard deviations, and its gear's spectrum."""
    curves = friction_curves(checkpoint.model)
    figure = new_figure(f"Friction and ripple in {checkpoint.path.name}", 1.9 * len(curves) + 0.6)
    rows = figure.subplots(len(curves), 2, squeeze=False)
    for index, (joint, (speed, torque, stddev, line)) in enumerate(curves.items()):
        friction, ripple = rows[index]
        band = torque - 2 * stddev, torque + 2 * stddev
        friction.fill_between(speed, *band, color=_PREDICTED, alpha=0.2, lw=0)
        friction.plot(speed, torque, color=_PREDICTED, label="learned")
        friction.plot(speed, line, color=_URDF, lw=0.9, ls="--", label="Coulomb and viscous")
        friction.set_title(f"{plain(joint)}: friction, Nm", loc="left", fontsize=9)
        ripple.plot(checkpoint.signatures.spectrum_of(index), color=_PREDICTED, lw=0.7)
        for found in checkpoint.signatures.lines_of(index):
            peak = found["order"], found["amplitude"]
            ripple.annotate(f" {found['order']:.0f}", peak, color=_URDF, fontsize=8, va="top")
        ripple.set_title(f"{plain(joint)}: ripple, Nm", loc="left", fontsize=9)
    friction.set_xlabel("rad/s or m/s")
    ripple.set_xlabel("cycles a turn")
    rows[0, 0].legend(frameon=False, fontsize=8)
    save(figure, path)


def draw_trend(path: Path, checkpoints: Sequence[Learned], marks: Sequence[Outlier]) -> None:
    """Draw friction and offset by date, or by the name of each file if they are of several arms."""
    dated = is_history(checkpoints)
    arms = [each.figures for each in checkpoints]
    saved = [each.taken for each in checkpoints]
    places: Sequence[Any] = saved if dated else range(1, len(arms) + 1)
    labels = list(map(plain, short_labels(short_names(checkpoints), _LONGEST_LABEL)))
    every = -(-len(arms) // _MOST_LABELS)
    figure, axes = _panels(f"{len(arms)} checkpoints", arms[0])
    for axis, joint in zip(axes, arms[0], strict=True):
        for quantity, color in (("coulomb", _PREDICTED), ("offset", _MEASURED)):
            value, stddev, _ = np.array([arm[joint][quantity] for arm in arms]).T
            axis.errorbar(places, value, 2 * stddev, fmt=".", color=color, lw=0.5, label=quantity)
        for mark in marks:
            if mark.joint == joint and mark.quantity != "ripple":
                place = mark.since[0] if mark.since else mark.place
                value = arms[place][joint][mark.quantity].value
                axis.plot([places[place]], [value], "o", ms=12, mfc="none", color=_URDF)
        if not dated:
            axis.set_xticks(places[::every], labels[::every], ha="right")
        axis.tick_params(axis="x", labelrotation=30, labelsize=8)
    axes[0].legend(frameon=False, fontsize=8)
    save(figure, path)


def _panels(title: str, joints: Collection[str]) -> tuple[Any, list[Any]]:
    columns = min(len(joints), 3)
    rows = -(-len(joints) // columns)
    figure = new_figure(title, 2.4 * rows + 0.6)
    return figure, [
        figure.add_subplot(rows, columns, place, title=plain(joint), ylabel="Nm")
        for place, joint in enumerate(joints, 1)
    ]
