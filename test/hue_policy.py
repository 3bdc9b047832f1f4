"""A stand-in for a policy that drives to photos, in a world whose hue tells the direction."""

import json
import math

import cv2
import numpy as np

from nav_wam_ros.camera.images import encode_jpeg
from nav_wam_ros.camera.photos import decode_photo
from nav_wam_ros.core.geometry import compose, wrap_angle
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.core.plan import TICK, Answer, PhotoTask, Place, Plan
from nav_wam_ros.core.projection import Projection, column_bearings, project, unproject
from nav_wam_ros.core.reproject import cut
from nav_wam_ros.data.dataset import Clip

LENS = Pinhole(48, 36)


def hue_panorama(yaw=0.0, saturation=1.0, width=256):
    """The world as seen facing `yaw` (rad). Places differ in their `saturation`."""
    hues = np.degrees(column_bearings(width) + yaw) % 360
    row = np.stack([hues, np.full(width, saturation), np.full(width, 0.7)], axis=1)
    rgb = cv2.cvtColor(row[None].astype(np.float32), cv2.COLOR_HSV2RGB)
    return np.repeat((255 * rgb).round().astype(np.uint8), width // 2, axis=0)


def look(image):
    """The yaw (rad) and saturation that the middle of an image shows."""
    row, column = len(image) // 2, image.shape[1] // 2
    middle = image[row - 4 : row + 4, column - 1 : column + 1].mean(axis=(0, 1), keepdims=True)
    hue, saturation, _ = cv2.cvtColor(middle.astype(np.float32), cv2.COLOR_RGB2HSV)[0, 0].tolist()
    return math.radians(hue), saturation


def arc(velocity, count):
    """The poses after each of `count` ticks at a steady `velocity` that turns."""
    yaws = velocity[1] * TICK * np.arange(1, count + 1)
    radius = velocity[0] / velocity[1]
    return np.stack([radius * np.sin(yaws), radius * (1 - np.cos(yaws)), yaws], axis=1)


def arc_clip(task, ticks, velocity=(0.5, 0.7)):
    """A steady drive in a circle, whose yaw passes 180 degrees."""
    poses, projection = compose(np.array([3.0, -2.0, 2.4]), arc(velocity, ticks)), Projection(256)
    poses[:, 2] = wrap_angle(poses[:, 2])
    frames = (encode_jpeg(project(hue_panorama(yaw), projection).pixels) for yaw in poses[:, 2])
    rest = (np.zeros((ticks, *shape)) for shape in ((6, 3), (144,), (0, 2), (4, 8)))
    return Clip("0", task, projection, tuple(frames), poses, np.tile(velocity, (ticks, 1)), *rest)


def fake_model(folder, family):
    """A folder that passes for a checkpoint of `family`."""
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps({"format": f"{family}-checkpoint"}))
    (folder / "model.safetensors").touch()
    return str(folder)


class HuePolicy:
    """Turns to the hue of the nearest photo; once told that it `drove`, it keeps on doing so."""

    def __init__(self, model=None, device=None, foresight=False, runtime=None):
        self.model, self.foresees = model, foresight
        self.velocity, self.hfovs = None, []

    def start(self, task):
        self.task = task
        photos = task.photos if isinstance(task, PhotoTask) else ()
        self._goals = [look(decode_photo(photo)) for photo in photos]

    def drove(self, velocity):
        self.velocity = velocity

    def tick(self, strip, horizon):
        plan = self.step(unproject(strip))
        return Answer(plan, plan.target)

    def step(self, frame, hfov=None):
        self.hfovs.append(hfov)
        yaw, saturation = look(frame)
        goals = self._goals or [(yaw, saturation)]
        headings = [wrap_angle(goal - yaw) for goal, _ in goals]
        index = int(np.abs(headings).argmin())
        if abs(goals[index][1] - saturation) > 0.25:
            return Plan(np.zeros((6, 3)), None, False)
        heading = headings[index]
        self._frame = frame
        self._waypoints = arc(self.velocity or (0.0, heading / 6 / TICK or 1e-9), 6)
        frames = None
        if self.foresees:
            frames = self.foresight()() if hfov is None else np.zeros((6, 36, 48, 3), np.uint8)
        arrived = index == len(goals) - 1 and abs(heading) < 0.2
        return Plan(self._waypoints, Place(0.0, 0.1, 0.9, heading, index), arrived, frames)

    def foresight(self):
        if not self._goals:
            return None
        return lambda: np.stack([cut(self._frame, yaw, LENS) for yaw in self._waypoints[:, 2]])
