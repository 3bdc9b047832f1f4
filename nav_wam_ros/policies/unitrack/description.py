"""What an instruction to follow says about the person."""

import re
import unicodedata
from itertools import pairwise

from nav_wam_ros.core.geometry import Array
from nav_wam_ros.policies.unitrack.colours import COLOUR_WORD, meant

_GARMENT = re.compile(
    r"\b(?:(trousers|pants|jeans|shorts|skirt|leggings)"
    r"|top|shirt|jacket|coat|sweater|jumper|hoodie|blazer|blouse|vest|dress|raincoat|overalls)\b"
)
_ANYONE = re.compile(
    r"(?:(?:the|that|this|an?) )?(?:nearest|closest) (?:person|one|human)\b(?! (?:in|wearing|with))"
    r"|(?:the|that|this|an?) (?:person|human)(?: (?:nearest|closest)(?: to you)?)?\W*$"
)
_ME = re.compile(r"\b(?:me|us|someone|somebody|anyone)\b")


def plain(instruction: str) -> str:
    """In lower case and ordinary letters, with single spaces."""
    return " ".join(unicodedata.normalize("NFKC", instruction).lower().split())


def description(instruction: str) -> str:
    """The words from the first article on, which leaves out "follow" and its like."""
    words = plain(instruction)
    article = re.search(r"\b(the|that|this|an?)\b", words)
    return words[article.start() :] if article else words


def means_nearest(instruction: str) -> bool:
    """Whether it describes nobody, as "follow me" and "follow the nearest person" do."""
    words = plain(instruction)
    if COLOUR_WORD.search(words) or _GARMENT.search(words):
        return False
    speaker = _ME.search(words) and not re.search(
        r"\b(man|woman|person|guy|lady|with an?)\b", words
    )
    return bool(speaker or _ANYONE.search(words))


def worn_colours(instruction: str) -> list[tuple[int, Array]]:
    """For each garment with one colour: 0 for a top or 1 for what is below, and what is `meant`."""
    words, worn = plain(instruction), []
    for colour, following in pairwise([*COLOUR_WORD.finditer(words), None]):
        assert colour
        until = following.start() if following else len(words)
        garment = _GARMENT.search(words, colour.end(), min(until, colour.end() + 28))
        mixed = re.search(rf"(?:{COLOUR_WORD.pattern})(?: and |-and-)$", words[: colour.start()])
        if garment and not mixed:
            worn.append((int(bool(garment[1])), meant(colour[1])))
    return worn
