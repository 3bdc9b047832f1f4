"""One look of a world: its floor, walls, furniture, decoration, sky and light."""

import math
from dataclasses import replace

import numpy as np

from nav_wam_ros.core.projection import Pixels
from nav_wam_ros.sim.landmarks import DOOR_HEIGHT
from nav_wam_ros.sim.render import paint, textures
from nav_wam_ros.sim.render.assets import Assets
from nav_wam_ros.sim.render.furniture import furniture
from nav_wam_ros.sim.render.mesh import Mesh, Rect, box, ellipsoid, mat, merge, sheet, tiled_box
from nav_wam_ros.sim.render.paint import Rng
from nav_wam_ros.sim.render.stage import Lighting, Surface
from nav_wam_ros.sim.render.swatches import Swatches, view
from nav_wam_ros.sim.world import FIRST_THING, FLOOR, OTHER, Box, Doorway, Round, World

SHADOW_LEVEL = 0.012
"""Metres above the floor, clear of every rug."""

_SKY_RADIUS = 150.0
_SODIUM = (0.9, 0.72, 0.5)

# Kind of finish: the ranges of its width, height and lower edge (m), and how common it is.
_HANGINGS = {
    "picture": ((0.4, 1.4), (0.4, 1.0), (1.0, 1.5), 4),
    "window": ((0.8, 2.2), (1.0, 1.4), (0.7, 1.0), 3),
    "sign": ((0.3, 1.2), (0.25, 0.9), (0.8, 1.7), 2),
    "panels": ((0.7, 1.2), (1.9, 2.1), (0.0, 0.01), 1.5),
    "vivid": ((0.2, 0.6), (0.3, 1.2), (0.3, 1.0), 1),
    "goods": ((0.6, 1.4), (0.25, 0.4), (0.9, 1.7), 1),
    "plain": ((0.1, 1.2), (0.1, 0.7), (0.2, 1.2), 1.5),
    "lamp": ((0.1, 0.25), (0.1, 0.3), (1.7, 2.0), 0.7),
}


