"""Put text from users' files and messages into ours: short, and inert on a terminal."""

from collections.abc import Sequence

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def printable(text: object) -> str:
    r"""Spell out control characters, and the bytes of a file's name that are not UTF-8.

    >>> print(printable("é\x1b[2J\n"))
    é\x1b[2J\n
    """
    if (plain := str(text)).isprintable():
        return plain
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in plain)


def listed(names: Sequence[str], most: int = 14) -> str:
    """Join names for a message, and cut the list short if it is long."""
    return ", ".join([name[:80] for name in names[:most]] + ["..."] * (len(names) > most)) or "none"


def inert(name: str) -> str:
    """Keep a spreadsheet from taking a name in a CSV file for a formula."""
    return f"'{name}" if name.startswith(FORMULA_STARTS) else name
