"""Localising along a route, shown its own images under other light and with another crop."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import pairwise

import cv2
import numpy as np

from nav_wam_ros.camera.photos import decode_photo, is_panorama
from nav_wam_ros.core.plan import PhotoTask, Place
from nav_wam_ros.core.projection import Pixels
from nav_wam_ros.evaluation.rates import Rate
from nav_wam_ros.evaluation.stepping import DEFAULT_HFOV, FramePolicy, first_sighting


def relight(image: Pixels, rng: np.random.Generator) -> Pixels:
    """`image` with another exposure (0.6-1.3), gamma (0.75-1.35), tint (10%) and some noise."""
    gains = rng.uniform(0.6, 1.3) * rng.uniform(0.9, 1.1, 3)
    lit = 255 * gains * (image / 255) ** rng.uniform(0.75, 1.35) + rng.normal(0, 2, image.shape)
    return np.asarray(lit.round().clip(0, 255), np.uint8)


def recrop(image: Pixels, rng: np.random.Generator) -> Pixels:
    """Any window of 80-95% of each side, brought back to the size of `image`."""
    height, width = image.shape[:2]
    share = rng.uniform(0.8, 0.95)
    top, left = (round(rng.uniform(0, 1 - share) * side) for side in (height, width))
    window = image[top : top + round(share * height), left : left + round(share * width)]
    return np.asarray(cv2.resize(window, (width, height)))


@dataclass(frozen=True)
class Fix:
    """The `keyframe` that the policy took image number `frame` for; None if it was lost."""

    frame: int
    keyframe: int | None
    confidence: float | None
    arrived: bool


def replay(policy: FramePolicy, task: PhotoTask, hfov: float | None, seed: int) -> Iterator[Fix]:
    """Show each image for up to three steps. The policy is not told of the crop.

    `hfov` is in degrees; without it, panoramas are told by their looks. They cannot be cropped, and
    are turned by up to 15 degrees instead.
    """
    rng = np.random.default_rng(seed)
    policy.start(task)
    for index, photo in enumerate(task.photos):
        image = decode_photo(photo)
        if hfov is None and is_panorama(image):
            image = np.roll(image, round(rng.uniform(-15, 15) / 360 * image.shape[1]), axis=1)
            step = partial(policy.step, relight(image, rng))
        else:
            step = partial(policy.step, relight(recrop(image, rng), rng), hfov=hfov or DEFAULT_HFOV)
        plan = first_sighting(step)
        if isinstance(place := plan.target, Place):
            yield Fix(index, int(place.keyframe), float(place.confidence), bool(plan.arrived))
        else:
            yield Fix(index, None, None, bool(plan.arrived))


@dataclass(frozen=True)
class ReplayReport:
    """The figures of the `fixes` of a whole route. A lost frame is within no distance."""

    fixes: Sequence[Fix]

    def rates(self) -> dict[str, Rate]:
        """The shares of frames that were placed at all, and within one and two keyframes."""
        gaps = [np.inf if fix.keyframe is None else fix.keyframe - fix.frame for fix in self.fixes]
        reaches = {"located_rate": len(gaps), "within_one_rate": 1, "within_two_rate": 2}
        return {
            name: Rate.of_trials([abs(gap) <= reach for gap in gaps])
            for name, reach in reaches.items()
        }

    def verdicts(self) -> dict[str, bool]:
        """Whether the keyframe never falls, and whether the last frame is put at the last one."""
        placed = [fix.keyframe for fix in self.fixes if fix.keyframe is not None]
        return {
            "never_goes_back": all(one <= other for one, other in pairwise(placed)),
            "reaches_end": self.fixes[-1].keyframe == len(self.fixes) - 1,
        }

    def document(self) -> dict[str, object]:
        """Everything, for JSON."""
        document: dict[str, object] = {"frames": len(self.fixes)}
        for name, rate in self.rates().items():
            document |= rate.fields(name)
        return {**document, **self.verdicts(), "per_frame": [asdict(fix) for fix in self.fixes]}

    def __str__(self) -> str:
        keyframes = ("-" if fix.keyframe is None else str(fix.keyframe) for fix in self.fixes)
        verdicts = {name: "   yes" if true else "    no" for name, true in self.verdicts().items()}
        figures = {**self.rates(), **verdicts}
        lines = (f"{name.replace('_', ' '):<19} {figure}" for name, figure in figures.items())
        return "\n".join([f"keyframe for each frame: {' '.join(keyframes)}", "", *lines])
