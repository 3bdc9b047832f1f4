"""Time parts of the stack beside their baselines, in one run.

capture     from an X4's frame to four views (the default)
unitrack    the follower's ticks while it drives, and each of its networks
uninav      the same for driving to photos; with --profile paper, either at full size
tracking    the follower beside DETR with SigLIP
step        the follower through Python, on three sizes of panorama
predict     the same through the command line
throughput  simulating, encoding and training
ros         from a frame on a topic to cmd_vel
faults      from each fault to a zero command, beside its deadline
wifi        following in wall time, with the policy beyond a slow link that loses packets
soak        two robots on one server for a long time: their memory, and whose plans they get

The last four run whole graphs, with a stand-in robot, where no real one can hear them.

examples:
  nav-wam bench capture --image street.jpg --json
  nav-wam bench unitrack uninav tracking ros
  nav-wam bench --profile paper
  nav-wam bench faults
  nav-wam bench wifi --episodes 10
"""

import argparse
import json
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

from nav_wam_ros.cli import options
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.parsing import parse_settings
from nav_wam_ros.nodes.bench.network import private_host
from nav_wam_ros.nodes.environment import free_domain, isolated_environment
from nav_wam_ros.nodes.supervisor import require_ros
from nav_wam_ros.policies import check_installed
from nav_wam_ros.policies.locate import Family

_POLICIES: tuple[Family, ...] = ("unitrack", "uninav")
_GRAPHS = ("ros", "faults", "wifi", "soak")
_NAMES = ("capture", *_POLICIES, "tracking", "step", "predict", "throughput", *_GRAPHS)

Rows = list[dict[str, object]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    count, default = options.at_least(1), " (default: %(default)s)"
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(_NAMES)}")
    parser.add_argument("--profile", choices=("paper",), help="of the policies; alone, times both")
    parser.add_argument(
        "--device", default="auto", help="for all but the graphs: auto, cpu or cuda[:N]"
    )
    parser.add_argument("--image", type=Path, help="a 2:1 panorama to use in place of a drawn one")
    parser.add_argument("--repeats", type=count, help="of each row (default: 50, or 3 for faults)")
    parser.add_argument("--episodes", type=count, default=10, help="for wifi" + default)
    parser.add_argument("--seed", type=options.at_least(0), default=0, help="for wifi" + default)
    parser.add_argument("--goals", type=options.at_least(4), default=100, help="for soak" + default)
    parser.add_argument("--minutes", type=count, default=30, help="for soak" + default)
    parser.add_argument("--model", help="in place of the shipped one")
    options.add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    """Print a row for each thing that was timed."""
    if unknown := [name for name in args.names if name not in _NAMES]:
        raise NavWamError(f"there is no benchmark {unknown[0]!r}: choose from {', '.join(_NAMES)}")
    names = args.names or (_POLICIES if args.profile else _NAMES[:1])
    keywords: dict[str, dict[str, object]] = {
        "ros": {"repeats": args.repeats or 50},
        "faults": {"repeats": args.repeats or 3},
        "wifi": {"episodes": args.episodes, "seed": args.seed},
        "soak": {"goals": args.goals, "minutes": args.minutes},
    }
    rows: Rows = []
    tables = []
    for name in names:
        if name == "capture":
            from nav_wam_ros.speed.capture import HEADING, time_capture

            timed = time_capture(args.image, args.repeats or 50)
            rows += map(asdict, timed)
            tables.append("\n".join([HEADING, *map(str, timed)]))
            continue
        if name in _GRAPHS:
            model = {} if name == "faults" else {"model": options.model_for(args, "unitrack")}
            found = _run_graphs(name, json.dumps(keywords[name] | model))
        else:
            found = _time(name, args, args.repeats or 50)
        if found is None:
            return 1
        rows += found
        tables.append(_table(found))
    options.report(args, rows, "\n\n".join(tables))
    return 0


def _time(name: str, args: argparse.Namespace, repeats: int) -> Rows:
    check_installed("uninav")
    if name in _POLICIES and args.profile:
        return [_time_paper(name, args.device, repeats)]

    from nav_wam_ros.speed import detector, interfaces, throughput, ticks

    if name in _POLICIES:
        return ticks.time_ticks(name, options.model_for(args, name), args.device, repeats)
    if name == "throughput":
        return throughput.time_throughput(args.device, repeats)
    timers = {
        "tracking": detector.time_tracking,
        "step": interfaces.time_step,
        "predict": interfaces.time_predict,
    }
    return timers[name](options.model_for(args, "unitrack"), args.device, repeats)


def _time_paper(family: Family, device: str, repeats: int) -> dict[str, object]:
    from nav_wam_ros.policies.runtime import Runtime
    from nav_wam_ros.policies.uninav.world_action.config import WorldActionConfig
    from nav_wam_ros.policies.unitrack.config import UniTrackConfig
    from nav_wam_ros.speed import paper
    from nav_wam_ros.training.configs import profile_file, read_config

    texts, runtime = read_config(profile_file(family, "paper")), Runtime.choose(device)
    if family == "unitrack":
        return asdict(paper.time_follower(parse_settings(UniTrackConfig, texts), runtime, repeats))
    config = parse_settings(WorldActionConfig, texts)
    return asdict(paper.time_world_action(config, runtime, repeats))


def _run_graphs(name: str, keywords: str) -> Rows | None:
    """None if the benchmark failed, which has then said why."""
    require_ros()
    command = [*private_host(), sys.executable, "-m", "nav_wam_ros.nodes.bench", name, keywords]
    environment = isolated_environment(free_domain())
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as child:
        try:
            output = child.communicate()[0]
        except KeyboardInterrupt:
            child.wait()
            raise
    return None if child.returncode else list(json.loads(output.splitlines()[-1]))


def _table(rows: Rows) -> str:
    lines = [list(rows[0]), *([str(row.get(key, "")) for key in rows[0]] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    cells = (map(str.ljust, line, widths) for line in lines)
    return "\n".join("  ".join(line).rstrip() for line in cells)
