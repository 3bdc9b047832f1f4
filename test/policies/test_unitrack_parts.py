import math

import numpy as np
import pytest
import torch

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import wrap_angle
from nav_wam_ros.core.plan import TICK, Task
from nav_wam_ros.core.projection import Projection, column_bearings, project
from nav_wam_ros.policies.encoder import band
from nav_wam_ros.policies.rays import RAYS, free_run
from nav_wam_ros.policies.unitrack.bystanders import Bystanders
from nav_wam_ros.policies.unitrack.colours import NAMES
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.control import Situation
from nav_wam_ros.policies.unitrack.description import description, means_nearest, worn_colours
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.policies.unitrack.panoramic import PanoramicEncoding, pool_frame
from nav_wam_ros.policies.unitrack.proposals import propose
from nav_wam_ros.policies.unitrack.reckoning import CONTEXT_MIRROR, Reckoning

TIMES = np.arange(1, 9)[:, None] * TICK


@pytest.mark.parametrize(("bearing", "elevation"), [(0, 0), (100, 30), (-170, -50)])
def test_the_band_keeps_a_marker_at_its_angles(bearing, elevation):
    panorama = np.zeros((720, 1440, 3), np.uint8)
    row, column = (90 - elevation) * 4, (180 - bearing) * 4
    panorama[row - 6 : row + 6, column - 6 : column + 6] = 255
    pixels = band(project(panorama, Projection()), 40, 140, 504)[..., 0].astype(float)
    row, column = ((np.indices(pixels.shape) + 0.5) * pixels).sum((1, 2)) / pixels.sum()
    assert (180 - column / 1.4, 40 - row / 1.4) == pytest.approx((bearing, elevation), abs=0.3)


def test_views_that_are_too_narrow_are_refused():
    strip = project(np.zeros((64, 128, 3), np.uint8), Projection(bottom=-0.5))
    with pytest.raises(NavWamError, match="from -60° to 40°"):
        band(strip, 40, 140, 504)


