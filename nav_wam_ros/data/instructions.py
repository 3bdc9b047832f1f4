"""Tables that say which instruction goes with which part of which route."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from unicodedata import normalize

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import Task
from nav_wam_ros.data.text import read_text

_COLUMNS = ("route", "start", "end", "instruction")
_DELIMITERS = ",;\t|"
_TIME = re.compile(r"(?:(\d+):)??(?:(\d+):)?(\d+(?:\.\d*)?|\.\d+|\d\.?\d*E[+-]\d\d)\s*s?")


class Row(NamedTuple):
    """An `instruction` from `start` to `end`, in seconds since the first frame of `route`.

    A row with no `route` holds for every route.
    """

    line: int
    route: str
    start: float
    end: float
    instruction: str


class Instructions:
    """The `rows` of a CSV file with the column instruction, and any of route, start and end."""

    def __init__(self, path: Path) -> None:
        self._path = path.resolve()
        try:
            self.rows = list(_read_rows(read_text(path)))
        except (csv.Error, _TableError) as error:
            raise NavWamError(f"{self._path}: {error}") from error
        if not self.rows:
            raise NavWamError(f"{self._path} has no instructions under its header")

    def assign(self, routes: Sequence[str]) -> dict[str, list[Row]]:
        """The rows of each of `routes`. Every row must name one, and no two may overlap."""
        owners: dict[str, set[str]] = {}
        for route in routes:
            for name in _names(route):
                owners.setdefault(name, set()).add(route)
        rows: dict[str, list[Row]] = {route: [] for route in routes}
        for row in self.rows:
            named = next((owners[name] for name in _names(row.route) if name in owners), set())
            if row.route and len(named) != 1:
                known = sorted(named) or routes
                raise NavWamError(
                    f"{self._path}: line {row.line} names {row.route!r}, which is "
                    f"{'more than one' if named else 'none'} of the routes "
                    f"{', '.join(known[:10])}{', ...' * (len(known) > 10)}"
                )
            for route in named if row.route else routes:
                rows[route].append(row)
        for route, own in rows.items():
            for first, second in pairwise(sorted(own, key=lambda row: row.start)):
                if second.start < first.end:
                    raise NavWamError(
                        f"{self._path}: lines {first.line} and {second.line} overlap on {route}"
                    )
        return rows


class _TableError(ValueError):
    pass


def _names(route: str) -> list[str]:
    """The ways to name a route, most exact first: its path, its file, and that without a suffix."""
    path = PurePosixPath(normalize("NFKC", route).replace("\\", "/").casefold())
    # A spreadsheet drops the leading zeros of a name that is a number.
    return [str(path), path.name, path.stem, *[path.name.lstrip("0") or "0"] * path.name.isdigit()]


def _read_rows(text: str) -> Iterator[Row]:
    for delimiter in _DELIMITERS:
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        headers = ([_column(cell) for cell in cells] for cells in reader)
        if header := next((names for names in headers if "instruction" in names), None):
            break
    else:
        raise _TableError(f"no header row has the column instruction ({', '.join(_COLUMNS)})")
    if doubled := [name for name in _COLUMNS if header.count(name) > 1]:
        raise _TableError(f"there are two columns named {doubled[0]}")
    # Without a column that is only mistyped, an instruction would spread over everything.
    unknown = [name for name in header if name and name not in _COLUMNS]
    if unknown and not set(_COLUMNS) <= set(header):
        raise _TableError(
            f"the column {unknown[0]!r} is none of {', '.join(_COLUMNS)}; "
            "other columns are passed over only beside all four"
        )
    for cells in reader:
        cells = [" ".join(cell.split()) for cell in cells]
        if not any(cells) or [_column(cell) for cell in cells] == header:
            continue
        if any(cells[len(header) :]):
            raise _TableError(
                f"line {reader.line_num} has more cells than the header: "
                f"put quotes round text with a {delimiter!r}"
            )
        try:
            yield _row(reader.line_num, dict(zip(header, cells, strict=False)))
        except NavWamError as error:
            raise _TableError(f"line {reader.line_num}: {error}") from error


def _column(cell: str) -> str:
    """A header without its case and unit, as in "Start (s)"."""
    return re.sub(r"[ _]*[(\[]?(?<![a-z])(s|sec|seconds)[)\]]?$", "", cell.strip().casefold())


def _row(line: int, cells: dict[str, str]) -> Row:
    start, end = _seconds(cells.get("start"), 0.0), _seconds(cells.get("end"), math.inf)
    if start >= end:
        raise NavWamError(f"the start, {start:g} s, is not before the end, {end:g} s")
    instruction = Task(cells.get("instruction", "")).instruction
    return Row(line, cells.get("route", ""), start, end, instruction)


def _seconds(cell: str | None, default: float) -> float:
    if not cell:
        return default
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", cell):
        raise NavWamError(f"the comma in {cell} could mean thousands or decimals: leave it out")
    if not (time := _TIME.fullmatch(normalize("NFKC", cell).replace(",", "."))):
        raise NavWamError(f"{cell!r} is not a time: write seconds, as 75.5, or 1:15.5")
    hours, minutes, seconds = (float(part or 0) for part in time.groups())
    return 3600 * hours + 60 * minutes + seconds
