"""Migrate a checkpoint of format 3, which called the zero of the load `tare`.

What it lacks beyond that starts afresh, as any term or array that a file lacks does.
"""

from dense_armor_ros.arm._internal import State


def migrate(old: State) -> State:
    """Return the same model under the names of format 4."""
    arrays = dict(old.arrays)
    arrays["load_zero"] = arrays.pop("tare")
    blocks = ["load_zero" if name == "tare" else name for name in old.facts["blocks"]]
    return old._replace(facts=old.facts | {"blocks": blocks}, arrays=arrays)
