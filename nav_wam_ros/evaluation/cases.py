"""Labelled photographs, read from a file with one JSON object on each line."""

import json
from dataclasses import dataclass
from pathlib import Path

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import Task


@dataclass(frozen=True)
class Case:
    """The person who fits is within `tolerance_deg` of `bearing_deg` (left positive), if any."""

    image: Path
    instruction: str
    bearing_deg: float | None
    tolerance_deg: float | None


def read_cases(path: Path) -> list[Case]:
    """Every case of a UTF-8 file, checked. Its images are named relative to it."""
    path = path.expanduser().resolve()
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise NavWamError(f"{path} is not UTF-8 text: save it as UTF-8") from error
    cases = []
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                cases.append(_parse(line, path.parent))
        except NavWamError as error:
            raise NavWamError(f"{path}, line {number}: {error}") from error
    if not cases:
        raise NavWamError(f"{path} holds no cases")
    return cases


def _parse(line: str, folder: Path) -> Case:
    try:
        fields = json.loads(line)
    except json.JSONDecodeError as error:
        raise NavWamError(f"each line must be one JSON object: {error.msg}") from error
    if not isinstance(fields, dict):
        raise NavWamError(f"each line must be one JSON object, not a {type(fields).__name__}")
    for name in ("image", "instruction"):
        if not isinstance(fields.get(name), str):
            raise NavWamError(f'"{name}" must be text, not {json.dumps(fields.get(name))}')
    image = (folder / fields["image"]).resolve()
    if not image.is_file():
        raise NavWamError(f"there is no image at {image}")
    instruction = Task(fields["instruction"]).instruction
    if "bearing_deg" not in fields:
        raise NavWamError('"bearing_deg" is missing: give degrees, or null where nobody fits')
    if fields["bearing_deg"] is None:
        return Case(image, instruction, None, None)
    bearing = _degrees(fields, "bearing_deg", -360, 360)
    return Case(image, instruction, bearing, _degrees(fields, "tolerance_deg", 0, 180))


def _degrees(fields: dict[str, object], name: str, low: int, high: int) -> float:
    value = fields.get(name)
    if isinstance(value, bool) or not isinstance(value, int | float) or not low <= value <= high:
        raise NavWamError(
            f'"{name}" must be a number from {low} to {high}, not {json.dumps(value)}'
        )
    return float(value)
