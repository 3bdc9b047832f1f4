"""The folder of a training run, which is resumed but never replaced."""

import json
import zlib
from dataclasses import asdict
from pathlib import Path

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.files import read_json, replacing
from nav_wam_ros.core.settings import Settings
from nav_wam_ros.data.dataset import clip_files
from nav_wam_ros.policies.locate import CONFIG_FILE

VALIDATION_EVERY = 16


def begin_run(
    datasets: list[Path], output: Path, config: Settings, recipe: Settings, **more: object
) -> tuple[list[Path], Path]:
    """The clips of `datasets`, and the folder in `output` for the state of training."""
    files = [file for dataset in datasets for file in clip_files(dataset)]
    if not files:
        raise NavWamError(f"there are no clips in {', '.join(str(d.resolve()) for d in datasets)}")
    work = output / "training"
    names = zlib.crc32(" ".join(file.name for file in files).encode())
    _claim(output, work / "run.json", {**asdict(config), **asdict(recipe), "clips": names, **more})
    return files, work


def _claim(output: Path, record: Path, run: dict[str, object]) -> None:
    """Refuse `output` unless it is new, or holds this very run unfinished."""
    text = json.dumps(run, indent=2)
    if (output / CONFIG_FILE).exists():
        raise NavWamError(f"{output.resolve()} already holds a checkpoint: choose another --output")
    if record.exists():
        begun = read_json(record)
        if changed := [
            name for name, value in json.loads(text).items() if begun.get(name) != value
        ]:
            raise NavWamError(
                f"the run in {output.resolve()} was begun with other {', '.join(changed)}: "
                "repeat its command, or choose another --output"
            )
    elif output.exists() and any(output.iterdir()):
        raise NavWamError(f"{output.resolve()} is not empty: choose another --output")
    else:
        with replacing(record) as file:
            file.write_text(text)
