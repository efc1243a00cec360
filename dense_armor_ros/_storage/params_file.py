"""Read and write ROS 2 parameter files.

The nodes read theirs here too, because rcl ignores a block under a wrong name and refuses
a list such as `[0, 0, -9.81]`.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from dense_armor_ros._common.text import printable
from dense_armor_ros._storage.files import replacing
from dense_armor_ros.errors import SettingError

LEARNER = "torque_learner"
_BLOCK = "ros__parameters"
_KEYS_OF_LEARNER = (f"/**/{LEARNER}", f"/**/**/{LEARNER}")  # both match it in any namespace
_OF_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides.")
_LARGEST = 256 << 10
_MOST_ITEMS = 10_000
_DEEPEST = 32
_LONGEST_KEY = 256


class _TooLargeError(Exception):
    """A file is past a limit."""


class _TextLoader(yaml.BaseLoader):
    """Leaves every value as text, for its setting to interpret, and refuses a repeated key.

    An alias counts toward the limits as all that it stands for.
    """

    _items = _characters = _depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        is_alias = self.check_event(yaml.AliasEvent)
        self._depth += 1
        self._count_item(self._depth)
        node = super().compose_node(parent, index)
        self._depth -= 1
        if is_alias or isinstance(node, yaml.ScalarNode):
            self._count_content(node, self._depth + 1)
        return node

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        for key, count in Counter(str(key.value) for key, _ in node.value).items():
            if len(key) > _LONGEST_KEY:
                raise _TooLargeError(f"has a key of over {_LONGEST_KEY} characters")
            if count > 1:
                raise yaml.YAMLError(f"the key '{key}' appears twice")
        return super().construct_mapping(node, deep)

    def _count_content(self, node: Any, depth: int) -> None:
        if isinstance(node, yaml.ScalarNode):
            self._characters += len(node.value)
            return
        for child in chain(*node.value) if isinstance(node, yaml.MappingNode) else node.value:
            self._count_item(depth + 1)
            self._count_content(child, depth + 1)

    def _count_item(self, depth: int) -> None:
        self._items += 1
        if depth > _DEEPEST:
            raise _TooLargeError(f"is nested over {_DEEPEST} deep")
        if self._items > _MOST_ITEMS:
            raise _TooLargeError(f"has over {_MOST_ITEMS} keys and values, aliases written out")
        if self._characters > _LARGEST:
            raise _TooLargeError(f"is over {_LARGEST >> 10} KiB, aliases written out")


def read_params(
    path: str | Path, name: str = LEARNER, namespace: str | None = None
) -> dict[str, Any]:
    """Return a node's parameters by their dotted names. With no `namespace`, any one matches."""
    blocks = _read_blocks(path)
    own = _own_blocks(blocks, path, name, namespace)
    if not own:
        found = ", ".join(f"'{key}'" for key, _ in blocks) or "none"
        raise SettingError(
            f"parameter file '{path}' has no block for the node {name} (blocks found: {found}). "
            f"Put the parameters under '/**/{name}:' and then '{_BLOCK}:'"
        )
    return {key: value for _, block in own for key, value in _flatten(block, "")}


def is_params_file(path: Path) -> bool:
    """Tell whether a file holds parameters of any node."""
    try:
        return bool(_read_blocks(path))
    except SettingError:
        return False


