"""Optional folders of avatars/*.glb, backdrops/*.jpg and textures/*.jpg."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.projection import Pixels
from nav_wam_ros.sim.render.paint import Rng, pick, resized
from nav_wam_ros.sim.world import Split

_FOLDERS = {"avatars": ".glb", "backdrops": ".jpg", "textures": ".jpg"}


def decode_image(data: bytes) -> Pixels | None:
    """The RGB pixels of an image file's bytes, or None if they are not an image."""
    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR) if data else None
    return None if image is None else np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB))


@lru_cache(maxsize=96)
def _image(path: Path, width: int, height: int) -> Pixels:
    try:
        image = decode_image(path.read_bytes())
    except OSError as error:
        raise NavWamError(f"cannot read the asset {path}: {error.strerror}") from error
    if image is None:
        raise NavWamError(f"the asset {path} is not a readable image")
    return resized(image, width, height)


class Assets:
    """The files of one split: in each folder, sorted by name, every fifth is for testing.

    With `depot`, floors, walls and light have a look that no shipped model was trained on.
    """

    def __init__(self, root: Path | None, split: Split, depot: bool = False) -> None:
        self.depot = depot
        files: dict[str, list[Path]] = {folder: [] for folder in _FOLDERS}
        if root is not None:
            root = Path(root).expanduser().resolve()
            if not root.is_dir():
                raise NavWamError(f"there is no asset folder at {root}")
            files = {name: sorted(root.glob(f"{name}/*{end}")) for name, end in _FOLDERS.items()}
            if not any(files.values()):
                wanted = ", ".join(f"{name}/*{end}" for name, end in _FOLDERS.items())
                raise NavWamError(f"the asset folder {root} holds none of {wanted}")
        self.avatars, self.backdrops, self.textures = (
            [path for index, path in enumerate(paths) if (index % 5 == 4) == (split == "test")]
            for paths in files.values()
        )

    def backdrop(self, rng: Rng) -> Pixels | None:
        """A random equirectangular panorama, if there is any."""
        return _image(pick(rng, self.backdrops), 1024, 512) if self.backdrops else None

    def texture(self, rng: Rng) -> Pixels | None:
        """A random seamless texture, if there is any."""
        return _image(pick(rng, self.textures), 256, 256) if self.textures else None
