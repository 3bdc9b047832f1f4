"""The benchmarks of driving to a photo, repeating a route and obeying directions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.evaluation.benchmark import Options, Report
from nav_wam_ros.evaluation.drivers import Baseline, GatedPolicy, goal_for, open_driver
from nav_wam_ros.evaluation.episode import Watcher
from nav_wam_ros.evaluation.place_episode import PlaceRecord, run_place_episode
from nav_wam_ros.evaluation.rates import Mean, Rate
from nav_wam_ros.sim.guide import PlaceEpisode
from nav_wam_ros.sim.image_goal import image_goal_episode
from nav_wam_ros.sim.instruction import instruction_episode
from nav_wam_ros.sim.taught_route import route_episode
from nav_wam_ros.sim.world import Split

_EPISODES: dict[str, Callable[[int, Split], PlaceEpisode]] = {
    "image-goal": image_goal_episode,
    "route": route_episode,
    "instruction": instruction_episode,
}


@dataclass(frozen=True, kw_only=True)
class PlaceOptions(Options[PlaceRecord]):
    """With the `other` goal, the photos or words are the next episode's, of another place."""

    task: Literal["image-goal", "route", "instruction"] = "image-goal"
    goal: Literal["own", "other"] = "own"
    model: str = "uninav-edge"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.goal != "own" and self.driver != "policy":
            raise NavWamError(f"--goal is for the policy: the {self.driver} driver knows the way")

    def play(self, seed: int, who: GatedPolicy | Baseline, watch: Watcher | None) -> PlaceRecord:
        make = _EPISODES[self.task]
        episode = make(seed, self.split)
        pictured = episode if self.goal == "own" else make(seed + 1, self.split)
        told = goal_for(pictured, who, self.assets)
        with open_driver(episode, who, self.gate, self.assets, self.view) as driver:
            return run_place_episode(episode, driver, told, watch)

    def record(self, **fields: Any) -> PlaceRecord:
        return PlaceRecord(**fields)

    def report(self, records: Sequence[PlaceRecord]) -> "PlaceReport":
        return PlaceReport(records, self)

    def failed(self, record: PlaceRecord) -> bool:
        return not (record.success if self.goal == "own" else record.refused)


@dataclass(frozen=True)
class PlaceReport(Report[PlaceRecord]):
    """Adds path lengths, refusals, and the errors where the policy said that it had arrived."""

    options: PlaceOptions

    def own_figures(self) -> dict[str, Rate | Mean]:
        records = self.records
        stops = [one for one in records if one.outcome in ("success", "wrong_place")]
        figures: dict[str, Rate | Mean] = {"spl": Mean.of([one.spl for one in records])}
        if self.options.task != "image-goal":
            figures["ndtw"] = Mean.of([one.ndtw for one in records if one.ndtw is not None])
        return figures | {
            "position_error_m": Mean.of([one.position_error for one in stops]),
            "heading_error_deg": Mean.of([math.degrees(one.heading_error) for one in stops]),
            "refusal_rate": Rate.of_trials([one.refused for one in records]),
            "distance_driven_m": Mean.of([one.driven for one in records]),
        }

    def groups(self) -> dict[str, dict[str, Rate]]:
        if self.options.task != "image-goal":
            return {}
        names = ("direct", "detour")
        return {"way": self.success_by(names, lambda one: names[one.detour])}

    def table(self) -> list[str]:
        return [f"{'episode':>10}  {'outcome':<11} ticks  shortest    driven  off the goal"] + [
            f"{one.seed:>10}  {one.outcome:<11} {one.ticks:>5}  {one.shortest:6.1f} m  "
            f"{one.driven:6.1f} m  {one.position_error:5.2f} m "
            f"{math.degrees(one.heading_error):3.0f}°"
            + (f"  gave up: {one.aborted}" if one.outcome in ("aborted", "not_found") else "")
            for one in self.records
        ]
