"""Write a parameter file for a test."""

from pathlib import Path

import yaml


def params(**values):
    """Write `p.yaml`, and return the option that names it."""
    plain = {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}
    Path("p.yaml").write_text(yaml.safe_dump({"/**/torque_learner": {"ros__parameters": plain}}))
    return "--params", "p.yaml"
