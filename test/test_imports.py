"""Imports point towards `core`, and the robot's side stays light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "nav_wam_ros"

MAY_IMPORT = {
    "core": "",
    "camera": "core",
    "policies": "core camera",
    "sim": "core camera",
    "drawing": "core sim",
    "data": "core camera sim",
    "training": "core camera policies sim data",
    "evaluation": "core camera policies sim data drawing",
    "speed": "core camera policies sim training evaluation",
    "nodes": "core camera policies sim drawing evaluation speed action msg srv",
    "doctor": "core camera policies nodes",
    "cli": "core camera policies sim data drawing training evaluation speed nodes doctor",
}


def imports(layer):
    """The absolute name of everything that a layer imports, at any depth of its code."""
    for path in (PACKAGE / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def libraries(layer):
    return {name.split(".")[0] for name in imports(layer)} - sys.stdlib_module_names


def test_every_layer_has_a_rule():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(MAY_IMPORT)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_point_towards_core(layer):
    used = {name.split(".")[1] for name in imports(layer) if name.startswith("nav_wam_ros.")}
    assert used - {layer} <= set(MAY_IMPORT[layer].split())


def test_core_needs_only_numpy_and_opencv():
    assert libraries("core") <= {"nav_wam_ros", "numpy", "cv2"}


@pytest.mark.parametrize("layer", sorted(set(MAY_IMPORT) - {"nodes"}))
def test_only_the_nodes_import_ros(layer):
    ros = ("rcl", "ros", "ament", "launch")
    used = libraries(layer) - {"rosbags"}
    assert not {name for name in used if name.startswith(ros) or name.endswith("_msgs")}


@pytest.mark.parametrize("layer", sorted(set(MAY_IMPORT) - {"policies", "training", "speed"}))
def test_torch_is_only_where_networks_run_train_or_are_timed(layer):
    assert not libraries(layer) & {"accelerate", "torch", "transformers"}


@pytest.mark.parametrize("layer", ["core", "camera", "policies", "nodes"])
def test_what_handles_received_data_can_neither_unpickle_nor_execute_it(layer):
    assert not set(imports(layer)) & {"pickle", "marshal", "shelve", "torch.load"}
    for path in (PACKAGE / layer).rglob("*.py"):
        calls = (
            node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call)
        )
        assert not {ast.unparse(call.func) for call in calls} & {"eval", "exec", "torch.load"}


@pytest.mark.parametrize(
    ("modules", "heavy"),
    [
        ("cli.main", "numpy torch rclpy"),
        ("cli.predict cli.eval", "torch mujoco scipy rclpy"),
        ("evaluation.follow", "torch mujoco rclpy"),
        ("camera.recording core.executor drawing.overlay", "torch mujoco scipy"),
    ],
)
def test_light_modules_load_nothing_heavy(modules, heavy):
    names = ", ".join(f"nav_wam_ros.{module}" for module in modules.split())
    code = f"import sys, {names}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=PACKAGE.parent, text=True)
    assert not set(heavy.split()) & set(loaded.split())
