"""The perceiving half of UniNav: views, photos, and the patch matches between them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from nav_wam_ros.camera.photos import is_panorama
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.projection import Pixels, Projection, Strip, project
from nav_wam_ros.core.settings import setting
from nav_wam_ros.policies.encoder import PATCH_DEGREES
from nav_wam_ros.policies.rays import MAX_RANGE, RAYS
from nav_wam_ros.policies.scene import Scene, SceneHead
from nav_wam_ros.policies.uninav.alignment import detail_of
from nav_wam_ros.policies.uninav.depth import DepthHead
from nav_wam_ros.policies.uninav.judge import Judge, Shape, Surroundings
from nav_wam_ros.policies.uninav.layout import LayoutHead
from nav_wam_ros.policies.uninav.matcher import Matcher, Queries
from nav_wam_ros.policies.uninav.patches import PatchConfig, PatchEncoder
from nav_wam_ros.policies.uninav.resection import Belief, Frame, Matches
from nav_wam_ros.policies.uninav.view import (
    Photo,
    View,
    band_angles,
    grey_band,
    grid_shares,
    photo_places,
)

_WIDEST = 2.0
"""A photo is cropped to this ratio of its sides. Wider ones are stitched, and have no one lens."""

_MATCH_ERROR = math.radians(1.8)
_LEAST_CHANCE = 0.02
_MOST_MATCHES = 160
_JUDGED_PATCHES = 64
_BLACK = 3
_BLIND_RANGE = 0.6
"""Metres of room that are assumed where the image is black, as round an ordinary camera's view."""


@dataclass(frozen=True)
class EyeConfig(PatchConfig):
    """The sizes of the heads on the frozen features."""

    scene_width: int = setting(160, "Width of the range head", (8, 2048))
    depth_width: int = setting(64, "Width of the depth head", (8, 2048))
    layout_width: int = setting(96, "Width of the layout head, a multiple of 4", (8, 2048))
    match_width: int = setting(192, "Width of the matcher", (8, 2048))
    match_size: int = setting(64, "The size of its descriptors", (8, 2048))


class EyeHeads(nn.Module):
    """All that is trained."""

    def __init__(self, config: EyeConfig) -> None:
        super().__init__()
        self.scene = SceneHead(config.feature_width, config.rows, config.scene_width)
        self.depth = DepthHead(config, config.patch_width, config.depth_width)
        self.matcher = Matcher(config.patch_width, config.match_width, config.match_size)
        self.layout = LayoutHead(config.patch_width, config.layout_width)
        self.judge = Judge(config)

    def see_scene(self, features: Tensor, camera_height: Tensor) -> Scene:
        """The scene head reads only the last layer's features."""
        scene: Scene = self.scene(features[..., : self.scene.person.in_features], camera_height)
        return scene


def _belief(camera: list[float], errors: tuple[float, float, float, float]) -> Belief:
    """A camera anywhere near, of this height, pitch and lens; `errors` has roll before the lens."""
    height, pitch, log_focal = camera
    spread = np.array([4.0, 4.0, errors[0], 30.0, *errors[1:]])
    return Belief(np.array([0.0, 0.0, height, 0.0, pitch, 0.0, log_focal]), np.diag(spread**2))


def _worth(shape: Shape, detail: Array) -> Array:
    """Distant things look the same from metres around, and so count less."""
    distance = shape.points[:, :2].norm(dim=-1).cpu().numpy()
    worth = (detail + 0.01) / np.clip(distance, 3.0, 12.0)
    return np.asarray(worth / worth.sum())


