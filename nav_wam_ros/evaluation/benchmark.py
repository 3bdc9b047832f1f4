"""What the simulated benchmarks share: many seeded episodes, resumable, and their figures."""

import os
import shutil
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Generic, Literal

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.drawing.mp4 import Mp4Writer
from nav_wam_ros.evaluation.cache import AnyRecord, EpisodeCache, fingerprint
from nav_wam_ros.evaluation.drivers import Baseline, GatedPolicy, GateMode, View
from nav_wam_ros.evaluation.episode import Film, Watcher
from nav_wam_ros.evaluation.rates import Mean, Rate
from nav_wam_ros.evaluation.workers import map_unordered
from nav_wam_ros.policies import load_policy
from nav_wam_ros.policies.locate import locate_model
from nav_wam_ros.sim.world import Split

EPISODES_PER_SEED = 1_000_000

Loader = Callable[..., GatedPolicy]


@dataclass(frozen=True, kw_only=True)
class Options(ABC, Generic[AnyRecord]):
    """Everything but its seed that decides how an episode goes."""

    model: str
    split: Split = "test"
    driver: Literal["policy"] | Baseline = "policy"
    gate: GateMode = "wac"
    view: View = "all"
    device: str = "auto"
    runtime: str = "auto"
    assets: Path | None = None

    def __post_init__(self) -> None:
        if self.assets and not self.assets.is_dir():
            raise NavWamError(f"there is no asset folder at {self.assets.resolve()}")
        if isinstance(self.gate, float) and not (
            0.25 <= self.gate <= 1 and self.driver == "policy"
        ):
            raise NavWamError(f"a random --gate is for the policy, from 0.25 to 1, not {self.gate}")
        if self.view != "all" and self.driver != "policy":
            raise NavWamError(f"--view is for the policy: the {self.driver} driver has no camera")

    @abstractmethod
    def play(self, seed: int, who: GatedPolicy | Baseline, watch: Watcher | None) -> AnyRecord:
        """Run the episode of `seed`."""

    @abstractmethod
    def record(self, **fields: Any) -> AnyRecord:
        """A record from its saved `fields`."""

    @abstractmethod
    def report(self, records: Sequence[AnyRecord]) -> "Report[AnyRecord]":
        """The figures of `records`."""

    def failed(self, record: AnyRecord) -> bool:
        """Whether an episode went wrong, and so is worth a video."""
        return not record.success

    def open_cache(self) -> EpisodeCache[AnyRecord]:
        """The cache for these options and for the files as they are now."""
        model = locate_model(self.model) if self.driver == "policy" else None
        folders = [path for path in (model, self.assets) if path]
        return EpisodeCache(fingerprint(self, folders), self.record)


def episode_seeds(seed: int, episodes: int) -> range:
    """The seeds of a run's episodes. Runs with different seeds share none."""
    if not 1 <= episodes <= EPISODES_PER_SEED:
        raise NavWamError(f"episodes must be from 1 to {EPISODES_PER_SEED}, not {episodes}")
    return range(seed * EPISODES_PER_SEED, seed * EPISODES_PER_SEED + episodes)


def evaluate(
    options: Options[AnyRecord],
    seeds: Sequence[int],
    workers: int = 1,
    videos: Path | None = None,
    load: Loader = load_policy,
) -> Iterator[AnyRecord]:
    """A record for each seed, in any order. Each failed episode gets a video in `videos`."""
    store = options.open_cache()
    if videos:
        videos.mkdir(parents=True, exist_ok=True)
    remaining = []
    for seed in seeds:
        record = store.load(seed)
        if record and (
            not (videos and options.failed(record)) or _video(videos, store, record).exists()
        ):
            yield record
        else:
            remaining.append(seed)
    yield from map_unordered(partial(_run, options, videos, load), remaining, workers)


def _video(folder: Path, store: EpisodeCache[AnyRecord], record: AnyRecord) -> Path:
    return folder / f"episode-{record.seed}-{record.outcome}-{store.key[:8]}.mp4"


@cache
def _set_up(
    options: Options[Any], load: Loader
) -> tuple[GatedPolicy | Baseline, EpisodeCache[Any]]:
    """A worker keys its own results, since files may have changed since the run began."""
    store = options.open_cache()
    if options.driver != "policy":
        return options.driver, store
    return load(options.model, options.device, runtime=options.runtime), store


def _run(options: Options[AnyRecord], videos: Path | None, load: Loader, seed: int) -> AnyRecord:
    who, store = _set_up(options, load)
    if videos:
        draft = store.folder / f"{os.getpid()}.mp4"
        with Mp4Writer(draft) as video:
            record = options.play(seed, who, Film(video).add)
        if options.failed(record):
            shutil.move(draft, _video(videos, store, record))
        draft.unlink(missing_ok=True)
    else:
        record = options.play(seed, who, None)
    store.save(record)
    return record


@dataclass(frozen=True)
class Report(ABC, Generic[AnyRecord]):
    """The figures of some `records`."""

    records: Sequence[AnyRecord]

    @abstractmethod
    def own_figures(self) -> dict[str, Rate | Mean]:
        """The figures that only this task has, by their names in the JSON document."""

    @abstractmethod
    def groups(self) -> dict[str, dict[str, Rate]]:
        """Success in some parts of the episodes, by the way of parting them and the part."""

    @abstractmethod
    def table(self) -> list[str]:
        """A heading, and a line for each episode."""

    def figures(self) -> dict[str, Rate | Mean]:
        """The headline figures."""
        records = self.records
        return {
            "success_rate": Rate.of_trials([one.success for one in records]),
            "collision_rate": Rate.of_trials([one.outcome == "collision" for one in records]),
            **self.own_figures(),
            "policy_calls_per_tick": Rate.of_ticks(
                [one.plans for one in records], [one.answers for one in records]
            ),
        }

    def success_by(self, names: Iterable[str], part: Callable[[AnyRecord], str]) -> dict[str, Rate]:
        """The success rate of each of the parts that `names` lists."""
        return {
            name: Rate.of_trials([one.success for one in self.records if part(one) == name])
            for name in names
        }

    def document(self) -> dict[str, object]:
        """Everything, for JSON."""
        document: dict[str, object] = {"episodes": len(self.records)}
        for name, figure in self.figures().items():
            document |= figure.fields(name)
        document["outcomes"] = dict(Counter(record.outcome for record in self.records))
        for way, parts in self.groups().items():
            document[f"by_{way}"] = {
                name: {"episodes": rate.total, **rate.fields("success_rate")}
                for name, rate in parts.items()
            }
        return document | {"per_episode": [asdict(record) for record in self.records]}

    def __str__(self) -> str:
        parts = [part for parts in self.groups().values() for part in parts.items()]
        rows = {**{f"success, {name}": rate for name, rate in parts}, **self.figures()}
        figures = (f"{name.replace('_', ' '):<22} {figure}" for name, figure in rows.items())
        return "\n".join([*self.table(), "", *figures])
