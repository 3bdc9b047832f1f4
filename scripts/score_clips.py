"""Follow people through real clips: python scripts/score_clips.py CASES.jsonl [MODEL].

The cases are those of `nav-wam eval photos`. NAME_f160.jpg is frame 160 of NAME.webm, at 25 frames
a second. Each person who is labelled in frame 0 is followed from there, and checked at every label.
"""

import math
import sys
from collections import defaultdict
from pathlib import Path

from nav_wam_ros.camera.recording import Recording
from nav_wam_ros.core.geometry import wrap_angle
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.evaluation.cases import read_cases
from nav_wam_ros.policies import load_policy

labels = defaultdict(dict)
for case in read_cases(Path(sys.argv[1])):
    name, _, frame = case.image.stem.rpartition("_f")
    if case.bearing_deg is not None and (clip := case.image.with_name(f"{name}.webm")).exists():
        labels[clip, case.instruction][round(int(frame) / 25 / TICK)] = case

policy, verdicts = load_policy(*sys.argv[2:]), []
for (clip, instruction), cases in labels.items():
    if 0 not in cases:
        continue
    policy.reset(instruction=instruction)
    targets = [policy.step(panorama).target for panorama in Recording(clip)]
    for tick, case in cases.items():
        target = targets[tick]
        error = target and math.degrees(wrap_angle(target.bearing - math.radians(case.bearing_deg)))
        verdicts.append(error is not None and abs(error) <= case.tolerance_deg)
        print("right" if verdicts[-1] else "WRONG", case.image.name, instruction)
print(f"right at {sum(verdicts)} of {len(verdicts)} labelled frames")
