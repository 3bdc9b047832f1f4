"""Surveys: a few panoramas and photos of one simulated place, encoded, with their true geometry."""

import hashlib
import math
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from nav_wam_ros.core.files import cache_folder, replacing
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.core.projection import Projection, Strip
from nav_wam_ros.policies.encoder import band_rows
from nav_wam_ros.policies.rays import RAYS
from nav_wam_ros.policies.scene import CELLS
from nav_wam_ros.policies.uninav.patches import PatchConfig, PatchEncoder
from nav_wam_ros.sim.layouts import make_world
from nav_wam_ros.sim.render.camera import SimCamera
from nav_wam_ros.sim.routes import Roadmap
from nav_wam_ros.training.uninav.shots import Panorama, Shot

_VERSION = 1
"""Raise this when a change to the simulator or the encoder changes a survey."""

_PANORAMAS, _PHOTOS = 3, 5
_FIRST_LOOK = 10**8
_STRIP, _TRUTH = Projection(width=768), Projection(width=2 * RAYS)
_SHAPES = ((336, 252), (336, 252), (392, 220), (252, 336))
_NARROW_SHARE = 0.1


@dataclass(frozen=True)
class Survey:
    """Shots within a few metres of each other, under varied light."""

    panoramas: list[Panorama]
    photos: list[Shot]


def read_survey(file: Path) -> Survey:
    """The survey in `file`, mapped into memory."""
    panoramas, photos = torch.load(file, weights_only=True, mmap=True)
    return Survey([Panorama(**shot) for shot in panoramas], [Shot(**shot) for shot in photos])


class Surveying:
    """Makes surveys of the train split, in a `folder` of the cache. Two in three use `assets`."""

    def __init__(self, config: PatchConfig, encoder: PatchEncoder, assets: Path | None) -> None:
        self._config, self._encoder, self._assets = config, encoder, assets
        recipe = [getattr(config, field.name) for field in fields(PatchConfig)]
        names = assets and sorted(path.name for path in assets.rglob("*"))
        digest = hashlib.sha256(repr((_VERSION, recipe, names)).encode()).hexdigest()[:16]
        self.folder = cache_folder("surveys") / digest

    def record(self, index: int) -> Path:
        """The file of survey `index`, made now if it was not before."""
        file = self.folder / f"{index}.pt"
        if file.exists():
            return file
        rng = np.random.default_rng([_FIRST_LOOK, index])
        world = make_world(rng)
        roadmap, height = Roadmap(world), rng.uniform(0.4, 1.3 if rng.random() < 0.85 else 1.8)
        spots = [rng.choice(roadmap.points[roadmap.clearance > 0.4])]
        while len(spots) < _PANORAMAS:
            spots.append(_near(rng, roadmap, spots[-1], rng.uniform(0.5, 3.5), 0.33))
        look, assets = _FIRST_LOOK + index, self._assets if index % 3 else None
        with SimCamera(world, 0, height, look, "train", assets, _STRIP.width) as camera:
            surveyor = _Surveyor(rng, roadmap, camera, self._config, self._encoder)
            panoramas = [surveyor.panorama(spot, height) for spot in spots]
            photos = [surveyor.photo(spots[count % _PANORAMAS]) for count in range(_PHOTOS)]
        with replacing(file) as temporary:
            torch.save([[vars(shot) for shot in shots] for shots in (panoramas, photos)], temporary)
        return file


def _near(
    rng: np.random.Generator, roadmap: Roadmap, spot: Array, way: float, room: float
) -> Array:
    """Somewhere with `room` round it, about `way` metres of driving from `spot`."""
    totals, _ = roadmap.search(spot, 3 * way + 3)
    gaps = np.hypot(*(roadmap.points - spot).T)
    misfit = np.where(np.isfinite(totals), np.abs(gaps - way), 20) + 10 * (roadmap.clearance < room)
    best = (misfit + rng.uniform(0, 0.3, len(misfit))).argmin()
    return np.asarray(roadmap.points[best] + rng.uniform(-0.04, 0.04, 2))


