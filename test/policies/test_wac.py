import pytest
import torch
import torch.nn.functional as F

from nav_wam_ros.core.plan import HORIZONS, WAYPOINTS
from nav_wam_ros.policies.rays import RAYS
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.control import Situation
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.policies.unitrack.panoramic import pool_frame
from nav_wam_ros.policies.unitrack.reckoning import CONTEXT_MIRROR
from nav_wam_ros.policies.wac import Wac, discrepancy
from nav_wam_ros.training.futures import Futures, consistency_losses


def situation(batch=3):
    ranges, people = torch.rand(2, batch, RAYS) * 4 + 0.5
    return Situation(ranges, people, torch.randn(batch, len(CONTEXT_MIRROR)))


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("changed", range(WAYPOINTS))
def test_no_horizon_sees_a_later_waypoint(changed, training):
    torch.manual_seed(changed)
    wac = Wac(16, 10, 32, 2, 8).train(training)
    policy, state = torch.randn(2, 16), F.normalize(torch.randn(2, 10), dim=-1)
    chunk = torch.randn(2, WAYPOINTS, 3)
    other = chunk.clone()
    other[:, changed] += 1.0

    with torch.set_grad_enabled(training):
        moved = (wac(policy, state, chunk) - wac(policy, state, other)).abs().amax((0, 2))

    assert (moved > 0).tolist() == [horizon >= changed for horizon in range(HORIZONS)]


def test_no_wac_gradient_reaches_the_policy():
    torch.manual_seed(0)
    network = UniTrackNetwork(UniTrackConfig())
    scene = network.scene(torch.randn(3, 10, 36, 384), torch.ones(3))
    seen = situation()._replace(ranges=scene.ranges)
    action = network.action(seen, torch.randn(3, 576))
    states = network.visual_state(seen, None)[:, None].expand(-1, HORIZONS + 1, -1)
    futures = Futures(states, action.waypoints, torch.ones(3, HORIZONS, dtype=torch.bool))
    assert all(x.requires_grad for x in (states, action.state, action.waypoints))

    sum(
        consistency_losses(network.wac, action.state, futures, action.waypoints).values()
    ).backward()

    reached = {name for name, value in network.named_parameters() if value.grad is not None}
    assert reached == {name for name, _ in network.named_parameters() if name.startswith("wac.")}


def test_only_the_azimuth_state_sees_a_quarter_turn():
    torch.manual_seed(0)
    before = situation(1)
    before.context[0, :2] = torch.tensor([1.0, 0.0])
    context = before.context.clone()
    context[0, :2] = torch.tensor([0.0, -1.0])
    after = Situation(before.ranges.roll(RAYS // 4, 1), before.people.roll(RAYS // 4, 1), context)
    features = torch.randn(1, 10, 36, 384) + torch.randn(384)

    def moved(state):
        network = UniTrackNetwork(UniTrackConfig(wac_state=state))
        first = network.visual_state(before, pool_frame(features, before, 2))
        second = network.visual_state(after, pool_frame(features.roll(9, 2), after, 2))
        return float(discrepancy(first, second))

    assert moved("mean") < 1e-3
    assert moved("azimuth") > 0.3
