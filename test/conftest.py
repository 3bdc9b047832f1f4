import os
import shutil
from functools import cache

import pytest
from x4_stage import Stage, build_binding, compile_library


@pytest.fixture(scope="session")
def binding(tmp_path_factory):
    """Gives the folder of the real binding, built over the stand-in for SDK 1 or 2."""
    pytest.importorskip("pybind11")
    if not (shutil.which("cmake") and shutil.which("g++")):
        pytest.skip("the stand-in camera needs cmake and g++")
    return cache(lambda major: build_binding(tmp_path_factory.mktemp("binding"), major))


@pytest.fixture(scope="session")
def v4l2(binding, tmp_path_factory):
    return compile_library("v4l2.cpp", tmp_path_factory.mktemp("v4l2") / "v4l2.so")


@pytest.fixture
def x4(request, binding, v4l2, tmp_path, monkeypatch):
    """The only camera that this test and its processes can see. Its parameter is the SDK's."""
    stage = Stage(tmp_path / "x4")
    paths = [str(binding(getattr(request, "param", 2))), os.environ.get("PYTHONPATH", "")]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(paths))
    monkeypatch.setenv("LD_PRELOAD", str(v4l2))
    for name in ("STAND_IN", "NAV_WAM_DEVICE_ROOT"):
        monkeypatch.setenv(name, str(stage.folder))
    return stage
