"""From the text of launch arguments and parameter files to settings. No ROS is imported.

Values stay text until their setting's type is known, so an instruction such as `yes` or `123`
is never taken for anything else.
"""

import difflib
import fnmatch
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import yaml

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.settings import Settings

Group = TypeVar("Group", bound=Settings)

_BOOLEANS = {"true": True, "false": False}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number"}


def split_arguments(words: Iterable[str]) -> dict[str, str]:
    """The pairs of `name:=value` words. The last of a name counts."""
    pairs = {}
    for word in words:
        name, separator, value = word.partition(":=")
        if not (name and separator):
            raise NavWamError(f"an argument must be name:=value, not {word!r}")
        pairs[name] = value
    return pairs


def check_names(names: Iterable[str], known: Collection[str], kind: str = "argument") -> None:
    """Refuse a name that is not `known`: a mistyped `preview` must not drive a robot."""
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name, known, 1)
            hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"
            raise NavWamError(f"unknown {kind} {name!r}: {hint}")


def parse_settings(group: type[Group], texts: Mapping[str, str]) -> Group:
    """The settings of `group`, from those `texts` that name one of its fields."""
    given = (field for field in fields(group) if field.name in texts)
    return group(**{f.name: _parse(f.name, texts[f.name], type(f.default)) for f in given})


def _parse(name: str, text: str, kind: type) -> Any:
    try:
        if "\0" in text.encode().decode():
            raise UnicodeError
        return _BOOLEANS[text.lower()] if kind is bool else kind(text)
    except UnicodeError:
        raise NavWamError(f"{name} must be UTF-8 text, not {text!a}") from None
    except (KeyError, ValueError):
        raise NavWamError(f"{name} must be {_KINDS[kind]}, not {text!r}") from None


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
