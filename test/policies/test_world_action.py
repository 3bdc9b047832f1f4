import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from diffusers import WanTransformer3DModel

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import HORIZONS
from nav_wam_ros.policies.rays import MAX_RANGE, RAYS
from nav_wam_ros.policies.uninav.world_action.config import WorldActionConfig
from nav_wam_ros.policies.uninav.world_action.course import CONTEXT_MIRROR, Course, Surroundings
from nav_wam_ros.policies.uninav.world_action.flow import add_noise, flow_losses, integrate
from nav_wam_ros.policies.uninav.world_action.network import WorldAction, visual_state
from nav_wam_ros.policies.uninav.world_action.pilot import Pilot
from nav_wam_ros.policies.wac import discrepancy

SMALL = WorldActionConfig(
    wan_layers=2, wan_heads=2, control_width=8, state_width=16, frame_width=64, frame_height=32
)
OPEN = np.full(RAYS, MAX_RANGE)
FAR, NEAR = np.array([3.0, 1.0, 0.5]), np.array([0.1, -0.1, 2.0])


def build(**changes):
    torch.manual_seed(0)
    return WorldAction(replace(SMALL, **changes)).eval().requires_grad_(False)


def around(ranges, goal):
    row = Course(1.0, SMALL.history).see(ranges, OPEN, goal, False)
    return Surroundings(*(torch.from_numpy(part)[None] for part in row))


def test_with_only_video_tokens_it_is_the_stock_wan():
    network = build()
    denoiser = network.denoiser
    stock = WanTransformer3DModel.from_config(denoiser.wan.config).eval()
    stock.load_state_dict(denoiser.wan.state_dict())
    denoiser.text.normal_()
    video, sigma = torch.randn(2, *network.latent_shape), torch.tensor([0.3, 0.9])

    ours = denoiser({"video": video}, sigma, None).velocity["video"]

    torch.testing.assert_close(ours, stock(video, sigma * 1000, denoiser.text.repeat(2, 1, 1))[0])


def test_fast_plans_the_same_with_and_without_video_tokens():
    network = build(temperature=1.0)
    context = network.read_ranges(around(OPEN, FAR))

    without, with_video = network.sample(context, 3), network.sample(context, 3, video=True)

    assert without.video is None
    assert with_video.video.shape[1:] == network.latent_shape
    torch.testing.assert_close(without.waypoints, with_video.waypoints)
    torch.testing.assert_close(without.arrived, with_video.arrived)
    assert not torch.allclose(without.waypoints, network.sample(context, 4).waypoints)


@pytest.mark.parametrize("variant", ["fast", "full"])
def test_video_sees_the_waypoints_but_only_in_full_do_they_see_it(variant):
    network = build(variant=variant)
    context, sigma = network.read_ranges(around(OPEN, FAR)), torch.tensor([0.5])
    noisy = {"video": torch.randn(1, *network.latent_shape), "waypoints": torch.randn(1, 6, 3)}

    def moved(changed, watched):
        before, after = (
            network.denoiser(streams, sigma, context).velocity[watched]
            for streams in (noisy, noisy | {changed: noisy[changed] + 3})
        )
        return not torch.allclose(before, after, atol=1e-6)

    assert moved("waypoints", "video")
    assert moved("video", "waypoints") == (variant == "full")
    assert (network.sample(context).video is not None) == (variant == "full")


def test_losses_have_the_papers_weights_and_skip_what_a_sample_lacks():
    wanted = {"video": torch.zeros(2, 4, 3, 2, 2)} | dict.fromkeys(
        ("camera", "waypoints"), torch.zeros(2, 6, 3)
    )
    predicted = {name: (zeros + 2).requires_grad_() for name, zeros in wanted.items()}
    known = {"waypoints": torch.tensor([True, False]), "video": torch.tensor([False, True])}

    losses = flow_losses(predicted, wanted, known)
    sum(losses.values()).backward()

    values = {name: loss.item() for name, loss in losses.items()}
    assert values == pytest.approx({"video": 4.0, "camera": 0.04, "waypoints": 5 * 1.95})
    reached = {name: x.grad.flatten(1).any(1).tolist() for name, x in predicted.items()}
    assert reached == {"video": [False, True], "camera": [True, True], "waypoints": [True, False]}
    assert flow_losses(predicted, wanted, {"video": torch.zeros(2)})["video"] == 0


def test_noisy_streams_lead_back_along_their_velocity():
    clean, sigma = {"waypoints": torch.randn(3, 6, 3)}, torch.tensor([0.0, 0.4, 1.0])
    noisy, velocity = add_noise(clean, sigma)
    back = noisy["waypoints"] - sigma[:, None, None] * velocity["waypoints"]
    torch.testing.assert_close(back, clean["waypoints"])


