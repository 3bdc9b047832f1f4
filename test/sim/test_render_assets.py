"""Asset folders, and avatars from rigged files."""

import json
import struct
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.projection import Projection
from nav_wam_ros.sim.render.assets import Assets
from nav_wam_ros.sim.render.avatars import load_avatar
from nav_wam_ros.sim.render.body import built_in_figure
from nav_wam_ros.sim.render.camera import SimCamera
from nav_wam_ros.sim.render.figure import ARM, BONES, FOREARM, PARENTS
from nav_wam_ros.sim.render.gltf import JOINT_NAMES
from nav_wam_ros.sim.render.outfits import Cut, Outfit
from nav_wam_ros.sim.world import PersonState, World

SHARED = Path(__file__).resolve().parents[3] / "shared" / "assets"
FIELD = World((10.0, 10.0), None, (), (), ())


def glb(top="long sleeves", bottom="trousers", names=JOINT_NAMES):
    """A built-in man in green and purple, as a glTF file: in a T-pose, y up and facing +z."""
    outfit = Outfit(Cut("man", top, bottom), "green", "purple")
    figure = built_in_figure(np.random.default_rng(0), outfit)
    turns = np.tile(np.eye(3), (BONES, 1, 1))
    turns[ARM[0]] = [[1, 0, 0], [0, 0, -1], [0, 1, 0]]
    turns[ARM[1]] = turns[ARM[0]].T
    mesh, joints = figure.posed(turns)
    joints = joints[:, [1, 2, 0]]
    binds = np.tile(np.eye(4), (BONES, 1, 1))
    binds[:, 3, :3] = -joints
    bones = np.argsort(-figure.body.weights)[:, :4]
    arrays = [
        (mesh.vertices[:, [1, 2, 0]].astype("<f4"), 5126, "VEC3"),
        (mesh.uv.astype("<f4"), 5126, "VEC2"),
        (bones.astype("<u2"), 5123, "VEC4"),
        (np.take_along_axis(figure.body.weights, bones, 1).astype("<f4"), 5126, "VEC4"),
        (mesh.faces.ravel().astype("<u4"), 5125, "SCALAR"),
        (binds.astype("<f4"), 5126, "MAT4"),
    ]
    texture = cv2.resize(figure.body.texture[..., ::-1], (256, 256))
    chunks = [array.tobytes() for array, *_ in arrays] + [
        cv2.imencode(".png", texture)[1].tobytes()
    ]
    nodes = [
        {
            "name": f"mixamorig:{name}",
            "translation": (joints[bone] - (joints[PARENTS[bone]] if bone else 0)).tolist(),
            "children": [child for child in range(BONES) if PARENTS[child] == bone],
        }
        for bone, name in enumerate(names)
    ]
    attributes = {"POSITION": 0, "TEXCOORD_0": 1, "JOINTS_0": 2, "WEIGHTS_0": 3}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, BONES]}],
        "nodes": [*nodes, {"mesh": 0, "skin": 0}],
        "skins": [{"joints": list(range(BONES)), "inverseBindMatrices": 5}],
        "meshes": [{"primitives": [{"attributes": attributes, "indices": 4, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"bufferView": 6}],
        "accessors": [
            {"bufferView": view, "componentType": code, "type": kind, "count": len(array)}
            for view, (array, code, kind) in enumerate(arrays)
        ],
        "bufferViews": [
            {"byteOffset": sum(map(len, chunks[:view])), "byteLength": len(chunk)}
            for view, chunk in enumerate(chunks)
        ],
    }
    text, blob = json.dumps(document).encode(), b"".join(chunks)
    header = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(blob), len(text), b"JSON")
    return header + text + struct.pack("<I4s", len(blob), b"BIN") + blob


def write(path, data):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data)
    return path


def colour_at(figure, low, high):
    """The median colour of the trunk or legs between two fractions of the figure's height."""
    body = figure.body
    z = body.mesh.vertices[body.mesh.faces, 2].mean(axis=1) / body.mesh.vertices[:, 2].max()
    on_arm = body.weights[:, [*ARM, *FOREARM]].sum(axis=1)[body.mesh.faces[:, 0]] > 0.5
    uv = body.mesh.uv[body.mesh.faces[(low < z) & (z < high) & ~on_arm]].mean(axis=1)
    columns, rows = (uv * body.texture.shape[1::-1]).astype(int).T
    return np.median(body.texture[rows, columns], axis=0)


