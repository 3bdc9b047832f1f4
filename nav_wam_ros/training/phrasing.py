"""A grammar of directions, far wider than the simulator's, so that the reader learns their shape.

Braces hold choices, and a capital word stands for one of its own. As in `sim.directions`, * is a
landmark, % a side and # a turn. It leaves out the test split's own verbs and links.
"""

import re

from nav_wam_ros.sim.render.paint import Rng, pick
from nav_wam_ros.training.vocabulary import HALTING, MOVING, THINGS, TURNING

_SLOTS = {
    "MOVE": "{go|walk|drive|head|move|continue|MOVING|MOVING|MOVING|MOVING|ANY}",
    "TURN": "{turn|turn|go|TURNING|TURNING|TURNING|ANY}",
    "HALT": "{stop|wait|HALTING|HALTING|HALTING|ANY|ANY up|{come|slow|get} to a {stop|rest|ANY}}",
    "ON": "{||||on|up|along|across|down|out|onward|further|away|off|slowly|gently|right on}",
    "ENDS": "{journey|route|walk|drive|ride|way|run|job|tour|ANY}",
    "THEN": "{then|then|next|now|later|thereafter|subsequently|finally|lastly|secondly|also"
    "|after that|after which|after a moment|after doing so|after all this|once that is done"
    "|with that done|that done|having done this|from there|from that point|from this spot"
    "|at that point|beyond that|past that|on top of that|when done|once there|in turn|by then"
    "|to end|last of all|right after|straight after that|in the end|as the next step|so|after}",
    "SOFTLY": "{||||||simply|please|you|you should|you can|slowly|carefully|quickly|kindly|try to"
    "|be sure to|only|ANY}",
    "WHEN": "{when|once|after|as|the moment|the minute|as and when|right when|by the time|if}",
    "REACH": "{reach|get to|arrive at|are at|are near|pass|hit|meet|see|have reached|get up to"
    "|draw level with|are beside|have come up to|ANY}",
    "REACHING": "{reaching|passing|getting to|arriving at|coming up to|nearing|meeting|finding}",
    "NEAR": "{at|at|by|near|next to|beside|before|close to|in front of|up against|outside|around"
    "|level with|just short of|right by|opposite|adjacent to|facing|along|round about}",
}

_PHRASES = {
    "to": "{MOVE ON {to|to|towards|toward|for|past|by|up to|as far as|in the direction of} *"
    "|MOVE ON {to|towards|past|for} *|MOVE ON {until|till} you REACH *|MOVE ON and {find|reach} *}",
    "through": "MOVE ON {through|through|into|out of|by way of|via|in at} *",
    "stop": "{HALT NEAR *|HALT NEAR *|HALT NEAR *|HALT WHEN you REACH *"
    "|MOVE ON to * and {stop|stay|wait|HALTING|ANY} {there|there|put|}"
    "|{the|your|this|our} ENDS {stops|is over|is done|terminates|concludes|leads you} NEAR *}",
    "side": "{TURN %|TURN %|TURN {to|towards|out to|round to} {the|your} %|TURN {hard|sharp} %"
    "|{take|make|pull|execute|perform|throw|ANY} a {|quick|sharp|gentle} % {||turn}|TURN %wards}",
    "around": "{TURN {around|round|about|back|right around}|turn {on your heel|by 180 degrees}"
    "|{make|pull|perform|take|ANY} {a u-turn|an about-turn|a half turn|a 180}}",
    "straight": "MOVE {|on|along} {straight|forward|forwards|ahead|straight on|straight ahead"
    "|directly ahead|in a straight line|without turning}",
    "at side": "{|||that is|which stands|a bit|somewhere|just|away|out|down|standing|way|ANY} "
    "{on|to|at|towards} {the|your} {|||far} %{||| side| side of you| of you|-side|-most}",
    "at around": "{|||that is|which stands|just|somewhere|right|directly|way|ANY} "
    "{behind you|behind|to your rear|at your back|to the rear}",
    "at straight": "{|||that is|which stands|just|right|directly|straight|out|way|ANY|ANY} "
    "{ahead|ahead|ahead of you|in front|in front of you|before you}",
    "there": "{# WHEN you REACH *|# WHEN you REACH *|WHEN you REACH *, #|# {on|after} REACHING *"
    "|{on|after|} REACHING *, #|{once|when} {at|past|by|beside} *, #|{with|now at} *, #"
    "|{having|after having} {reached|passed|found|met|come up to} *, #|# {at|by|beyond|past} *}",
    "and": "{,|.|.|;|, and| and| -|:|!} {|THEN|THEN|THEN,|THEN,} SOFTLY ",
}

_WORDS = {
    "MOVING": MOVING,
    "TURNING": TURNING,
    "HALTING": HALTING,
    "ANY": [thing for thing in THINGS if " " not in thing and thing != "swing"],
}
"""ANY puts a noun where it names no landmark, as an unknown verb or adverb would seem to."""


def compose_phrase(rng: Rng, name: str) -> str:
    """A random way of saying the thing that `sim.directions.phrases` has under `name`."""
    text, before = _PHRASES[name], ""
    while text != before:
        before = text
        while "{" in text:
            text = re.sub(r"{([^{}]*)}", lambda choices: pick(rng, choices[1].split("|")), text)
        text = re.sub(
            "[A-Z]+", lambda slot: _SLOTS.get(slot[0]) or pick(rng, _WORDS[slot[0]]), text
        )
    text = re.sub(" +", " ", text)
    return text if name == "and" else text.strip()
