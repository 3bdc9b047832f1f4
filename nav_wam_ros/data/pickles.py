"""Pickles of numbers and NumPy arrays.

Not even NumPy's own unpickling runs, since crafted arguments make it treat bytes as pointers.
The names that NumPy writes lead to the stand-ins here, and every other name is refused.
"""

import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import Array

MAX_MEGABYTES = 100


class _Type:
    def __init__(self, code: str, *flags: bool) -> None:
        self.code = code

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.code = state[1] + self.code


class _Array:
    values: Any = None

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, shape, kind, fortran, data = state
        self.values = _values(data, kind, shape, "F" if fortran else "C")


def _values(data: Any, kind: _Type, shape: Any, order: Any, *axes: None) -> Any:
    if any(axes):
        raise ValueError("an array has its axes in a mixed order")
    if isinstance(data, list):  # An array of objects, as in some of GNM's own files.
        numbers = _numbers(data)
        return numbers.reshape(*shape, *numbers.shape[1:])
    if not re.fullmatch(r"[<>|=]?[biuf]\d", kind.code):
        return None
    data = data.encode("latin1") if isinstance(data, str) else data
    return np.frombuffer(data, kind.code).reshape(shape, order=order)


def _numbers(value: Any) -> Array:
    if isinstance(value, list | tuple):
        return np.array([_numbers(item) for item in value], float)
    value = value.values if isinstance(value, _Array) else value
    if not isinstance(value, int | float | np.ndarray):
        raise ValueError("it holds something other than numbers")
    return np.asarray(value, float)


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        # The functions are made anew, since a pickle can set the attributes of what it is given.
        known = {
            "numpy.dtype": lambda *parts: _Type(*parts),
            "numpy.ndarray": None,
            "numpy.core.multiarray._reconstruct": lambda *parts: _Array(),
            "numpy.core.multiarray.scalar": lambda kind, data: _values(data, kind, (), "C"),
            "numpy.core.numeric._frombuffer": lambda *parts: _values(*parts),
            "_codecs.encode": lambda text, encoding: text,
            "__builtin__.bytes": lambda: b"",
        }
        if (key := f"{module}.{name}".replace("numpy._core", "numpy.core")) not in known:
            raise ValueError(
                f"it asks for the code {module}.{name}, which was not run; "
                "a pickle may hold NumPy data and nothing else"
            )
        return known[key]


def read_arrays(path: Path, *names: str) -> list[Array]:
    """The arrays of these `names` in a pickled dictionary."""
    if path.stat().st_size > MAX_MEGABYTES * 1e6:
        raise NavWamError(f"{path} is too large: the limit is {MAX_MEGABYTES} MB")
    with path.open("rb") as file:
        try:
            found = _Unpickler(file, encoding="latin1").load()
            if not isinstance(found, dict) or not found.keys() >= set(names):
                raise ValueError(f"it is not a dictionary with {' and '.join(names)}")
            return [_numbers(found[name]) for name in names]
        except Exception as error:  # A damaged pickle raises errors of many types.
            raise NavWamError(f"cannot read {path}: {error}") from error
