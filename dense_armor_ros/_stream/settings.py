"""The learner's settings. The node's parameters, the YAML checks and the docs follow from these."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Mapping
from typing import Any

from dense_armor_ros._common.declare import Spec, setting, specs, unknown
from dense_armor_ros._regressor.terms import known_terms
from dense_armor_ros._robot.model import GRAVITY, checked_gravity
from dense_armor_ros.arm._internal import Options
from dense_armor_ros.errors import SettingError
from dense_armor_ros.optim import Optimizer
from dense_armor_ros.optim._presets import OPTIMIZERS, known_name

_SLOWEST = 5.0  # Hz; the filters restart after 0.25 s
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclasses.dataclass(frozen=True)
class Settings(Options):
    """What the node and `torques` are told. `optimizers` holds the hyper-parameters of each."""

    optimizer: str = setting("rls", f"One of {', '.join(OPTIMIZERS)}.", live=True)
    learning: bool = setting(
        True, "False stops learning; changes of the load are still followed.", live=True
    )
    urdf: str = setting("panda", "`panda`, `topic`, or the path of a URDF, xacro or MuJoCo file.")
    joint_prefix: str = setting("", "Start of the joint names of one arm among several.")
    joints: tuple[str, ...] = setting(("",), "The arm's joints by name; empty finds them.")
    effort_scale: tuple[float, ...] = setting(
        (1.0,), "From reported effort to Nm: one factor a joint, or one for all."
    )
    gravity: tuple[float, ...] = setting(GRAVITY, "In the base frame, in m/s².")
    load_gravity: tuple[float, ...] = setting(
        GRAVITY, "What pulls on a load, if `gravity` is zero because the effort lacks it."
    )
    imu: str = setting("", "A `sensor_msgs/Imu` topic on the arm's base, if that moves.")
    imu_frame: str = setting("", "The link that bears the IMU; empty takes its `frame_id`.")
    frame_prefix: str = setting("", "The prefix of all frames in tf, such as `lbr/`.")
    tip_frame: str = setting("", "Link for the wrench and the payload; empty finds the tool.")
    max_rate: float = setting(
        0.0,
        "Highest rate in Hz at which samples are used, at least 5; 0 uses all.",
        at_least=0,
        live=True,
    )
    checkpoint: str = setting("", "File loaded at the start, saved periodically and at exit.")
    arm_name: str = setting("", "Saved in checkpoints, so that reports know whose they are.")
    checkpoint_period: float = setting(60.0, "Seconds between saves.", at_least=0.001, at_most=1e6)
    checkpoint_history: int = setting(0, "Dated daily copies to keep.", at_least=0, at_most=10_000)
    journal: str = setting("", "Folder for the log of events, and the joint states around each.")
    journal_limit_mb: float = setting(
        500.0,
        "Disk space for the journal; the oldest clips are deleted first.",
        at_least=0.01,
        at_most=1e7,
    )
    plan_terms: tuple[str, ...] = setting(
        ("",), "The terms of the torque on `~/plan_torques`; none refuses plans.", live=True
    )
    shadows: tuple[str, ...] = setting(("",), "Further optimizers that run for comparison only.")
    optimizers: Mapping[str, Optimizer] = dataclasses.field(default_factory=OPTIMIZERS.copy)

    def __post_init__(self) -> None:
        """Refuse what no arm could use."""
        super().__post_init__()
        object.__setattr__(self, "optimizer", known_name(self.optimizer))
        object.__setattr__(self, "shadows", tuple(dict.fromkeys(map(known_name, self.shadows))))
        object.__setattr__(self, "plan_terms", known_terms(self.plan_terms))
        checked_gravity(self.gravity)
        checked_gravity(self.load_gravity, "load_gravity")
        if 0.0 in self.effort_scale:
            raise SettingError("effort_scale must not hold a zero")
        if 0.0 < self.max_rate < _SLOWEST:
            raise SettingError(f"max_rate must be 0, or at least {_SLOWEST:g} Hz")

    @property
    def options(self) -> Options:
        """Those settings that the learner itself takes."""
        return Options(**{name: getattr(self, name) for name in specs(Options)})

    @property
    def chosen(self) -> Optimizer:
        """The optimizer in use, with its hyper-parameters."""
        return self.optimizers[self.optimizer]

    def value(self, name: str) -> Any:
        """Return a parameter's value. One that is off, such as `ons.D`, is 0."""
        owner, _, field = name.rpartition(".")
        value = getattr(self.optimizers[owner] if owner else self, field)
        return 0.0 if value is None else ("",) if value == () else value

    def changed(self, typed: Mapping[str, Any]) -> Settings:
        """Return these settings with some parameters changed, given as people type them."""
        own = {}
        optimizers = dict(self.optimizers)
        for name, value in read_values(PARAMETERS, typed).items():
            owner, _, field = name.rpartition(".")
            if owner:
                optimizers[owner] = dataclasses.replace(optimizers[owner], **{field: value})
            else:
                own[field] = value
        return dataclasses.replace(self, optimizers=optimizers, **own)


_ON_AN_ARM = {  # descriptions, where the optimizer's own would mislead
    "rls.forgetting": "Share of the past that is kept for each 30 ms of motion.",
    "rls.prior": "Factor on how far each parameter is expected to be from the URDF.",
    "rls.noise": "First guess at the noise, in units of 0.5% of the effort limit.",
    "rls.min_noise": "Lower bound on the noise for learning, in the same units.",
    "ons.D": "Diameter of the ball that holds the weights; 0 sets no bound.",
}

PARAMETERS: dict[str, Spec] = specs(Settings) | {
    f"{key}.{field}": dataclasses.replace(
        spec,
        default=getattr(optimizer, field),
        doc=_ON_AN_ARM.get(f"{key}.{field}", spec.doc),
        live=True,
    )
    for key, optimizer in OPTIMIZERS.items()
    for field, spec in specs(optimizer).items()
}
"""Every parameter of the learner, by its ROS name."""


def read_values(declared: Mapping[str, Spec], typed: Mapping[str, Any]) -> dict[str, Any]:
    """Check names and values. Text such as `1e-3`, `False` or `[0, 0, 1]` means what it says."""
    values = {}
    for name, value in typed.items():
        if name not in declared:
            raise unknown("parameter", name, declared)
        spec = declared[name]
        if isinstance(spec.default, bool):
            value = _BOOLEANS.get(str(value).strip().lower(), value)
        elif isinstance(spec.default, tuple):
            if isinstance(value, str):
                value = re.findall(r"[^\s,\[\]'\"]+", value)
            if hasattr(value, "__iter__") and not isinstance(spec.default[0], str):
                value = list(map(_number, value))
        elif not isinstance(spec.default, str):
            value = _number(value)
            if spec.default is None and value in (0, "", "~", "null", "None"):
                value = None
        values[name] = spec.check(name, value)
    return values


def _number(value: Any) -> Any:
    try:
        return float(value) if isinstance(value, str) else value
    except ValueError:
        return value
