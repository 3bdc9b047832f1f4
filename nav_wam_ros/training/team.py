"""The processes that share a job: one, or all that `accelerate launch` or `torchrun` starts."""

import os
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import TypeVar

import torch
from accelerate import PartialState
from accelerate.utils import reduce
from torch import Tensor
from tqdm import tqdm

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.policies.runtime import Runtime

Job = TypeVar("Job")

_PATIENCE = timedelta(days=2)
"""How long a process waits for the others, whose shares of rendering or encoding may be slower."""
_BUCKET = 1 << 26


class Team:
    """Every process must see the same files, and make the same calls in the same order."""

    def __init__(self, device: str = "auto", precision: str = "auto") -> None:
        on_cpu = device == "cpu" or not torch.cuda.is_available()
        self._state = PartialState(cpu=on_cpu, timeout=_PATIENCE)
        self.rank: int = self._state.process_index
        self.size: int = self._state.num_processes
        self.leads = self.rank == 0
        if self.size != int(os.environ.get("WORLD_SIZE", self.size)):
            raise NavWamError("WORLD_SIZE is set, but no launcher started this process")
        if self.size > 1 and not on_cpu:
            if ":" in device:
                raise NavWamError(
                    f"each process takes a GPU of its own: leave out --device {device}"
                )
            device = str(self._state.device)
        self.runtime = Runtime.choose(device, precision)

    def own(self, jobs: Sequence[Job]) -> Sequence[Job]:
        """This process's share of `jobs`."""
        return jobs[self.rank :: self.size]

    def share(self, title: str, jobs: Sequence[Job], work: Callable[[Job], object]) -> None:
        """Do each of `jobs` in one of the processes, and wait until all are done."""
        for job in tqdm(self.own(jobs), title, mininterval=2.0, disable=not (self.leads and jobs)):
            work(job)
        self.meet()

    def meet(self) -> None:
        """Wait for the other processes."""
        self._state.wait_for_everyone()

    def average(self, values: Tensor) -> None:
        """Replace the flat `values` by their mean over the processes."""
        for bucket in values.split(_BUCKET) if self.size > 1 else ():
            bucket.copy_(reduce(bucket, "sum") / self.size)

    def part(self) -> None:
        """Leave the other processes, once all are done."""
        if self.size > 1:
            self.meet()
            self._state.destroy_process_group()
