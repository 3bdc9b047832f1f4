"""Draws lit, textured surfaces with MuJoCo's OpenGL renderer.

Every surface is a MuJoCo skin. Skins compile and upload far faster than meshes do, and their
vertices can be rewritten for each frame.
"""

import os
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.projection import Pixels
from nav_wam_ros.sim.render.lens import Face
from nav_wam_ros.sim.render.mesh import Mesh
from nav_wam_ros.sim.world import OTHER

_NEAR, _FAR = 0.04, 400.0
_HIDDEN_GROUP = 5
_thread = threading.local()


@dataclass(frozen=True)
class Surface:
    """A mesh in the world frame. An RGBA `texture` is blended, and left out of label images.

    A `ghost` is not seen, but gives its label to whatever behind it has none.
    """

    mesh: Mesh
    texture: Pixels
    label: int = OTHER
    glows: bool = False
    ghost: bool = False

    @property
    def blended(self) -> bool:
        """Whether what lies behind shows through."""
        return bool(self.texture.shape[2] == 4)


@dataclass(frozen=True)
class Lighting:
    """RGB `ambient` light, `suns` as (direction, RGB) and `lamps` as (position, RGB)."""

    ambient: Array
    suns: Sequence[tuple[Array, Array]]
    lamps: Sequence[tuple[Array, Array]]


def _mujoco() -> Any:
    """MuJoCo, with this thread's OpenGL context current. Keeping it keeps its compiled shaders."""
    if sys.platform == "linux":
        os.environ.setdefault("MUJOCO_GL", "egl")
    try:
        import mujoco  # It reads MUJOCO_GL on import.

        if not hasattr(_thread, "context"):
            _thread.context = mujoco.GLContext(16, 16)
        _thread.context.make_current()
    except Exception as error:  # Each OpenGL back end fails with exceptions of its own.
        cause = " ".join(str(error).split())[:120]
        raise NavWamError(
            f"the simulator cannot start OpenGL with MUJOCO_GL={os.environ.get('MUJOCO_GL')} "
            f"({cause}): on Debian or Ubuntu, install libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri"
        ) from error
    return mujoco


def _compile(mujoco: Any, surfaces: Sequence[Surface], lighting: Lighting) -> Any:
    spec = mujoco.MjSpec()
    spec.visual.headlight.active = 0
    spec.visual.quality.shadowsize = spec.visual.quality.offsamples = 0
    spec.visual.quality.numslices = spec.visual.quality.numstacks = 4
    spec.visual.global_.offwidth = spec.visual.global_.offheight = 16
    for _ in lighting.suns:
        spec.worldbody.add_light(type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, specular=(0, 0, 0))
    for _ in lighting.lamps:
        spec.worldbody.add_light(specular=(0, 0, 0), attenuation=(1, 0, 0.12), exponent=0)
    for name, pixels in {str(id(s.texture)): s.texture for s in surfaces}.items():
        height, width, channels = pixels.shape
        spec.add_texture(
            name=name,
            type=mujoco.mjtTexture.mjTEXTURE_2D,
            width=width,
            height=height,
            nchannel=channels,
        ).data = pixels.tobytes()
    for index, surface in enumerate(surfaces):
        material = spec.add_material(
            name=str(index),
            emission=float(surface.glows),
            specular=0,
            rgba=(1, 1, 1, 0.98 if surface.blended else 1),
        )
        material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = str(id(surface.texture))
        mesh, count = surface.mesh, len(surface.mesh.vertices)
        skin = spec.add_skin(name=str(index), material=str(index))
        skin.vert = mesh.vertices.ravel().tolist()
        skin.texcoord = mesh.uv.ravel().tolist()
        skin.face = mesh.faces.ravel().tolist()
        skin.bodyname, skin.bindpos, skin.bindquat = ["world"], [0, 0, 0], [1, 0, 0, 0]
        skin.vertid, skin.vertweight = [list(range(count))], [[1.0] * count]
    model = spec.compile()
    model.light_cutoff[:] = 180  # OpenGL's value for a lamp that shines all round.
    return model


