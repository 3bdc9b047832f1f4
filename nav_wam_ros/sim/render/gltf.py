"""Reads a rigged binary glTF character as a figure. Its joints must have Mixamo's names."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pygltflib import GLTF2
from scipy.spatial.transform import Rotation

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.core.projection import Pixels
from nav_wam_ros.sim.render.assets import decode_image
from nav_wam_ros.sim.render.figure import BONES, HIPS, Figure, Piece, join
from nav_wam_ros.sim.render.mesh import Mesh, unit
from nav_wam_ros.sim.render.paint import resized

JOINT_NAMES = (
    "Hips",
    "Spine1",
    "Head",
    *(
        side + limb
        for limb in ("UpLeg", "Leg", "Foot", "Arm", "ForeArm")
        for side in ("Left", "Right")
    ),
)
"""The joint of each of a figure's bones."""

_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_COLUMNS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_AXES = [2, 0, 1]
"""glTF characters face +z with y up."""

_TEXTURE_SIZE = 256


def _view(gltf: GLTF2, index: int) -> bytes:
    view = gltf.bufferViews[index]
    return bytes(gltf.binary_blob()[view.byteOffset or 0 :][: view.byteLength])


def _read(gltf: GLTF2, index: int) -> NDArray[Any]:
    accessor = gltf.accessors[index]
    kind, columns = np.dtype(_TYPES[accessor.componentType]), _COLUMNS[accessor.type]
    stride = gltf.bufferViews[accessor.bufferView].byteStride or columns * kind.itemsize
    values: NDArray[Any] = np.ndarray(
        (accessor.count, columns),
        kind,
        _view(gltf, accessor.bufferView),
        accessor.byteOffset or 0,
        (stride, kind.itemsize),
    )
    return values / np.iinfo(kind).max if accessor.normalized else values


def _local(node: Any) -> Array:
    if node.matrix:
        return np.reshape(node.matrix, (4, 4)).T
    matrix = np.eye(4)
    turn = Rotation.from_quat(node.rotation or (0, 0, 0, 1)).as_matrix()
    matrix[:3] = np.column_stack([turn * (node.scale or 1), node.translation or (0, 0, 0)])
    return matrix


def _texture(gltf: GLTF2, primitive: Any) -> Pixels:
    material = gltf.materials[primitive.material].pbrMetallicRoughness
    if material.baseColorTexture is None:
        return np.full((4, 4, 3), np.multiply(material.baseColorFactor[:3], 255), np.uint8)
    source = gltf.images[gltf.textures[material.baseColorTexture.index].source]
    image = decode_image(_view(gltf, source.bufferView))
    if image is None:
        raise ValueError("a texture is not an image")
    size = min(len(image), _TEXTURE_SIZE)
    return resized(image, size, size)


def _smooth_normals(vertices: Array, faces: NDArray[np.integer]) -> Array:
    """Normals that agree across texture seams, where vertices are doubled."""
    welded = np.unique(vertices.round(4), axis=0, return_inverse=True)[1].ravel()
    first, second, third = vertices[faces.T]
    sums = np.zeros_like(vertices)
    np.add.at(sums, welded[faces], np.cross(second - first, third - first)[:, None])
    return unit(sums[welded])


def read_figure(path: Path) -> Figure:
    """The character as it is posed in the file, in metres. Other joints follow their parents."""
    gltf = GLTF2.load_from_bytes(path.read_bytes())
    names = [(node.name or "").split(":")[-1] for node in gltf.nodes]
    missing = [name for name in JOINT_NAMES if name not in names]
    if missing:
        raise ValueError(f"it has no joint named {missing[0]}")
    frames, bones = np.zeros((len(names), 4, 4)), np.zeros(len(names), int)
    pending = [(root, np.eye(4), HIPS) for root in gltf.scenes[gltf.scene or 0].nodes]
    while pending:
        index, parent, bone = pending.pop()
        if frames[index].any():
            raise ValueError("its nodes do not form a tree")
        frames[index] = parent @ _local(gltf.nodes[index])
        bones[index] = JOINT_NAMES.index(names[index]) if names[index] in JOINT_NAMES else bone
        pending += [(child, frames[index], bones[index]) for child in gltf.nodes[index].children]

    pieces = []
    for node in gltf.nodes:
        if node.mesh is None or node.skin is None:
            continue
        skin = gltf.skins[node.skin]
        binds = _read(gltf, skin.inverseBindMatrices).reshape(-1, 4, 4).transpose(0, 2, 1)
        for primitive in gltf.meshes[node.mesh].primitives:
            attributes = primitive.attributes
            joints, shares = _read(gltf, attributes.JOINTS_0), _read(gltf, attributes.WEIGHTS_0)
            shares = shares / shares.sum(axis=1, keepdims=True)
            moves = np.einsum("vk,vkij->vij", shares, (frames[skin.joints] @ binds)[joints])[:, :3]
            points = np.einsum("vij,vj->vi", moves[..., :3], _read(gltf, attributes.POSITION))
            vertices = (points + moves[..., 3])[:, _AXES]
            faces = _read(gltf, primitive.indices).reshape(-1, 3).astype(int)
            uv = _read(gltf, attributes.TEXCOORD_0)
            uv = (uv - np.floor(np.median(uv, axis=0))).clip(0, 1)
            mesh = Mesh(vertices, _smooth_normals(vertices, faces), uv, faces)
            weights = np.einsum("vk,vkb->vb", shares, np.eye(BONES)[bones[skin.joints]][joints])
            pieces.append(Piece(mesh, _texture(gltf, primitive), weights))
    if not pieces:
        raise ValueError("it has no skinned mesh")
    pivots = frames[[names.index(name) for name in JOINT_NAMES], :3, 3]
    return Figure(join(pieces), pivots[:, _AXES])
