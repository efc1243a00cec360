"""Put text from users' files and messages into ours: short, and inert on a terminal."""

from collections.abc import Sequence

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_MOST_LISTED = 14  # the joints of two arms


def printable(text: object) -> str:
    r"""Spell out control characters, and the bytes of a file's name that are not UTF-8.

    >>> print(printable("é\x1b[2J\n"))
    é\x1b[2J\n
    """
    if (plain := str(text)).isprintable():
        return plain
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in plain)


def listed(names: Sequence[str]) -> str:
    """Join names for a message, and cut the list short if it is long."""
    shown = [name[:80] for name in names[:_MOST_LISTED]]
    return ", ".join(shown + ["..."] * (len(names) > _MOST_LISTED)) or "none"


def how_to_install(package: str, extra: str = "") -> str:
    """Say how to get a package that rosdep lacks, without breaking the system's own ROS."""
    return (
        "If ROS was installed with apt, run `python3 -m venv ~/torques` and "
        f"`env -u PYTHONPATH ~/torques/bin/pip install '.{extra}'` in a clone, then use "
        "`env -u PYTHONPATH -u LD_LIBRARY_PATH ~/torques/bin/torques`. "
        f"Otherwise, pip install {package}"
    )


def inert(name: str) -> str:
    """Keep a spreadsheet from taking a name in a CSV file for a formula."""
    return f"'{name}" if name.startswith(FORMULA_STARTS) else name


def short_labels(names: Sequence[str], width: int) -> list[str]:
    """Shorten long names, and keep the part in which they differ.

    >>> short_labels(["cell-1-palletizer-left", "cell-2-palletizer-left"], 12)
    ['cell-1-pall…', 'cell-2-pall…']
    """
    for start in range(max(map(len, names), default=0)):
        labels = [_cut(name, start, width) for name in names]
        if len(set(labels)) == len(set(names)):
            return labels
    return list(names)


def _cut(name: str, start: int, width: int) -> str:
    if len(name) <= width:
        return name
    rest = "…" * bool(start) + name[start:]
    return rest if len(rest) <= width else rest[: width - 1] + "…"