@pytest.mark.parametrize(("spread", "steps"), [(0.0, 1), (0.0, 2), (0.5, 400)])
def test_the_sampler_carries_noise_to_a_gaussian(spread, steps):
    def velocity(state, sigma):
        variance = ((1 - sigma) * spread) ** 2 + sigma**2
        slope = (sigma - (1 - sigma) * spread**2) / variance
        return {"x": slope * (state["x"] - (1 - sigma) * 3.0) - 3.0}

    noise = torch.linspace(-2, 2, 9)
    found = integrate(velocity, {"x": noise}, steps)["x"]
    torch.testing.assert_close(found, 3.0 + spread * noise, atol=0.01, rtol=0)


@pytest.mark.parametrize("seed", range(5))
def test_the_mirror_of_a_context_is_that_of_the_mirrored_drive(seed):
    rng = np.random.default_rng(seed)
    goal, chunk = rng.normal(0, 2, 3), rng.uniform(0, 0.3, (6, 3)).cumsum(0)
    contexts = []
    for signs in ((1, 1, 1), (1, -1, -1)):
        course = Course(1.0, 3)
        course.motion.adopt(chunk * signs)
        for _ in range(3):
            course.motion.advance()
        contexts.append(course.see(OPEN, OPEN, goal * signs, False)[2])
    np.testing.assert_allclose(contexts[0] * CONTEXT_MIRROR, contexts[1], atol=1e-6)


def test_past_frames_are_turned_to_the_present_heading():
    course, ranges = Course(1.0, 3), np.linspace(1, 5, RAYS)
    course.see(ranges, OPEN, FAR, False)
    course.motion.pose = np.array([0.0, 0.0, math.pi / 2])
    # After a quarter turn to the left, what lay ahead lies to the right.
    frames, _, _ = course.see(np.roll(ranges, RAYS // 4), OPEN, FAR, False)
    np.testing.assert_array_equal(frames[1:], frames[:2])


def test_the_robot_settles_near_a_goal_and_a_wavering_estimate_does_not_undo_it():
    course, settled = Course(1.0, 3), []
    for gap, passing in ((0.4, False), (0.2, True), (0.2, False), (0.35, True), (0.6, False)):
        course.see(OPEN, OPEN, np.array([gap, 0.0, 0.0]), passing)
        settled.append(course.settled)
    assert settled == [False, False, True, True, False]


def test_wac_sees_a_turn_and_a_jump_of_the_goal():
    ranges = np.linspace(0.6, 5, RAYS)
    state = visual_state(around(ranges, FAR))
    assert float(state.norm()) == pytest.approx(1.0)
    for other in (around(np.roll(ranges, RAYS // 4), FAR), around(ranges, FAR * (1, -3, 1))):
        assert discrepancy(state, visual_state(other)) > 0.2


def test_a_chunk_is_kept_only_while_it_is_young_consistent_and_short_of_the_goal():
    def keeps(threshold, horizon, goal=FAR, trust=False, halt=False):
        pilot = Pilot(build(wac_thresholds=(threshold,) * HORIZONS), 1.0)
        assert pilot.steer(OPEN, OPEN, FAR, False, 1, trust).waypoints.shape == (6, 3)
        if halt:
            pilot.halt()
        pilot.advance()
        return pilot.steer(OPEN, OPEN, goal, False, horizon, trust).waypoints is None

    assert keeps(2.0, 1)
    assert keeps(0.0, 1, trust=True)
    assert not keeps(0.0, 1)
    assert not keeps(2.0, 0)
    assert not keeps(2.0, HORIZONS)
    assert not keeps(2.0, 1, halt=True)
    assert not keeps(2.0, 1, NEAR, trust=True)


@pytest.mark.parametrize("sure", [True, False])
def test_it_arrives_only_at_a_last_goal_and_there_it_never_drives(sure):
    network = build()
    network.denoiser.arrived[-1].bias.fill_(50 if sure else -50)
    far, through, there = (
        Pilot(network, 1.0).steer(OPEN, OPEN, goal, passing, 0, False)
        for goal, passing in ((FAR, False), (NEAR, True), (NEAR, False))
    )
    assert (far.arrived, through.arrived, there.arrived) == (False, False, sure)
    assert not there.waypoints[:, :2].any()
    assert there.waypoints[:, 2].any() != sure


def test_plans_do_not_depend_on_the_global_generator():
    network = build(temperature=1.0)
    plans = []
    for seed in (1, 2):
        torch.manual_seed(seed)
        plans.append(Pilot(network, 1.0).steer(OPEN, OPEN, FAR, False, 0, False).waypoints)
    np.testing.assert_array_equal(*plans)


@pytest.mark.parametrize(
    "change", [{"frame_width": 100}, {"variant": "slow"}, {"wac_thresholds": (0.1,)}]
)
def test_a_bad_config_names_its_field(change):
    with pytest.raises(NavWamError, match=next(iter(change))):
        WorldActionConfig(**change)
