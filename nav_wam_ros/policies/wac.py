"""World-Action Consistency: predict the states that a chunk should lead to, and check them."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nav_wam_ros.core.plan import HORIZONS


def discrepancy(predicted: Tensor, observed: Tensor) -> Tensor:
    """The cosine distance between unit states, over the last axis."""
    return 1 - (predicted * observed).sum(-1)


class Wac(nn.Module):
    """A causal transformer over: policy state, visual state, waypoint 1, query 1, waypoint 2, ...

    Every input is detached, so that its losses train nothing else.
    """

    def __init__(
        self, policy_state: int, visual_state: int, width: int, layers: int, waypoints: int
    ) -> None:
        super().__init__()
        self.policy = nn.Sequential(nn.LayerNorm(policy_state), nn.Linear(policy_state, width))
        self.visual = nn.Linear(visual_state, width)
        self.action = nn.Linear(3, width)
        self.slots = nn.Parameter(torch.randn(2 + 2 * HORIZONS, width) * 0.2)
        layer = nn.TransformerEncoderLayer(
            width, 4, 2 * width, 0.0, "gelu", batch_first=True, norm_first=True
        )
        self.transformer = nn.TransformerEncoder(layer, layers, enable_nested_tensor=False)
        self.change = nn.Linear(width, 2 * visual_state)
        self.inverse = nn.Sequential(
            nn.Linear(2 * visual_state, 2 * width), nn.GELU(), nn.Linear(2 * width, 3 * waypoints)
        )

    def forward(self, policy_state: Tensor, state: Tensor, waypoints: Tensor) -> Tensor:
        """The unit states (B, HORIZONS, Z) after each of the first normalised `waypoints`."""
        policy_state, state, waypoints = policy_state.detach(), state.detach(), waypoints.detach()
        state = state * state.shape[-1] ** 0.5
        actions = self.action(waypoints[:, :HORIZONS] * 4)
        steps = torch.stack([actions, torch.zeros_like(actions)], dim=2).flatten(1, 2)
        tokens = torch.cat(
            [self.policy(policy_state)[:, None], self.visual(state)[:, None], steps], 1
        )
        mask = nn.Transformer.generate_square_subsequent_mask(tokens.shape[1], tokens.device)
        queries = self.transformer(tokens + self.slots, mask, is_causal=True)[:, 3::2]
        keep, new = self.change(queries).chunk(2, dim=-1)
        return F.normalize(keep.sigmoid() * state[:, None] + new / 4, dim=-1)

    def reconstruct(self, state: Tensor, last: Tensor) -> Tensor:
        """The normalised chunk (B, K, 3) that leads from `state` to the longest horizon's."""
        pair = torch.cat([state.detach(), last], dim=-1) * state.shape[-1] ** 0.5
        chunk: Tensor = self.inverse(pair)
        return chunk.view(len(chunk), -1, 3)
