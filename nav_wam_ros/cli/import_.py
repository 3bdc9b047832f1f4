"""Make a dataset of recordings: episodes, ROS 1 and ROS 2 bags, GNM folders and videos.

SOURCE is one recording, or a folder with any number of them. Look at the contact sheet before you
train. If the command is interrupted, run it again to resume.

examples:
  nav-wam import episodes data/mine
  nav-wam import walk.mcap data/walk --camera-height 0.6 --instruction "follow the man in red"
  nav-wam import scand data/scand --hfov 80 --camera-height 0.7
"""

import argparse
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import numpy as np

from nav_wam_ros.camera.images import encode_jpeg, real_path
from nav_wam_ros.camera.settings import CameraSettings
from nav_wam_ros.cli import options
from nav_wam_ros.core.files import replacing
from nav_wam_ros.core.plan import TICK, Task
from nav_wam_ros.data.dataset import clip_files, read_clip
from nav_wam_ros.data.importer import REPORT_FILE, SHEET_FILE, Importer, RouteReport
from nav_wam_ros.data.instructions import Instructions
from nav_wam_ros.data.settings import ImportSettings
from nav_wam_ros.drawing.contact_sheet import Exhibit, draw_contact_sheet

_EXHIBITS, _LISTED = 12, 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.add_argument("source", metavar="SOURCE", help="a recording, or a folder of them")
    parser.add_argument("dataset", metavar="DATASET", help="the folder to write")
    parser.add_argument(
        "--instructions",
        metavar="TABLE",
        help="a CSV file with the column instruction, and any of route, start and end",
    )
    options.add_settings(parser, ImportSettings)
    parser.add_argument("--overwrite", action="store_true", help="replace an existing dataset")
    options.add_json_option(parser)
    mounting = parser.add_argument_group("mounting, which an episode's views already allow for")
    options.add_settings(mounting, CameraSettings)


def run(args: argparse.Namespace) -> int:
    """Import, draw the contact sheet, and say what was kept and dropped."""
    dataset = real_path(args.dataset)
    importer = Importer(
        real_path(args.source),
        dataset,
        options.settings_from(args, ImportSettings),
        options.settings_from(args, CameraSettings),
        Instructions(real_path(args.instructions)) if args.instructions else None,
        args.overwrite,
    )
    with options.progress(None, "frame") as bar:
        reports = importer.run(bar.update)
    with replacing(dataset / SHEET_FILE) as file:
        file.write_bytes(encode_jpeg(draw_contact_sheet(_exhibits(clip_files(dataset)))))
    document = {
        "dataset": str(dataset),
        "contact_sheet": str(dataset / SHEET_FILE),
        "clips": sum(report.clips for report in reports),
        "frames": sum(report.frames for report in reports),
        "routes": [asdict(report) for report in reports],
    }
    options.report(args, document, _summary(dataset, reports))
    return 0


def _exhibits(files: list[Path]) -> list[Exhibit]:
    """Frames from all over the dataset."""
    exhibits = []
    for place in (np.arange(_EXHIBITS) + 0.5) / _EXHIBITS * len(files):
        clip = read_clip(files[int(place)])
        frame = int(place % 1 * len(clip.frames))
        words = [clip.route, clip.task.instruction if isinstance(clip.task, Task) else ""]
        words += ["no waypoints"] * bool(np.isnan(clip.waypoints[frame]).all())
        caption = " | ".join(filter(None, words))
        exhibits.append(Exhibit(clip.strip(frame), clip.task, clip.waypoints[frame], caption))
    return exhibits


def _summary(dataset: Path, reports: list[RouteReport]) -> str:
    kept = [report for report in reports if report.clips]
    frames = sum(report.frames for report in kept)
    dropped = sum((Counter(report.dropped) for report in kept), Counter[str]())
    notes: dict[str, list[str]] = {}
    for report in kept:
        for note in report.notes:
            notes.setdefault(note, []).append(report.route)
    remarks = [f"skipped  {report.error}" for report in reports if report.error]
    for note, routes in notes.items():
        remarks.append(
            f"note     {routes[0] if len(routes) == 1 else f'{len(routes)} routes'}: {note}"
        )
    if len(remarks) > _LISTED:
        remarks[_LISTED:] = [f"         {len(remarks) - _LISTED} more are in {REPORT_FILE}"]
    lines = [
        f"kept     {len(kept)} of {len(reports)} routes, as {frames} frames "
        f"({frames * TICK / 60:.1f} min) in {sum(report.clips for report in kept)} clips",
        f"         {sum(report.with_waypoints for report in kept)} frames have waypoints, "
        f"and {sum(report.with_instruction for report in kept)} an instruction",
        *(f"dropped  {count} {reason}" for reason, count in dropped.items()),
        *remarks,
        f"look at  {dataset / SHEET_FILE}",
    ]
    return "\n".join(lines)
