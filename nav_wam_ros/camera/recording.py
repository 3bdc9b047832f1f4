"""A photo, an image folder, a video or a bag, as one frame a tick."""

import re
from collections import Counter
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Literal

from nav_wam_ros.camera.bag import IMAGES, is_bag, open_bag
from nav_wam_ros.camera.frames import once_a_tick
from nav_wam_ros.camera.images import (
    HEIC_SUFFIXES,
    IMAGE_SUFFIXES,
    WORKING_WIDTH,
    fit_panorama,
    load_image,
    open_file,
)
from nav_wam_ros.camera.photos import fit_photo
from nav_wam_ros.camera.video import count_ticks, read_video
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.projection import Pixels, is_two_to_one


class Recording:
    """Iterating gives 2:1 RGB frames at most `max_width` across; frame k belongs to k x TICK.

    The `first` frame is read on construction. `count` is the number of frames; for a video it is
    an estimate, and it may be None. With `any_shape`, the frames of ordinary cameras are read too.
    """

    def __init__(
        self, path: str | Path, max_width: int = WORKING_WIDTH, any_shape: bool = False
    ) -> None:
        self.path = Path(path).expanduser().resolve()
        self.kind: Literal["photo", "folder", "video", "bag"]
        self._max_width, self._any_shape = max_width, any_shape
        if not self.path.exists():
            raise NavWamError(f"there is no photo, image folder, video or bag at {self.path}")
        if is_bag(self.path):
            self.kind, self._images = "bag", []
        elif self.path.is_dir():
            self.kind, self._images = "folder", list_images(self.path)
        elif self.path.suffix.lower() in IMAGE_SUFFIXES + HEIC_SUFFIXES:
            self.kind, self._images = "photo", [self.path]
        else:
            self.kind, self._images = "video", []
        self.count = count_ticks(self.path) if self.kind == "video" else len(self._images) or None
        self.first = next(iter(self))

    def __iter__(self) -> Generator[Pixels, None, None]:
        if self.kind == "video":
            yield from read_video(self.path, self._fit)
        if self.kind == "bag":
            yield from self._play_bag()
        for image in self._images:
            with open_file(image) as file:
                pixels = load_image(file, self._fit)
            yield pixels

    def _play_bag(self) -> Iterator[Pixels]:
        with open_bag(self.path) as bag:
            topic = bag.choose(IMAGES, "", "image", "copy one into a bag of its own")
            frames = bag.frames(topic, arrival=not bag.has_one_clock(topic))
            for frame in filter(None, once_a_tick(frames, Counter())):
                try:
                    yield frame.load(self._fit)
                except NavWamError as error:
                    raise NavWamError(f"{self.path}, on {topic}: {error}") from error

    def _fit(self, width: int, height: int) -> tuple[int, int]:
        ordinary = self._any_shape and not is_two_to_one(width, height)
        return (fit_photo if ordinary else fit_panorama(self._max_width))(width, height)


def list_images(folder: Path) -> list[Path]:
    """The images directly in `folder`, with 2.jpg before 10.jpg. Hidden files are left out."""
    images = [
        path
        for path in folder.iterdir()
        if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file() and path.name[0] != "."
    ]
    if not images:
        raise NavWamError(f"{folder} holds no images ({', '.join(IMAGE_SUFFIXES)})")
    decimal = all(re.fullmatch(r"\d{9,}\.\d+", path.stem) for path in images)
    return sorted(images, key=lambda path: (_natural_key(path.stem, decimal), path.name))


def _natural_key(name: str, decimal: bool) -> list[str | float]:
    """Numbers compare by value. Names that are Unix times, as 1700000000.25, are `decimal`."""
    if decimal:
        return [float(name)]
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]
