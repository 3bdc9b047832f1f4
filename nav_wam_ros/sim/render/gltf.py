"""Reads a rigged binary glTF character as a figure. Its joints must have Mixamo's names."""

import json
import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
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


Json = dict[str, Any]


def _unpack(data: bytes) -> Json:
    """The document in a .glb file, with each buffer view replaced by (its bytes, its stride)."""
    if not data.startswith(b"glTF"):
        raise ValueError("it does not start with glTF")
    (length,) = struct.unpack_from("<I", data, 12)
    gltf: Json = json.loads(data[20 : 20 + length])
    blob = data[28 + length :]
    gltf["bufferViews"] = [
        (blob[view.get("byteOffset", 0) :][: view["byteLength"]], view.get("byteStride"))
        for view in gltf.get("bufferViews", ())
    ]
    return gltf


def _read(gltf: Json, index: int) -> NDArray[Any]:
    accessor = gltf["accessors"][index]
    kind, columns = np.dtype(_TYPES[accessor["componentType"]]), _COLUMNS[accessor["type"]]
    data, stride = gltf["bufferViews"][accessor["bufferView"]]
    shape = (accessor["count"], columns)
    strides = (stride or columns * kind.itemsize, kind.itemsize)
    values: NDArray[Any] = np.ndarray(shape, kind, data, accessor.get("byteOffset", 0), strides)
    return values / np.iinfo(kind).max if accessor.get("normalized") else values


def _local(node: Json) -> Array:
    if "matrix" in node:
        return np.asarray(node["matrix"], float).reshape(4, 4).T
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_quat(node.get("rotation", (0, 0, 0, 1))).as_matrix()
    matrix[:3, :3] *= node.get("scale", 1)
    matrix[:3, 3] = node.get("translation", 0)
    return matrix


def _texture(gltf: Json, primitive: Json) -> Pixels:
    material = gltf["materials"][primitive["material"]].get("pbrMetallicRoughness", {})
    if "baseColorTexture" not in material:
        rgb = np.multiply(material.get("baseColorFactor", (1, 1, 1))[:3], 255)
        return np.full((4, 4, 3), rgb, np.uint8)
    source = gltf["images"][gltf["textures"][material["baseColorTexture"]["index"]]["source"]]
    image = decode_image(gltf["bufferViews"][source["bufferView"]][0])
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
    gltf = _unpack(path.read_bytes())
    nodes = gltf["nodes"]
    names = [node.get("name", "").split(":")[-1] for node in nodes]
    missing = [name for name in JOINT_NAMES if name not in names]
    if missing:
        raise ValueError(f"it has no joint named {missing[0]}")
    frames, bones = np.zeros((len(names), 4, 4)), np.zeros(len(names), int)
    pending = [(root, np.eye(4), HIPS) for root in gltf["scenes"][gltf.get("scene", 0)]["nodes"]]
    while pending:
        index, parent, bone = pending.pop()
        if frames[index].any():
            raise ValueError("its nodes do not form a tree")
        frames[index] = parent @ _local(nodes[index])
        bones[index] = JOINT_NAMES.index(names[index]) if names[index] in JOINT_NAMES else bone
        pending += [
            (child, frames[index], bones[index]) for child in nodes[index].get("children", ())
        ]

    pieces = []
    for node in nodes:
        if "mesh" not in node or "skin" not in node:
            continue
        skin = gltf["skins"][node["skin"]]
        binds = _read(gltf, skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
        bone_moves, owners = frames[skin["joints"]] @ binds, np.eye(BONES)[bones[skin["joints"]]]
        for primitive in gltf["meshes"][node["mesh"]]["primitives"]:
            points, uv, joints, shares = (
                _read(gltf, primitive["attributes"][name])
                for name in ("POSITION", "TEXCOORD_0", "JOINTS_0", "WEIGHTS_0")
            )
            shares = shares / shares.sum(axis=1, keepdims=True)
            moves = np.einsum("vk,vkij->vij", shares, bone_moves[joints])[:, :3]
            vertices = (np.einsum("vij,vj->vi", moves[..., :3], points) + moves[..., 3])[:, _AXES]
            faces = _read(gltf, primitive["indices"]).reshape(-1, 3).astype(int)
            uv = (uv - np.floor(np.median(uv, axis=0))).clip(0, 1)
            mesh = Mesh(vertices, _smooth_normals(vertices, faces), uv, faces)
            weights = np.einsum("vk,vkb->vb", shares, owners[joints])
            pieces.append(Piece(mesh, _texture(gltf, primitive), weights))
    if not pieces:
        raise ValueError("it has no skinned mesh")
    pivots = frames[[names.index(name) for name in JOINT_NAMES], :3, 3]
    return Figure(join(pieces), pivots[:, _AXES])
