"""From text to settings. A value stays text until its setting's type is known."""

import difflib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import fields
from typing import Any

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.settings import Group

_BOOLEANS = {"true": True, "false": False}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number"}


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
