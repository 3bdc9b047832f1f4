import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec

import pytest
import torch
from safetensors.torch import save_file

from nav_wam_ros.cli.main import main


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated") / "data"
    assert main(["simulate", str(folder), "--episodes", "2", "--seed", "7"]) == 0
    return folder


@pytest.fixture
def da3(tmp_path, monkeypatch):
    """Saves a small random backbone of Depth Anything 3's own class, and gives it too."""
    if not (find_spec("depth_anything_3") and find_spec("einops")):
        pytest.skip("needs pip install --no-deps depth-anything-3 einops")
    # The backbone needs none of what this package imports for its other parts.
    package = find_spec("depth_anything_3.model")
    monkeypatch.setitem(sys.modules, package.name, module_from_spec(package))
    kind = import_module(f"{package.name}.dinov2.vision_transformer").DinoVisionTransformer

    def save(width, start=2, feed="mlp"):
        torch.manual_seed(0)
        starts = dict.fromkeys(("alt_start", "qknorm_start", "rope_start"), start)
        sizes = {"embed_dim": width, "depth": 6, "num_heads": 2, "ffn_layer": feed}
        model = kind(img_size=70, patch_size=14, **sizes, **starts).eval().requires_grad_(False)
        weights = {f"model.backbone.pretrained.{k}": v for k, v in model.state_dict().items()}
        for weight in weights.values():
            weight += 0.1 * torch.randn_like(weight)
        (tmp_path / "da3").mkdir()
        save_file(weights, tmp_path / "da3/model.safetensors")
        return tmp_path / "da3", model

    return save