class Scenery:
    """The `surfaces` that stand still, near ones first, and their `lighting`."""

    def __init__(self, rng: Rng, world: World, assets: Assets) -> None:
        self._rng, self._world, self._assets = rng, world, assets
        self._indoors = world.ceiling is not None
        self._dim = rng.random() < 0.2
        photo = assets.backdrop(rng) if rng.random() < 0.9 else None
        self._sky = textures.sky(rng, self._dim) if photo is None else photo
        self._town = photo is None or rng.random() < 0.3
        self.finish = Swatches(rng, self._backdrop, world.landmarks)
        self.shadow = textures.shadow(rng.uniform(0.12, 0.55))
        self.lighting = self.light(rng, self._dim)
        self.surfaces: list[Surface] = []
        self._glowing: list[Mesh] = []
        self._walls = [textures.wall(rng, assets, self._indoors) for _ in range(rng.integers(1, 4))]
        self._furnish()
        self._build_walls()
        if world.ceiling is None:
            self._surround()
        else:
            self._roof(world.ceiling)
        if self._glowing:
            self.surfaces.insert(0, Surface(merge(self._glowing), self.finish.texture, glows=True))
        self._lay_floor()
        if world.ceiling is None:
            self._raise_sky()

    def _backdrop(self) -> Pixels:
        photo = self._assets.backdrop(self._rng)
        return self._sky if photo is None else photo

    def _spot(self, rng: Rng | None = None) -> tuple[float, float]:
        x, y = (rng or self._rng).random(2) * self._world.size
        return x, y

    def _add(self, mesh: Mesh, thing: Box | Round | Doorway | None = None) -> None:
        self.surfaces.append(Surface(mesh, self.finish.texture, self._label(thing)))

    def _label(self, thing: Box | Round | Doorway | None) -> int:
        world = self._world
        return FIRST_THING + world.things.index(thing) if thing and world.landmarks else OTHER

    def light(self, rng: Rng, dim: bool) -> Lighting:
        """Some lighting for this place."""
        level = rng.uniform(0.45, 0.7) if dim else rng.uniform(0.85, 1.15)
        contrast, heading = rng.uniform(0.25, 0.65), rng.uniform(0, math.tau)
        key = np.array([math.cos(heading), math.sin(heading), -rng.uniform(0.5, 1.6)])
        fill = np.array([-math.cos(heading + 0.7), -math.sin(heading + 0.7), 0.3])
        warm = np.array([1, 0.95, 0.86]) ** rng.uniform(0, 1.5)
        glow = rng.uniform(0.2, 0.6) if self._indoors or dim else 0.05
        height = (self._world.ceiling or 3.5) - 0.6
        tint = np.array(_SODIUM if self._assets.depot else (1.0, 1.0, 1.0))
        return Lighting(
            ambient=tint * (level * (0.85 - 0.65 * contrast)),
            suns=[(key, level * contrast * warm * tint), (fill, tint * (level * 0.18))],
            lamps=[(np.array([*self._spot(rng), height]), glow * warm**2) for _ in range(4)],
        )

    def _furnish(self) -> None:
        shadows = []
        items: list[Box | Round] = [*self._world.boxes, *self._world.rounds]
        for item in items:
            if isinstance(item, Box):
                length, width, yaw = item.length, item.width, item.yaw
            else:
                length, width, yaw = 2 * item.radius, 2 * item.radius, 0.0
            if item.kind != "wall":
                self._add(furniture(self._rng, self.finish, item), item)
            spread = self._rng.uniform(0.5, 3) if item.kind == "tree" else 0.35
            outline = mat(1.15 * length + spread, 1.15 * width + spread, SHADOW_LEVEL)
            shadows.append(outline.placed(item.x, item.y, 0, yaw))
        for _ in range(0 if self._indoors else self._rng.integers(6)):
            shade = mat(self._rng.uniform(2, 8), self._rng.uniform(0.4, 3), SHADOW_LEVEL)
            shadows.append(shade.placed(*self._spot(), 0, self._rng.uniform(0, math.pi)))
        if shadows:
            self.surfaces.append(Surface(merge(shadows), self.shadow))

    def _build_walls(self) -> None:
        rng, trim = self._rng, self.finish("wood", "plain", "plain")
        skirting, gap = rng.uniform(0.06, 0.16), rng.uniform(0.3, 2.0)
        skirted = self._indoors and rng.random() < 0.8
        walls = [item for item in self._world.boxes if item.kind == "wall"]
        for wall in walls:
            parts = [box((wall.length + 0.02, wall.width + 0.02, skirting)).mapped(trim)] * skirted
            for turn in (0, math.pi):
                parts += [part.placed(yaw=turn) for part in self._decorate(wall, turn, gap)]
            if parts:
                self._add(merge(parts).placed(wall.x, wall.y, 0, wall.yaw))
        for doorway in self._world.doorways:
            self._frame(doorway, trim)
        for wall in walls:
            texture, tile = paint.pick(rng, self._walls)
            mesh = tiled_box(wall.length, wall.width, wall.height, tile)
            self.surfaces.append(Surface(mesh.placed(wall.x, wall.y, 0, wall.yaw), texture))

    def _decorate(self, wall: Box, turn: float, gap: float) -> list[Mesh]:
        """What hangs on the -y side of `wall`, in its frame turned by `turn`."""
        rng, parts = self._rng, []

        def panel(left: float, width: float, low: float, height: float) -> Mesh:
            return sheet((left, -wall.width / 2 - 0.015, low), (width, 0, 0), (0, 0, height))

        pose = (wall.x, wall.y, 0, wall.yaw + turn)
        if 2.5 < wall.length < 8 and wall.height > 2 and rng.random() < 0.08:
            mural = panel(0.1 - wall.length / 2, wall.length - 0.2, 0.2, wall.height - 0.3)
            self.surfaces.append(Surface(mural.placed(*pose), view(rng, self._backdrop(), 192)))
            return []
        left = rng.uniform(0.15, 1) - wall.length / 2
        while left < wall.length / 2:
            kind = paint.pick_weighted(rng, {name: row[3] for name, row in _HANGINGS.items()})
            width, height, low = (rng.uniform(*limits) for limits in _HANGINGS[kind][:3])
            if left + width < wall.length / 2 - 0.15 and low + height < wall.height:
                hanging = panel(left, width, low, height).mapped(self.finish(kind))
                if kind in ("window", "lamp"):
                    self._glowing.append(hanging.placed(*pose))
                else:
                    parts.append(hanging)
            left += width + 0.1 + rng.exponential(gap)
        return parts

    def _frame(self, door: Doorway, trim: Rect) -> None:
        pose, depth = (door.x, door.y, 0, door.yaw), door.thickness + 0.04
        parts = [box((door.width + 0.14, depth, 0.08), (0, 0, DOOR_HEIGHT))]
        for side in (-1, 1):
            parts.append(box((0.08, depth, DOOR_HEIGHT), (side * (door.width / 2 + 0.03), 0, 0)))
        self._add(merge(parts).mapped(trim).placed(*pose), door)
        if self._world.landmarks:
            gap = sheet((-door.width / 2, 0, 0), (door.width, 0, 0), (0, 0, DOOR_HEIGHT))
            gap = gap.two_sided().placed(*pose)
            self.surfaces.append(Surface(gap, self.finish.texture, self._label(door), ghost=True))
        rise = (self._world.ceiling or 0) - DOOR_HEIGHT - 0.08
        if rise > 0:
            texture, tile = self._walls[0]
            lintel = tiled_box(door.width, door.thickness, rise, tile).placed(z=DOOR_HEIGHT + 0.08)
            self.surfaces.append(Surface(lintel.placed(*pose), texture))

    def _roof(self, height: float) -> None:
        rng, (length, width) = self._rng, self._world.size
        texture, tile = textures.ceiling(rng, self._assets)
        ceiling = sheet((0, width, height), (length, 0, 0), (0, -width, 0), tile)
        self.surfaces.append(Surface(ceiling, texture))
        pitch, across, along = rng.uniform(2.2, 4), rng.uniform(0.15, 0.6), rng.uniform(0.2, 1.2)
        lamp = sheet((0, 0, height - 0.01), (along, 0, 0), (0, -across, 0))
        lamp = lamp.mapped(self.finish("lamp"))
        for x in np.arange(pitch / 2, length - along, pitch):
            self._glowing += [lamp.placed(x, y) for y in np.arange(pitch / 2, width, pitch)]

    def _surround(self) -> None:
        """Trees, street lamps and buildings beyond the edges of an open place."""
        rng, half = self._rng, np.array(self._world.size) / 2

        def outside(margin: float) -> tuple[float, float]:
            direction = rng.normal(size=2)
            x, y = half + direction / np.abs(direction / (half + margin)).max()
            return x, y

        for _ in range(rng.integers(12)):
            tree = Round("tree", *outside(rng.uniform(1.5, 5)), 0.25, rng.uniform(4, 9))
            self._add(furniture(rng, self.finish, tree))
        for _ in range(rng.integers(8)):
            place, height = outside(rng.uniform(0.6, 2)), rng.uniform(2, 5)
            head = box((0.1, *rng.uniform(0.3, 0.8, 2)), (0, 0, height))
            post = box((0.08, 0.08, height)).mapped(self.finish("metal", "plain"))
            both = merge([post, head.mapped(self.finish("sign", "lamp"))])
            self._add(both.placed(*place, 0, rng.uniform(0, math.tau)))
        fronts = [textures.facade(rng, self._dim) for _ in range(3 * self._town)]
        for _ in range(rng.integers(4, 16) * self._town):
            (texture, tile), (length, width) = paint.pick(rng, fronts), rng.uniform(5, 14, 2)
            block = tiled_box(length / tile, width / tile, rng.integers(1, 7) / 4, 1.0)
            block = replace(block, vertices=block.vertices * tile)
            place = outside(max(length, width) / 2 + rng.uniform(2, 10))
            self.surfaces.append(Surface(block.placed(*place), texture, glows=self._dim))

    def _raise_sky(self) -> None:
        dome = ellipsoid((_SKY_RADIUS,) * 3, (0, 0, 0), 24, 13)
        rows = np.arccos((dome.vertices[:, 2] / _SKY_RADIUS).clip(-1, 1)) / math.pi
        uv = np.column_stack([1 - dome.uv[:, 0], rows])
        inside = replace(dome, uv=uv, faces=dome.faces[:, ::-1])
        x, y = np.divide(self._world.size, 2)
        sky = inside.placed(x, y, 0, self._rng.uniform(0, math.tau))
        self.surfaces.append(Surface(sky, self._sky, glows=True))

    def _lay_floor(self) -> None:
        rng, (length, width) = self._rng, self._world.size
        rugs = [
            mat(rng.uniform(0.2, 2.5), rng.uniform(0.2, 2.5), 0.008 + 0.0002 * index)
            .mapped(self.finish("rug", "rug", "plain") if self._indoors else self.finish("stone"))
            .placed(*self._spot(), 0, paint.pick(rng, [0, rng.uniform(0, math.pi)]))
            for index in range(rng.integers(12))
        ]
        for _ in range(rng.integers(5) if rng.random() < 0.4 else 0):
            line = mat(rng.uniform(2, 7), rng.uniform(0.06, 0.2), rng.uniform(0.006, 0.008))
            line = line.mapped(self.finish("vivid", "lamp"))
            rugs.append(line.placed(*self._spot(), 0, rng.integers(2) * math.pi / 2))
        if rugs:
            self.surfaces.append(Surface(merge(rugs), self.finish.texture, FLOOR))
        for index in range(rng.integers(3)):
            texture, tile = textures.floor(rng, self._assets, self._indoors)
            area = mat(rng.uniform(2.5, 9), rng.uniform(2.5, 9), 0.004 - 0.002 * index, tile)
            self.surfaces.append(Surface(area.placed(*self._spot()), texture, FLOOR))
        texture, tile = textures.floor(rng, self._assets, self._indoors)
        margin = 1 if self._indoors else 60 if self._town else rng.uniform(10, 30)
        ground = mat(length + margin, width + margin, 0, tile).placed(length / 2, width / 2)
        self.surfaces.append(Surface(ground, texture, FLOOR))