class Stage:
    """Surfaces on the graphics card, of which the first `moving` may be moved.

    They are drawn in order, so whatever is mostly hidden should come last. OpenGL ties a stage to
    the thread that made it.
    """

    def __init__(self, surfaces: Sequence[Surface], moving: int, lighting: Lighting) -> None:
        mujoco = self._mujoco = _mujoco()
        self._owner = threading.get_ident()
        self._moving = moving
        self._labels = np.array([surface.label for surface in surfaces], np.uint8)
        self._opaque = np.array([not surface.blended for surface in surfaces])
        self._real = np.array([not surface.ghost for surface in surfaces])
        self._model = _compile(mujoco, surfaces, lighting)
        self._data = mujoco.MjData(self._model)
        self._options, self._perturb = mujoco.MjvOption(), mujoco.MjvPerturb()
        self._scene = mujoco.MjvScene(self._model, maxgeom=len(surfaces) + 1)
        mujoco.mj_kinematics(self._model, self._data)
        self.light(lighting)
        for flag in ("SHADOW", "REFLECTION", "SKYBOX", "HAZE"):
            self._scene.flags[getattr(mujoco.mjtRndFlag, f"mjRND_{flag}")] = 0
        for index, surface in enumerate(surfaces):
            self.move(index, surface.mesh)
        self._context = mujoco.MjrContext(self._model, mujoco.mjtFontScale.mjFONTSCALE_50)

    def light(self, lighting: Lighting) -> None:
        """Change to `lighting`, which has as many suns and lamps as the first."""
        model, suns = self._model, len(lighting.suns)
        model.light_dir[:suns] = [way / np.linalg.norm(way) for way, _ in lighting.suns]
        model.light_pos[suns:] = [position for position, _ in lighting.lamps]
        model.light_diffuse[:] = [colour for _, colour in (*lighting.suns, *lighting.lamps)]
        model.light_ambient[0] = lighting.ambient
        self._mujoco.mj_camlight(model, self._data)
        self._mujoco.mjv_makeLights(model, self._data, self._scene)

    def move(self, index: int, mesh: Mesh) -> None:
        """Give surface `index` the vertices and normals of `mesh`."""
        start = 3 * self._model.skin_vertadr[index]
        span = slice(start, start + mesh.vertices.size)
        self._scene.skinvert[span] = mesh.vertices.ravel()
        self._scene.skinnormal[span] = mesh.normals.ravel()

    def colours(self, eye: Array, turn: Array, face: Face, shown: NDArray[np.bool_]) -> Pixels:
        """RGB of the `shown` surfaces, bottom row first, for a camera at `eye` with axes `turn`."""
        return self._draw(eye, turn, face, shown & self._real, segment=False)

    def labels(self, eye: Array, turn: Array, face: Face, shown: NDArray[np.bool_]) -> Pixels:
        """As `colours`, but one channel that holds each surface's label."""
        labels = self._segment(eye, turn, face, shown & self._real)
        if (shown & ~self._real).any():
            labels = np.where(labels == OTHER, self._segment(eye, turn, face, shown), labels)
        return labels

    def _segment(self, eye: Array, turn: Array, face: Face, shown: NDArray[np.bool_]) -> Pixels:
        shown = shown & self._opaque
        codes = self._draw(eye, turn, face, shown, segment=True).astype(np.uint16)
        table = np.concatenate([[OTHER], self._labels[shown]]).astype(np.uint8)
        return np.asarray(table.take(codes[..., 0] + (codes[..., 1] << 8)))

    def depths(self, eye: Array, turn: Array, face: Face, shown: NDArray[np.bool_]) -> Array:
        """As `colours`, but metres along the face's forward axis."""
        viewport = self._render(eye, turn, face, shown & self._opaque & self._real, segment=True)
        buffer = np.empty((face.rows, face.columns), np.float32)
        self._mujoco.mjr_readPixels(None, buffer, viewport, self._context)
        return _NEAR / (1 - buffer * (1 - _NEAR / _FAR))

    def close(self) -> None:
        """Free the textures and buffers. Closing again does nothing."""
        if self._context is not None:
            self._activate()
            self._context.free()
            self._context = None

    def _activate(self) -> None:
        if self._context is None:
            raise NavWamError("the simulated camera is closed")
        if threading.get_ident() != self._owner:
            raise NavWamError("a simulated camera must be used in the thread that made it")
        _thread.context.make_current()

    def _draw(
        self, eye: Array, turn: Array, face: Face, shown: NDArray[np.bool_], segment: bool
    ) -> Pixels:
        viewport = self._render(eye, turn, face, shown, segment)
        pixels = np.empty((face.rows, face.columns, 3), np.uint8)
        self._mujoco.mjr_readPixels(pixels, None, viewport, self._context)
        return pixels

    def _render(
        self, eye: Array, turn: Array, face: Face, shown: NDArray[np.bool_], segment: bool
    ) -> Any:
        self._activate()
        mujoco, scene, context = self._mujoco, self._scene, self._context
        if (context.offWidth, context.offHeight) != (face.columns, face.rows):
            mujoco.mjr_resizeOffscreen(face.columns, face.rows, context)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
        self._model.skin_group[:] = np.where(shown, 0, _HIDDEN_GROUP)
        scene.ngeom = 0
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_addGeoms(
            self._model, self._data, self._options, self._perturb, everything, scene
        )
        scene.flags[mujoco.mjtRndFlag.mjRND_SEGMENT] = segment
        scene.flags[mujoco.mjtRndFlag.mjRND_IDCOLOR] = segment
        for camera in scene.camera:
            camera.pos, camera.forward, camera.up = eye, turn @ face.forward, turn @ face.up
            camera.frustum_near, camera.frustum_far = _NEAR, _FAR
            camera.frustum_center, camera.frustum_width = 0.0, _NEAR * face.side
            camera.frustum_bottom, camera.frustum_top = _NEAR * face.bottom, _NEAR * face.top
        viewport = mujoco.MjrRect(0, 0, face.columns, face.rows)
        mujoco.mjr_render(viewport, scene, context)
        # A render uploads the first `nskin` skins, and those that stand still need it only once.
        scene.nskin = self._moving
        return viewport
