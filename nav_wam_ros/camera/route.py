"""Routes on disk: a folder of numbered images, with a route.json where we recorded it."""

import json
import math
import re
from pathlib import Path

import numpy as np

from nav_wam_ros.camera.images import EXPORT_HEIC, HEIC_SUFFIXES, IMAGE_SUFFIXES, real_path
from nav_wam_ros.camera.photos import encode_photo, read_encoded_photo
from nav_wam_ros.camera.recording import list_images
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.files import read_versioned, replacing
from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.core.plan import MAX_KEYFRAMES
from nav_wam_ros.core.projection import Pixels, check_panorama

FORMAT, FORMAT_VERSION = "nav-wam-route", 1
INDEX_FILE = "route.json"

_DATED = re.compile(r"\D*((19|20)\d\d\D?[01]\d\D?[0-3]\d|\d{9,}\.\d+$)")
"""Names that begin with a date, year first, or that are a Unix time."""


def is_new_keyframe(last_pose: Array | None, pose: Array, final: bool = False) -> bool:
    """Whether to keep the view at `pose` (x, y, yaw), after a keyframe at `last_pose`.

    That is every metre, and sooner in a bend. A panorama gains nothing from a turn on the spot,
    but the `final` one also tells where to stop and which way to face.
    """
    if last_pose is None:
        return True
    moved = math.hypot(*(pose[:2] - last_pose[:2]))
    turned = math.degrees(abs(wrap_angle(float(pose[2] - last_pose[2]))))
    if final:
        return moved >= 0.1 or turned >= 10
    return moved >= 1.0 or (moved >= 0.3 and turned >= 35)


def read_route(folder: str | Path) -> tuple[bytes, ...]:
    """The keyframes in a folder, in order, as the photos of a `PhotoTask`."""
    return tuple(read_encoded_photo(path) for path in route_files(folder))


def route_files(folder: str | Path) -> list[Path]:
    """The image files of a route, in order. The images count, whatever route.json lists."""
    folder = real_path(folder)
    try:
        if not folder.is_dir():
            raise NavWamError(f"there is no route at {folder}: it is a folder of numbered images")
        if (folder / INDEX_FILE).is_file():
            read_versioned(folder / INDEX_FILE, FORMAT, FORMAT_VERSION)
        _check_no_heic(folder)
        images = list_images(folder)
    except OSError as error:
        raise NavWamError(f"{folder}: cannot read the route: {error.strerror}") from error
    if len(images) > MAX_KEYFRAMES:
        raise NavWamError(f"{folder} has {len(images)} images; a route's limit is {MAX_KEYFRAMES}")
    if problem := _ambiguity([path.name for path in images]):
        raise NavWamError(
            f"{folder}: the order of the images is unclear, as {problem}; "
            "number them 0, 1, 2 and so on, and move other images away"
        )
    return images


def _check_no_heic(folder: Path) -> None:
    """Refuse keyframes that would be passed over. Originals beside their exports are fine."""
    paths = sorted(folder.glob("[!.]*"))
    heic = {path for path in paths if path.suffix.lower() in HEIC_SUFFIXES}
    exported = {path.stem for path in paths if path.suffix.lower() in IMAGE_SUFFIXES}
    if missing := sorted(path for path in heic if path.stem not in exported):
        raise NavWamError(f"{missing[0]}: {EXPORT_HEIC}")


def _ambiguity(names: list[str]) -> str | None:
    """Why the numbers in these sorted file names give no one order, if they do not."""
    stems = [Path(name).stem.casefold() for name in names]
    numbers = [[int(digits) for digits in re.findall(r"\d+", stem)] for stem in stems]
    for name, own in zip(names, numbers, strict=True):
        if not own:
            return f"{name} has no number"
    for name, stem in zip(names, stems, strict=True):
        if re.split(r"\d+", stem) != re.split(r"\d+", stems[0]):
            return f"{names[0]} and {name} are named in different ways"
    # The first number that changes is the count, unless all of them together are a time.
    counts = next((one for one in zip(*numbers, strict=True) if len(set(one)) > 1), None)
    keys = numbers if counts is None or all(map(_DATED.match, stems)) else list(counts)
    for index in range(1, len(names)):
        if keys[index - 1] == keys[index]:
            return f"{names[index - 1]} and {names[index]} have the same number"
    return None


class RouteWriter:
    """Saves keyframes in a new or empty `folder`, which is a valid route after each of them."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = real_path(folder)
        self.last_pose: Array | None = None
        self._keyframes: list[dict[str, object]] = []
        if self.folder.exists() and not self.folder.is_dir():
            raise NavWamError(f"{self.folder} is a file: a route needs a new folder")
        self._check_empty()
        self.folder.mkdir(parents=True, exist_ok=True)

    @property
    def count(self) -> int:
        """The number of keyframes saved."""
        return len(self._keyframes)

    def add(self, panorama: Pixels, pose: Array) -> None:
        """Save a 2:1 view, taken at `pose` (x, y, yaw) in the odometry frame."""
        if self.count >= MAX_KEYFRAMES:
            raise NavWamError(
                f"a route's limit is {MAX_KEYFRAMES} keyframes: those are saved in {self.folder}; "
                "record the rest as another route"
            )
        check_panorama(panorama)
        jpeg, name = encode_photo(panorama), f"{self.count}.jpg"
        if not self._keyframes:
            self._check_empty()
            # Of two recorders that were given one folder, only the first gets past this.
            with (self.folder / INDEX_FILE).open("x") as index:
                index.write(self._index())
        with replacing(self.folder / name) as file:
            file.write_bytes(jpeg)
        self.last_pose = np.array(pose, float)
        self._keyframes.append({"image": name, "pose": self.last_pose.round(4).tolist()})
        with replacing(self.folder / INDEX_FILE) as file:
            file.write_text(self._index())

    def _index(self) -> str:
        document = {"format": FORMAT, "version": FORMAT_VERSION, "keyframes": self._keyframes}
        return json.dumps(document) + "\n"

    def _check_empty(self) -> None:
        if any(self.folder.glob("[!.]*")):
            raise NavWamError(
                f"{self.folder} is not empty, and a route is never overwritten: name a new folder"
            )
