"""`torques check`."""

from __future__ import annotations

import json
from argparse import Namespace

from dense_armor_ros._cli.options import check_outputs, kept_values, messages_of, settings_of
from dense_armor_ros._common.findings import Finding
from dense_armor_ros._common.text import printable
from dense_armor_ros._storage.files import replacing
from dense_armor_ros._storage.params_file import format_params
from dense_armor_ros._stream.diagnostics.problems import stream_problems
from dense_armor_ros._stream.pipeline import Pipeline
from dense_armor_ros._stream.setup.diagnosis import diagnose


def run(options: Namespace) -> int:
    """Print what is wrong with the set-up, and return 1 if anything is."""
    check_outputs(options)
    settings = settings_of(options)
    pipeline = Pipeline(settings.changed({"optimizer": "rls", "shadows": []}))
    for message in messages_of(options, settings):
        if pipeline.predict(message) is not None:
            pipeline.learn()
    findings = [Finding(*problem) for problem in stream_problems(pipeline, pipeline.counts)]
    if pipeline.recent or not findings:  # else the stream's problem is why no motion was seen
        pipeline.diagnosis = diagnose(pipeline.case())
    findings += pipeline.findings()
    mended = {name: value for finding in findings for name, value in finding.parameters.items()}

    if options.out:
        with replacing(options.out) as file:
            # ROS refuses a block with no parameter.
            file.write(format_params(kept_values(options) | mended or {"urdf": "panda"}))
    if options.json:
        listed = [{"cause": finding.cause, "message": finding.message} for finding in findings]
        print(json.dumps({"findings": listed, "parameters": mended}, indent=2))
    else:
        lines = [f"{finding.cause}: {finding.message}" for finding in findings]
        lines = lines or [f"nothing is wrong, in {pipeline.survey.seconds:.0f} s of motion"]
        for line in lines + [f"wrote {options.out}"] * bool(options.out):
            print(printable(line))
    return int(bool(findings))
