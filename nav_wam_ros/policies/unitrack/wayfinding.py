"""Keeps hold of each landmark of some directions in turn."""

from dataclasses import replace

from nav_wam_ros.core.geometry import wrap_angle
from nav_wam_ros.core.plan import STANDOFF, TURNS, Doubt, Landmark, Leg, Target
from nav_wam_ros.core.projection import Strip
from nav_wam_ros.policies.encoder import Encoder
from nav_wam_ros.policies.unitrack.colours import COLOUR_WORD, meant
from nav_wam_ros.policies.unitrack.landmarks import Query, Survey, glance
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.policies.unitrack.reckoning import Reckoning

_FOUND, _SURE = 0.4, 0.4
_RATE, _UNKNOWN = 0.4, 0.3
_SEEN_LATELY = 2
_CLOSE = STANDOFF + 0.7
"""Metres. From further away, no landmark has been reached."""


def name_prompt(landmark: str) -> str:
    """What SigLIP is asked. Colours are left out, as they have a cue of their own."""
    return "a " + (" ".join(COLOUR_WORD.sub("", landmark).split()) or landmark)


class Wayfinding:
    """Looks for a leg's landmark while the robot stands, and then tracks it by its looks.

    `doubt` says why there is no target. Once the last leg is over, `finished` holds its landmark.
    """

    def __init__(
        self, network: UniTrackNetwork, encoder: Encoder, legs: list[Leg], reckoning: Reckoning
    ) -> None:
        self._network, self._encoder = network, encoder
        self._legs, self._reckoning = legs, reckoning
        self._texts = encoder.siglip.texts([name_prompt(leg.landmark) for leg in legs])
        self._kinds = network.landmarks.kinds_of(self._texts).softmax(-1).cpu().numpy()
        self.doubt: Doubt | None = None
        self.finished: Landmark | None = None
        self._searches = 0
        self._begin(0)

    def look(self, strip: Strip, survey: Survey) -> Landmark | None:
        """Where the landmark is, or should be while briefly hidden."""
        reckoning, leg = self._reckoning, self._legs[self._leg]
        direction = None
        if leg.turn:
            direction = wrap_angle(self._heading + TURNS[leg.turn] - float(reckoning.pose[2]))
        if not leg.landmark:
            target: Target | None = Target(direction or 0.0, STANDOFF, 1.0)
            reckoning.sight((direction or 0.0, STANDOFF))
        elif reckoning.target is None:
            target = self._search(strip, survey, direction)
        else:
            target = self._track(survey)
        self.doubt = None if target else Doubt.unseen(leg)
        if target is None:
            return None
        return Landmark(
            target.bearing,
            target.distance,
            target.confidence,
            leg.landmark,
            self._leg,
            len(self._legs),
        )

    @property
    def is_close(self) -> bool:
        """Whether the robot may have reached the landmark."""
        place = self._reckoning.target
        return place is not None and place[1] < _CLOSE

    def arrive(self, landmark: Landmark) -> bool:
        """End the leg, if the robot is close to `landmark` and has just seen it."""
        if not self.is_close or self._reckoning.unseen > _SEEN_LATELY:
            return False
        if self._leg + 1 == len(self._legs):
            self.finished = landmark
        else:
            self._begin(self._leg + 1, landmark.bearing)
            self.doubt = Doubt.looking(self._legs[self._leg])
        return True

    def _begin(self, index: int, facing: float = 0.0) -> None:
        colour = COLOUR_WORD.search(self._legs[index].landmark)
        self._leg, self._heading = index, float(self._reckoning.pose[2]) + facing
        self._query = Query(self._kinds[index], meant(colour[1]) if colour else None)
        self._reckoning.forget()

    def _search(self, strip: Strip, survey: Survey, direction: float | None) -> Target | None:
        # Each search cuts the panorama somewhere else, and the first has a tile straight ahead.
        shift, self._searches = (self._searches * 5 + 35) % 56 / 56, self._searches + 1
        head = self._network.landmarks
        afar = head.kinds_afar(self._encoder.far(strip, shift), shift, self._network.config)
        query = replace(self._query, direction=direction, afar=afar, looks=None)
        # SigLIP is slow, so a thing of a known kind is first looked for without it.
        if query.kinds[0] > _UNKNOWN or self._searches % 2 == 0:
            seen = glance(self._encoder.siglip, strip.rolled(shift)) @ self._texts[self._leg]
            query.similarity = seen.roll(-round(shift * seen.shape[1]), 1).cpu().numpy()
        target, mask = head.pointer.locate(query.cues(survey))
        if not target.confidence >= _FOUND:
            return None
        self._query.looks, self._searches = survey.looks(mask), 0
        self._reckoning.sight((target.bearing, target.distance))
        return target

    def _track(self, survey: Survey) -> Target | None:
        reckoning, query, patience = self._reckoning, self._query, self._network.config.patience
        cues = replace(query, place=reckoning.target).cues(survey)
        target, mask = self._network.landmarks.pointer.locate(cues)
        if target.confidence >= _SURE:
            assert query.looks is not None
            query.looks += _RATE * min(mask.sum(), 1.0) * (survey.looks(mask) - query.looks)
            reckoning.sight((target.bearing, target.distance))
            return target
        reckoning.sight(None)
        if reckoning.has_lost(patience) or reckoning.target is None:
            reckoning.forget()
            return None
        return Target(*reckoning.target, _SURE * (1 - reckoning.unseen / (2 * patience + 1)))
