"""Seeded episodes of obeying directions: two or three legs, each to a landmark in sight."""

import math
from dataclasses import dataclass, field

import numpy as np

from nav_wam_ros.core.geometry import Array, wrap_angle
from nav_wam_ros.core.plan import TURNS, Leg, Turn
from nav_wam_ros.sim.directions import Wording, names, put_in_words
from nav_wam_ros.sim.episode import CAMERA_HEIGHTS, Episode, draw_faults, episode_rng
from nav_wam_ros.sim.floor import Point
from nav_wam_ros.sim.landmarks import Landmark, landmarks_of
from nav_wam_ros.sim.layouts import make_world
from nav_wam_ros.sim.render.outfits import alike
from nav_wam_ros.sim.render.paint import Rng, pick
from nav_wam_ros.sim.routes import arc_lengths, roadmap_of
from nav_wam_ros.sim.world import Split, World

LENGTHS = (5.0, 15.0)
SLACK = math.radians(35.0)
"""How far a landmark may lie from the direction that its turn names."""

_STREAM = 4
_DURATION = 60.0
_REACH = (2.3, 8.0)
_LEAST_SIZE = 0.11  # rad; the mean of a landmark's width and height
_LEAST_DIRECT = 0.75  # the shortest way over the route's length; directions do not double back


@dataclass(frozen=True)
class Stage:
    """A `leg` of the words, the thing `index` that it means, and the pose at its `end`."""

    leg: Leg
    index: int
    end: Array = field(compare=False)


@dataclass(frozen=True, kw_only=True)
class InstructionEpisode(Episode):
    """The `instruction` describes the `stages`, whose line is `way` (N, 2)."""

    instruction: str
    stages: tuple[Stage, ...]
    way: Array = field(compare=False, repr=False)

    @property
    def goal(self) -> Array:
        """The pose at the end."""
        return self.stages[-1].end


def instruction_episode(seed: int, split: Split, world: World | None = None) -> InstructionEpisode:
    """The episode of `seed`, in `world` if that has room for it. Odd seeds have three legs."""
    rng = episode_rng(seed, split, _STREAM)
    camera_height = rng.uniform(*CAMERA_HEIGHTS)
    while True:
        world = world or make_world(rng, landmarks=True)
        roadmap, marks = roadmap_of(world), landmarks_of(world)
        for _ in range(30):
            place = roadmap.points[rng.choice(np.flatnonzero(roadmap.clearance > 0.55))]
            start = np.array([*place, rng.uniform(-math.pi, math.pi)])
            if not (route := _route(rng, marks, start, 2 + seed % 2, camera_height, split)):
                continue
            stages, way = route
            doorways = [stage.index >= len(world.boxes + world.rounds) for stage in stages]
            words = put_in_words(Wording(rng, split), [one.leg for one in stages], doorways)
            return InstructionEpisode(
                seed=seed,
                split=split,
                world=world,
                start=start,
                camera_height=camera_height,
                duration=_DURATION,
                instruction=words.text,
                stages=stages,
                way=way,
                **draw_faults(rng, seed),
            )
        world = None


def is_plain(mark: Landmark, eye: Point, height: float) -> bool:
    """Whether `mark` is near, large and open enough for someone at `eye` to be sent there."""
    distance = math.dist(eye, mark.centre)
    if not (_REACH[0] <= distance <= _REACH[1] and mark.faces(eye)):
        return False
    span = mark.span(eye)
    large = span * min(mark.height, 2.0) / distance >= _LEAST_SIZE**2
    wide = mark.kind != "doorway" or span * distance >= 0.5
    return large and wide and mark.share_in_view(eye, height) > 0.6


def _route(
    rng: Rng, marks: list[Landmark], start: Array, count: int, height: float, split: Split
) -> tuple[tuple[Stage, ...], Array] | None:
    stages: list[Stage] = []
    way, pose, roadmap = start[None, :2], start, marks[0].roadmap
    for number in range(count):
        eye, used = (pose[0], pose[1]), [stage.index for stage in stages]
        for mark in (marks[index] for index in rng.permutation(len(marks))):
            last_door = mark.kind == "doorway" and number == count - 1
            if mark.index in used or last_door or not is_plain(mark, eye, height):
                continue
            end, leg = mark.stop(eye, eye), _name(rng, mark, marks, pose, height, split)
            if end is None or leg is None or (gap := math.dist(eye, end[:2])) < 1.5:
                continue
            line = roadmap.route(eye, (end[0], end[1]))
            onward = math.dist(start[:2], end[:2]) > math.dist(start[:2], eye) + 0.5
            if onward and arc_lengths(line)[-1] < 1.35 * gap + 0.3:
                stages.append(Stage(leg, mark.index, end))
                way, pose = np.concatenate([way, line[1:]]), end
                break
        else:
            return None
    length = arc_lengths(way)[-1]
    if not LENGTHS[0] <= length <= LENGTHS[1] or not any(stage.leg.turn for stage in stages):
        return None
    shortest = arc_lengths(roadmap.shortest(start, pose))[-1]
    return (tuple(stages), way) if shortest >= max(_LEAST_DIRECT * length, 4.0) else None


def _name(
    rng: Rng, mark: Landmark, marks: list[Landmark], pose: Array, height: float, split: Split
) -> Leg | None:
    """Words that fit `mark` and nothing else that is about as near, if there are any."""
    eye = (pose[0], pose[1])

    def off(other: Landmark, turn: Turn) -> float:
        x, y = np.subtract(other.centre, eye)
        return abs(wrap_angle(float(math.atan2(y, x) - pose[2] - TURNS[turn])))

    reach = 1.8 * math.dist(eye, mark.centre)
    rivals = [
        other
        for other in marks
        if other.kind == mark.kind
        and other is not mark
        and 0.7 < math.dist(eye, other.centre) < reach
        and other.share_in_view(eye, height) > 0.0
    ]
    turn = next((turn for turn in TURNS if off(mark, turn) <= SLACK), None)
    turn = turn if rivals or rng.random() < 0.85 else None
    rivals = [other for other in rivals if not turn or off(other, turn) < 2 * SLACK]
    colour = mark.colour if rivals or rng.random() < 0.7 else None
    if any(not (colour and other.colour) or alike(colour, other.colour) for other in rivals):
        return None
    return Leg(f"{colour or ''} {pick(rng, names(mark.kind, split))}".strip(), turn)
