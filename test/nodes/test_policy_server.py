"""What the inference node makes of goals and images."""

import math
import time

import numpy as np
import pytest

pytest.importorskip("nav_wam_ros.action", reason="ROS 2 or the built package is absent")

from fake_inference import load
from nav_wam_ros.srv import Tick
from red_policy import red_panorama

from nav_wam_ros.camera.photos import PANORAMA_WIDTH, encode_photo
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.plan import PhotoTask, Task
from nav_wam_ros.core.projection import Projection, project
from nav_wam_ros.nodes import messages
from nav_wam_ros.nodes.foresight import ForesightPainter
from nav_wam_ros.nodes.handover import PART_BYTES, prepare_message
from nav_wam_ros.nodes.models import Models
from nav_wam_ros.nodes.policy_server import LEASE, PolicyServer

PHOTO = PhotoTask((encode_photo(red_panorama(0)),))


class Rig:
    def __init__(self):
        self.time, self.policies, self.complaints, self.broken = 0.0, {}, [], False
        models, painter = Models(self.load, "red", "unitrack"), ForesightPainter(self.complain)
        self.server = PolicyServer(models, painter, lambda: self.time)

    def load(self, name):
        if self.broken:
            raise MemoryError("no room")
        return self.policies.setdefault(name, load(name, "cpu"))

    def complain(self, words):
        self.complaints.append(words)

    def prepare(self, task, client="robot", goal=1):
        """The sizes of the parts that it took."""
        received, sizes = 0, []
        while True:
            request = prepare_message(task, received)
            request.client, request.goal = client, goal
            sizes.append(sum(len(photo.data) for photo in request.photos))
            response = self.server.prepare(request)
            if response.ready:
                return sizes
            received = response.received
            time.sleep(0.001)

    def tick(self, client="robot", goal=1, width=256, foresight=False):
        views = messages.views_message(project(red_panorama(90), Projection(256)))
        views.width = width
        request = Tick.Request(client=client, goal=goal, views=views, foresight=foresight)
        return self.server.answer(request)


def test_a_server_is_not_taken_from_the_robot_that_is_using_it():
    rig = Rig()
    rig.prepare(Task("for the robot"))
    answer = messages.read_answer(rig.tick())
    assert answer.plan.waypoints[-1, 2] == pytest.approx(math.pi / 2, abs=0.03)
    with pytest.raises(NavWamError, match="serving another robot"):
        rig.prepare(PHOTO, "simulator")
    rig.tick()
    policy = rig.policies["red"]
    assert (policy.task.instruction, len(policy.horizons)) == ("for the robot", 2)
    assert list(rig.policies) == ["red"]

    rig.time += LEASE
    rig.prepare(PHOTO, "simulator")
    rig.time += LEASE
    with pytest.raises(NavWamError, match="has served another robot"):
        rig.tick()


def test_views_that_contradict_their_projection_are_refused():
    rig = Rig()
    rig.prepare(Task("follow"))
    with pytest.raises(NavWamError, match="their projection is 512x"):
        rig.tick(width=512)


def test_a_route_arrives_whole_in_small_parts():
    rng = np.random.default_rng(0)
    noise = encode_photo(
        rng.integers(0, 2, (PANORAMA_WIDTH // 2, PANORAMA_WIDTH, 3), np.uint8) * 255
    )
    photos = [rng.bytes(size) for size in rng.integers(1, 400_000, 30)]
    rig, task = Rig(), PhotoTask((*photos, noise), 0.7, 0.3)
    assert max(rig.prepare(task)) <= PART_BYTES
    rig.tick()
    assert rig.policies["uninav-edge"].task == task
    with pytest.raises(NavWamError, match="at most 1000000 bytes"):
        rig.prepare(PhotoTask((bytes(PART_BYTES + 1),)), goal=2)


def test_a_model_that_cannot_be_loaded_ends_only_that_goal():
    rig = Rig()
    rig.broken = True
    with pytest.raises(NavWamError, match="cannot load uninav-edge: no room"):
        rig.prepare(PHOTO)
    rig.prepare(Task("follow"), goal=2)
    assert rig.tick(goal=2).target.found
    rig.broken = False
    rig.prepare(PHOTO, goal=3)
    assert rig.tick(goal=3).target.is_place


def test_foresight_starts_after_the_answer_and_its_failure_costs_no_plan():
    rig, calls = Rig(), []
    rig.prepare(PHOTO)
    rig.policies["uninav-edge"].foresight = lambda: calls.append(1) or (lambda: 1 / 0)
    rig.tick()
    rig.server.after_answer()
    rig.tick(foresight=True)
    assert not calls
    rig.server.after_answer()
    assert calls
    while not rig.complaints:
        response = rig.tick()
        assert response.replanned and not response.foresight.count
    assert "ZeroDivisionError" in rig.complaints[0]
