"""Time the shipped policy on a recording: python scripts/time_ticks.py VIDEO INSTRUCTION."""

import resource
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from nav_wam_ros.camera.recording import Recording
from nav_wam_ros.core.plan import Task
from nav_wam_ros.core.projection import Projection, project
from nav_wam_ros.policies import load_policy

video, instruction = sys.argv[1:]
strips = [project(frame, Projection()) for frame in Recording(Path(video))]
policy = load_policy()
seconds = defaultdict(list)
for _ in range(3):
    policy.start(Task(instruction))
    horizon = 0
    for strip in strips:
        began = time.perf_counter()
        answer = policy.tick(strip, horizon)
        kind = "search" if not horizon else "replan" if answer.plan else "chunk kept"
        seconds[kind].append(time.perf_counter() - began)
        horizon = 0 if answer.target is None else 1 if answer.plan else horizon + 1

for kind, times in seconds.items():
    print(f"{kind}: median {1000 * median(times):.0f} ms over {len(times)} ticks")
tracking = seconds["replan"] + seconds["chunk kept"]
print(f"tracking: {len(tracking) / sum(tracking):.1f} Hz")
print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
