"""From the text of launch arguments and parameter files to settings. No ROS is imported.

Values stay text until their setting's type is known, so an instruction such as `yes` or `123`
is never taken for anything else.
"""

import fnmatch
import sys
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from nav_wam_ros.core.errors import NavWamError


def split_arguments(words: Iterable[str]) -> dict[str, str]:
    """The pairs of `name:=value` words. The last of a name counts."""
    pairs = {}
    for word in words:
        name, separator, value = word.partition(":=")
        if not (name and separator):
            raise NavWamError(f"an argument must be name:=value, not {word!r}")
        pairs[name] = value
    return pairs


def parameter_rule(name: str, value: object) -> str:
    """The word after `-p` that gives a node exactly `value`."""
    if isinstance(value, str):
        quoted = yaml.safe_dump(value, default_style='"', width=sys.maxsize)
        return f"{name}:={quoted.strip()}"
    return f"{name}:={str(value).lower()}"


def read_parameter_file(path: Path, nodes: Collection[str]) -> dict[str, str]:
    """The parameters that a ROS parameter file gives any of `nodes`, which are full names."""
    try:
        document = yaml.load(path.read_bytes(), yaml.BaseLoader)
    except OSError as error:
        raise NavWamError(f"cannot read params_file {path}: {error.strerror}") from error
    except yaml.YAMLError as error:
        raise NavWamError(f"{path} is not YAML: {' '.join(str(error).split())}") from error
    sections = [
        parameters
        for pattern, parameters in _sections(document, "")
        if any(_matches(node, pattern) for node in nodes)
    ]
    if not sections:
        raise NavWamError(f"{path} has no ros__parameters for /** or for {', '.join(nodes)}")
    texts = {name: value for section in sections for name, value in section.items()}
    for name, value in texts.items():
        if not isinstance(value, str):
            raise NavWamError(f"{name} in {path} must be a single value, not {value}")
    return texts


def _sections(tree: object, prefix: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, branch in tree.items() if isinstance(tree, dict) else ():
        if key != "ros__parameters":
            yield from _sections(branch, f"{prefix}/{key.strip('/')}")
        elif isinstance(branch, dict):
            yield prefix, branch


def _matches(node: str, pattern: str) -> bool:
    """`/**` stands for any number of name parts, including none."""
    return any(fnmatch.fnmatchcase(node, pattern.replace("/**", parts)) for parts in ("/*", ""))
