import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from nav_wam_ros.core.geometry import compose
from nav_wam_ros.core.pinhole import Pinhole
from nav_wam_ros.core.projection import Projection, Strip, column_bearings
from nav_wam_ros.policies.rays import RAYS
from nav_wam_ros.policies.uninav.world_action.config import WorldActionConfig
from nav_wam_ros.policies.uninav.world_action.network import WorldAction
from nav_wam_ros.policies.uninav.world_action.pilot import Pilot
from nav_wam_ros.policies.uninav.world_action.reprojection import Scenery, reproject, strip_pixels

RADIUS, HEIGHT = 3.0, 1.0
PROJECTION, CAMERA = Projection(width=512), Pinhole(128, 96)


def round_room(pose, rays):
    """The colours along `rays` from `pose` in a painted round room, and horizontal distances."""
    flat = rays / np.hypot(rays[..., :1], rays[..., 1:2])
    way = compose(pose * (0, 0, 1), flat)[..., :2]
    along = way @ pose[:2]
    wall = np.sqrt(along**2 + RADIUS**2 - pose[:2] @ pose[:2]) - along
    distance = np.minimum(wall, HEIGHT / np.maximum(-flat[..., 2], 1e-6))
    points = np.dstack([pose[:2] + way * distance[..., None], flat[..., 2] * distance])
    return 0.5 + 0.5 * np.sin(3 * points), distance


def all_round(slopes, columns):
    bearing, slope = np.meshgrid(column_bearings(columns), slopes)
    return round_room(np.zeros(3), np.dstack([np.cos(bearing), np.sin(bearing), slope]))


STRIP = Strip((all_round(PROJECTION.row_slopes(), 512)[0] * 255).astype(np.uint8), PROJECTION)
DEPTH = all_round(np.tan(np.radians(38.75 - 2.5 * np.arange(40))), RAYS)[1]


@pytest.mark.parametrize(
    "pose", [(0, 0, 0), (0, 0, math.pi), (1.2, 0, 0), (0.8, 0.6, 0.9), (0.5, -0.9, -2.0)]
)
def test_reprojection_shows_what_a_camera_there_would_see(pose):
    scenery = Scenery(strip_pixels(STRIP, CAMERA), PROJECTION, torch.tensor(DEPTH).float(), HEIGHT)

    frames, _ = reproject(scenery, CAMERA, torch.tensor([pose]).float())

    truth, _ = round_room(np.array(pose, float), CAMERA.rays())
    assert np.abs(frames[0].permute(1, 2, 0).numpy() - truth).mean() < 0.02


@pytest.mark.parametrize("variant", ["fast", "full"])
def test_the_work_of_foresight_is_unmoved_by_later_ticks(variant):
    torch.manual_seed(0)
    pilot = Pilot(WorldAction(WorldActionConfig(variant=variant, wan_layers=1)).eval(), 1.0)
    ranges = torch.full((RAYS,), RADIUS)
    assert pilot.foresight(STRIP, DEPTH, HEIGHT) is None
    pilot.steer(ranges, ranges, np.array([2.0, 0.0, 0.0]), False, 0, False)
    work = pilot.foresight(STRIP, DEPTH, HEIGHT)
    frames = work()

    with ThreadPoolExecutor(1) as pool:
        later = pool.submit(work)
        pilot.advance()
        pilot.steer(ranges / 2, ranges, np.array([0.1, 0.0, 2.0]), False, 0, False)
        pilot.halt()

    assert (frames.shape, frames.dtype) == ((6, 96, 128, 3), np.uint8)
    np.testing.assert_array_equal(later.result(), frames)
    assert pilot.foresight(STRIP, DEPTH, HEIGHT) is None
