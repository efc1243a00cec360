"""`torques check`."""

from __future__ import annotations

import json
from argparse import Namespace

from dense_armor_ros._cli.options import messages_of, settings_of, write_parameters
from dense_armor_ros._common.findings import Finding
from dense_armor_ros._common.text import printable
from dense_armor_ros._stream.diagnostics.problems import stream_problems
from dense_armor_ros._stream.pipeline import Pipeline


def run(options: Namespace) -> int:
    """Print what is wrong with the set-up, and return 1 if anything is."""
    settings = settings_of(options)
    pipeline = Pipeline(settings.changed({"optimizer": "rls", "shadows": []}))
    for message in messages_of(options, settings):
        if pipeline.predict(message) is not None:
            pipeline.learn()
    findings = [Finding(*problem) for problem in stream_problems(pipeline, pipeline.counts)]
    if pipeline.setup.survey.seconds or pipeline.recent or not findings:  # else that is the cause
        pipeline.check_setup()
    findings += pipeline.findings()
    corrected = {name: value for finding in findings for name, value in finding.parameters.items()}

    if options.out:
        remarks = {name: finding.remark for finding in findings for name in finding.parameters}
        write_parameters(options, corrected, remarks)
    if options.json:
        listed = [{"cause": finding.cause, "message": finding.message} for finding in findings]
        print(json.dumps({"findings": listed, "parameters": corrected}, indent=2))
    else:
        lines = [f"{finding.cause}: {finding.message}" for finding in findings]
        lines = lines or [f"nothing is wrong, in {pipeline.setup.survey.seconds:.0f} s of motion"]
        for line in lines + [f"wrote {options.out}"] * bool(options.out):
            print(printable(line))
    return int(bool(findings))
