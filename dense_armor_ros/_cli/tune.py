"""`torques tune`."""

from __future__ import annotations

import dataclasses
import importlib.util
import json
import math
from argparse import Namespace
from typing import Any

from dense_armor_ros._cli.options import messages_of, settings_of, write_parameters
from dense_armor_ros._cli.terminal import progress, warn
from dense_armor_ros._common.text import how_to_install, printable
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.settings import PARAMETERS, Settings
from dense_armor_ros._tools.replay.playback import default_split, score
from dense_armor_ros._tools.replay.summary import cautions
from dense_armor_ros._tools.tune import rank, training_set
from dense_armor_ros.errors import SettingError

_FINALISTS = 3


def run(options: Namespace) -> None:
    """Rank many settings, then replay the best few, so that the score is `replay`'s own."""
    settings = settings_of(options).changed({"learning": True})
    if settings.optimizer != "rls" and importlib.util.find_spec("jax") is None:
        raise SettingError(f"tune needs JAX. {how_to_install('jax', '[tune]')}")
    messages = list(messages_of(options, settings))
    split = options.freeze_after
    split = default_split(settings, messages) if split is None else split

    name = settings.optimizer
    best = settings
    result, pipeline = score(settings, messages, split)
    warn(cautions(pipeline))
    before = result.summary()["rmse"]
    rmse = math.inf if _diverged(pipeline) else before
    with progress("searching") as advance:
        ranked = rank(
            settings.chosen, training_set(settings, messages, split), options.trials, advance
        )
    for optimizer in ranked[:_FINALISTS]:
        trial = dataclasses.replace(settings, optimizers={**settings.optimizers, name: optimizer})
        result, pipeline = score(trial, messages, split)
        if result.summary()["rmse"] < rmse and not _diverged(pipeline):
            best = trial
            rmse = result.summary()["rmse"]
    if rmse == math.inf:
        raise SettingError(f"settings near {settings.chosen} diverge: start from a smaller step")

    values = write_parameters(options, _of_optimizer(best), {})
    if options.json:
        summary = {"rmse": rmse, "rmse_before": before, "freeze_after": split}
        print(json.dumps(summary | {"trials": options.trials, "parameters": values}, indent=2))
    else:
        print(f"best of {options.trials}: {best.chosen}")
        print(f"RMSE {rmse:.4f} Nm with --freeze-after {split}; before tuning {before:.4f} Nm")
        print(f"wrote {printable(options.out)}")


def _diverged(pipeline: Pipeline) -> bool:
    return pipeline.estimator.status.rollbacks > 0


def _of_optimizer(settings: Settings) -> dict[str, Any]:
    own = ("optimizer", f"{settings.optimizer}.")
    return {name: settings.value(name) for name in PARAMETERS if name.startswith(own)}
