from pathlib import Path

import pytest

from dense_armor_ros._storage.params_file import read_params, write_params
from dense_armor_ros._stream.settings import PARAMETERS, Settings
from dense_armor_ros.errors import SettingError

CONFIG = Path(__file__).parents[1] / "config"


def aliases(value, count):
    """Each line's value refers to the line before."""
    return "a0: &a0 1\n" + "".join(f"a{n + 1}: &a{n + 1} {value.format(n)}\n" for n in range(count))


def test_each_shipped_yaml_holds_its_optimizers_defaults(optimizer_name):
    values = read_params(CONFIG / f"{optimizer_name}.yaml", namespace="/any/where")
    assert set(values) == {
        "optimizer",
        *(n for n in PARAMETERS if n.startswith(f"{optimizer_name}.")),
    }
    assert Settings().changed(values) == Settings(optimizer_name)


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("sgd.lr", 1, 1.0),
        ("sgd.lr", "1e-3", 0.001),
        ("optimizer", " Adam", "adam"),
        ("optimizer", "FTRLProximal", "ftrl"),
        ("learning", "False", False),
        ("gravity", "[0, 0, -9.8]", (0.0, 0.0, -9.8)),
        ("gravity", [0, 0, 1], (0.0, 0.0, 1.0)),
        ("effort_scale", -1, (-1.0,)),
        ("ons.D", "0", 0.0),
    ],
)
def test_values_mean_what_people_type(name, typed, meant):
    value = Settings().changed({name: typed}).value(name)
    assert (value, type(value)) == (meant, type(meant))


@pytest.mark.parametrize(
    ("name", "typed", "message"),
    [
        ("optimiser", "sgd", "Did you mean 'optimizer'"),
        ("adam.beta_1", 0.9, "Did you mean 'adam.beta1'"),
        ("optimizer", "adamw", "Did you mean 'adam'"),
        ("adam.beta1", 1, "adam.beta1 must be a finite number at least 0 and below 1"),
        ("sgd.lr", "0,01", "sgd.lr must be a finite number"),
        ("sgd.lr", "nan", "sgd.lr must be a finite number"),
        ("learning", "maybe", "true or false"),
        ("gravity", [0, 9.81], "3 values"),
        ("effort_scale", [1, 0], "zero"),
        ("max_rate", 1, "at least 5"),
    ],
)
def test_a_mistake_is_named(name, typed, message):
    with pytest.raises(SettingError, match=message):
        Settings().changed({name: typed})


@pytest.mark.parametrize(
    "text",
    [
        "/**: {ros__parameters: {sgd.lr: 1}}",
        "other: {ros__parameters: &same {sgd.lr: 1}}\n/**: {ros__parameters: *same}",
        "/*/torque_learner: {ros__parameters: {sgd: {lr: 1}}}",
        "left: {torque_learner: {ros__parameters: {sgd.lr: 1}}}\nother: {ros__parameters: {a: 2}}",
        "\ufeff/left/torque_learner:\r\n  ros__parameters:\r\n    sgd.lr: '1'\r\n",
    ],
)
@pytest.mark.parametrize("namespace", ["/left", None])
def test_a_block_is_found_as_ros_finds_it(tmp_path, text, namespace):
    (tmp_path / "p.yaml").write_bytes(text.encode())
    assert read_params(tmp_path / "p.yaml", namespace=namespace) == {"sgd.lr": "1"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no block"),
        ("optimizer: sgd", "no block"),
        ("torque_learner: {ros__parameters: {}}", "no block.*found: '/torque_learner'"),
        ("/**: {ros__parameters: {a: 1, a: 2}}", "'a' appears twice"),
        ("/**:\n  ros__parameters:\n  optimizer: sgd", "indent it further"),
        ("/**:\n\tros__parameters:", "not valid YAML"),
        ("a: &a {b: *a}", "not valid YAML"),
        ("[" * 2000 + "]" * 2000, "nested over 32 deep"),
        (aliases("[*a{0}]", 40), "nested over 32 deep"),
        (aliases("{{x: *a{0}, y: *a{0}}}", 25), "over 10000 keys and values"),
        ("".join(f"k{n}: 1\n" for n in range(5000)), "over 10000 keys and values"),
        ("a: &a " + "x" * 100_000 + "\nb: [*a, *a, *a, *a]", "over 256 KiB, aliases"),
        ("#" * 300_000, "over 256 KiB"),
        ("k" * 257 + ": 1", "key of over 256"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(SettingError, match=message):
        read_params(tmp_path / "p.yaml", namespace="/left")


def test_a_written_file_reads_back(tmp_path):
    values = {
        "joint_prefix": "a: #b\n",
        "sgd.lr": 1e-5,
        "gravity": (0.0, 1.0, 2.0),
        "learning": False,
    }
    write_params(tmp_path / "p.yaml", values, {})
    assert Settings().changed(read_params(tmp_path / "p.yaml")) == Settings().changed(values)


def test_no_plan_terms_stay_none():
    emptied = Settings().changed({"plan_terms": "[]"})
    assert Settings().changed({"plan_terms": emptied.value("plan_terms")}).plan_terms == ()
