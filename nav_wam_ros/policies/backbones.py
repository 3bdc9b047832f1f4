"""The frozen pretrained image encoders, loaded by hub id or from a folder."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.projection import Pixels
from nav_wam_ros.policies.locate import pretrained
from nav_wam_ros.policies.runtime import Runtime

IMAGENET_MEAN = torch.tensor([0.485, 0.456, 0.406])
IMAGENET_STD = torch.tensor([0.229, 0.224, 0.225])


def _load(name: str, runtime: Runtime, layers: int | None = None, **options: Any) -> Any:
    """A frozen model, cut to its first `layers` layers."""
    # Without this, transformers lists every weight of the layers that are left out.
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    folder = pretrained(name)
    config = AutoConfig.from_pretrained(folder)
    if layers is not None:
        if layers > getattr(config, "num_hidden_layers", 0):
            raise NavWamError(f"{name} is a {config.model_type} model without {layers} layers")
        config.num_hidden_layers = layers
    model, loaded = AutoModel.from_pretrained(
        folder, config=config, dtype=runtime.dtype, output_loading_info=True, **options
    )
    if missing := sorted(loaded["missing_keys"]):
        raise NavWamError(f"{name} lacks {len(missing)} weights, such as {missing[0]}")
    return model.to(runtime.device).eval().requires_grad_(False)


def load_exportable(name: str, runtime: Runtime, layers: int) -> Any:
    """For ONNX it is in float32, and has plain attention, as torch's exports a search for NaNs."""
    if runtime.engine != "onnx":
        return _load(name, runtime, layers)
    return _load(name, replace(runtime, dtype=torch.float32), layers, attn_implementation="eager")


def upload(images: Pixels | Tensor, device: torch.device) -> Tensor:
    """`images` on `device`."""
    return (
        images if isinstance(images, Tensor) else torch.from_numpy(np.ascontiguousarray(images))
    ).to(device, non_blocking=True)


def _normalise(
    images: Pixels | Tensor, mean: Tensor | float, std: Tensor | float, model: Any
) -> Tensor:
    scaled = (upload(images, model.device) / 255 - mean) / std
    return scaled.permute(0, 3, 1, 2).to(model.dtype)


def layers_of(model: nn.Module) -> list[nn.Module]:
    """The repeated layers of a transformer."""
    return next([*part] for part in model.modules() if isinstance(part, nn.ModuleList))


class Dino:
    """DINOv2 or DINOv3: a feature for each patch. With `tap`, that layer's output follows it."""

    def __init__(self, name: str, layers: int, runtime: Runtime, tap: int | None = None) -> None:
        self.model, self._runtime, self._tap = load_exportable(name, runtime, layers), runtime, tap
        self.patch: int = self.model.config.patch_size
        self._name = "dino" if tap is None else f"dino-tap{tap}"
        self._layers = layers_of(self.model)
        self._mean, self._std = IMAGENET_MEAN.to(runtime.device), IMAGENET_STD.to(runtime.device)

    def prepared(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """A `function` of this model's weights alone, as the runtime runs it fastest."""
        return self._runtime.prepared(self._name, function, self.model, layers=self._layers)

    @torch.no_grad()
    def __call__(self, images: Pixels | Tensor) -> Tensor:
        """Images (B, H, W, 3) to features (B, H / patch, W / patch, C), or 2 C with a tap."""
        rows, columns = images.shape[1] // self.patch, images.shape[2] // self.patch
        output = self.model(self._pixels(images), output_hidden_states=self._tap is not None)
        tokens: Tensor = output[0]
        if self._tap is not None:
            tokens = torch.cat([tokens, output.hidden_states[self._tap]], dim=-1)
        return tokens[:, -rows * columns :].reshape(len(images), rows, columns, -1).float()

    def _pixels(self, images: Pixels | Tensor) -> Tensor:
        return _normalise(images, self._mean, self._std, self.model)


class Siglip:
    """SigLIP: images and texts as unit vectors in one space."""

    def __init__(self, name: str, runtime: Runtime) -> None:
        self._model, self._runtime = _load(name, runtime), runtime
        self._tokenizer = AutoTokenizer.from_pretrained(pretrained(name))
        self.patch: int = self._model.config.vision_config.patch_size

    def prepared(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """As that of `Dino`. SigLIP stays in torch."""
        return self._runtime.replayed(function, layers_of(self._model.vision_model))

    @torch.no_grad()
    def patches(self, images: Pixels | Tensor) -> Tensor:
        """Images (B, H, W, 3) to features (B, H / patch, W / patch, C)."""
        pixels = _normalise(images, 0.5, 0.5, self._model)
        tokens: Tensor = self._model.vision_model(pixels, interpolate_pos_encoding=True)[0]
        return tokens.reshape(
            len(images), images.shape[1] // self.patch, -1, tokens.shape[-1]
        ).float()

    @torch.no_grad()
    def pool(self, patches: Tensor) -> Tensor:
        """Any set of patches (B, N, C) through SigLIP's own pooling head, to (B, C)."""
        pooled = self._model.vision_model.head(patches.to(self._runtime.dtype))
        return F.normalize(pooled.float(), dim=-1)

    @torch.no_grad()
    def pool_each(self, patches: Tensor) -> Tensor:
        """As `pool`, of each of `patches` (..., C) alone, whose attention gives just its value."""
        head, width = self._model.vision_model.head, patches.shape[-1]
        weight, bias = head.attention.in_proj_weight[-width:], head.attention.in_proj_bias[-width:]
        attended = head.attention.out_proj(F.linear(patches.to(weight), weight, bias))
        return F.normalize((attended + head.mlp(head.layernorm(attended))).float(), dim=-1)

    @torch.no_grad()
    def texts(self, texts: list[str]) -> Tensor:
        """Texts to (len(texts), C). SigLIP was trained on padding to full length, and needs it."""
        length = self._model.config.text_config.max_position_embeddings
        ids = self._tokenizer(
            texts, padding="max_length", max_length=length, truncation=True, return_tensors="pt"
        ).input_ids
        pooled = self._model.text_model(ids.to(self._runtime.device)).pooler_output
        return F.normalize(pooled.float(), dim=-1)
