"""The following benchmark: many seeded episodes, resumable, and their figures."""

import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Literal

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.drawing.mp4 import Mp4Writer
from nav_wam_ros.evaluation.cache import EpisodeCache, fingerprint
from nav_wam_ros.evaluation.drivers import Baseline, GatedPolicy, GateMode, open_driver
from nav_wam_ros.evaluation.episode import EpisodeRecord, Film, run_episode
from nav_wam_ros.evaluation.rates import Rate
from nav_wam_ros.evaluation.workers import map_unordered
from nav_wam_ros.policies import load_policy
from nav_wam_ros.policies.locate import locate_model
from nav_wam_ros.sim.follow import SECTORS, Setting, follow_episode
from nav_wam_ros.sim.world import Split

EPISODES_PER_SEED = 1_000_000

Loader = Callable[[str, str], GatedPolicy]


@dataclass(frozen=True)
class FollowOptions:
    """Everything but its seed that decides how an episode goes."""

    setting: Setting = "single"
    split: Split = "test"
    driver: Literal["policy"] | Baseline = "policy"
    gate: GateMode = "wac"
    model: str = "unitrack-edge"
    device: str = "auto"
    assets: Path | None = None

    def __post_init__(self) -> None:
        if self.assets and not self.assets.is_dir():
            raise NavWamError(f"there is no asset folder at {self.assets.resolve()}")

    def open_cache(self) -> EpisodeCache:
        """The cache for these options and for the files as they are now."""
        model = locate_model(self.model) if self.driver == "policy" else None
        return EpisodeCache(fingerprint(self, [path for path in (model, self.assets) if path]))


def episode_seeds(seed: int, episodes: int) -> range:
    """The seeds of a run's episodes. Runs with different seeds share none."""
    if not 1 <= episodes <= EPISODES_PER_SEED:
        raise NavWamError(f"episodes must be from 1 to {EPISODES_PER_SEED}, not {episodes}")
    return range(seed * EPISODES_PER_SEED, seed * EPISODES_PER_SEED + episodes)


def evaluate_follow(
    options: FollowOptions,
    seeds: Sequence[int],
    workers: int = 1,
    videos: Path | None = None,
    load: Loader = load_policy,
) -> Iterator[EpisodeRecord]:
    """A record for each seed, in any order. Each failed episode gets a video in `videos`."""
    store = options.open_cache()
    if videos:
        videos.mkdir(parents=True, exist_ok=True)
    remaining = []
    for seed in seeds:
        record = store.load(seed)
        if record and (record.success or not videos or _video(videos, store, record).exists()):
            yield record
        else:
            remaining.append(seed)
    yield from map_unordered(partial(_run, options, videos, load), remaining, workers)


def _video(folder: Path, store: EpisodeCache, record: EpisodeRecord) -> Path:
    return folder / f"episode-{record.seed}-{record.outcome}-{store.key[:8]}.mp4"


@cache
def _set_up(options: FollowOptions, load: Loader) -> tuple[GatedPolicy | Baseline, EpisodeCache]:
    """A worker keys its own results, since files may have changed since the run began."""
    store = options.open_cache()
    who = load(options.model, options.device) if options.driver == "policy" else options.driver
    return who, store


def _run(options: FollowOptions, videos: Path | None, load: Loader, seed: int) -> EpisodeRecord:
    who, store = _set_up(options, load)
    episode = follow_episode(seed, options.split, options.setting)
    draft = store.folder / f"{os.getpid()}.mp4"
    with open_driver(episode, who, options.gate, options.assets) as driver:
        if videos:
            with Mp4Writer(draft) as video:
                record = run_episode(episode, driver, Film(video).add)
            if not record.success:
                shutil.move(draft, _video(videos, store, record))
            draft.unlink(missing_ok=True)
        else:
            record = run_episode(episode, driver)
    store.save(record)
    return record


@dataclass(frozen=True)
class FollowReport:
    """The figures of some `records`."""

    records: Sequence[EpisodeRecord]

    def rates(self) -> dict[str, Rate]:
        """The headline rates, by their names in the JSON document."""
        records = self.records
        return {
            "success_rate": Rate.of_trials([one.success for one in records]),
            "collision_rate": Rate.of_trials([one.outcome == "collision" for one in records]),
            "tracking_rate": Rate.of_ticks(
                [one.tracked_ticks for one in records], [one.full_ticks for one in records]
            ),
            "policy_calls_per_tick": Rate.of_ticks(
                [one.plans for one in records], [one.answers for one in records]
            ),
        }

    def sectors(self) -> dict[str, Rate]:
        """Success by where the person stood at the start."""
        return {
            name: Rate.of_trials([one.success for one in self.records if one.start_sector == name])
            for name in SECTORS
        }

    def document(self) -> dict[str, object]:
        """Everything, for JSON."""
        document: dict[str, object] = {"episodes": len(self.records)}
        for name, rate in self.rates().items():
            document |= rate.fields(name)
        return document | {
            "outcomes": dict(Counter(record.outcome for record in self.records)),
            "by_start_sector": {
                name: {"episodes": rate.total, **rate.fields("success_rate")}
                for name, rate in self.sectors().items()
            },
            "per_episode": [asdict(record) for record in self.records],
        }

    def __str__(self) -> str:
        lines = [f"{'episode':>10}  {'start':<7} {'outcome':<10} ticks"]
        lines += [
            f"{one.seed:>10}  {one.start_sector:<7} {one.outcome:<10} {one.ticks:>5}"
            + (f"  gave up: {one.aborted}" if one.aborted else "")
            for one in self.records
        ]
        rows = {f"success from {name}": rate for name, rate in self.sectors().items()}
        rows |= {name.replace("_", " "): rate for name, rate in self.rates().items()}
        return "\n".join([*lines, "", *(f"{name:<22} {rate}" for name, rate in rows.items())])