def _shot(features: Tensor, pose: Array, height: float, rays: Array, distances: Array) -> Shot:
    """`rays` (H, W, 3) are in the level frame of `pose`, and `distances` are horizontal."""
    x, y, z = np.moveaxis(
        rays * (distances / np.hypot(rays[..., 0], rays[..., 1]))[..., None], 2, 0
    )
    cos, sin, eye = math.cos(pose[2]), math.sin(pose[2]), np.array([*pose[:2], height])
    points = np.stack([cos * x - sin * y, sin * x + cos * y, z], axis=-1) + eye
    return Shot(features.half().cpu(), torch.tensor(eye).float(), torch.tensor(points).float())


@dataclass
class _Surveyor:
    rng: np.random.Generator
    roadmap: Roadmap
    camera: SimCamera
    config: PatchConfig
    encoder: PatchEncoder

    def panorama(self, spot: Array, height: float) -> Panorama:
        """Some are cut down to what an ordinary camera would see."""
        rng, config = self.rng, self.config
        self._let_time_pass()
        pose = np.array([*spot, rng.uniform(-math.pi, math.pi)])
        pixels = self.camera.strip(pose, [], _STRIP).pixels
        distances = self.camera.distances(pose, [], _TRUTH)
        if rng.random() < _NARROW_SHARE:
            lens = Pinhole(160, int(rng.choice((90, 120))), math.radians(rng.uniform(70, 110)))
            pixels[~_within(lens, _STRIP)] = 0
            distances = np.where(_within(lens, _TRUTH), distances, np.nan)
        rows = band_rows(_TRUTH, config.top, 2 * CELLS * config.rows, 2 * RAYS) * _TRUTH.height
        take = partial(np.take, indices=rows.astype(int), axis=0, mode="clip")
        rays, distances = (take(array)[::2, ::2] for array in (_TRUTH.rays(), distances))
        shot = _shot(self.encoder.strip(Strip(pixels, _STRIP)), pose, height, rays, distances)
        return Panorama(**vars(shot), yaw=float(pose[2]))

    def photo(self, near: Array) -> Shot:
        """Half are taken close to `near`, where precision counts."""
        rng = self.rng
        self._let_time_pass()
        way = rng.uniform(0, 1.2) if rng.random() < 0.5 else rng.uniform(1, 5)
        x, y = _near(rng, self.roadmap, near, way, 0.45)
        for yaw in rng.uniform(-math.pi, math.pi, 4):
            if np.median(self.roadmap.floor.ranges((x, y), yaw + np.linspace(-0.5, 0.5, 9))) > 1.3:
                break
        pose, height = np.array([x, y, yaw]), rng.uniform(0.4, 1.7)
        width, rows = _SHAPES[rng.integers(len(_SHAPES))]
        side = math.tan(math.radians(rng.uniform(50, 105)) / 2) * width / max(width, rows)
        angles = (2 * math.atan(side), rng.uniform(-0.3, 0.2), rng.normal(0, 0.03))
        lens = Pinhole(width, rows, *angles)
        features = self.encoder.photo(self.camera.photo(pose, height, lens))
        size = (features.shape[1] * CELLS, features.shape[0] * CELLS)
        rays, distances = (
            np.asarray(cv2.resize(array, size, interpolation=cv2.INTER_NEAREST_EXACT), float)
            for array in (lens.rays(), self.camera.photo_distances(pose, height, lens))
        )
        return _shot(features, pose, height, rays, distances)

    def _let_time_pass(self) -> None:
        if self.rng.random() < 0.4:
            self.camera.revisit(int(self.rng.integers(1, 2**31)))


def _within(lens: Pinhole, projection: Projection) -> NDArray[np.bool_]:
    """Whether `lens` sees each pixel of a strip."""
    pixels = lens.pixels(projection.rays())
    return np.asarray(((pixels >= 0) & (pixels < (lens.width, lens.height))).all(axis=-1))
