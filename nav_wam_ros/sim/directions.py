"""Routes in words. No phrase of the test split is in the train split."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from nav_wam_ros.core.plan import Leg, Turn
from nav_wam_ros.sim.render.paint import Rng, pick
from nav_wam_ros.sim.world import Split

NAMES = {
    "doorway": "doorway|door|open door|door frame|opening / open doorway",
    "table": "table|desk|small table / dining table",
    "sofa": "sofa|couch / settee",
    "cabinet": "cabinet|cupboard|chest of drawers|dresser / sideboard",
    "shelf": "shelf|bookshelf|shelves|shelving unit / bookcase",
    "chair": "chair|seat / dining chair",
    "crate": "crate|box|boxes / packing crate",
    "bench": "bench|long bench / park bench",
    "fridge": "fridge|refrigerator|freezer / fridge freezer",
    "washing machine": "washing machine|washer|dryer / laundry machine",
    "vending machine": "vending machine|drinks machine / snack machine",
    "television": "television|tv|screen / tv set",
    "piano": "piano / upright piano",
    "bed": "bed / double bed",
    "ladder": "ladder|step ladder / stepladder",
    "car": "car|vehicle / automobile",
    "bicycle": "bicycle|bike / pushbike",
    "pillar": "pillar|column / round column",
    "plant": "plant|potted plant|pot plant|flower pot / houseplant",
    "bin": "bin|trash can|rubbish bin|waste bin / garbage can",
    "tree": "tree|tree trunk / tall tree",
    "bollard": "bollard|post / short post",
    "floor lamp": "floor lamp|lamp|standard lamp / standing lamp",
    "traffic cone": "traffic cone|cone / road cone",
    "fire hydrant": "fire hydrant|hydrant / water hydrant",
    "barrel": "barrel|keg / wooden barrel",
    "stop sign": "stop sign|road sign / traffic sign",
}
"""Each kind's names: those of both splits, and after the slash those of the test split alone."""

# Each entry has the phrases of the train split, and after the slash those of the test split.
# * is a landmark, and % is "left" or "right".
_PHRASES = {
    "to": "go to *|walk to *|drive to *|head to *|move to *|go towards *|head for *|walk up to *"
    "|go past *|walk past *|pass *|drive past *|continue to *|proceed to *|approach *|find *"
    "|go until you reach *|keep going until you get to *|navigate to *|go over to *|get to *"
    "|drive toward *|roll up to *|aim for *|go by *|reach *|walk till you see *|come to *|visit *"
    "|advance to *|look for *|take me to *|steer towards *|keep on to *|go as far as *|run to *"
    " / make your way to *|carry on to *|travel over to *|press on until you come to *"
    "|set off towards *|make for *|wander past *",
    "through": "go through *|walk through *|drive through *|pass through *|go out of *|enter *"
    "|exit through *|head through *|leave through *|go in through *|take *|continue through *"
    " / make your way through *|carry on through *|slip out through *|step through *",
    "stop": "stop at *|stop by *|stop next to *|stop in front of *|wait at *|wait by *|stop near *"
    "|go to * and stop|walk to * and wait there|stop when you reach *|park next to *|end at *"
    "|drive to * and stop there|stand beside *|stay at *|halt at *|go to *|head to *|walk to *"
    "|your destination is *|stop once you get to *|* is where you stop|wait for me at *"
    "|go up to * and stay there|stop just before *|rest near *|the goal is *|you should end up at *"
    " / come to a halt by *|finish beside *|pull up at *|make your way to * and remain there"
    "|your trip ends at *|come to rest alongside *",
    "side": "turn %|go %|take a %|make a %|head %|turn to the %|turn to your %|veer %|face %"
    "|make a % turn|go to the %|rotate %|steer %|take a sharp %|turn 90 degrees %|keep %|look %"
    " / hang a %|bear %|swing to the %|do a % turn|wheel %",
    "around": "turn around|turn round|turn back|make a u-turn|face the other way|go back"
    "|turn 180 degrees|turn all the way around|reverse direction"
    " / spin around|swing round|do a u-turn",
    "straight": "go straight|go forward|keep straight|go straight ahead|walk straight on"
    "|continue straight|move forwards|drive ahead|head straight|keep going straight"
    " / carry straight on|press on straight ahead|roll forward",
    "at side": "on your %|on the %|to your %|to the %|at your %|on your % side|that is to the %"
    " / off to your %|on the %-hand side|over on the %",
    "at around": "behind you|at your back|that is behind you / back behind you",
    "at straight": "ahead|ahead of you|in front of you|straight ahead / up ahead|dead ahead",
    "there": "# at *|# after *|at *, #|after *, #|when you reach *, #|once you get to *, #"
    "|# when you get to *|after passing *, #|# once you have passed *|# just past *|# by *"
    "|when you see *, #|# in front of * / upon reaching *, #|# as soon as you come to *"
    "|having got to *, #",
    "and": ", | and |, and |, then |. |. then | then |; |, and then |. next, |. after that, "
    "|. now |. from there | and then |, next | "
    " / , and afterwards |. following that, |, and after this |. then just ",
}


