"""The user's own URDF, with the learned inertials and `<dynamics>` spliced into its text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import cast

import numpy as np
from scipy.linalg import eigh

from dense_armor_ros._common.blas import Vector
from dense_armor_ros._robot.bodies import Body, moved, pseudo_inertia, seen_from
from dense_armor_ros._robot.links import Link, joints_of
from dense_armor_ros._robot.outline import Element
from dense_armor_ros._tools.export.shared import EXPORTED, loaded_links, words
from dense_armor_ros._tools.report.figures import joint_figures
from dense_armor_ros.arm._internal import Model

LACKS = (
    "rotor inertia, offsets, a counterbalance, friction's curve and coupling, "
    "or the direction of gravity"
)
_ATTRIBUTE = re.compile(r"""\s+([^\s=<>]+)\s*=\s*(?:"[^"]*"|'[^']*')""")
_ENCODING = re.compile(r"""^(<\?xml[^>]*encoding\s*=\s*["'])(?!(?i:utf-8))[^"']*""")
_SPECK = 1e-3  # of a body: the least that one of its links holds, in any direction

Edit = tuple[slice, str]


def as_urdf(model: Model) -> str:
    """Return the document. The payload is part of the last link, and it is declared UTF-8."""
    robot = model.regressor.robot
    figures = joint_figures(model)
    text = robot.urdf.text
    edits = []
    for joint, whole in zip(joints_of(robot), loaded_links(model), strict=True):
        for link, matrix in _shares(joint.links, whole):
            body = Body.of(seen_from(matrix, link.pose))
            edits.append(_put(text, link.element, "inertial", _inertial(body)))
        own = figures[joint.name]
        old = cast(Element | None, joint.element.find("dynamics"))
        found = _ATTRIBUTE.finditer("" if old is None else text[old.span])
        others = "".join(each[0] for each in found if each[1] not in ("damping", "friction"))
        values = f'damping="{words(own["viscous"].value)}" friction="{words(own["coulomb"].value)}"'
        edits.append(_put(text, joint.element, "dynamics", f"<dynamics {values}{others}/>"))
    for span, new in sorted(edits, key=lambda edit: -edit[0].start):
        text = text[: span.start] + new + text[span.stop :]
    if EXPORTED not in text:
        text += EXPORTED + ("\r\n" if "\r\n" in text else "\n")
    return _ENCODING.sub(r"\1UTF-8", text)


def _shares(links: list[Link], whole: Vector) -> Iterator[tuple[Link, Vector]]:
    """Divide a body among the links that it is lumped from, so that each of them is possible.

    The first takes all of the change if it can. Otherwise one linear map, from the old body to the
    new, stretches each of them: that keeps both the sum and the definiteness.
    """
    links = [links[0], *(link for link in links[1:] if link.parameters.any())]
    parts = [moved(pseudo_inertia(link.parameters), link.pose) for link in links]
    first = whole - sum(parts[1:])
    if np.linalg.eigvalsh(first - _SPECK * whole)[0] > 0.0:
        yield links[0], first
        return
    parts = [Body.of(part).matrix() + _SPECK * whole for part in parts]
    old = np.sum(parts, axis=0)
    ratios, axes = eigh(whole, old)
    stretch = old @ (axes * np.sqrt(ratios)) @ axes.T
    yield from zip(links, (moved(part, stretch) for part in parts), strict=True)


def _inertial(body: Body) -> str:
    inertia = " ".join(f'{name}="{words(value)}"' for name, value in body.entries().items())
    return (
        f'<inertial>\n  <origin xyz="{words(body.centre)}" rpy="0 0 0"/>\n'
        f'  <mass value="{words(body.mass)}"/>\n  <inertia {inertia}/>\n</inertial>'
    )


def _put(text: str, parent: Element, tag: str, new: str) -> Edit:
    """Replace the parent's child of that tag, or give it one."""
    start = parent.span.start
    stop = parent.span.stop
    line = text[text.rfind("\n", 0, start) + 1 : start]
    margin = ("\r\n" if "\r\n" in text else "\n") + line.removesuffix(line.lstrip())
    new = new.replace("\n", f"{margin}  ")
    if (old := parent.find(tag)) is not None:
        return cast(Element, old).span, new
    if text.endswith("/>", start, stop):
        return slice(stop - 2, stop), f">{margin}  {new}{margin}</{parent.tag}>"
    end = text.rindex("</", start, stop)
    return slice(end, end), f"  {new}{margin}"
