"""The examples in the manual and the docstrings run, and its tables agree with the code."""

import doctest
import importlib
import re
import shlex
import shutil
import textwrap

import pytest

from dense_armor_ros._common.advice import OF_WEAR
from dense_armor_ros._storage.params_file import read_params
from dense_armor_ros._stream.settings import PARAMETERS, Settings
from dense_armor_ros.arm._learning import priors
from test import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?) *```", page.read_text(encoding="utf-8"), re.DOTALL)
    return [textwrap.dedent(block) for block in found]


def pages_with(language, text=""):
    pages = [page for page in PAGES if any(text in block for block in blocks(page, language))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with("python")
def test_the_python_examples_run(page, torques, arm_csv):
    torques("replay", arm_csv, "--save", "arm.npz")
    namespace = {"__name__": __name__}
    for block in blocks(page, "python"):
        if "import jax" in block:
            pytest.importorskip("jax")
        exec(block, namespace)
    assert len(namespace) > 2


@pages_with("sh", "torques ")
def test_the_commands_run(page, torques, arm_csv):
    shutil.copy(arm_csv, "arm.csv")
    for line in re.findall("^torques (.*)", "".join(blocks(page, "sh")), re.MULTILINE):
        if line.startswith("tune"):
            pytest.importorskip("jax")
        if "--html" in line:
            pytest.importorskip("plotly")
        assert torques(*shlex.split(line, comments=True)).out


@pages_with("yaml")
def test_the_parameter_files_are_valid(page, tmp_path):
    for block in blocks(page, "yaml"):
        (tmp_path / "p.yaml").write_text(block)
        assert Settings().changed(read_params(tmp_path / "p.yaml")) != Settings()


@pytest.mark.parametrize(
    "path",
    [p for p in sorted(ROOT.glob("dense_armor_ros/**/*.py")) if b">>>" in p.read_bytes()],
    ids=lambda p: p.stem,
)
def test_the_docstring_examples_hold(path):
    name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    failed, attempted = doctest.testmod(importlib.import_module(name))
    assert attempted > failed == 0


def test_the_parameter_table_follows_the_declarations():
    text = (ROOT / "docs/interface.md").read_text(encoding="utf-8")
    for name, spec in PARAMETERS.items():
        value = Settings().value(name)
        shown = str(list(value) if isinstance(value, tuple) else value).lower().replace("'", "")
        shown = "empty" if shown == "[]" else shown
        row = f"| {spec.doc} | {spec.limits} | {'yes' * spec.live} |"
        assert re.search(rf"\| `{name}` \|.*{re.escape(shown)}.*{re.escape(row)}", text), name


def test_the_tables_of_advice_and_of_the_decisions_numbers_follow_the_code():
    health, architecture = (
        (ROOT / f"docs/{name}.md").read_text(encoding="utf-8")
        for name in ("health", "architecture")
    )
    assert all(f"| {causes} | {action} |" in health for causes, action in OF_WEAR.values())
    listed = re.findall(r"^\| `([A-Z_]+)` \| ([\d.e-]+)", architecture, re.MULTILINE)
    numbers = {name: value for name, value in vars(priors).items() if name.isupper()}
    assert {name: float(value) for name, value in listed} == numbers


@pytest.mark.parametrize(
    "page", [*PAGES, *sorted(ROOT.glob("benchmarks/**/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)# ]*)#?([^) ]*)\)", page.read_text(encoding="utf-8"))
    for file, anchor in links:
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
