"""DINOv2 in the form that ONNX Runtime runs fastest: one graph, for any number of patches.

Some patches can be encoded alone, and attend to the keys and values that the others had earlier.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import AutoConfig

from nav_wam_ros.core.projection import Pixels
from nav_wam_ros.policies.backbones import Dino, upload
from nav_wam_ros.policies.locate import pretrained
from nav_wam_ros.policies.runtime import Runtime

Memory = list[Tensor]
"""For each layer, the keys and values (N, 2 C) of some tokens."""


class Encoded(NamedTuple):
    """The `features` (N, C) of some tokens, or (N, 2 C) with a tap, and their `memory`."""

    features: Tensor
    memory: Memory


def _linear(weight: Tensor, bias: Tensor) -> nn.Linear:
    linear = nn.Linear(weight.shape[1], len(weight), device="meta")
    linear.weight, linear.bias = nn.Parameter(weight, False), nn.Parameter(bias, False)
    return linear


def _reading(norm: nn.LayerNorm, *parts: nn.Linear) -> nn.Sequential:
    """`norm`, and then all `parts` as one.

    Half of the norm's gain, in logs, moves into the weights, so that 8 bits suit every channel.
    """
    gain = (norm.weight.abs() + norm.bias.abs() / 3).clamp(min=1e-3).sqrt()
    even = nn.LayerNorm(len(gain), norm.eps)
    even.weight, even.bias = (nn.Parameter(one / gain, False) for one in (norm.weight, norm.bias))
    weights, biases = zip(*((part.weight * gain, part.bias) for part in parts), strict=True)
    return nn.Sequential(even, _linear(torch.cat(weights), torch.cat(biases)))


class _Layer(nn.Module):
    """Gives what the stock `layer` does."""

    def __init__(self, layer: Any, heads: int) -> None:
        super().__init__()
        # Their names depend on the version of transformers, but their order does not.
        *inputs, mix, widen, narrow = (one for one in layer.modules() if isinstance(one, nn.Linear))
        self.heads = heads
        self.project, self.widen = _reading(layer.norm1, *inputs), _reading(layer.norm2, widen)
        self.mix, self.narrow = (
            _linear(part.weight * scale.lambda1[:, None], part.bias * scale.lambda1)
            for part, scale in ((mix, layer.layer_scale1), (narrow, layer.layer_scale2))
        )

    def forward(self, tokens: Tensor, others: Tensor) -> tuple[Tensor, Tensor]:
        width = tokens.shape[-1]
        queries, own = self.project(tokens).split([width, 2 * width], dim=-1)
        queries = queries.view(-1, self.heads, width // self.heads).transpose(0, 1)
        both = torch.cat([own[0], others]).view(-1, 2, self.heads, width // self.heads)
        keys, values = both.permute(1, 2, 0, 3)
        scores = queries @ keys.transpose(1, 2) * (width // self.heads) ** -0.5
        tokens = tokens + self.mix(
            (scores.softmax(-1) @ values).transpose(0, 1).reshape(1, -1, width)
        )
        hidden = F.gelu(self.widen(tokens))
        # Each token is scaled to one range, so that in 8 bits no loud one drowns the rest.
        scale = hidden.amax(-1, keepdim=True).clamp(min=0.2)
        update = F.linear(hidden * (1 / scale), self.narrow.weight) * scale
        return tokens + update + self.narrow.bias, own[0]


class LeanDino(Dino):
    """On a CPU it is in int8, but for the first layer, which would add a third of the error."""

    def __init__(self, name: str, layers: int, runtime: Runtime, tap: int | None = None) -> None:
        super().__init__(name, layers, runtime, tap)
        heads = self.model.config.num_attention_heads
        self._stack = nn.ModuleList(_Layer(layer, heads) for layer in self._layers)
        self._none = [
            torch.zeros(0, 2 * self.model.config.hidden_size, device=runtime.device)
        ] * layers
        self.model.encoder, self._layers = None, []
        weight = self.model.embeddings.patch_embeddings.projection.weight
        self._gain: Tensor = (weight / (255 * self._std[:, None, None])).flatten(1).T
        self._black = lru_cache(maxsize=8)(self._embed_black)
        self._run = runtime.prepared(
            self._name,
            self._attend,
            self._stack,
            self.model.layernorm,
            int8_after=4,
            dynamic=True,
        )
        # Torch would take a length of 0 or 1 for a fixed one.
        some = torch.zeros(2, 2 * self.model.config.hidden_size, device=runtime.device)
        self.encode(some.view(4, -1), [some.clone() for _ in range(layers)])

    def prepared(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function

    @torch.no_grad()
    def __call__(self, images: Pixels | Tensor) -> Tensor:
        features = torch.stack([self.encode(tokens).features[1:] for tokens in self.embed(images)])
        return torch.unflatten(features, 1, (images.shape[1] // self.patch, -1))

    @torch.no_grad()
    def embed(self, images: Pixels | Tensor) -> Tensor:
        """Images (B, H, W, 3) to tokens (B, N, C): the class token, then the patches by rows."""
        pixels, size = upload(images, self._runtime.device), self.patch
        patches = pixels.unfold(1, size, size).unfold(2, size, size).flatten(3).flatten(1, 2)
        return self._black(*images.shape[1:3]) + F.pad(patches.float() @ self._gain, (0, 0, 1, 0))

    def _embed_black(self, height: int, width: int) -> Tensor:
        """It holds the positions, which take longer to interpolate than the patches to project."""
        tokens: Tensor = self.model.embeddings(self._pixels(torch.zeros(1, height, width, 3)))
        return tokens

    def encode(self, tokens: Tensor, others: Memory | None = None) -> Encoded:
        """`tokens` (N, C) attend to each other, and to the `others`."""
        encoded: Encoded = self._run((tokens, others or self._none))
        return encoded

    def _attend(self, given: tuple[Tensor, Memory]) -> Encoded:
        states, memory = [given[0][None]], []
        for layer, others in zip(self._stack, given[1], strict=True):
            tokens, own = layer(states[-1], others)
            states.append(tokens)
            memory.append(own)
        tapped = [] if self._tap is None else [states[self._tap]]
        return Encoded(torch.cat([self.model.layernorm(states[-1]), *tapped], dim=-1)[0], memory)


def open_dino(name: str, layers: int, runtime: Runtime, tap: int | None = None) -> Dino:
    """The lean form where it suits the runtime and the model, and otherwise the stock one."""
    config = AutoConfig.from_pretrained(pretrained(name))
    suits = config.model_type == "dinov2" and not config.use_swiglu_ffn
    return (LeanDino if suits and runtime.engine == "onnx" else Dino)(name, layers, runtime, tap)
