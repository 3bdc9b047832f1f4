"""Reads directions: which words name landmarks, and which way each lies."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, pad_packed_sequence

from nav_wam_ros.core.errors import InstructionError
from nav_wam_ros.core.plan import TURNS, Leg, Turn
from nav_wam_ros.policies.language import LanguageModel
from nav_wam_ros.policies.unitrack.description import plain

PERSON, ROUTE, ENDLESS = range(3)
"""What an instruction is about. An endless one has no landmark or turn to end with."""
OUTSIDE, BEGINS, GOES_ON, WAY_OUT = range(4)
"""What a word is to a landmark's name. The last is the "room" of "leave the room"."""
TURN_CLASSES: tuple[Turn | None, ...] = (None, *TURNS)

_WORD = re.compile(r"\w[\w']*|[^\w\s]")
_COUNTING = re.compile(r"\bthe (second|third|fourth|fifth|last|2nd|3rd|\dth) \w+")
_LEAD = "Robot, "
"""The first state of a language model is unlike all others, so no word is put there."""
_WIDTH = 80
_EXAMPLE = "as in 'turn left and stop at the red sofa'"


class Reading(NamedTuple):
    """Logits for each word (B, N, ...), and then for each sentence (B, ...).

    A landmark is `earlier` if it comes before the one that was named last, as in "stop at the sofa
    after passing the plant".
    """

    tags: Tensor
    turns: Tensor
    earlier: Tensor
    kind: Tensor
    last_turn: Tensor


def find_words(text: str) -> list[tuple[int, int]]:
    """Where each word or mark of `text` begins and ends."""
    return [word.span() for word in _WORD.finditer(text)]


def word_states(language: LanguageModel, texts: list[str]) -> list[Tensor]:
    """The language model's state (N, C) at the end of each word of each of `texts`."""
    places = [[len(_LEAD) + end - 1 for _, end in find_words(text)] for text in texts]
    states = language.states([_LEAD + text for text in texts], places)
    return [F.layer_norm(one, one.shape[-1:]) for one in states]


class Reader(nn.Module):
    """A small recurrent network that runs both ways over the frozen states."""

    def __init__(self, language: int) -> None:
        super().__init__()
        self.words = nn.Sequential(nn.Dropout(0.2), nn.Linear(language, _WIDTH), nn.GELU())
        self.context = nn.GRU(_WIDTH, _WIDTH, 2, batch_first=True, bidirectional=True)
        self.word = nn.Linear(2 * _WIDTH, 4 + len(TURN_CLASSES) + 1)
        self.sentence = nn.Linear(2 * _WIDTH, 3 + len(TURN_CLASSES))

    def forward(self, sentences: Sequence[Tensor]) -> Reading:
        """From `word_states`."""
        packed = pack_sequence(list(sentences), enforce_sorted=False)
        states, ends = self.context(packed._replace(data=self.words(packed.data)))
        words = self.word(pad_packed_sequence(states, batch_first=True)[0])
        whole = self.sentence(torch.cat([ends[-2], ends[-1]], dim=-1))
        return Reading(words[..., :4], words[..., 4:-1], words[..., -1], whole[:, :3], whole[:, 3:])

    def is_about_person(self, language: LanguageModel, instruction: str) -> bool:
        """Whether `instruction` asks to follow someone, rather than giving directions."""
        return int(self(word_states(language, [plain(instruction)])).kind.argmax()) == PERSON

    def legs(self, language: LanguageModel, instruction: str) -> list[Leg]:
        """The legs of `instruction`, in the order in which they are driven."""
        text = plain(instruction)
        reading = Reading(*(field[0] for field in self(word_states(language, [text]))))
        if (kind := int(reading.kind.argmax())) == PERSON:
            raise InstructionError(
                f"this describes a person to follow: give directions, {_EXAMPLE}"
            )
        if counted := _COUNTING.search(text):
            raise InstructionError(
                f"landmarks cannot be counted, as in {counted[0]!r}: name each one"
            )
        words, tags = find_words(text), reading.tags.argmax(-1).tolist()
        names: list[list[int]] = []
        for index, tag in enumerate(tags):
            if tag == GOES_ON and names and names[-1][-1] == index - 1:
                names[-1].append(index)
            elif tag != OUTSIDE:
                names.append([index])
        legs: list[Leg] = []
        for name in names:
            said = text[words[name[0]][0] : words[name[-1]][1]]
            turn = TURN_CLASSES[int(reading.turns[name].mean(0).argmax())]
            earlier = bool(legs and reading.earlier[name].mean() > 0)
            legs.insert(
                len(legs) - earlier, Leg("doorway" if tags[name[0]] == WAY_OUT else said, turn)
            )
        if (last := TURN_CLASSES[int(reading.last_turn.argmax())]) not in (None, "straight"):
            legs.append(Leg("", last))
        if kind == ENDLESS or not legs:
            raise InstructionError(
                f"the directions must end at a landmark or with a turn, {_EXAMPLE}"
            )
        return legs
