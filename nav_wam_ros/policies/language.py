"""The frozen language model."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoTokenizer, DynamicCache

from nav_wam_ros.policies.backbones import layers_of, load_exportable
from nav_wam_ros.policies.locate import pretrained
from nav_wam_ros.policies.runtime import Runtime

_STEP, _RECORDED_STEP = 2, 64
"""A prompt is padded to a multiple of so many tokens. Torch cannot trace a free length of one."""


class Prompt(NamedTuple):
    """The keys and values (T, layers, 2, heads, D) of a text, and which (T,) are not padding."""

    memory: Tensor
    real: Tensor


class LanguageModel:
    """The first layers of a causal language model. Gradients pass through it to its input."""

    def __init__(self, name: str, layers: int, runtime: Runtime) -> None:
        self._model, self._runtime = load_exportable(name, runtime, layers), runtime
        self._tokenizer = AutoTokenizer.from_pretrained(pretrained(name))
        self.layers = layers_of(self._model)
        self.read_on: Callable[[Prompt, Tensor], Tensor] = runtime.prepared(
            "language", self._read_on, self._model, layers=self.layers, dynamic=True
        )
        """The last state (1, C) of tokens (1, N, C) that follow a `prompt`."""

    def embed(self, text: str) -> Tensor:
        """The (length, C) input embeddings of `text`, whose special tokens count as plain text."""
        ids = self._tokenizer(text, split_special_tokens=True, return_tensors="pt").input_ids[0]
        embeddings: Tensor = self._model.get_input_embeddings()(ids.to(self._runtime.device))
        return embeddings.float()

    @torch.no_grad()
    def states(self, texts: list[str], places: list[list[int]]) -> list[Tensor]:
        """For each text, the states (N, C) of the tokens that hold its characters at `places`."""
        coded = self._tokenizer(texts, split_special_tokens=True)
        ids = [torch.tensor(one) for one in coded.input_ids]
        padded = pad_sequence(ids, batch_first=True).to(self._runtime.device)
        states = self._model(padded, use_cache=False)[0].float()
        return [
            states[row, [coded.char_to_token(row, place) or 0 for place in own]]
            for row, own in enumerate(places)
        ]

    def __call__(self, texts: list[Tensor], tokens: Tensor) -> Tensor:
        """Read each embedded text and then its `tokens` (B, N, C); the last state, (B, C)."""
        sequences = [torch.cat(pair) for pair in zip(texts, tokens, strict=True)]
        # The model is causal, so padding on the right changes nothing.
        padded = pad_sequence(sequences, batch_first=True).to(self._model.dtype)
        states = self._model(inputs_embeds=padded, use_cache=False)[0]
        return torch.stack(
            [row[len(own) - 1] for row, own in zip(states, sequences, strict=True)]
        ).float()

    @torch.no_grad()
    def prompt(self, text: str) -> Prompt:
        """Read `text` once, for any number of calls of `read_on`."""
        embedded = self.embed(text)
        length, step = len(embedded), _RECORDED_STEP if self._runtime.replays else _STEP
        padded = F.pad(embedded, (0, 0, 0, -length % step))[None].to(self._model.dtype)
        cache: Any = DynamicCache()
        self._model(None, None, None, cache, padded)
        memory = torch.stack([torch.cat([layer.keys, layer.values]) for layer in cache.layers])
        real = torch.arange(padded.shape[1], device=padded.device) < length
        return Prompt(memory.movedim(3, 0).contiguous(), real)

    def _read_on(self, prompt: Prompt, tokens: Tensor) -> Tensor:
        cache, steps = DynamicCache(), torch.arange(tokens.shape[1], device=tokens.device)
        for index, (keys, values) in enumerate(prompt.memory.movedim(0, 3)):
            cache.update(keys[None], values[None], index)
        seen = torch.cat([prompt.real.expand(len(steps), -1), steps <= steps[:, None]], dim=1)
        mask = torch.where(seen, 0.0, -1e9).to(self._model.dtype)[None, None]
        places = (prompt.real.sum() + steps)[None]
        # By position, as the cache's keyword depends on the version of transformers.
        states: Tensor = self._model(None, mask, places, cache, tokens.to(self._model.dtype))[0]
        return states[:, -1].float()
