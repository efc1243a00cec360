"""Open a bag with rosbags, without reading the definitions of its types.

The types that are read here are the same in every distribution. rosbags would refuse a whole bag
for another topic's definition, if that cannot be parsed or has the encoding `unknown`, which
`ros2 bag record` gives to a type whose definition it has not found.
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import apsw
from rosbags import rosbag1, rosbag2
from rosbags.rosbag2.reader import DirectoryReader
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader
from rosbags.typesys import Stores, get_typestore

# In SQLite, a temporary table hides one of the same name in the file.
_HIDE_DEFINITIONS = """CREATE TEMP TABLE IF NOT EXISTS message_definitions
    (id, topic_type, encoding, encoded_message_definition, type_description_hash)"""


def open_bag(path: Path) -> tuple[Any, Callable[[bytes, str], Any]]:
    """Return a reader, which is a context manager, and the function that unpacks its messages."""
    if path.suffix.lower() == ".bag" and not path.is_dir():
        return rosbag1.Reader(path), get_typestore(Stores.ROS1_NOETIC).deserialize_ros1
    return _Reader(path), get_typestore(Stores.ROS2_HUMBLE).deserialize_cdr


class _SchemasWithoutEncoding(dict[int, Any]):
    def __setitem__(self, key: int, schema: Any) -> None:
        super().__setitem__(key, schema._replace(encoding=""))


class _Mcap(McapReader):
    def __init__(self, path: Any) -> None:
        super().__init__(path)
        self.schemas = _SchemasWithoutEncoding()


class _Sqlite(Sqlite3Reader):
    def open(self) -> None:
        def hide(connection: apsw.Connection) -> None:
            connection.execute(_HIDE_DEFINITIONS)

        apsw.connection_hooks.append(hide)
        try:
            super().open()
        finally:
            apsw.connection_hooks.remove(hide)


class _Folder(DirectoryReader):
    STORAGE_PLUGINS = {"mcap": _Mcap, "sqlite3": _Sqlite}  # noqa: RUF012


class _Reader(rosbag2.Reader):
    STORAGE_PLUGINS = {"dir": _Folder, ".mcap": _Mcap, ".db3": _Sqlite}  # noqa: RUF012
