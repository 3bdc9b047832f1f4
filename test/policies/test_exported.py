"""ONNX Runtime gives what torch gives, and exports each network once."""

import json
import os

import numpy as np
import onnxruntime
import pytest
import torch

from nav_wam_ros.cli.main import main
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.policies import exported
from nav_wam_ros.policies.runtime import Runtime

CPU = Runtime.choose("cpu", "fp32")


@torch.no_grad()
def test_a_graph_is_kept_until_the_network_changes_or_it_goes_unused(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    layer = torch.nn.Linear(3, 2)

    def function(rows, gain):
        return {"scaled": gain * layer(rows), "nothing": None}

    def files(lengths):
        run = CPU.using("onnx").prepared("test", function, layer, dynamic=True)
        for rows in (torch.randn(length, 3) for length in lengths):
            torch.testing.assert_close(run(rows, 2.0), function(rows, 2.0))
        return {file: file.stat().st_ino for file in tmp_path.rglob("*.onnx")}

    first = files([2, 5])
    assert len(first) == 1 and files([4]) == first
    os.utime(*first, (0, 0))
    layer.bias += 1
    (second,) = files([2])
    assert second not in first
    layer.some_switch = True
    assert len(files([2])) == 2


@pytest.mark.parametrize(
    ("device", "engine", "cause"),
    [("cpu", "fast", "one of auto"), ("cpu", "graphs", "needs a GPU"), ("cuda", "onnx", "-gpu")],
)
def test_a_runtime_that_is_not_there_is_an_error(monkeypatch, device, engine, cause):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(NavWamError, match=cause):
        Runtime(torch.device(device), torch.float32).using(engine)


@pytest.mark.filterwarnings("ignore:Specified provider")
@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_gpu_provider_that_cannot_start_does_not_become_the_cpu(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(exported, "providers", lambda _: [("CUDAExecutionProvider", {})])
    layer = torch.nn.Linear(3, 2)
    with pytest.raises(NavWamError, match="cannot start"):
        CPU.using("onnx").prepared("test", layer, layer)(torch.zeros(1, 3))


@pytest.mark.parametrize("model", ["unitrack-edge", "uninav-edge"])
def test_export_writes_files_that_run_by_themselves(model, tmp_path, capsys):
    command = ["export", str(tmp_path), "--model", model, "--device", "cpu", "--json"]
    assert main(command) == 0
    rows = {row["file"]: row for row in json.loads(capsys.readouterr().out)}
    assert {*rows} == {*map(str, tmp_path.iterdir())}
    wac = rows[str(tmp_path / "wac.onnx")]
    inputs = {name: np.ones(shape, np.float32) for name, shape in wac["inputs"].items()}
    (states,) = onnxruntime.InferenceSession(wac["file"]).run(None, inputs)
    np.testing.assert_allclose(np.linalg.norm(states, axis=-1), 1.0, rtol=1e-4)
    assert main(command) == 1
    assert "not an empty folder" in capsys.readouterr().err
