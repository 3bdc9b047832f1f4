"""The one training loop: AdamW on a cosine schedule, over any number of processes, resumable."""

import math
import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from nav_wam_ros.core.files import replacing
from nav_wam_ros.training.recipe import Recipe
from nav_wam_ros.training.table import Fields, Table, write_part
from nav_wam_ros.training.team import Team

Losses = dict[str, Tensor]
Groups = Sequence[tuple[nn.Module, float]]
"""Modules, each with its peak learning rate."""
Job = TypeVar("Job")

STATE_FOLDER, LOG_FOLDER = "training", "tensorboard"

_SAVE_INTERVAL = 30.0
_SAVE_SHARE = 0.05
"""A large model is saved less often, so that saving takes at most this share of the time."""


class Trainer:
    """Runs the stages of one run, whose state is in `work`. All that is done stays done."""

    def __init__(self, output: Path, recipe: Recipe, team: Team) -> None:
        self.work, self._logs = output / STATE_FOLDER, output / LOG_FOLDER
        self.team, self._recipe = team, recipe
        self.batch_size = recipe.passes * recipe.micro_batch * team.size
        """Samples in a step of all the processes together."""
        self.last_losses: dict[str, float] = {}
        """The total loss on the last step of each stage."""

    def seed(self, *purpose: object) -> None:
        """Seed torch for `purpose`, alike in whichever process does it."""
        torch.manual_seed(zlib.crc32(repr((self._recipe.seed, *purpose)).encode()))

    def steps_for(self, samples: int, steps: int) -> int:
        """The steps that draw the recipe's epochs of `samples`, or `steps` if it names none."""
        return math.ceil(self._recipe.epochs * samples / self.batch_size) or steps

    def economise(self, layers: Iterable[nn.Module]) -> None:
        """If the recipe asks, keep no activations inside `layers`, and work them out again."""
        for layer in layers if self._recipe.checkpointing else ():
            layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)

    def table(self, name: str, jobs: Sequence[Job], make: Callable[[Job], Fields]) -> Table:
        """The rows that `make` gives for each of `jobs`. The processes share those not yet made."""
        files = [self.work / name / f"{index}.npy" for index in range(len(jobs))]

        def work(index: int) -> None:
            if not files[index].exists():
                self.seed(name, index)
                with torch.no_grad():
                    write_part(files[index], make(jobs[index]))

        self.team.share(name, range(len(jobs)), work)
        return Table(files)

    def fit(
        self,
        stage: str,
        groups: Groups,
        losses: Callable[[], Losses],
        steps: int,
        prepare: Callable[[int], object] = lambda step: None,
    ) -> None:
        """Minimise the sum of `losses`, which draws a batch. `prepare` comes before each step.

        A step averages the passes of all processes. Each pass has a seed of its own, so the weights
        depend neither on how the passes are spread, nor on whether the run was interrupted.
        """
        modules = nn.ModuleList(module for module, _ in groups)
        weights = [{"params": module.parameters()} for module in modules]
        optimiser = torch.optim.AdamW(weights, weight_decay=0.01, fused=True)
        file, first = self.work / f"{stage}.pt", 0
        if file.exists():
            state = torch.load(file, "cpu", weights_only=True)
            modules.load_state_dict(state["weights"])
            first, self.last_losses[stage] = state["step"], state["loss"]
            if first < steps:
                optimiser.load_state_dict(state["optimiser"])
            del state
        self.team.meet()
        if first >= steps:
            return

        gradients, due = _flat_gradients(modules), monotonic() + _SAVE_INTERVAL
        with _Progress(self._logs / stage, first, steps, self.team.leads) as progress:
            for step in range(first, steps):
                prepare(step)
                share = min(
                    (step + 1) / min(100, steps), (1 + math.cos(math.pi * step / steps)) / 2
                )
                for group, (_, rate) in zip(optimiser.param_groups, groups, strict=True):
                    group["lr"] = rate * share
                modules.train()
                parts = self._accumulate(stage, step, losses, gradients)
                modules.eval()
                for module in modules:
                    # Each is clipped alone, so that no module's loss scales another's step.
                    nn.utils.clip_grad_norm_(module.parameters(), 1.0, error_if_nonfinite=True)
                optimiser.step()
                progress.note(step, parts)
                loss = self.last_losses[stage] = sum(parts.values())
                if self.team.leads and ((now := monotonic()) > due or step + 1 == steps):
                    progress.flush()
                    state = {"weights": modules.state_dict(), "step": step + 1, "loss": loss}
                    state["optimiser"] = optimiser.state_dict() if step + 1 < steps else None
                    with replacing(file) as temporary:
                        torch.save(state, temporary)
                    due = now + max(_SAVE_INTERVAL, (monotonic() - now) / _SAVE_SHARE)
        modules.zero_grad()

    def _accumulate(
        self, stage: str, step: int, losses: Callable[[], Losses], gradients: Tensor
    ) -> dict[str, float]:
        """Leave the mean gradient of one step in `gradients`, and give its mean losses."""
        passes, values = self._recipe.passes, []
        gradients.zero_()
        for index in self.team.own(range(passes * self.team.size)):
            self.seed(stage, step, index)
            parts = losses()
            shares = torch.stack([part.float() for part in parts.values()]) / passes
            torch.autograd.backward(shares.sum())
            values.append(shares.detach())
        means = torch.stack(values).sum(0)
        self.team.average(gradients)
        self.team.average(means)
        return dict(zip(parts, means.tolist(), strict=True))

    def log_figures(self, *stages: dict[str, float]) -> None:
        """Show the figures from before and after training in TensorBoard."""
        with SummaryWriter(str(self._logs / "figures"), purge_step=0) as writer:
            for step, figures in enumerate(stages):
                for name, value in figures.items():
                    writer.add_scalar(f"figures/{name}", value, step)


def _flat_gradients(module: nn.Module) -> Tensor:
    """One tensor, of which the gradient of each weight in `module` becomes a part."""
    weights = [weight for weight in module.parameters() if weight.requires_grad]
    sizes = [weight.numel() for weight in weights]
    flat = weights[0].new_zeros(sum(sizes))
    for weight, part in zip(weights, flat.split(sizes), strict=True):
        weight.grad = part.view_as(weight)
    return flat


class _Progress:
    """A stage's bar and its TensorBoard log, where they are `shown`."""

    def __init__(self, folder: Path, first: int, steps: int, shown: bool) -> None:
        self._stage = folder.name
        self._means: dict[str, float] = {}
        self._bar = tqdm(
            None, self._stage, steps, initial=first, mininterval=2.0, disable=not shown
        )
        self._writer = SummaryWriter(str(folder), purge_step=first) if shown else None

    def __enter__(self) -> "_Progress":
        return self

    def __exit__(self, *exception: object) -> None:
        self._bar.close()
        if self._writer:
            self._writer.close()

    def note(self, step: int, losses: dict[str, float]) -> None:
        if self._writer:
            for name, loss in losses.items():
                self._means[name] = 0.98 * self._means.get(name, loss) + 0.02 * loss
                self._writer.add_scalar(f"{self._stage}/{name}", loss, step)
            self._bar.set_postfix(self._means, refresh=False)
            self._bar.update()

    def flush(self) -> None:
        if self._writer:
            self._writer.flush()
