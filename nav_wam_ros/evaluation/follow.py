"""The following benchmark."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from nav_wam_ros.evaluation.benchmark import Options, Report
from nav_wam_ros.evaluation.drivers import Baseline, GatedPolicy, open_driver
from nav_wam_ros.evaluation.episode import EpisodeRecord, Watcher, run_episode
from nav_wam_ros.evaluation.rates import Mean, Rate
from nav_wam_ros.sim.follow import SECTORS, Setting, follow_episode


@dataclass(frozen=True, kw_only=True)
class FollowOptions(Options[EpisodeRecord]):
    """The options of following a person, alone or in a crowd."""

    setting: Setting = "single"
    world: Literal["usual", "depot"] = "usual"
    model: str = "unitrack-edge"

    def play(self, seed: int, who: GatedPolicy | Baseline, watch: Watcher | None) -> EpisodeRecord:
        episode = follow_episode(seed, self.split, self.setting)
        episode = episode.in_depot() if self.world == "depot" else episode
        with open_driver(episode, who, self.gate, self.assets, self.view) as driver:
            return run_episode(episode, driver, watch)

    def record(self, **fields: Any) -> EpisodeRecord:
        return EpisodeRecord(**fields)

    def report(self, records: Sequence[EpisodeRecord]) -> "FollowReport":
        return FollowReport(records)


class FollowReport(Report[EpisodeRecord]):
    """Adds the tracking rate, and success by where the person stood at the start."""

    def own_figures(self) -> dict[str, Rate | Mean]:
        tracked = [one.tracked_ticks for one in self.records]
        return {"tracking_rate": Rate.of_ticks(tracked, [one.full_ticks for one in self.records])}

    def groups(self) -> dict[str, dict[str, Rate]]:
        return {"start_sector": self.success_by(SECTORS, lambda one: one.start_sector)}

    def table(self) -> list[str]:
        return [f"{'episode':>10}  {'start':<7} {'outcome':<10} ticks"] + [
            f"{one.seed:>10}  {one.start_sector:<7} {one.outcome:<10} {one.ticks:>5}"
            + (f"  gave up: {one.aborted}" if one.aborted else "")
            for one in self.records
        ]