def phrases(name: str, split: Split) -> list[str]:
    """The ways of saying one thing."""
    return _PHRASES[name].split(" / ")[split == "test"].split("|")


def names(kind: str, split: Split) -> list[str]:
    """What a thing of this `kind` may be called."""
    usual, rare = NAMES[kind].split(" / ")
    return usual.split("|") + [rare] * (split == "test")


@dataclass
class Wording:
    """A `text` in the words of `split`, and the characters that name each leg's landmark."""

    rng: Rng
    split: Split
    text: str = ""
    article: str = "the "
    spans: list[tuple[int, int]] = field(default_factory=list)

    def add(self, phrase: str, name: str = "", after: str = "") -> None:
        """Append `phrase`, with the landmark `name` and what comes `after` it for its star."""
        before, star, rest = phrase.partition("*")
        self.text += before
        if star:
            self.text += self.article
            self.spans.append((len(self.text), len(self.text) + len(name)))
            self.text += f"{name} {after}".rstrip() + rest

    def phrase(self, name: str) -> str:
        """One of the `phrases`."""
        return pick(self.rng, phrases(name, self.split))

    def turn(self, turn: Turn, prefix: str = "") -> str:
        """A command to turn or, with the `prefix` "at ", where something lies."""
        name = "side" if turn in ("left", "right") else turn
        return self.phrase(prefix + name).replace("%", turn)


def put_in_words(
    wording: Wording,
    legs: Sequence[Leg],
    doorways: Sequence[bool],
    asides: Sequence[str] = (),
    filler: str = "",
) -> Wording:
    """Directions for `legs`, some of which lead through `doorways`. `asides` follow their names.

    They are added to `wording`. A `filler` is said before one of the landmarks.
    """
    rng, told = wording.rng, False
    filled = rng.integers(len(legs)) if filler and legs else None
    for index, (leg, doorway) in enumerate(zip(legs, doorways, strict=True)):
        after = asides[index] if asides else ""
        if index:
            wording.add(wording.phrase("and"))
        if leg.turn and not told and rng.random() < 0.3:
            after = f"{after} {wording.turn(leg.turn, 'at ')}".strip()
        elif leg.turn and not told:
            wording.add(wording.turn(leg.turn) + wording.phrase("and"))
        if index == filled:
            wording.add(filler + wording.phrase("and"))
        turn = legs[index + 1].turn if index + 1 < len(legs) else None
        if told := bool(turn and rng.random() < 0.3):
            assert turn
            phrase = wording.phrase("there").replace("#", wording.turn(turn))
        else:
            verb = "through" if doorway else "to" if index + 1 < len(legs) else "stop"
            phrase = wording.phrase(verb)
        wording.add(phrase, leg.landmark, after)
    return wording
