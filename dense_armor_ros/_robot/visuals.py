"""Give a URDF without any `<visual>` simple shapes, so that RViz can show the arm."""

import math

from dense_armor_ros._robot.outline import Element, outline
from dense_armor_ros._robot.urdf import Urdf

_SHORTEST = 1e-3  # m between two joints, below which no rod is drawn
_GREY = '<material name="dense_armor_ros_grey"><color rgba="0.8 0.82 0.85 1"/></material>'


def root_link(urdf: Urdf) -> str:
    """Return the name of the link that is no joint's child."""
    document = outline(urdf.text)
    children = {child.get("link") for child in document.iterfind("robot/joint/child")}
    names = (link.get("name", "") for link in document.iterfind("robot/link"))
    return next(name for name in names if name not in children)


def with_visuals(urdf: Urdf) -> str:
    """Return the URDF's text, with a rod from each link to each of its joints, and a ball there."""
    document = outline(urdf.text)
    if document.find("robot/link/visual") is not None:
        return urdf.text
    ends: dict[str, list[list[float]]] = {}
    for joint in document.iterfind("robot/joint"):
        origin = joint.find("origin[@xyz]")
        place = [0.0] * 3 if origin is None else [*map(float, origin.attrib["xyz"].split())]
        ends.setdefault(joint.findall("parent")[0].get("link", ""), []).append(place)
    radius = 0.03 * sum(math.hypot(*end) for own in ends.values() for end in own)
    text = urdf.text
    for link in reversed(document.findall("robot/link")):
        assert isinstance(link, Element)
        shapes = "".join(_shapes(end, radius) for end in ends.get(link.get("name", ""), ()))
        old = text[link.span]
        inside = f"{old[:-2]}>" if old.endswith("/>") else old[: old.rindex("<")]
        text = f"{text[: link.span.start]}{inside}{shapes}</link>{text[link.span.stop :]}"
    return text


def _shapes(end: list[float], radius: float) -> str:
    x, y, z = end
    length = math.hypot(x, y, z)
    if length < _SHORTEST:
        return ""
    turn = f"0 {math.acos(z / length):.5f} {math.atan2(y, x):.5f}"  # a cylinder lies along z
    rod = f'<cylinder radius="{0.75 * radius:.4f}" length="{length:.4f}"/>'
    ball = f'<sphere radius="{radius:.4f}"/>'
    return "".join(
        f'<visual><origin xyz="{share * x:.4f} {share * y:.4f} {share * z:.4f}" rpy="{turn}"/>'
        f"<geometry>{shape}</geometry>{_GREY}</visual>"
        for share, shape in ((0.5, rod), (1.0, ball))
    )
