"""Random instructions, with what the reader is to make of each word."""

from typing import NamedTuple

from nav_wam_ros.core.plan import TURNS, Leg, Turn
from nav_wam_ros.policies.unitrack import reader
from nav_wam_ros.sim.directions import NAMES, Wording, phrases, put_in_words
from nav_wam_ros.sim.render.paint import Rng, pick
from nav_wam_ros.training import vocabulary as words
from nav_wam_ros.training.phrasing import compose_phrase


class Sentence(NamedTuple):
    """A `text` of some `kind`. Each of its `names` has characters, a tag, a turn and "earlier"."""

    text: str
    kind: int
    names: list[tuple[tuple[int, int], int, Turn | None, bool]] = []  # noqa: RUF012
    last_turn: Turn | None = None


class _Varied(Wording):
    """Often says a phrase of the wider grammar, but never one of the test split's."""

    def phrase(self, name: str) -> str:
        composed = compose_phrase(self.rng, name)
        held_out = any(one.strip() in composed for one in phrases(name, "test"))
        return super().phrase(name) if held_out or self.rng.random() < 0.4 else composed


def random_sentence(rng: Rng) -> Sentence:
    """Directions, or less often a person to follow or words that lead nowhere."""
    draw = rng.random()
    if draw < 0.14:
        return Sentence(_opening(rng) + _person(rng) + _closing(rng, 4), reader.PERSON)
    if draw < 0.18:
        idle = _filled(rng, pick(rng, words.IDLE + words.ENDLESS))
        return Sentence(_opening(rng) + idle + _closing(rng, 7), reader.ENDLESS)
    return _directions(rng)


def _opening(rng: Rng) -> str:
    return pick(rng, words.OPENINGS) if rng.random() < 0.15 else ""


def _closing(rng: Rng, choices: int | None = None) -> str:
    return pick(rng, words.CLOSINGS[:choices]) if rng.random() < 0.4 else ""


def _noun(rng: Rng) -> str:
    known = words.train_names(pick(rng, list(NAMES)))
    noun = pick(rng, known if rng.random() < 0.45 else words.THINGS)
    return f"{pick(rng, words.ADJECTIVES)} {noun}" if rng.random() < 0.35 else noun


def _filled(rng: Rng, phrase: str) -> str:
    return phrase.replace("*", _noun(rng))


def _turn(rng: Rng) -> Turn:
    return pick(rng, [*TURNS, "left", "right"])


def _person(rng: Rng) -> str:
    if rng.random() < 0.1:
        return pick(rng, words.NOBODY)
    clothes = f"{pick(rng, words.ADJECTIVES)} {pick(rng, words.CLOTHES)}"
    if rng.random() < 0.05:
        return clothes
    looks = pick(rng, words.LOOKS).replace("@ ", clothes) * (rng.random() < 0.85)
    more = pick(rng, ["", "", "", "with the *", "near the *", "on the left", "playing the *"])
    who = " ".join(filter(None, (pick(rng, words.PEOPLE), looks, more)))
    return _filled(rng, pick(rng, words.FOLLOWING).replace("#", who))


def _directions(rng: Rng) -> Sentence:
    article = pick(rng, [*["the "] * 24, "that ", "a ", "a ", ""])
    wording, found = _Varied(rng, "train", _opening(rng), article), []

    def join() -> None:
        wording.add(wording.phrase("and"))

    if rng.random() < 0.1:
        wording.add(_filled(rng, pick(rng, words.FILLERS)))
        join()
    if rng.random() < 0.06:
        turn = _turn(rng) if rng.random() < 0.3 else None
        if turn:
            wording.add(wording.turn(turn) + " and ")
        wording.add(pick(rng, words.WAYS_OUT), pick(rng, ["room", "room", "office"]))
        found.append((reader.WAY_OUT, turn, False))
        join()
    count = pick(rng, [0, *[1] * 5, *[2] * 7, *[3] * 6, 4, 4, 5])
    legs = [Leg(_noun(rng), _turn(rng) if rng.random() < 0.65 else None) for _ in range(count)]
    asides = [_filled(rng, pick(rng, words.ASIDES)) * (rng.random() < 0.1) for _ in legs]
    doorways = [rng.random() < (0.8 if "door" in leg.landmark else 0.04) for leg in legs]
    reordered = count == 1 and rng.random() < 0.25
    before, _, after = pick(rng, words.LATER).partition("$") if reordered else ("", "", "")
    wording.add(before)
    put_in_words(wording, legs, doorways, asides, _filler(rng))
    found += [(reader.BEGINS, leg.turn, False) for leg in legs]
    if reordered:
        wording.add(after, _noun(rng))
        found.append((reader.BEGINS, None, True))
    elif rng.random() < (0.15 if count else 0.5):
        turn, towards = _turn(rng), pick(rng, ["to", "to", "towards", "toward", "to reach", "into"])
        wording.add(wording.phrase("and") * bool(count))
        wording.add(f"{wording.turn(turn)} {towards} *", _noun(rng))
        found.append((reader.BEGINS, turn, False))
        count += 1

    kind, last = reader.ROUTE, _turn(rng) if not count or rng.random() < 0.14 else None
    if last and count and rng.random() < 0.4:
        join()
        phrase = wording.phrase("there")
        wording.add(phrase.replace("#", wording.turn(last)), _noun(rng))
        found.append((reader.BEGINS, None, False))
    elif last:
        wording.add(wording.phrase("and") * bool(count) + wording.turn(last))
    if last == "straight":
        kind = reader.ENDLESS
    elif rng.random() < (0.35 if last else 0.03):
        join()
        wording.add(pick(rng, words.ENDLESS))
        kind = reader.ENDLESS
    wording.add(_closing(rng))
    labelled = [(span, *facts) for span, facts in zip(wording.spans, found, strict=True)]
    return Sentence(wording.text, kind, labelled, last)


def _filler(rng: Rng) -> str:
    return _filled(rng, pick(rng, words.FILLERS)) if rng.random() < 0.15 else ""