def check_dyeing(avatar):
    outfit = Outfit(avatar.cut, "red", "blue")
    figure = avatar.dressed(np.random.default_rng(0), outfit)
    red, green, blue = colour_at(figure, 0.64, 0.76)
    assert red > 2 * max(green, blue)
    if avatar.cut.top not in ("dress", "long coat"):
        red, green, blue = colour_at(figure, 0.38, 0.45)
        assert blue > 1.4 * max(red, green)
    assert np.ptp(figure.body.mesh.vertices[:, 1]) < 0.85, "the arms hang down"


def test_every_fifth_file_is_for_testing(tmp_path):
    for index in range(11):
        write(tmp_path / "textures" / f"{index:02}.jpg", b"")
    train, test = Assets(tmp_path, "train"), Assets(tmp_path, "test")
    assert [path.stem for path in test.textures] == ["04", "09"]
    assert len(train.textures) == 9 and not set(train.textures) & set(test.textures)
    assert not train.avatars and train.backdrop(np.random.default_rng(0)) is None


def test_a_wrong_folder_is_refused(tmp_path):
    with pytest.raises(NavWamError, match="no asset folder"):
        SimCamera(FIELD, 1, 1.0, 0, "train", tmp_path / "missing")
    with pytest.raises(NavWamError, match="holds none of"):
        SimCamera(FIELD, 1, 1.0, 0, "train", tmp_path)


@pytest.mark.parametrize("data", [b"", b"not a picture"])
def test_a_bad_image_is_named(tmp_path, data):
    write(tmp_path / "backdrops" / "bad.jpg", data)
    with pytest.raises(NavWamError, match=r"bad\.jpg is not a readable image"):
        SimCamera(FIELD, 1, 1.0, 0, "train", tmp_path)


def test_a_bad_avatar_is_named(tmp_path):
    good = glb()
    unnamed = glb(names=[f"bone{index}" for index in range(BONES)])
    damaged = [b"", b"glTF", good[:200], good[:9000], good.replace(b'"skins"', b'"skunk"'), unnamed]
    for index, data in enumerate(damaged):
        with pytest.raises(NavWamError, match=rf"^the avatar .*{index}\.glb is not .*$"):
            load_avatar(write(tmp_path / f"{index}.glb", data))


@pytest.mark.parametrize("garments", [("long sleeves", "trousers"), ("t-shirt", "shorts")])
def test_an_avatars_garments_are_found_and_dyed(tmp_path, garments):
    avatar = load_avatar(write(tmp_path / "some_M_1.glb", glb(*garments)))
    assert avatar.cut == Cut("man", *garments)
    check_dyeing(avatar)
    assert load_avatar(write(tmp_path / "Frank.glb", glb(*garments))).cut == replace(
        avatar.cut, sex=None
    )


def test_a_camera_shows_the_folders_avatars_and_backdrop(tmp_path):
    write(tmp_path / "avatars" / "anyone.glb", glb())
    magenta = np.full((8, 16, 3), (255, 0, 255), np.uint8)
    write(tmp_path / "backdrops" / "sky.jpg", cv2.imencode(".jpg", magenta)[1].tobytes())
    people = [PersonState(2 + 2 * index, 7, 0, 1, 0) for index in range(4)]
    pose = np.array([5.0, 5.0, 0.0])
    with SimCamera(FIELD, 4, 1.0, 0, "train", tmp_path, width=256) as camera:
        assert None in [outfit.cut.sex for outfit in camera.outfits]
        assert set(np.unique(camera.labels(pose, people, Projection(256)))) == set(range(6))
        red, green, blue = np.median(camera.panorama(pose, people)[:15], axis=(0, 1))
    assert min(red, blue) > 3 * green


@pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/assets is absent")
def test_real_avatars_are_dyed():
    for path in sorted(SHARED.glob("avatars/*.glb"))[::5]:
        check_dyeing(load_avatar(path))
