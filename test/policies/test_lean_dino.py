"""The lean form of DINOv2 gives what the stock one does, whole or in parts."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import Dinov2Config, Dinov2Model

from nav_wam_ros.policies.backbones import Dino
from nav_wam_ros.policies.lean_dino import LeanDino, open_dino
from nav_wam_ros.policies.runtime import Runtime

CPU = Runtime.choose("cpu", "fp32")
IMAGES = np.random.default_rng(0).integers(0, 256, (2, 28, 70, 3), np.uint8)


def save(folder, **more):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "image_size": 56}
    model = Dinov2Model(Dinov2Config(**sizes, **more)).requires_grad_(False)
    for weight in model.parameters():
        weight.add_(0.2 * torch.randn_like(weight))
    model.save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("tap", [None, 0, 2])
def test_in_float32_it_is_the_stock_model(tmp_path, tap):
    lean, stock = (kind(save(tmp_path), 3, CPU, tap) for kind in (LeanDino, Dino))
    torch.testing.assert_close(lean(IMAGES), stock(IMAGES), atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_some_tokens_with_the_memory_of_the_others_come_out_as_in_the_whole(tmp_path):
    lean = LeanDino(save(tmp_path), 3, CPU)
    tokens = lean.embed(IMAGES)[0]
    features, memory = lean.encode(tokens)
    part = lean.encode(tokens[:4], [layer[4:] for layer in memory])
    torch.testing.assert_close(part.features, features[:4])
    assert not torch.allclose(lean.encode(tokens[:4]).features, features[:4], atol=0.01)


def test_a_dino_of_another_build_stays_as_it_is(tmp_path):
    name = save(tmp_path, use_swiglu_ffn=True)
    assert type(open_dino(name, 3, replace(CPU, engine="onnx"))) is Dino
