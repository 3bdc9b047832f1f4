"""The `nav-wam` command.

Each command is the module of its name in this package, with `add_arguments(parser)` and
`run(args) -> int`. Its docstring heads its help. Only the chosen one is imported.
"""

import argparse
import importlib
import sys
from collections.abc import Sequence
from keyword import iskeyword
from typing import Any, NoReturn

from nav_wam_ros.core.errors import NavWamError

COMMANDS = {
    "demo": "run one episode in the simulator and save a video",
    "doctor": "check the camera, ROS, the models and the robot",
    "up": "run a launch file's graph, on machines without ros2 launch",
    "predict": "plan from a panorama photo, image folder or video",
    "record": "save a goal photo, a route or a training episode from a running graph",
    "import": "make a dataset of episodes, bags, GNM folders or videos",
    "simulate": "record training episodes in the simulator",
    "train": "train or fine-tune a policy",
    "eval": "score a policy in the simulator or on photographs",
    "export": "write a policy's networks as ONNX",
    "bench": "time parts of the stack beside their baselines",
}

EXAMPLES = """examples:
  nav-wam demo
  nav-wam predict street.jpg --instruction "follow the man in the red top"
  nav-wam eval follow --episodes 20

nav-wam COMMAND --help lists a command's options."""

_POLICIES, _SIM = "pip install 'nav_wam_ros[policies]'", "pip install 'nav_wam_ros[sim]'"
_OPTIONAL_MODULES = {
    **dict.fromkeys(
        ("accelerate", "diffusers", "onnxruntime", "onnxscript", "tensorboard"), _POLICIES
    ),
    **dict.fromkeys(("safetensors", "sentencepiece", "torch", "transformers"), _POLICIES),
    **dict.fromkeys(("mujoco", "scipy"), _SIM),
    **dict.fromkeys(("charset_normalizer", "rosbags"), "pip install nav_wam_ros"),
    "py360convert": "pip install 'nav_wam_ros[bench]'",
    "rclpy": "source ROS 2, or use scripts/run",
}

INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    """Shows descriptions as they are written, and mistakes in one line."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"formatter_class": argparse.RawDescriptionHelpFormatter, **options})

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="nav-wam",
        description="Language-guided navigation from one 360° camera.",
        epilog=EXAMPLES,
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary)
        if name in argv[:1]:
            module = importlib.import_module(f"nav_wam_ros.cli.{name}{'_' * iskeyword(name)}")
            command.description = module.__doc__
            command.set_defaults(run_command=module.run)
            module.add_arguments(command)
    return parser.parse_args(argv or ["--help"])


def _fail(message: str, status: int = 1) -> int:
    print("nav-wam:", *message.splitlines(), file=sys.stderr)
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and give its exit status. Mistakes of the user's take one line on stderr."""
    try:
        args = _parse(sys.argv[1:] if argv is None else argv)
        return int(args.run_command(args))
    except (NavWamError, OSError) as error:
        return _fail(str(error))
    except ModuleNotFoundError as error:
        if error.name not in _OPTIONAL_MODULES:
            raise
        return _fail(f"this command needs {error.name}: {_OPTIONAL_MODULES[error.name]}")
    except KeyboardInterrupt:
        return _fail("interrupted", INTERRUPTED)
