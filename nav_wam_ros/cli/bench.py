"""Time parts of the stack beside their baselines, in one run.

capture     from an X4's frame to four views (the default)
unitrack    the follower's ticks while it drives, and each of its networks
uninav      the same for driving to photos; with --profile paper, either at full size
tracking    the follower beside DETR with SigLIP
step        the follower through Python, on three sizes of panorama
predict     the same through the command line
hour        its ticks after an hour of frames, beside those after a minute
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
from pathlib import Path

from nav_wam_ros.cli import options
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.nodes.bench.network import private_host
from nav_wam_ros.nodes.environment import free_domain, isolated_environment
from nav_wam_ros.nodes.supervisor import require_ros
from nav_wam_ros.policies import check_installed, load_policy
from nav_wam_ros.policies.locate import Family, model_family

_POLICIES: tuple[Family, ...] = ("unitrack", "uninav")
_GRAPHS = ("ros", "faults", "wifi", "soak")
_NAMES = ("capture", *_POLICIES, "tracking", "step", "predict", "hour", "throughput", *_GRAPHS)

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
    parser.add_argument("--minutes", type=count, help="(default: 60 for hour, and 30 for soak)")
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
        "soak": {"goals": args.goals, "minutes": args.minutes or 30},
    }
    rows: Rows = []
    tables = []
    for name in names:
        if name in _GRAPHS:
            model = {} if name == "faults" else {"model": _model(args, "unitrack")}
            found = _run_graphs(name, keywords[name] | model)
        else:
            found = _time(name, args, args.repeats or 50)
        if found is None:
            return 1
        rows += found
        tables.append(_table(found))
    options.report(args, rows, "\n\n".join(tables))
    return 0


def _model(args: argparse.Namespace, family: Family) -> str:
    """Where both policies are timed, --model stands in for that of its own family."""
    both = {*_POLICIES} <= {*args.names}
    is_other = both and args.model and model_family(args.model) != family
    return f"{family}-edge" if is_other else options.model_for(args, family)


def _time(name: str, args: argparse.Namespace, repeats: int) -> Rows:
    if name == "capture":
        from nav_wam_ros.speed.capture import time_capture

        return time_capture(args.image, repeats)
    if name in _POLICIES and args.profile:
        check_installed("paper")
        from nav_wam_ros.speed.paper import time_paper

        return [time_paper(name, args.device, repeats)]

    check_installed("uninav")
    from nav_wam_ros.speed import detector, interfaces, throughput, ticks

    if name in _POLICIES:
        return ticks.time_ticks(name, _model(args, name), args.device, repeats)
    if name == "throughput":
        return throughput.time_throughput(args.device, repeats)
    if name == "hour":
        return interfaces.time_hour(
            _model(args, "unitrack"), args.device, repeats, args.minutes or 60
        )
    timers = {
        "tracking": detector.time_tracking,
        "step": interfaces.time_step,
        "predict": interfaces.time_predict,
    }
    return timers[name](_model(args, "unitrack"), args.device, repeats)


def _run_graphs(name: str, keywords: dict[str, object]) -> Rows | None:
    """None if the benchmark failed, which has then said why."""
    require_ros()
    if "model" in keywords:
        # The graphs have no network, so the backbones are downloaded here.
        load_policy(str(keywords["model"]))
    words = ("-m", "nav_wam_ros.nodes.bench", name, json.dumps(keywords))
    command = [*private_host(), sys.executable, *words]
    environment = isolated_environment(free_domain())
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as child:
        try:
            output = child.communicate()[0]
        except KeyboardInterrupt:
            child.wait()
            raise
    return None if child.returncode else list(json.loads(output.splitlines()[-1]))


def _cell(value: object) -> str:
    return f"{value:.{3 if abs(value) < 1 else 1}f}" if isinstance(value, float) else str(value)


def _table(rows: Rows) -> str:
    keys = [*dict.fromkeys(key for row in rows for key in row)]
    lines = [keys, *([_cell(row.get(key, "")) for key in keys] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    cells = (map(str.ljust, line, widths) for line in lines)
    return "\n".join("  ".join(line).rstrip() for line in cells)
