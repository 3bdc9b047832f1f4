"""From recordings to a dataset, which appears only once it is whole."""

import hashlib
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np

from nav_wam_ros.camera.settings import CameraSettings
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.files import locked, read_json, write_json
from nav_wam_ros.core.plan import Task
from nav_wam_ros.data.cutting import Cutter, Developer
from nav_wam_ros.data.dataset import INDEX_FILE, write_clip, write_index
from nav_wam_ros.data.instructions import Instructions, Row
from nav_wam_ros.data.settings import ImportSettings
from nav_wam_ros.data.sources import find_routes, open_source

REPORT_FILE, SHEET_FILE = "report.json", "contact-sheet.jpg"


@dataclass
class RouteReport:
    """What became of one route. One that has an `error` gave no clips."""

    route: str
    kind: str = ""
    clips: int = 0
    frames: int = 0
    with_waypoints: int = 0
    with_instruction: int = 0
    dropped: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    error: str = ""


class Importer:
    """Makes `dataset` in a hidden folder inside it, where an interrupted import resumes."""

    def __init__(
        self,
        source: Path,
        dataset: Path,
        settings: ImportSettings,
        camera: CameraSettings,
        table: Instructions | None = None,
        overwrite: bool = False,
    ) -> None:
        self._dataset, self._settings, self._overwrite = dataset, settings, overwrite
        self._staging = dataset / ".importing"
        self._check_free()
        self.routes = find_routes(source)
        self._rows = table.assign([*self.routes]) if table else {}
        self._develop = Developer(camera, settings.hfov)
        self._options = asdict(settings) | asdict(camera)

    def run(self, advance: Callable[[int], object]) -> list[RouteReport]:
        """Import every route, and tell `advance` the frames of each clip."""
        names = {self._name(index, route): route for index, route in enumerate(self.routes)}
        with locked(self._staging):
            finished = {name for name in names if (self._staging / f"{name}.json").exists()}
            for file in self._staging.iterdir():
                if _route_of(file) not in finished:
                    file.unlink()
            reports = [self._import(name, route, advance) for name, route in names.items()]
            if kept := {name for name, one in zip(names, reports, strict=True) if one.clips}:
                self._publish(kept, reports)
            shutil.rmtree(self._staging)
        if not kept:
            with suppress(OSError):
                self._dataset.rmdir()
            others = f" (nor could {len(reports) - 1} more be imported)" * (len(reports) > 1)
            raise NavWamError(reports[0].error + others)
        return reports

    def _name(self, index: int, route: str) -> str:
        """What a route's files begin with. It changes with the recording and with the options."""
        path = self.routes[route]
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        digest = hashlib.sha256(repr((route, self._options, self._rows.get(route))).encode())
        for stat in (file.lstat() for file in files):
            digest.update(repr((stat.st_size, stat.st_mtime_ns)).encode())
        return f"{index:06}-{digest.hexdigest()[:6]}"

    def _import(self, name: str, route: str, advance: Callable[[int], object]) -> RouteReport:
        done = self._staging / f"{name}.json"
        if done.exists():
            return RouteReport(**read_json(done))
        try:
            report = self._cut(name, route, self._rows.get(route, []), advance)
        except (NavWamError, FileNotFoundError) as error:
            for file in self._staging.glob(f"{name}-*"):
                file.unlink()
            return RouteReport(route, error=str(error))
        write_json(done, asdict(report))
        return report

    def _cut(
        self, name: str, route: str, rows: list[Row], advance: Callable[[int], object]
    ) -> RouteReport:
        path = self.routes[route]
        with open_source(path, self._settings, self._develop.fit) as source:
            report = RouteReport(route, source.kind, notes=source.notes)
            for clip in Cutter(route, source, rows, self._develop, self._settings):
                write_clip(clip, self._staging / f"{name}-{report.clips:05}.npz")
                report.clips += 1
                report.frames += len(clip.frames)
                report.with_waypoints += int(np.isfinite(clip.waypoints).all((1, 2)).sum())
                report.with_instruction += len(clip.frames) * isinstance(clip.task, Task)
                advance(len(clip.frames))
        report.dropped = dict(+source.dropped)
        if not report.clips:
            losses = (f"{count} {reason}" for reason, count in report.dropped.items())
            causes = "; ".join(
                [*losses, *source.notes[-1:] * ("unreadable frames" in report.dropped)]
            )
            raise NavWamError(f"nothing of {path} can be kept: {causes or 'it has no frames'}")
        return report

    def _check_free(self) -> None:
        folder = self._dataset
        if (folder / INDEX_FILE).is_file():
            if not self._overwrite:
                raise NavWamError(f"{folder} is a dataset: name a new folder, or add --overwrite")
        elif folder.is_file() or (any(folder.glob("[!.]*")) and not self._staging.exists()):
            raise NavWamError(f"{folder} is not empty, and is not a dataset: name a new folder")

    def _publish(self, names: set[str], reports: list[RouteReport]) -> None:
        """Put the clips of `names` in the place of any others. This too can be resumed."""
        folder = self._dataset
        (folder / INDEX_FILE).unlink(missing_ok=True)
        for file in folder.glob("[!.]*.npz"):
            if _route_of(file) not in names:
                file.unlink()
        for file in self._staging.glob("*.npz"):
            file.replace(folder / file.name)
        write_json(folder / REPORT_FILE, [asdict(report) for report in reports])
        write_index(folder, {"imported": self._options})


def _route_of(file: Path) -> str:
    return "-".join(file.stem.split("-")[:2])
