"""Time the follower through the Python API and the command line, beside the runtime `eager`."""

import copy
import subprocess
import sys
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

from nav_wam_ros.camera.images import encode_jpeg
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import HORIZONS, TICK, Task
from nav_wam_ros.core.projection import project, shrink
from nav_wam_ros.evaluation.drivers import PROJECTION
from nav_wam_ros.policies import load_policy
from nav_wam_ros.speed.footage import film_walk
from nav_wam_ros.speed.timing import Row, Stopwatch, megabytes, row

_RUNTIMES = ("auto", "eager")
_WIDTHS = (1024, 2880, 5760)
"""Of the simulator's panoramas, and of an X4's in webcam mode and in its videos."""
_WALK = round(30 / TICK)


def time_step(model: str, device: str, ticks: int) -> list[Row]:
    """`step`, which replans on every panorama, for each size."""
    footage, watch = film_walk(ticks + 1), Stopwatch()
    policies = {name: load_policy(model, device, runtime=name) for name in _RUNTIMES}
    for width in _WIDTHS:
        for policy in policies.values():
            policy.start(Task(footage.instruction, camera_height=footage.camera_height))
        for index, small in enumerate(footage.panoramas):
            panorama = shrink(small, width, width // 2)
            for name, policy in policies.items():
                with watch.lap(f"{name} {width}" if index else "search"):
                    policy.step(panorama)
    return [
        row(f"step_{width}", *(watch.seconds[f"{name} {width}"] for name in _RUNTIMES))
        for width in _WIDTHS
    ]


def time_predict(model: str, device: str, ticks: int) -> list[Row]:
    """The whole of `nav-wam predict`, for one photo and for a folder of `ticks` frames."""
    footage, watch = film_walk(ticks), Stopwatch()
    words = ["--instruction", footage.instruction, "--camera-height", str(footage.camera_height)]
    words += ["--model", model, "--device", device, "--overwrite"]
    with TemporaryDirectory() as folder:
        frames = Path(folder, "frames")
        frames.mkdir()
        for index, panorama in enumerate(footage.panoramas):
            (frames / f"{index}.jpg").write_bytes(encode_jpeg(shrink(panorama, 2880, 1440)))
        inputs = {"photo": (frames / "0.jpg", "plan.jpg"), "frames": (frames, "plan.mp4")}
        # The first run may have to export the model.
        for lap in ("first", *inputs):
            source, output = inputs.get(lap, inputs["photo"])
            for runtime in _RUNTIMES:
                with watch.lap(f"{runtime} {lap}"):
                    saved = str(Path(folder, output))
                    run_command("predict", str(source), *words, "--runtime", runtime, "-o", saved)
    return [
        row(f"predict_{lap}", *(watch.seconds[f"{name} {lap}"] for name in _RUNTIMES))
        for lap in inputs
    ]


def time_hour(model: str, device: str, ticks: int, minutes: int) -> list[Row]:
    """Two followers see one walk, to and fro. They take turns after `minutes`, and after one."""
    footage, watch, memory = film_walk(_WALK), Stopwatch(), {}
    strips = [project(panorama, PROJECTION) for panorama in footage.panoramas]
    strips += strips[::-1]
    young = load_policy(model, device)
    policies = {"old": copy.copy(young), "young": young}
    # Whole rounds, so that the two are then at the same place.
    rounds = {"young": 1, "old": max(round(minutes * 60 / TICK / len(strips)), 1)}
    for name, count in rounds.items():
        policies[name].start(Task(footage.instruction, camera_height=footage.camera_height))
        for index in tqdm(range(count * len(strips)), name, disable=None):
            policies[name].tick(strips[index % len(strips)], index % HORIZONS)
        memory[name] = megabytes()
    held = []
    for strip in islice(cycle(strips), ticks):
        for name, policy in policies.items():
            with watch.lap(name):
                held.append(policy.tick(strip, 0).target is not None)
    more = {"held": sum(held) / len(held), "grown_mb": memory["old"] - memory["young"]}
    return [row("hour", *watch.seconds.values(), memory_mb=memory["old"], **more)]


def run_command(*words: str) -> None:
    """Run `nav-wam` as users do."""
    command = [sys.executable, "-m", "nav_wam_ros.cli", *words]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise NavWamError(f"nav-wam {words[0]} failed: {done.stderr.strip()[-300:]}")
