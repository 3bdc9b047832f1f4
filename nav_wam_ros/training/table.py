"""Rows of arrays that stay on disk, so that memory does not grow with the data."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from nav_wam_ros.core.files import replacing

Fields = Mapping[str, Any]
"""Arrays or CPU tensors of one length."""


def write_part(path: Path, fields: Fields) -> None:
    """Save `fields` as one part of a `Table`."""
    arrays = {name: np.asarray(value) for name, value in fields.items()}
    kinds = [(name, array.dtype, array.shape[1:]) for name, array in arrays.items()]
    rows = np.zeros(max(map(len, arrays.values()), default=0), kinds or float)
    for name, array in arrays.items():
        rows[name] = array
    with replacing(path) as file:
        np.save(file, rows)


@cache
def _shared(kind: np.dtype[Any]) -> np.dtype[Any]:
    return kind


class Table:
    """The rows of the .npy `files`, one after another. A plain array is the field `values`.

    Rows are read, not mapped, as mapped pages would count as the process's memory.
    """

    def __init__(self, files: Sequence[Path]) -> None:
        self._parts: list[tuple[Path, int, Any]] = []
        counts = [0]
        for file in files:
            array = np.load(file, mmap_mode="r")
            kind = (
                array.dtype.descr
                if array.dtype.names
                else [("values", array.dtype, array.shape[1:])]
            )
            self._parts.append((file, array.offset, _shared(np.dtype(kind))))
            counts.append(len(array))
        self.starts = np.cumsum(counts)
        """The first row of each part, and then the number of rows."""

    def __len__(self) -> int:
        return int(self.starts[-1])

    def parts(self, rows: Tensor) -> list[int]:
        """The part that holds each of `rows`."""
        return [*(self.starts.searchsorted(rows.numpy(), "right") - 1).tolist()]

    def read(self, rows: Tensor, *names: str) -> list[Tensor]:
        """The fields `names` of `rows`, in the shape of `rows`."""
        unique, places = rows.unique(return_inverse=True)
        columns = zip(*self._rows(unique, names), strict=True)
        return [torch.from_numpy(np.stack(column))[places] for column in columns]

    def column(self, name: str) -> Tensor:
        """One small field of every row."""
        files = (
            file
            for (file, *_), count in zip(self._parts, np.diff(self.starts), strict=True)
            if count
        )
        arrays = [np.array(np.load(file, mmap_mode="r")[name]) for file in files]
        return torch.from_numpy(np.concatenate(arrays or [np.zeros(0)]))

    def _rows(self, rows: Tensor, names: Sequence[str]) -> Iterator[list[Any]]:
        for row, part in zip(rows.tolist(), self.parts(rows), strict=True):
            file, start, kind = self._parts[part]
            with file.open("rb", buffering=0) as opened:
                fields = []
                for field, offset in (kind.fields[name] for name in names):
                    opened.seek(start + (row - self.starts[part]) * kind.itemsize + offset)
                    fields.append(np.frombuffer(opened.read(field.itemsize), field)[0])
            yield fields
