"""Find a URDF's elements, for what the model leaves out: mimic joints, and places in the text.

Whether the text is valid is for ROS's parser to say. It takes much that XML forbids, such as `--`
in a comment or an undeclared prefix, and so does the standard library's tokenizer of HTML.
"""

from __future__ import annotations

import re
from html.parser import HTMLParser
from xml.etree import ElementTree

_MOST_TAGS = 50_000
_MOST_ATTRIBUTES = 100
_DEEPEST = 64


class Element(ElementTree.Element):
    """An element with its tag and its attributes' names in lower case.

    Attributes:
        span: Its place in the text, from its `<` to its last `>`.
    """

    span: slice


def outline(text: str) -> Element:
    """Return an element that holds the document's. Raise ValueError if that is past a limit."""
    if text.count("<") > _MOST_TAGS:
        raise ValueError(f"has over {_MOST_TAGS} tags")
    try:
        return _Reader(text).document
    except AssertionError as error:  # the tokenizer's answer to an unknown `<![`
        raise ValueError(f"is not XML: {error}") from None


class _Reader(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.document = Element("")
        self._text = text
        self._open = [self.document]
        self._lines = [0, *(match.end() for match in re.finditer("\n", text))]
        self.feed(text)

    def set_cdata_mode(self, *_: object, **__: object) -> None:
        """Read `<script>` and `<title>` like any other element."""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if len(self._open) > _DEEPEST:
            raise ValueError(f"is nested over {_DEEPEST} deep, at line {self.getpos()[0]}")
        if len(attrs) > _MOST_ATTRIBUTES:
            raise ValueError(f"has over {_MOST_ATTRIBUTES} attributes at line {self.getpos()[0]}")
        element = Element(tag, {name: value or "" for name, value in attrs})
        element.span = slice(self._place(), self._place() + len(self.get_starttag_text() or ""))
        self._open[-1].append(element)
        self._open.append(element)

    def handle_endtag(self, tag: str) -> None:
        if tag == self._open[-1].tag:
            element = self._open.pop()
            end = self._text.index(">", self._place()) + 1
            element.span = slice(element.span.start, max(element.span.stop, end))

    def _place(self) -> int:
        line, column = self.getpos()
        return self._lines[line - 1] + column
