"""A node whose parameters follow from declared settings."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy

from dense_armor_ros._common.declare import Spec, unknown
from dense_armor_ros._storage.params_file import read_params, without_ros_own
from dense_armor_ros._stream.settings import read_values
from dense_armor_ros.errors import Error, SettingError

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_SIM_TIME = "use_sim_time"
_QOS = "qos_overrides."
_POLICIES = {
    "reliability": (ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT),
    "durability": (DurabilityPolicy.VOLATILE, DurabilityPolicy.TRANSIENT_LOCAL),
    "history": (HistoryPolicy.KEEP_LAST, HistoryPolicy.KEEP_ALL),
}
_DEPTH = Spec(10, "Messages kept.", at_least=1, at_most=100_000)


class ConfiguredNode(Node):
    """Reads its parameter files strictly. A `-p` argument wins over them.

    Attributes:
        given: The parameters that the user set, as typed.
        failure: An error that ends the process, once a callback has met one.
    """

    _qos_overrides: dict[str, Any] | None = None  # rclpy creates topics before this is read

    def __init__(self, name: str, files: Sequence[str]) -> None:
        """Start the node and gather its parameters."""
        try:
            super().__init__(name, automatically_declare_parameters_from_overrides=True)
            self._gather(files)
        except ParameterException as error:
            raise SettingError(f"bad ROS arguments: {error}") from None
        self.failure: Error | None = None

    def _gather(self, files: Sequence[str]) -> None:
        given: dict[str, Any] = {}
        for file in files:
            given |= read_params(file, self.get_name(), self.get_namespace())
        arguments = self.get_parameters_by_prefix("")
        given |= {key: each.value for key, each in arguments.items() if key != _SIM_TIME}
        self._qos_overrides = {key: value for key, value in given.items() if key.startswith(_QOS)}
        for key in without_ros_own(arguments):
            self.undeclare_parameter(key)  # `declare` gives it its description
        self.given = without_ros_own(given)

        # Declared anew with the files' value as its default, over which a `-p` argument wins.
        switch = {_SIM_TIME: given.get(_SIM_TIME, False)}
        default = read_values({_SIM_TIME: Spec(False, "")}, switch)[_SIM_TIME]
        self.undeclare_parameter(_SIM_TIME)
        self.sim_time = self.declare_parameter(_SIM_TIME, default).value

    def declare(self, declared: Mapping[str, Spec], values: Mapping[str, Any]) -> None:
        """Declare each setting. Typing is dynamic, so that `1` and `1e-3` pass for numbers."""
        for name, spec in declared.items():
            descriptor = ParameterDescriptor(
                description=spec.doc,
                additional_constraints=spec.limits,
                read_only=not spec.live,
                dynamic_typing=True,
            )
            value = list(values[name]) if isinstance(values[name], tuple) else values[name]
            self.declare_parameter(name, value, descriptor, ignore_override=True)

    def create_publisher(self, kind: Any, topic: str, qos_profile: Any, **options: Any) -> Any:
        """Create a publisher, with the user's `qos_overrides`."""
        qos = self._overridden(topic, "publisher", qos_profile)
        return super().create_publisher(kind, topic, qos, **options)

    def create_subscription(
        self, kind: Any, topic: str, callback: Any, qos_profile: Any, **options: Any
    ) -> Any:
        """Create a subscription, with the user's `qos_overrides`."""
        qos = self._overridden(topic, "subscription", qos_profile)
        return super().create_subscription(kind, topic, callback, qos, **options)

    def refuse_unused_overrides(self) -> None:
        """Call this once all topics exist."""
        for name in self._qos_overrides or ():
            raise SettingError(
                f"the parameter '{name}' has no effect. Its form is {_QOS}<full name of one of "
                f"its topics>.<publisher or subscription>.<{', '.join(_POLICIES)} or depth>"
            )

    def _overridden(self, topic: str, role: str, default: Any) -> Any:
        """Apply the overrides here, since rclpy sees none of the parameter files."""
        if not self._qos_overrides:
            return default
        qos = QoSProfile(depth=default) if isinstance(default, int) else copy.copy(default)
        prefix = f"{_QOS}{self.resolve_topic_name(topic)}.{role}."
        for policy in (*_POLICIES, "depth"):
            name = prefix + policy
            if (typed := self._qos_overrides.pop(name, None)) is None:
                continue
            if policy == "depth":
                qos.depth = read_values({name: _DEPTH}, {name: typed})[name]
                continue
            choices = {choice.name.lower(): choice for choice in _POLICIES[policy]}
            if str(typed).lower() not in choices:
                raise unknown(f"value of {name}", str(typed), choices)
            setattr(qos, policy, choices[str(typed).lower()])
        return qos

    def close(self) -> None:
        """Finish what must be finished before the process ends."""
