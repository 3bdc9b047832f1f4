"""Portraits, and the evidence that two are of one person."""

import math

import numpy as np
import pytest
import torch

from nav_wam_ros.core.geometry import wrap_angle
from nav_wam_ros.core.projection import Projection, Strip, column_bearings
from nav_wam_ros.policies.checkpoint import load_checkpoint
from nav_wam_ros.policies.locate import locate_model
from nav_wam_ros.policies.unitrack.config import UniTrackConfig
from nav_wam_ros.policies.unitrack.network import UniTrackNetwork
from nav_wam_ros.policies.unitrack.recogniser import COLUMNS, ROWS, portraits, sameness
from nav_wam_ros.sim.lineup import PEOPLE
from nav_wam_ros.training.recognising import _lineup

RED, BLUE = (200, 30, 30), (40, 90, 185)


def someone(bearing, distance, height, top, bottom):
    """A board in two colours, half a metre wide, before a grey wall."""
    projection = Projection(1024)
    heights = height + distance * projection.row_slopes()[:, None]
    across = np.abs(wrap_angle(column_bearings(1024) - bearing)) < math.atan(0.25 / distance)
    pixels = np.full((projection.height, 1024, 3), 120, np.uint8)
    pixels[across & (heights > 0.95) & (heights < 1.5)] = top
    pixels[across & (heights > 0.0) & (heights <= 0.95)] = bottom
    return Strip(pixels, projection), np.array([bearing]), np.array([distance]), height


@pytest.mark.parametrize("seed", range(8))
def test_a_portrait_is_the_same_from_anywhere_and_across_the_seam(seed):
    rng = np.random.default_rng(seed)
    bearing = rng.uniform(-math.pi, math.pi) if seed else math.pi
    (picture,) = portraits(*someone(bearing, rng.uniform(1.2, 5), rng.uniform(0.5, 1.5), RED, BLUE))
    assert (picture[9:14, 3 : COLUMNS - 3] == RED).all()
    assert (picture[18 : ROWS - 2, 3 : COLUMNS - 3] == BLUE).all()
    assert (picture[:, [0, -1]] == 120).all() and (picture[:5] == 120).all()


def test_what_shows_nothing_is_no_evidence():
    traits = torch.rand(5, 2, 16, generator=torch.Generator().manual_seed(0))
    assert not sameness(traits, torch.zeros(2, 16)).any()


@torch.no_grad()
def test_the_shipped_recogniser_knows_people_again_in_a_new_line_up():
    folder = locate_model("unitrack-edge")
    recogniser = load_checkpoint(folder, UniTrackConfig, UniTrackNetwork).recogniser
    torch.manual_seed(0)
    (pictures,) = torch.tensor(np.array(_lineup(None, 9000)["portraits"])).float()
    traits = recogniser(pictures.flatten(0, 1)).traits.unflatten(0, pictures.shape[:2])
    known, new = traits.chunk(2, dim=1)
    guesses = sameness(new[:, :, None], known.mean(1)).argmax(-1)
    assert (guesses == torch.arange(PEOPLE)[:, None]).float().mean() > 0.7
