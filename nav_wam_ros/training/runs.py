"""The folder of a training run, which is resumed, and replaced only when that is asked for."""

import json
import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from math import isfinite
from pathlib import Path

from torch import nn

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.files import locked, read_json, write_json
from nav_wam_ros.core.settings import Settings
from nav_wam_ros.policies.checkpoint import Network, save_checkpoint
from nav_wam_ros.policies.locate import CONFIG_FILE, WEIGHTS_FILE
from nav_wam_ros.training.catalogue import Entry
from nav_wam_ros.training.recipe import Recipe
from nav_wam_ros.training.team import Team
from nav_wam_ros.training.trainer import LOG_FOLDER, STATE_FOLDER, Trainer

Figures = dict[str, float]

REPORT_FILE, _RECORD = "report.json", "run.json"


def checksum(network: nn.Module) -> int:
    """What tells the weights that a run starts from."""
    total = 0
    for weight in network.parameters():
        total = zlib.crc32(weight.detach().cpu().numpy().data, total)
    return total


@dataclass(frozen=True)
class Run:
    """Where a run writes, and who does the work."""

    output: Path
    team: Team
    overwrite: bool = False

    @contextmanager
    def begin(
        self, entries: Sequence[Entry], config: Settings, recipe: Recipe, **more: object
    ) -> Iterator[Trainer]:
        """The trainer of this run. It is known by its clips, its settings and `more`."""
        trainer = Trainer(self.output, recipe, self.team)
        clips = repr([(one.file.name, one.file.stat().st_size, *one[1:]) for one in entries])
        record = asdict(config) | asdict(recipe) | {"clips": zlib.crc32(clips.encode()), **more}
        # Any number of processes may go on with a run, if their passes add up to the same.
        record["batch_size"] = trainer.batch_size
        del record["checkpointing"]
        with ExitStack() as stack:
            if self.team.leads:
                self._check_free()
                stack.enter_context(locked(self.output))
                self._claim(json.loads(json.dumps(record)))
            self.team.meet()
            yield trainer

    def finish(
        self, trainer: Trainer, network: Network, before: Figures, after: Figures, **more: object
    ) -> dict[str, object] | None:
        """Write the checkpoint and give the run's report, in the leading process alone."""
        self.team.part()
        if not self.team.leads:
            return None
        before, after = ({k: v for k, v in one.items() if isfinite(v)} for one in (before, after))
        trainer.log_figures(before, after)
        figures = {"before": before, "after": after} if before else after
        thresholds = asdict(network.config)["wac_thresholds"]
        ending = {"wac_thresholds": thresholds, "last_losses": trainer.last_losses}
        write_json(self.output / REPORT_FILE, report := {**more, **figures, **ending})
        save_checkpoint(network, self.output)
        return {"checkpoint": str(self.output.resolve()), **report}

    def _check_free(self) -> None:
        output = self.output.resolve()
        if (output / CONFIG_FILE).exists() and (output / WEIGHTS_FILE).exists():
            if not self.overwrite:
                raise NavWamError(
                    f"{output} already holds a checkpoint: "
                    "choose another --output, or add --overwrite"
                )
        elif not (output / STATE_FOLDER / _RECORD).exists():
            files = (path for path in output.rglob("[!.]*") if path != output / STATE_FOLDER)
            if output.is_file() or any(files):
                raise NavWamError(f"{output} is not empty: choose another --output")

    def _claim(self, record: dict[str, object]) -> None:
        """Go on with this very run, or begin it."""
        work = self.output / STATE_FOLDER
        # A run that failed before it did anything, as for a missing backbone, binds nobody.
        if any(path.is_file() and path.name != _RECORD for path in work.rglob("*")):
            begun = read_json(work / _RECORD) if (work / _RECORD).exists() else {}
            changed = [name for name, value in record.items() if begun.get(name) != value]
            if not changed:
                return
            if not self.overwrite:
                raise NavWamError(
                    f"the run in {self.output} was begun with other {', '.join(changed)}: "
                    "repeat its command, choose another --output, or add --overwrite"
                )
            # Until it is replaced, this record fits no run, so half-deleted state is never resumed.
            write_json(work / _RECORD, {})
            shutil.rmtree(self.output / LOG_FOLDER, ignore_errors=True)
            for path in set(work.iterdir()) - {work / _RECORD}:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        write_json(work / _RECORD, record)