class Eye:
    """Call it without gradients."""

    def __init__(self, config: EyeConfig, heads: EyeHeads, encoder: PatchEncoder) -> None:
        self._config, self._heads, self._encoder = config, heads, encoder

    def view(self, strip: Strip, camera_height: float) -> View:
        """What lies round a camera that is `camera_height` metres above the floor."""
        features, heads = self._encoder.strip(strip)[None], self._heads
        height = features.new_tensor([camera_height])
        scene = heads.see_scene(features, height)
        depth = heads.depth(features, scene, height)
        grey = grey_band(strip, self._config)
        blind = torch.from_numpy(grey.max(0).reshape(RAYS, -1).max(1) < _BLACK)
        return View(
            self._config,
            features[0],
            grey,
            heads.matcher.keys(features[0]),
            Surroundings(depth.log_distance[0], scene.log_range[0], camera_height),
            depth.error[0].cpu().numpy(),
            scene.ranges[0].masked_fill(blind.to(features.device), _BLIND_RANGE),
            scene.people[0].masked_fill(blind.to(features.device), MAX_RANGE),
        )

    def photo(self, pixels: Pixels, camera_height: float) -> Photo:
        """An ordinary photo, or a panorama from about `camera_height`, ready to be looked for."""
        if is_panorama(pixels):
            return self.remember(self.view(project(pixels, Projection(1024)), camera_height), 3)
        spare = (np.array(pixels.shape[:2]) - _WIDEST * min(pixels.shape[:2])).clip(0) // 2
        (top, left), (bottom, right) = spare.astype(int), pixels.shape[:2] - spare.astype(int)
        pixels = pixels[top:bottom, left:right]
        features = self._encoder.photo(pixels)
        aspect = pixels.shape[1] / pixels.shape[0]
        places = photo_places(features.shape[0], features.shape[1], aspect).reshape(-1, 2)
        patches, coordinates = features.flatten(0, 1), torch.from_numpy(places).to(features)[None]
        layout = self._heads.layout(patches[None], coordinates)
        height, pitch, log_focal = layout.camera[0].tolist()
        shape = Shape(layout.points(coordinates)[0], layout.error[0])
        grey: Pixels = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
        return Photo(
            Frame(min(aspect, 1), min(1 / aspect, 1)),
            self._heads.matcher.queries(patches),
            places,
            shape,
            grey,
            _belief([height - camera_height, pitch, log_focal], (0.3, 0.08, 0.04, 0.2)),
            _worth(shape, detail_of(grey, features.shape[0], features.shape[1]).ravel()),
        )

    def remember(self, view: View, every: int) -> Photo:
        """A view as a panorama to be looked for, by one in `every` of its patches."""
        rows, columns, _ = view.features.shape
        lit = cv2.resize(view.grey, (columns, rows), interpolation=cv2.INTER_AREA) >= _BLACK
        chosen = np.add.outer(2 * np.arange(rows), np.arange(columns)) % every == 0
        lit = lit & chosen if (lit & chosen).any() else chosen
        kept = torch.from_numpy(lit.ravel()).to(view.features.device)
        shape = Shape(*(part[kept] for part in Shape.of_panorama(view.around, self._config)))
        return Photo(
            Frame(math.pi, math.radians(rows * PATCH_DEGREES / 2), panorama=True),
            self._heads.matcher.queries(view.features.flatten(0, 1)[kept]),
            band_angles(grid_shares(rows, columns), self._config)[lit],
            shape,
            view.grey,
            _belief([0.0, 0.0, 0.0], (0.2, 0.03, 0.03, 0.01)),
            _worth(shape, detail_of(view.grey, rows, columns)[lit]),
        )

    def likeness(self, photo: Photo, view: View) -> float:
        """A measure that grows as the view nears the photo's place."""
        return float(
            self._heads.matcher.likenesses(photo.queries, view.keys)[:, :2].amax((2, 3)).mean()
        )

    def familiarity(self, photo: Photo, view: View) -> float:
        """The logit that the photo is of this place at all."""
        likenesses = self._heads.matcher.likenesses(photo.queries, view.keys)
        return float(self._heads.judge.familiarity(likenesses))

    def judge(self, photo: Photo, view: View, poses: Array, rng: np.random.Generator) -> Array:
        """The log odds of each of `poses` (H, 3), from some of the photo's patches."""
        some = torch.from_numpy(rng.permutation(len(photo.places))[:_JUDGED_PATCHES])
        queries = Queries(*(part[some] for part in photo.queries))
        likenesses = self._heads.matcher.likenesses(queries, view.keys)
        shape = Shape(*(part[some] for part in photo.shape))
        batches = torch.from_numpy(poses).to(likenesses).split(512)
        odds = [self._heads.judge(likenesses, shape, view.around, batch) for batch in batches]
        return torch.cat(odds).cpu().numpy()

    def match(self, photo: Photo, view: View) -> Matches:
        """The likely places of the photo's patches in the view."""
        peaks = self._heads.matcher.peaks(photo.queries, view.keys)
        where, chance = (part.flatten(0, 1).cpu().double().numpy() for part in peaks)
        kept = np.argsort(-chance)[: min(_MOST_MATCHES, (chance > _LEAST_CHANCE).sum())]
        spread = np.broadcast_to(np.eye(2) * _MATCH_ERROR, (len(kept), 2, 2))
        seen = photo.places[kept // peaks.chance.shape[1]]
        blur, area = np.outer(
            (0.025, 4 * photo.frame.width * photo.frame.height), np.ones(len(kept))
        )
        return Matches(*view.lift(where[kept], spread), seen, blur, chance[kept], area)
