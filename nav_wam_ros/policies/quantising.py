"""Changes that leave a transformer's results as they are, and let it bear 8-bit activations."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class _RowScaled(nn.Module):
    """A linear layer that scales each token to one range, so that no loud one drowns the rest."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.linear = linear

    def forward(self, tokens: Tensor) -> Tensor:
        scale = tokens.amax(-1, keepdim=True).clamp(min=0.2)
        scaled = F.linear(tokens * (1 / scale), self.linear.weight) * scale
        return scaled if self.linear.bias is None else scaled + self.linear.bias


def _linears(module: nn.Module) -> list[tuple[str, nn.Linear]]:
    return [(name, part) for name, part in module.named_modules() if isinstance(part, nn.Linear)]


@torch.no_grad()
def balance(layer: nn.Module) -> None:
    """Even out the inputs of the linear parts of one `layer` of DINO.

    Half of each norm's gain, in logs, moves into the weights that read it.
    """
    attention, mlp = (layer.get_submodule(name) for name in ("attention", "mlp"))
    for name, block in (("norm1", attention), ("norm2", mlp)):
        weight, bias = (layer.get_parameter(f"{name}.{part}") for part in ("weight", "bias"))
        gain = (weight.abs() + bias.abs() / 3).clamp(min=1e-3).sqrt()
        weight.div_(gain)
        bias.div_(gain)
        for _, linear in _linears(block)[:-1]:
            linear.weight *= gain
    name, last = _linears(mlp)[-1]
    setattr(mlp, name, _RowScaled(last).train(mlp.training))