@pytest.mark.parametrize(("gap", "passes"), [(0.9, True), (0.5, False)])
def test_free_run_knows_which_doorways_fit(gap, passes):
    bearings = column_bearings(RAYS)
    to_wall = np.where(np.cos(bearings) > 0.3, 1.5 / np.cos(bearings), 6.0)
    ranges = np.where(np.abs(to_wall * np.sin(bearings)) < gap / 2, 6.0, to_wall)
    ahead = float(free_run(torch.tensor(ranges)[None])[0, RAYS // 2])
    assert ahead > 5.5 if passes else ahead == pytest.approx(1.5, abs=0.02)


@pytest.mark.parametrize("seed", range(10))
def test_a_mirrored_drive_gives_the_mirrored_context(seed):
    def drive(side):
        rng, reckoning = np.random.default_rng(seed), Reckoning(Task("follow"))
        for tick in range(9):
            reckoning.advance()
            seen = (side * rng.uniform(-3, 3), rng.uniform(1, 8))
            reckoning.sight(seen if rng.random() < 0.7 or not tick else None)
            people = np.full(RAYS, 6.0)
            people[40 + tick : 45 + tick] = 2.0 - 0.1 * tick
            reckoning.notice(people[::side])
            reckoning.adopt(TIMES * rng.uniform((0.5, -0.3, -0.5), (1, 0.3, 0.5)) * (1, side, side))
        return reckoning.context()

    np.testing.assert_allclose(drive(-1), drive(1) * CONTEXT_MIRROR, atol=1e-4)


def test_a_hidden_person_stays_put_while_the_robot_turns_left():
    reckoning = Reckoning(Task("follow"))
    reckoning.sight((0.0, 2.0))
    reckoning.adopt(np.minimum(TIMES, 1.0) * (0, 0, math.pi / 4))
    for _ in range(8):
        reckoning.advance()
        reckoning.sight(None)
    assert reckoning.target == pytest.approx((-math.pi / 4, 2.0), abs=0.1)
    assert reckoning.unseen == 8


def test_tokens_are_history_then_the_present_views_then_the_action():
    torch.manual_seed(0)
    encoding = PanoramicEncoding(UniTrackConfig())
    frames = torch.randn(1, 4, 2, 8, 387)
    tokens = encoding(frames)
    assert tokens.shape == (1, 3 * (1 + 4) + 1 + 16 + 1, 576)

    def changed(frame, sector):
        other = frames.clone()
        other[0, frame, :, sector] = 0
        return (encoding(other) != tokens).any(-1)[0].nonzero()[:, 0].tolist()

    # Sector 3 is just left of forward: in the front and left views, and at the front one's centre.
    assert changed(0, 3) == [1, 2]
    assert changed(3, 3) == [16, 18]


@pytest.mark.parametrize("embedded", [True, False])
def test_only_the_azimuth_embedding_tells_like_views_apart(embedded):
    encoding = PanoramicEncoding(UniTrackConfig(azimuth_embedding=embedded))
    tokens = encoding(torch.randn(387).expand(1, 4, 2, 8, -1))[0]
    assert torch.allclose(tokens[1], tokens[2], atol=1e-5) != embedded


@pytest.mark.parametrize("grounded", [True, False])
def test_without_the_grounding_input_no_part_is_told_where_the_target_is(grounded):
    torch.manual_seed(0)
    network = UniTrackNetwork(UniTrackConfig(grounding_input=grounded, history=0))
    rays, features, outputs = torch.rand(1, RAYS) + 2, torch.randn(1, 10, 36, 384), []
    for seen in ((1.0, 2.0), (-2.0, 3.0)):
        reckoning = Reckoning(Task("follow"))
        reckoning.sight(seen)
        situation = Situation(rays, rays, torch.from_numpy(reckoning.context())[None])
        tokens = network.encoding(pool_frame(features, situation, 2)[:, None])
        outputs.append((tokens, network.action(situation, None).waypoints))
    assert [torch.equal(*pair) for pair in zip(*outputs, strict=True)] == [not grounded] * 2


def test_someone_who_walks_close_by_keeps_the_robot_still_until_they_are_gone():
    others, still = Bystanders(), []
    for x in np.linspace(2.0, -2.0, 17):
        off = np.abs(wrap_angle(column_bearings(RAYS) - math.atan2(0.55, x)))
        gap = math.hypot(x, 0.55)
        others.notice(np.where(off < 0.25 / gap, gap, 6.0), np.zeros(3), None)
        still.append(others.brushing_past)
    assert np.flatnonzero(still).tolist() == [7, 8, 9, 10, 11]


@pytest.mark.parametrize("seed", range(5))
def test_each_figure_is_proposed_once_even_on_the_seam(seed):
    columns = (np.random.default_rng(seed).integers(-2, 3) + np.array([0, 60, 150])) % 288
    person = np.zeros((80, 288), np.float32)
    for column, height in zip(columns, (40, 30, 20), strict=True):
        person[20 : 20 + height, np.arange(column - 3, column + 4) % 288] = 0.9
    found = np.array([figure.bearing for figure in propose(person)])
    assert wrap_angle(found - column_bearings(288)[columns]) == pytest.approx([0] * 3, abs=0.02)


@pytest.mark.parametrize(
    ("instruction", "nearest"),
    [
        ("Follow me!", True),
        ("come with us", True),
        ("follow the nearest person", True),
        ("follow me, I have a red jacket", False),
        ("follow the nearest person in a hat", False),
        ("follow the man next to me", False),
    ],
)
def test_words_that_describe_nobody_mean_the_nearest(instruction, nearest):
    assert means_nearest(instruction) == nearest


def test_colours_go_with_their_garments():
    worn = worn_colours("Follow the man in the Light Blue shirt and gray trousers, by a red car")
    assert [(part, NAMES[names.argmax()]) for part, names in worn] == [
        (0, "light blue"),
        (1, "grey"),
    ]


@pytest.mark.parametrize(
    ("instruction", "words"),
    [
        ("Follow  the man\tin the RED top", "the man in the red top"),
        ("please stay with a woman in white", "a woman in white"),
        ("red jacket", "red jacket"),
    ],
)
def test_the_verb_is_left_out_of_the_description(instruction, words):
    assert description(instruction) == words
