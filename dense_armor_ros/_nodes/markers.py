"""`~/markers`: the contact's force, the load, and the joints that are warned of, for RViz."""

import math
from collections.abc import Callable, Iterator, Sequence

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point
from rclpy.node import Node
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from dense_armor_ros._nodes.background import STEADY
from dense_armor_ros._robot.links import joints_of
from dense_armor_ros._stream.pipeline import Pipeline

_PERIOD = 0.1  # s
_PERIODS_PER_WEAR = 10  # wear changes slowly, and takes as long to judge as a few samples
_LIFETIME = Duration(sec=2)  # so that nothing stays on the screen after the node has gone
_ARROW_LENGTH = 0.01  # m for each N
_LONGEST_ARROW = 0.6  # m
_DENSITY = 2000.0  # kg/m³ of the ball that stands for the load
_ORANGE = ColorRGBA(r=0.94, g=0.63, b=0.23, a=1.0)
_GREEN = ColorRGBA(r=0.2, g=0.75, b=0.35, a=0.8)
_RED = ColorRGBA(r=0.86, g=0.15, b=0.15, a=0.6)
_WHITE = ColorRGBA(r=1.0, g=1.0, b=1.0, a=1.0)


class Markers:
    """Publishes while anybody subscribes. Each marker is locked to a link, and moves with it."""

    def __init__(self, node: Node, pipeline: Callable[[], Pipeline | None]) -> None:
        """Create the publisher and its timer."""
        self._pipeline = pipeline
        self._publisher = node.create_publisher(MarkerArray, "~/markers", 10)
        self._shown: set[tuple[str, int]] = set()
        self._of_wear: list[Marker] = []
        self._periods = 0
        node.create_timer(_PERIOD, self._publish, clock=STEADY)

    def _publish(self) -> None:
        pipeline = self._pipeline()
        if not (pipeline and pipeline.names and self._publisher.get_subscription_count()):
            return
        if self._periods % _PERIODS_PER_WEAR == 0:
            self._of_wear = list(_wear(pipeline))
        self._periods += 1
        markers = [*_contact(pipeline), *_load(pipeline), *self._of_wear]
        shown = {(marker.ns, marker.id) for marker in markers}
        markers += [Marker(ns=ns, id=id, action=Marker.DELETE) for ns, id in self._shown - shown]
        self._shown = shown
        self._publisher.publish(MarkerArray(markers=markers))


def _contact(pipeline: Pipeline) -> Iterator[Marker]:
    """Yield an arrow whose head is on the link, and the force in figures."""
    touch = pipeline.estimator.touch()
    if touch is None or not (newtons := math.hypot(*touch.force)):
        return
    frame = pipeline.tf_frame(touch.link)
    tail = touch.point - touch.force * min(_ARROW_LENGTH, _LONGEST_ARROW / newtons)
    arrow = _marker("contact", 0, Marker.ARROW, frame, (0.0, 0.0, 0.0), _ORANGE)
    arrow.points = [_point(tail.tolist()), _point(touch.point.tolist())]
    arrow.scale.x = 0.02  # the shaft's diameter
    arrow.scale.y = 0.04  # the head's
    yield arrow
    yield _text("contact", 1, frame, tail.tolist(), f"{newtons:.0f} N")


def _load(pipeline: Pipeline) -> Iterator[Marker]:
    payload = pipeline.estimator.payload
    if pipeline.estimator.is_loaded and payload.mass > 0.0:
        frame = pipeline.tf_frame(pipeline.estimator.robot.tip_frame)
        centre = payload.com.tolist()
        diameter = (6.0 / math.pi * payload.mass / _DENSITY) ** (1.0 / 3.0)
        yield _ball("load", 0, frame, centre, diameter, _GREEN)
        yield _text("load", 1, frame, centre, f"{payload.mass:.2f} kg")


def _wear(pipeline: Pipeline) -> Iterator[Marker]:
    warned = [entry for entry in pipeline.estimator.wear() if entry.alarming]
    for index, joint in enumerate(joints_of(pipeline.estimator.robot) if warned else ()):
        if quantities := [entry.quantity for entry in warned if entry.joint == joint.name]:
            frame = pipeline.tf_frame(joint.links[0].name)
            words = f"{pipeline.driver_name(joint.name)}: {', '.join(quantities)}"
            yield _ball("wear", 2 * index, frame, (0.0, 0.0, 0.0), 0.2, _RED)
            yield _text("wear", 2 * index + 1, frame, (0.0, 0.0, 0.0), words)


def _ball(
    group: str, number: int, frame: str, place: Sequence[float], diameter: float, colour: ColorRGBA
) -> Marker:
    marker = _marker(group, number, Marker.SPHERE, frame, place, colour)
    marker.scale.x = marker.scale.y = marker.scale.z = diameter
    return marker


def _text(group: str, number: int, frame: str, place: Sequence[float], words: str) -> Marker:
    marker = _marker(group, number, Marker.TEXT_VIEW_FACING, frame, place, _WHITE)
    marker.scale.z = 0.05  # the letters' height
    marker.scale.x = 0.02  # a space's width
    marker.text = words
    return marker


def _marker(
    group: str, number: int, shape: int, frame: str, place: Sequence[float], colour: ColorRGBA
) -> Marker:
    """Leave the stamp at zero, for which RViz takes the frame's latest pose."""
    marker = Marker(ns=group, id=number, type=shape, color=colour, lifetime=_LIFETIME)
    marker.frame_locked = True
    marker.header.frame_id = frame
    marker.pose.position = _point(place)
    return marker


def _point(place: Sequence[float]) -> Point:
    return Point(x=place[0], y=place[1], z=place[2])
