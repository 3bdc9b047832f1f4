"""The fast runtime gives the plans of the plain one."""

import copy
from dataclasses import replace

import pytest
import torch

from nav_wam_ros.policies.layers import RingBlock
from nav_wam_ros.policies.runtime import Runtime
from nav_wam_ros.policies.uninav.world_action.config import WorldActionConfig
from nav_wam_ros.policies.uninav.world_action.network import WorldAction
from nav_wam_ros.policies.uninav.world_action.transformer import Context

GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=GPU)])
@torch.no_grad()
def test_attention_to_the_constant_prompt_is_folded_exactly(device):
    torch.manual_seed(0)
    plain = WorldAction(WorldActionConfig(temperature=1.0)).to(device).eval()
    plain.denoiser.text.normal_()
    fast = copy.deepcopy(plain)
    fast.prepare(replace(Runtime.choose(device, "fp32"), engine="graphs"))
    for seed in range(3):
        context = Context(*torch.randn(2, 1, 3, 1, 3, 64, device=device))
        got, wanted = (one.sample(context, seed).waypoints for one in (fast, plain))
        torch.testing.assert_close(got, wanted, atol=1e-4, rtol=0)


@torch.no_grad()
def test_blocks_in_bfloat16_give_nearly_the_same_plan():
    torch.manual_seed(0)
    network, context = (
        WorldAction(WorldActionConfig()).eval(),
        Context(*torch.randn(2, 1, 3, 1, 3, 64)),
    )
    exact = network.sample(context).waypoints
    network.denoiser.cast(torch.bfloat16)
    network.denoiser.fold()
    assert 0 < (network.sample(context).waypoints - exact).abs().max() < 0.03


@GPU
@torch.no_grad()
def test_a_replay_follows_its_inputs_and_keeps_earlier_outputs():
    block = RingBlock(8).cuda()
    replay = replace(Runtime.choose("cuda"), engine="graphs").replayed(block)
    inputs = [torch.randn(count, 12, 8).cuda() for count in (1, 1, 2, 1)]
    torch.testing.assert_close([*map(replay, inputs)], [*map(block, inputs)])
