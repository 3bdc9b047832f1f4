"""A task on its way to the inference node. A route goes in parts, so that no message is large."""

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import MAX_KEYFRAMES, AnyTask, Directions, Task
from nav_wam_ros.nodes.messages import jpeg_message
from nav_wam_ros.srv import Prepare

PROTOCOL = 3
"""Changes with the meaning of Prepare, Query and Reply, and with the length of a tick."""

PART_BYTES = 1_000_000
"""The most that the photos of one request hold. No single photo of a `PhotoTask` is as large."""

_USUAL_PART = 250_000
"""More than this goes only as a single photo, so that a slow link is not blocked for long."""


def prepare_message(task: AnyTask, offset: int = 0) -> Prepare.Request:
    """The task, with as many of its photos from `offset` on as fit. The caller adds the rest."""
    request = Prepare.Request(camera_height=task.camera_height, max_speed=task.max_speed)
    if isinstance(task, Task):
        request.instruction, request.distance = task.instruction, task.distance
        return request
    if isinstance(task, Directions):
        request.instruction, request.directions = task.instruction, True
        return request
    request.photo_count, request.offset, size = len(task.photos), offset, 0
    for photo in task.photos[offset:]:
        size += len(photo)
        if request.photos and size > _USUAL_PART:
            break
        request.photos.append(jpeg_message(photo))
    return request


def read_photos(request: Prepare.Request) -> list[bytes]:
    """The photos of one request, within the limits."""
    photos = [photo.data.tobytes() for photo in request.photos]
    if not request.offset + len(photos) <= request.photo_count <= MAX_KEYFRAMES:
        raise NavWamError(f"a goal has at most {MAX_KEYFRAMES} images, and says how many")
    if sum(map(len, photos)) > PART_BYTES:
        raise NavWamError(f"the images of one request may have at most {PART_BYTES} bytes")
    return photos
