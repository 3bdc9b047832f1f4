"""Teach the reader, on random instructions."""

from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from nav_wam_ros.policies.language import LanguageModel
from nav_wam_ros.policies.unitrack import reader
from nav_wam_ros.policies.unitrack.reader import TURN_CLASSES, Reader, find_words, word_states
from nav_wam_ros.training.sentences import Sentence, random_sentence
from nav_wam_ros.training.table import Fields
from nav_wam_ros.training.trainer import Losses, Trainer

_SHARD, _PASS, _BATCH = 500, 20, 32
_UNKNOWN = -100


def _labels(sentence: Sentence) -> Tensor:
    """For each word: its tag, turn and "earlier", and the sentence's kind and last turn."""
    starts = torch.tensor([start for start, _ in find_words(sentence.text)])
    tag = reader.OUTSIDE if sentence.kind != reader.PERSON else _UNKNOWN
    whole = sentence.kind, TURN_CLASSES.index(sentence.last_turn)
    labels = torch.tensor([tag, _UNKNOWN, _UNKNOWN, *whole]).repeat(len(starts), 1)
    for (start, end), first, turn, earlier in sentence.names:
        inside = torch.nonzero((start <= starts) & (starts < end))[:, 0]
        labels[inside, :3] = torch.tensor([reader.GOES_ON, TURN_CLASSES.index(turn), earlier])
        labels[inside[0], 0] = first
    return labels


def _shard(language: LanguageModel, count: int) -> Fields:
    """The words of `count` sentences. The first word of each has its `length`."""
    rng = np.random.default_rng(torch.initial_seed())
    sentences = sorted((random_sentence(rng) for _ in range(count)), key=lambda one: len(one.text))
    texts = [sentence.text for sentence in sentences]
    states = [
        one.half().cpu()
        for start in range(0, count, _PASS)
        for one in word_states(language, texts[start : start + _PASS])
    ]
    lengths = [F.pad(torch.tensor([len(one)]), (0, len(one) - 1)) for one in states]
    labels = torch.cat([*map(_labels, sentences)])
    return {"states": torch.cat(states), "labels": labels, "length": torch.cat(lengths)}


def train_reader(
    head: Reader, language: LanguageModel, sentences: int, steps: int, trainer: Trainer
) -> None:
    """Train `head` on so many `sentences`, with words blurred so that it copes with new ones."""
    counts = [min(_SHARD, sentences - start) for start in range(0, sentences, _SHARD)]
    table = trainer.table("sentences", counts, partial(_shard, language))
    lengths, device = table.column("length"), trainer.team.runtime.device
    firsts = torch.nonzero(lengths)[:, 0]

    def losses() -> Losses:
        drawn = firsts[torch.randint(len(firsts), (_BATCH,))]
        sizes = lengths[drawn].tolist()
        rows = torch.cat(
            [first + torch.arange(size) for first, size in zip(drawn, sizes, strict=True)]
        )
        states, labels = (one.to(device) for one in table.read(rows, "states", "labels"))
        states = states.float() + torch.rand(len(rows), 1, device=device) ** 2 * torch.randn_like(
            states
        )
        reading = head(states.split(sizes))
        tags, turns, earlier, kind, last = pad_sequence(labels.split(sizes), True, _UNKNOWN).unbind(
            -1
        )
        order = torch.stack([torch.zeros_like(reading.earlier), reading.earlier], dim=-1)
        pairs = {
            "tags": (reading.tags, tags),
            "turns": (reading.turns, turns),
            "earlier": (order, earlier),
            "kind": (reading.kind, kind[:, 0]),
            "last turn": (reading.last_turn, last[:, 0]),
        }
        return {name: _entropy(*pair) for name, pair in pairs.items()}

    trainer.fit("reading", [(head, 4e-3)], losses, steps)


def _entropy(logits: Tensor, labels: Tensor) -> Tensor:
    total = F.cross_entropy(logits.flatten(0, -2), labels.flatten(), reduction="sum")
    return total / (labels != _UNKNOWN).sum().clamp(min=1)
