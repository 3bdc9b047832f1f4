"""Between ROS messages and the types of `core`."""

import array
import io
import math

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion, Twist, Vector3
from sensor_msgs.msg import CompressedImage

from nav_wam_ros import msg
from nav_wam_ros.camera.images import decode_jpeg, encode_jpeg, open_image
from nav_wam_ros.core.controller import Velocity
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array, quaternion_yaw
from nav_wam_ros.core.plan import (
    Answer,
    AnyTask,
    Directions,
    Doubt,
    Landmark,
    PhotoTask,
    Place,
    Plan,
    Target,
    Task,
)
from nav_wam_ros.core.projection import Pixels, Projection, Strip
from nav_wam_ros.core.status import DOUBTS, describe
from nav_wam_ros.drawing.annotation import Annotation, ChunkState

ODOMETRY_FRAME = "odom"
"""The name of the odometry frame where no odometry message gives one."""

MAX_VIEWS_BYTES = 2_000_000
MAX_FORESIGHT_BYTES = 1_000_000

_LONGEST_TEXT = 400


def seconds(stamp: Time) -> float:
    """A stamp as a number."""
    return float(stamp.sec + stamp.nanosec * 1e-9)


def stamp_message(time: float) -> Time:
    """The inverse of `seconds`."""
    sec, nanosec = divmod(round(time * 1e9), 10**9)
    return Time(sec=sec, nanosec=nanosec)


def pose_message(pose: Array) -> Pose:
    """A planar pose (x, y, yaw) as a message."""
    x, y, yaw = map(float, pose)
    turn = Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    return Pose(position=Point(x=x, y=y), orientation=turn)


def read_pose(pose: Pose) -> Array:
    """The x, y and yaw of a pose."""
    return np.array([pose.position.x, pose.position.y, quaternion_yaw(pose.orientation)])


def twist_message(velocity: Velocity) -> Twist:
    """A velocity as a message."""
    linear, angular = map(float, velocity)
    return Twist(linear=Vector3(x=linear), angular=Vector3(z=angular))


def jpeg_message(jpeg: bytes) -> CompressedImage:
    """The bytes of a JPEG file as a message. The caller stamps it."""
    return CompressedImage(format="jpeg", data=array.array("B", jpeg))


def views_message(strip: Strip, quality: int = 90) -> msg.Views:
    """A strip as JPEG. The caller stamps it."""
    projection = strip.projection
    return msg.Views(
        image=jpeg_message(encode_jpeg(strip.pixels, quality)),
        width=projection.width,
        top=projection.top,
        bottom=projection.bottom,
    )


def read_views(views: msg.Views) -> Strip:
    """The strip in a message, checked against the projection that it claims."""
    projection = Projection(views.width, views.top, views.bottom)
    if len(views.image.data) > MAX_VIEWS_BYTES:
        raise NavWamError(f"the views may have at most {MAX_VIEWS_BYTES} bytes")
    data = views.image.data.tobytes()
    with open_image(io.BytesIO(data)) as image:
        if (image.format, *image.size) != ("JPEG", projection.width, projection.height):
            raise NavWamError(
                f"the views are a {image.format} of {image.width}x{image.height}, "
                f"but their projection is {projection.width}x{projection.height}"
            )
    return Strip(decode_jpeg(data), projection)


def foresight_message(frames: Pixels) -> msg.Foresight:
    """Expected views (K, H, W, 3) as a message."""
    jpeg = encode_jpeg(np.concatenate(list(frames), axis=1))
    return msg.Foresight(count=len(frames), jpeg=array.array("B", jpeg))


def read_foresight(foresight: msg.Foresight) -> Pixels | None:
    """The inverse of `foresight_message`, or None for an empty message."""
    if not foresight.count:
        return None
    data = foresight.jpeg.tobytes()
    with open_image(io.BytesIO(data)) as image:
        if image.format != "JPEG" or image.width % foresight.count or max(image.size) > 4096:
            raise NavWamError(f"the foresight is not {foresight.count} small JPEG views in a row")
    return np.stack(np.split(decode_jpeg(data), foresight.count, axis=1))


def target_message(target: Target | None) -> msg.Target:
    """A target, or its absence, as a message."""
    if target is None:
        return msg.Target()
    message = msg.Target(
        found=True,
        bearing=float(target.bearing),
        distance=float(target.distance),
        confidence=float(target.confidence),
    )
    if isinstance(target, Place):
        message.is_place = True
        message.heading, message.keyframe = float(target.heading), int(target.keyframe)
    if isinstance(target, Landmark):
        message.name, message.leg, message.legs = target.name, target.leg, target.legs
    return message


def read_target(target: msg.Target) -> Target | None:
    """The inverse of `target_message`."""
    if not target.found:
        return None
    seen = target.bearing, target.distance, target.confidence
    if target.legs:
        return Landmark(*seen, target.name[:_LONGEST_TEXT], target.leg, target.legs)
    return Place(*seen, target.heading, target.keyframe) if target.is_place else Target(*seen)


def answer_message(answer: Answer) -> msg.Reply:
    """The policy's answer as a message. The caller says what it answers."""
    response = msg.Reply(
        target=target_message(answer.target),
        discrepancy=float(answer.discrepancy),
        threshold=float(answer.threshold),
    )
    if answer.plan:
        response.replanned, response.arrived = True, bool(answer.plan.arrived)
        response.waypoints = _flat(answer.plan.waypoints)
        if doubt := answer.plan.doubt:
            response.doubt_kind, response.doubt = doubt.kind, doubt.text
    return response


def read_answer(response: msg.Reply) -> Answer:
    """The inverse of `answer_message`."""
    target = read_target(response.target)
    known = response.doubt_kind in DOUBTS
    doubt = Doubt(response.doubt_kind, response.doubt[:_LONGEST_TEXT]) if known else None
    plan = Plan(_poses(response.waypoints), target, response.arrived, doubt=doubt)
    return Answer(
        plan if response.replanned else None, target, response.discrepancy, response.threshold
    )


def sight_message(annotation: Annotation) -> msg.Sight:
    """An annotation as a message. The caller adds the views and their pose."""
    task = annotation.task
    return msg.Sight(
        instruction=describe(task),
        directions=isinstance(task, Directions),
        photo_count=len(task.photos) if isinstance(task, PhotoTask) else 0,
        camera_height=task.camera_height,
        chunk_state=annotation.state.value,
        waypoints=_flat(annotation.waypoints),
        target=target_message(annotation.target),
        stop_reason=annotation.note,
    )


def read_annotation(sight: msg.Sight) -> Annotation | None:
    """The inverse of `sight_message`, or None for a bare image. Its photos are empty."""
    if not sight.instruction:
        return None
    task: AnyTask
    if sight.photo_count:
        task = PhotoTask((b"",) * sight.photo_count, sight.camera_height)
    else:
        kind = Directions if sight.directions else Task
        task = kind(sight.instruction, camera_height=sight.camera_height)
    return Annotation(
        task,
        ChunkState(sight.chunk_state),
        _poses(sight.waypoints),
        read_target(sight.target),
        sight.stop_reason,
    )


def _flat(poses: Array) -> "array.array[float]":
    return array.array("d", poses.ravel().tolist())


def _poses(numbers: "array.array[float]") -> Array:
    """Rows of three. A count that does not divide gives no rows, which is not a sound plan."""
    return np.array([] if len(numbers) % 3 else numbers, float).reshape(-1, 3)
