"""Imports point one way."""

import ast
import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "dense_armor_ros"
# Each may import only from those before it.
LAYERS = """
    __init__ __version__ errors _common optim linear _robot datasets _signals _regressor arm
    _storage checkpoint _stream _tools _nodes _cli
""".split()  # noqa: SIM905
ONLY_IN = {
    "rclpy": {"_nodes"},
    "launch": {"_nodes"},
    "jax": {"optim", "arm"},
    "pinocchio": {"_robot", "datasets", "_tools"},
    "rosbags": {"_storage"},
    "rich": {"_cli"},
    "matplotlib": {"_tools"},
    "jinja2": {"_tools"},
    "plotly": {"_tools"},
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("layer", [name for name in LAYERS if name != "__version__"])
def test_a_layer_imports_only_from_below(layer):
    paths = [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]
    assert paths
    for path in paths:
        for top, *rest in imports(path):
            assert layer in ONLY_IN.get(top, {layer}), f"{path} imports {top}"
            if top == PACKAGE.name:
                assert LAYERS.index(rest[0]) <= LAYERS.index(layer), f"{path} imports {rest[0]}"


def test_every_module_has_a_layer():
    names = {
        path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")
    }
    assert names <= set(LAYERS)


def test_the_learner_is_entered_by_its_front_door_alone():
    outside = {*PACKAGE.rglob("*.py"), *PACKAGE.parent.glob("benchmarks/**/*.py")}
    for path in outside - set(PACKAGE.glob("arm/**/*.py")):
        for name in imports(path):
            if name[:2] == [PACKAGE.name, "arm"] and name[2].startswith("_"):
                assert name[2] == "_internal", f"{path} imports {name[2]}"


def test_nothing_reaches_through_the_estimator_into_its_parts():
    for path in {*PACKAGE.rglob("*.py")} - set(PACKAGE.glob("arm/**/*.py")):
        text = path.read_text(encoding="utf-8")
        assert not re.search(r"estimator\.(gate|sensor|served|health|state)\b", text), path
