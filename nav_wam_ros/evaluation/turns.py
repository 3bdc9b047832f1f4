"""Turning towards a goal that is cut from a real panorama, seen in another frame of its clip.

The camera of a clip stands still, so the goal's place is here and only its heading differs. Angles
in records are in degrees, left positive.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import permutations
from pathlib import Path
from statistics import median

import numpy as np

from nav_wam_ros.camera.images import read_panorama, real_path
from nav_wam_ros.camera.photos import encode_photo
from nav_wam_ros.camera.recording import list_images
from nav_wam_ros.core.controller import YAW_DEADBAND
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import wrap_angle
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.core.plan import PhotoTask, Place
from nav_wam_ros.core.reproject import cut
from nav_wam_ros.evaluation.rates import Rate
from nav_wam_ros.evaluation.stepping import FramePolicy, first_sighting
from nav_wam_ros.sim.image_goal import random_pinhole

_AHEAD, _BEHIND = 15.0, 160.0


@dataclass(frozen=True)
class Try:
    """A goal cut from `goal` through `lens`. It lies at `bearing` once `view` is turned by `yaw`.

    Both are in radians. With `same_place` false, `view` is of another clip.
    """

    goal: Path
    view: Path
    same_place: bool
    lens: Pinhole
    bearing: float
    yaw: float


@dataclass(frozen=True)
class TurnRecord:
    """It is `right` to turn towards a goal of the same place, and to refuse any other."""

    goal: str
    view: str
    same_place: bool
    hfov_deg: float
    bearing_deg: float
    heading_deg: float | None
    confidence: float | None
    turn_deg: float
    right: bool


def read_clips(folder: str | Path) -> list[list[Path]]:
    """The frames of each clip, from files named as hall_f000.jpg and hall_f160.jpg."""
    if not (folder := real_path(folder)).is_dir():
        raise NavWamError(f"there is no folder at {folder}")
    clips: dict[str, list[Path]] = {}
    for path in list_images(folder):
        if name := re.fullmatch(r"(.+)_f\d+", path.stem):
            clips.setdefault(name[1], []).append(path)
    if not any(len(frames) > 1 for frames in clips.values()):
        raise NavWamError(
            f"{folder} has no two frames of one clip, named as hall_f000.jpg and hall_f160.jpg"
        )
    return list(clips.values())


def draw_tries(clips: Sequence[Sequence[Path]], tries: int, others: int, seed: int) -> list[Try]:
    """`tries` within a clip, at bearings spread all round, then `others` across two clips.

    The clips take turns, however many frames each has.
    """
    rng = np.random.default_rng(seed)
    within = [(clip, clip) for clip in clips if len(clip) > 1]
    across = list(permutations(clips, 2))
    chosen = []
    for pairs, count in ((within, tries), (across, others if across else 0)):
        order = rng.permutation(len(pairs))
        bearings = (rng.permutation(count) + rng.random(count)) / max(count, 1) * math.tau - math.pi
        for index, bearing in enumerate(bearings.tolist()):
            goals, views = pairs[order[index % len(pairs)]]
            goal = goals[rng.integers(len(goals))]
            rest = [view for view in views if view != goal]
            view, yaw = rest[rng.integers(len(rest))], rng.uniform(-math.pi, math.pi)
            chosen.append(Try(goal, view, goals is views, random_pinhole(rng), bearing, yaw))
    return chosen


def turns_towards(bearing: float, turn: float) -> bool:
    """Whether a plan that ends at the yaw `turn` is right for a goal at `bearing`, in degrees.

    For a goal behind, either way round is right. For one ahead, so is a turn too small to drive.
    """
    driven = abs(turn) >= math.degrees(YAW_DEADBAND)
    if abs(bearing) > _BEHIND and driven:
        return True
    return bearing * turn > 0 or (abs(bearing) <= _AHEAD and not driven)


def score_tries(
    policy: FramePolicy, tries: Sequence[Try], camera_height: float
) -> Iterator[TurnRecord]:
    """Ask `policy` about each try, for at most three steps."""
    for one in tries:
        photo = cut(read_panorama(one.goal), one.bearing + one.yaw, one.lens)
        view = read_panorama(one.view)
        view = np.roll(view, round(one.yaw / math.tau * view.shape[1]), axis=1)
        policy.start(PhotoTask((encode_photo(photo),), camera_height))
        plan = first_sighting(partial(policy.step, view))
        place = plan.target if isinstance(plan.target, Place) else None
        bearing, turn = math.degrees(one.bearing), math.degrees(plan.waypoints[-1, 2])
        yield TurnRecord(
            goal=one.goal.name,
            view=one.view.name,
            same_place=one.same_place,
            hfov_deg=math.degrees(one.lens.hfov),
            bearing_deg=bearing,
            heading_deg=math.degrees(place.heading) if place else None,
            confidence=float(place.confidence) if place else None,
            turn_deg=turn,
            right=bool(place and turns_towards(bearing, turn)) if one.same_place else not place,
        )


@dataclass(frozen=True)
class TurnReport:
    """The figures of some `records`."""

    records: Sequence[TurnRecord]

    def rates(self) -> dict[str, Rate]:
        """Turning and finding among goals of the same place, and refusing among the others."""
        own = [one for one in self.records if one.same_place]
        others = [one for one in self.records if not one.same_place]
        return {
            "turns_towards_rate": Rate.of_trials([one.right for one in own]),
            "found_rate": Rate.of_trials([one.heading_deg is not None for one in own]),
            "refused_rate": Rate.of_trials([one.right for one in others]),
        }

    @property
    def heading_error(self) -> float | None:
        """The median error of the heading in degrees, over the goals that were rightly found."""
        errors = [
            abs(wrap_angle(math.radians(one.heading_deg - one.bearing_deg)))
            for one in self.records
            if one.same_place and one.heading_deg is not None
        ]
        return math.degrees(median(errors)) if errors else None

    def document(self) -> dict[str, object]:
        """Everything, for JSON."""
        own = sum(one.same_place for one in self.records)
        document: dict[str, object] = {"tries": own, "others": len(self.records) - own}
        for name, rate in self.rates().items():
            document |= rate.fields(name)
        rows = [asdict(record) for record in self.records]
        return document | {"median_heading_error_deg": self.heading_error, "per_try": rows}

    def __str__(self) -> str:
        lines = [f"{name.replace('_', ' '):<19} {rate}" for name, rate in self.rates().items()]
        if self.heading_error is not None:
            lines.append(f"{'heading error':<19} {self.heading_error:5.1f}°  (median)")
        return "\n".join(lines)
