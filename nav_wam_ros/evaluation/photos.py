"""Finding the described person in real photographs, and refusing where nobody fits."""

import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Literal, Protocol

from nav_wam_ros.camera.images import read_panorama
from nav_wam_ros.core.geometry import wrap_angle
from nav_wam_ros.core.plan import Plan
from nav_wam_ros.core.projection import Pixels
from nav_wam_ros.evaluation.cases import Case
from nav_wam_ros.evaluation.rates import Rate
from nav_wam_ros.evaluation.stepping import first_sighting

Verdict = Literal["found", "wrong", "missed", "refused", "false_alarm"]


class StepPolicy(Protocol):
    """A policy as Python users see it."""

    def reset(self, *, instruction: str, distance: float, camera_height: float) -> None:
        """Forget the past and take up `instruction`."""

    def step(self, panorama: Pixels, /) -> Plan:
        """The plan for the next panorama."""


@dataclass(frozen=True)
class PhotoRecord:
    """One case and the policy's answer. Angles are in degrees, left positive.

    `turn_deg` is the heading of the last waypoint. The plan `turns_towards` a person who was found
    if that heading leaves at most half of their bearing, or is within the tolerance of it.
    """

    image: str
    instruction: str
    verdict: Verdict
    bearing_deg: float | None
    tolerance_deg: float | None
    predicted_deg: float | None
    confidence: float | None
    turn_deg: float
    turns_towards: bool | None
    seconds: float


def _apart(first: float, second: float) -> float:
    """The angle between two directions, all in degrees."""
    return abs(math.degrees(wrap_angle(math.radians(first - second))))


def score_case(
    policy: StepPolicy, case: Case, distance: float, camera_height: float
) -> PhotoRecord:
    """Ask `policy` about one case. The time includes reading the instruction, but not the file."""
    panorama = read_panorama(case.image)
    began = time.perf_counter()
    policy.reset(instruction=case.instruction, distance=distance, camera_height=camera_height)
    plan = first_sighting(lambda: policy.step(panorama))
    seconds = time.perf_counter() - began
    predicted = math.degrees(plan.target.bearing) if plan.target else None
    turn = math.degrees(plan.waypoints[-1, 2])
    bearing, tolerance = case.bearing_deg, case.tolerance_deg
    verdict: Verdict
    towards = None
    if bearing is None or tolerance is None:
        verdict = "refused" if predicted is None else "false_alarm"
    elif predicted is None:
        verdict = "missed"
    elif _apart(predicted, bearing) <= tolerance:
        verdict = "found"
        towards = _apart(turn, bearing) <= max(tolerance, _apart(0.0, bearing) / 2)
    else:
        verdict = "wrong"
    return PhotoRecord(
        image=case.image.name,
        instruction=case.instruction,
        verdict=verdict,
        bearing_deg=bearing,
        tolerance_deg=tolerance,
        predicted_deg=predicted,
        confidence=float(plan.target.confidence) if plan.target else None,
        turn_deg=turn,
        turns_towards=towards,
        seconds=seconds,
    )


@dataclass(frozen=True)
class PhotoReport:
    """The figures of some `records`."""

    records: Sequence[PhotoRecord]

    def rates(self) -> dict[str, Rate]:
        """Found among the present, refused among the absent, and turning among the found."""
        present = [one.verdict == "found" for one in self.records if one.bearing_deg is not None]
        absent = [one.verdict == "refused" for one in self.records if one.bearing_deg is None]
        turns = [one.turns_towards for one in self.records if one.turns_towards is not None]
        return {
            "found_rate": Rate.of_trials(present),
            "refused_rate": Rate.of_trials(absent),
            "turns_towards_rate": Rate.of_trials(turns),
        }

    @property
    def seconds_per_case(self) -> float:
        """The mean time that the policy took."""
        return fmean(record.seconds for record in self.records)

    def document(self) -> dict[str, object]:
        """Everything, for JSON."""
        document: dict[str, object] = {"cases": len(self.records)}
        for name, rate in self.rates().items():
            document |= rate.fields(name)
        rows = [asdict(record) for record in self.records]
        return document | {"seconds_per_case": self.seconds_per_case, "per_case": rows}

    def __str__(self) -> str:
        lines = [f"{'verdict':<11} {'label':>6} {'seen':>6} {'turn':>6}  case"]
        for one in self.records:
            angles = (one.bearing_deg, one.predicted_deg, one.turn_deg)
            cells = " ".join(f"{'-':>6}" if angle is None else f"{angle:5.0f}°" for angle in angles)
            lines.append(f"{one.verdict:<11} {cells}  {one.image}: {one.instruction}")
        lines.append("")
        lines += [f"{name.replace('_', ' '):<19} {rate}" for name, rate in self.rates().items()]
        return "\n".join([*lines, f"{'seconds per case':<19} {self.seconds_per_case:5.2f}"])
