"""The following benchmark."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import Task
from nav_wam_ros.evaluation.benchmark import Options, Report
from nav_wam_ros.evaluation.drivers import Baseline, GatedPolicy, open_driver
from nav_wam_ros.evaluation.episode import EpisodeRecord, Watcher, run_episode
from nav_wam_ros.evaluation.rates import Mean, Rate
from nav_wam_ros.sim.follow import SECTORS, Setting, follow_episode
from nav_wam_ros.sim.walks import SPEEDS

_AT_THE_END = ("success", "too_far", "too_near", "hidden")


@dataclass(frozen=True, kw_only=True)
class FollowOptions(Options[EpisodeRecord]):
    """The options of following a person, alone or in a crowd."""

    setting: Setting = "single"
    world: Literal["usual", "depot"] = "usual"
    distance: float = Task.distance
    max_speed: float = Task.max_speed
    walk_speed: float = SPEEDS[1]
    model: str = "unitrack-edge"

    def __post_init__(self) -> None:
        super().__post_init__()
        Task("follow", self.distance, max_speed=self.max_speed)
        if not 0.1 <= self.walk_speed <= SPEEDS[1]:
            raise NavWamError(f"walk_speed must be from 0.1 to {SPEEDS[1]}, not {self.walk_speed}")

    def play(self, seed: int, who: GatedPolicy | Baseline, watch: Watcher | None) -> EpisodeRecord:
        episode = follow_episode(seed, self.split, self.setting)
        episode = replace(episode, distance=self.distance, max_speed=self.max_speed)
        if self.walk_speed < SPEEDS[1]:
            episode = episode.slowed(self.max_speed, self.walk_speed)
        episode = episode.in_depot() if self.world == "depot" else episode
        with open_driver(episode, who, self.gate, self.assets, self.view) as driver:
            return run_episode(episode, driver, watch)

    def record(self, **fields: Any) -> EpisodeRecord:
        return EpisodeRecord(**fields)

    def report(self, records: Sequence[EpisodeRecord]) -> "FollowReport":
        return FollowReport(records)


class FollowReport(Report[EpisodeRecord]):
    """Adds how well it kept to the person, and success by where they stood at the start."""

    def own_figures(self) -> dict[str, Rate | Mean]:
        records = self.records
        tracked = [one.tracked_ticks for one in records]
        ended = [abs(one.distance_error) for one in records if one.outcome in _AT_THE_END]
        turned = [(one.caught_turns, one.sudden_turns) for one in records if one.sudden_turns]
        return {
            "tracking_rate": Rate.of_ticks(tracked, [one.full_ticks for one in records]),
            "wrong_person_rate": Rate.of_trials([one.wrong_person for one in records]),
            "distance_error_m": Mean.of(ended),
            "distance_kept_rate": Rate.of_trials([error <= 0.5 for error in ended]),
            "turns_caught_rate": Rate.of_ticks(*zip(*turned, strict=True))
            if turned
            else Rate.of_trials([]),
        }

    def groups(self) -> dict[str, dict[str, Rate]]:
        return {"start_sector": self.success_by(SECTORS, lambda one: one.start_sector)}

    def table(self) -> list[str]:
        return [f"{'episode':>10}  {'start':<7} {'outcome':<12} ticks"] + [
            f"{one.seed:>10}  {one.start_sector:<7} {one.outcome:<12} {one.ticks:>5}"
            + (f"  gave up: {one.aborted}" if one.aborted else "")
            for one in self.records
        ]
