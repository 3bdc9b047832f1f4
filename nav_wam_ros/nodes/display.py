"""The display node: `markers`, `overlay` and `foresight`, drawn only while someone is subscribed.

It is a process of its own, so that drawing and large images cannot delay a command.
"""

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import PoseStamped, Vector3
from sensor_msgs.msg import Image
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from nav_wam_ros.camera.photos import decode_photo
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import compose
from nav_wam_ros.core.plan import Landmark, Place
from nav_wam_ros.core.projection import Projection, Strip, shrink
from nav_wam_ros.drawing.annotation import TARGET_COLOUR, Annotation, Colour, target_pose
from nav_wam_ros.drawing.foresight import draw_foresight
from nav_wam_ros.drawing.overlay import draw_overlay
from nav_wam_ros.drawing.pen import WHITE
from nav_wam_ros.msg import Sight
from nav_wam_ros.nodes.diagnostics import OK, Diagnosis
from nav_wam_ros.nodes.graph import SIGHT
from nav_wam_ros.nodes.images import image_message
from nav_wam_ros.nodes.messages import (
    pose_message,
    read_annotation,
    read_foresight,
    read_pose,
    read_views,
)
from nav_wam_ros.nodes.process import GraphNode
from nav_wam_ros.sim.world import PERSON_RADIUS

OVERLAY_WIDTH = 1024
_PERSON_HEIGHT = 1.7


def draw_markers(robot: PoseStamped, annotation: Annotation | None) -> MarkerArray:
    """The robot, its waypoints in the colour of their state, and the target. They last 1 s."""

    def marker(name: str, kind: int, colour: Colour, *size: float) -> Marker:
        red, green, blue = (value / 255 for value in colour)
        return Marker(
            header=robot.header,
            ns=name,
            type=kind,
            scale=Vector3(x=size[0], y=size[1], z=size[2]),
            color=ColorRGBA(r=red, g=green, b=blue, a=1.0),
            lifetime=Duration(sec=1),
        )

    pose = read_pose(robot.pose)
    if not np.isfinite(pose).all():
        return MarkerArray()
    arrow = marker("robot", Marker.ARROW, WHITE, 0.4, 0.1, 0.1)
    arrow.pose = robot.pose
    markers = [arrow]
    if annotation and len(annotation.waypoints):
        dots = marker("waypoints", Marker.SPHERE_LIST, annotation.state.colour, 0.1, 0.1, 0.1)
        dots.points = [pose_message(row).position for row in compose(pose, annotation.waypoints)]
        markers.append(dots)
    if annotation and (target := annotation.target):
        spot = pose_message(compose(pose, target_pose(target)))
        if isinstance(target, Place):
            mark = marker("target", Marker.ARROW, TARGET_COLOUR, 0.6, 0.15, 0.15)
        elif isinstance(target, Landmark):
            mark = marker("target", Marker.SPHERE, TARGET_COLOUR, 0.3, 0.3, 0.3)
        else:
            across, spot.position.z = 2 * PERSON_RADIUS, _PERSON_HEIGHT / 2
            mark = marker("target", Marker.CYLINDER, TARGET_COLOUR, across, across, _PERSON_HEIGHT)
        mark.pose = spot
        markers.append(mark)
    return MarkerArray(markers=markers)


def _overlay(sight: Sight, annotation: Annotation | None) -> Image:
    strip = read_views(sight.views)
    small = Projection(OVERLAY_WIDTH, strip.projection.top, strip.projection.bottom)
    pixels = shrink(strip.pixels, small.width, small.height)
    image = image_message(draw_overlay(Strip(pixels, small), annotation) if annotation else pixels)
    image.header = sight.pose.header
    return image


def create() -> GraphNode:
    """The display node."""
    node = GraphNode("display")
    markers = node.create_publisher(MarkerArray, "markers", 1)
    overlay = node.create_publisher(Image, "overlay", 1)
    foresight = node.create_publisher(Image, "foresight", 1)

    outlets = {"markers": markers, "overlay": overlay, "foresight": foresight}

    def diagnose() -> Diagnosis:
        counts = {
            f"{name}_subscribers": one.get_subscription_count() for name, one in outlets.items()
        }
        return Diagnosis(OK, "drawing" if any(counts.values()) else "nobody is looking", counts)

    def on_sight(sight: Sight) -> None:
        try:
            draw(sight)
        except NavWamError as error:  # The foresight is a remote node's work.
            node.get_logger().error(str(error), once=True)

    def draw(sight: Sight) -> None:
        annotation = read_annotation(sight)
        if markers.get_subscription_count():
            markers.publish(draw_markers(sight.pose, annotation))
        if overlay.get_subscription_count():
            overlay.publish(_overlay(sight, annotation))
        if (frames := read_foresight(sight.foresight)) is not None:
            image = image_message(draw_foresight(decode_photo(sight.photo.tobytes()), frames))
            image.header = sight.pose.header
            foresight.publish(image)

    node.diagnostics.source = diagnose
    node.create_subscription(Sight, SIGHT, on_sight, 1)
    return node