def write_params(path: Path, values: Mapping[str, Any], remarks: Mapping[str, str]) -> None:
    """Set the learner's parameters in a file, and keep all else in it, comments included.

    They go into the last block that the learner reads, or into a new one if others read that too.
    `remarks` are comments to put beside some of them.
    """
    from ruamel.yaml import YAML
    from ruamel.yaml.comments import CommentedMap, CommentedSeq

    editor = YAML()
    editor.preserve_quotes = True
    editor.width = 4096
    document = CommentedMap()
    present: dict[str, Any] = {}
    if path.is_file() and is_params_file(path):
        document = editor.load(path.read_bytes())
        if _own_blocks(_read_blocks(path), path, LEARNER, None):
            present = read_params(path)
    blocks = _own_blocks(list(_blocks(document, "")), path, LEARNER, None)
    pattern, last = blocks[-1] if blocks else ("", None)
    if not (pattern.endswith(LEARNER) and last) or last.anchor.value:
        key = next(key for key in _KEYS_OF_LEARNER if not (document.get(key) or {}).get(_BLOCK))
        document.pop(key, None)
        document[key] = CommentedMap({_BLOCK: CommentedMap()})
        blocks.append((key, document[key][_BLOCK]))

    for name, value in values.items():
        if name in present and present[name] == _as_text(value):
            continue
        block, key = _place(blocks[-1][1], name)
        block[key] = CommentedSeq(value) if isinstance(value, (list, tuple)) else value
        if isinstance(block[key], CommentedSeq):
            block[key].fa.set_flow_style()
        if remarks.get(name) and key not in block.ca.items:
            block.yaml_add_eol_comment(printable(remarks[name]), key)
    with replacing(path) as file:
        editor.dump(document, file)


def without_ros_own(values: Mapping[str, Any]) -> dict[str, Any]:
    """Drop the parameters that ROS gives to every node."""
    return {name: value for name, value in values.items() if not name.startswith(_OF_ROS)}


def _read_blocks(path: str | Path) -> list[tuple[str, Any]]:
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(_LARGEST + 1)
        if len(data) > _LARGEST:
            raise _TooLargeError(f"is over {_LARGEST >> 10} KiB")
        return list(_blocks(yaml.load(data, _TextLoader), ""))
    except _TooLargeError as error:
        raise SettingError(f"parameter file '{path}' {error}") from None
    except OSError as error:
        raise SettingError(f"cannot read parameter file '{path}': {error.strerror}") from None
    except yaml.YAMLError as error:
        cause = " ".join(str(error).split())
        raise SettingError(f"parameter file '{path}' is not valid YAML: {cause}") from None


def _own_blocks(
    blocks: list[tuple[str, Any]], path: str | Path, name: str, namespace: str | None
) -> list[tuple[str, Any]]:
    if namespace is not None:
        node = f"{namespace.rstrip('/')}/{name}"
        return [(key, block) for key, block in blocks if _matches(key, node)]
    own = [(key, block) for key, block in blocks if key.rpartition("/")[2] in (name, "*", "**")]
    if len(named := {key for key, _ in own if "*" not in key}) > 1:
        raise SettingError(f"'{path}' is for several learners, {sorted(named)}: keep one")
    return own


def _place(block: Any, name: str) -> tuple[Any, str]:
    """Return the mapping and the key for a dotted name, which the file may have nested."""
    owner, _, field = name.partition(".")
    if name not in block and isinstance(block.get(owner), dict):
        return _place(block[owner], field)
    return block, name


def _as_text(value: Any) -> Any:
    return list(map(str, value)) if isinstance(value, (list, tuple)) else str(value)


def _blocks(tree: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    """Yield each node pattern with its parameters. Namespaces may be nested keys."""
    for key, value in tree.items() if isinstance(tree, dict) else ():
        if key == _BLOCK:
            if value and not isinstance(value, dict):
                raise yaml.YAMLError(f"'{_BLOCK}' must hold lines of the form 'name: value'")
            yield prefix, value or {}
        elif isinstance(tree.get(_BLOCK), (dict, str)):
            raise yaml.YAMLError(f"'{key}' stands beside '{_BLOCK}': indent it further")
        else:
            yield from _blocks(value, f"{prefix}/{str(key).strip('/')}")


def _matches(pattern: str, node: str) -> bool:
    """Match as rcl does: `*` stands for one name, and `**` for any number."""
    wildcards = {"*": r"/\w+", "**": r"(/\w+)*"}
    parts = (wildcards.get(part, "/" + re.escape(part)) for part in pattern.split("/")[1:])
    return re.fullmatch("".join(parts), node) is not None


def _flatten(block: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in block.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
