"""What the inference node makes of robots, goals and images."""

import io
import math
import threading
import time

import numpy as np
import pytest

pytest.importorskip("nav_wam_ros.action", reason="ROS 2 or the built package is absent")

from fake_inference import load
from nav_wam_ros.msg import Query
from nav_wam_ros.srv import Prepare
from PIL import Image
from red_policy import red_panorama

from nav_wam_ros.camera.photos import PANORAMA_WIDTH, encode_photo
from nav_wam_ros.core.plan import TICK, PhotoTask, Task
from nav_wam_ros.core.projection import Projection, project
from nav_wam_ros.nodes import messages
from nav_wam_ros.nodes.handover import PART_BYTES, PROTOCOL, prepare_message
from nav_wam_ros.nodes.models import Models
from nav_wam_ros.nodes.policy_server import LEASE, MEMORY, PolicyServer
from nav_wam_ros.nodes.session import Session

PHOTO, PERSON = PhotoTask((encode_photo(red_panorama(0)),)), Task("follow")


class Topic(list):
    publish = list.append

    def get_subscription_count(self):
        return 1


class Server:
    def __init__(self, max_robots=2):
        self.time, self.complaints, self.broken, self.topics = 0.0, [], False, {}
        self.models = Models(self.load, "red", "unitrack")
        self.logic = PolicyServer(self.models, max_robots, self.open, self.close, lambda: self.time)

    def load(self, name):
        if self.broken:
            raise MemoryError("no room")
        return load(name, "cpu")

    def open(self, topic):
        self.topics[topic] = Topic()
        return Session(self.topics[topic], lambda: None, self.complaints.append)

    def close(self, session):
        self.topics = {name: one for name, one in self.topics.items() if one is not session.replies}


class Robot:
    def __init__(self, server, name="robot", bearing=90):
        self.server, self.name, self.topic = server, name, f"/{name}/inference/replies"
        self.views = messages.views_message(project(red_panorama(bearing), Projection(256)))
        self.goal = self.number = self.job = 0
        self.sizes = []

    @property
    def policy(self):
        return self.server.logic.sessions[self.name]._job.policy

    def prepare(self, task=None, **fields):
        """Hand over a new goal, and give the last response."""
        self.goal, self.number, received = self.goal + 1, 0, 0
        own = {"protocol": PROTOCOL, "client": self.name, "replies": self.topic, "goal": self.goal}
        while True:
            request = prepare_message(task, received) if task else Prepare.Request(idle=True)
            for name, value in (own | fields).items():
                setattr(request, name, value)
            self.sizes.append(sum(len(photo.data) for photo in request.photos))
            response = self.server.logic.prepare(request)
            self.job, received = response.job, response.received
            if response.ready or response.error or not task:
                return response
            time.sleep(0.001)

    def ask(self, **fields):
        self.number += 1
        own = {"client": self.name, "job": self.job, "number": self.number, "views": self.views}
        self.server.logic.ask(Query(**own | {"time": 1e6 + self.number * TICK} | fields))

    def replies(self):
        """All that come, once the server has nothing more to do."""
        while self.server.logic.sessions[self.name].busy_for:
            time.sleep(0.001)
            self.server.logic.collect()
        topic = self.server.topics[self.topic]
        return [topic.pop(0) for _ in range(len(topic))]

    def tick(self, **fields):
        self.ask(**fields)
        (reply,) = self.replies()
        return reply


@pytest.fixture
def robot():
    return Robot(Server())


def test_each_robot_has_its_own_policy_and_hears_only_its_own_plans(robot):
    other = Robot(robot.server, "other", -90)
    robot.prepare(Task("for the robot")), other.prepare(Task("for the other"))
    for _ in range(3):
        robot.ask(), other.ask()
        for one, bearing in ((robot, 90), (other, -90)):
            (reply,) = one.replies()
            assert math.degrees(reply.target.bearing) == pytest.approx(bearing, abs=2)
    assert (robot.policy.task.instruction, robot.policy.horizons) == ("for the robot", [0, 1, 2])
    other.ask(client="robot", number=99)
    assert robot.replies() == other.replies() == []


def test_a_busy_policy_gets_only_the_newest_image_and_holds_up_nobody_else(robot):
    other, go = Robot(robot.server, "other"), threading.Event()
    robot.prepare(PERSON), other.prepare(PERSON)
    robot.policy.check_views = lambda _: go.wait()
    for number in (1, 2, 4, 3, 4):
        robot.ask(number=number, time=number * TICK)
    assert other.tick().replanned
    go.set()
    assert [reply.number for reply in robot.replies()] == [1, 4]
    assert robot.policy.horizons == [0, 3]


def test_still_valid_names_the_plan_that_it_is_about(robot):
    robot.prepare(PERSON)
    replies = [robot.tick() for _ in range(4)]
    assert [(one.replanned, one.basis) for one in replies] == [(1, 1), (0, 1), (1, 3), (0, 3)]
    robot.prepare(Task("plan nan"))
    assert [robot.tick().replanned for _ in range(2)] == [True, True]


def test_a_new_goal_inherits_nothing_and_an_earlier_one_is_not_answered(robot):
    first = robot.prepare(PERSON).job
    robot.tick(), robot.ask()
    assert robot.prepare(Task("another")).job != first
    robot.ask(job=first, number=50)
    assert robot.replies() == []
    assert robot.tick().replanned and robot.policy.horizons == [0]
    robot.prepare()
    assert not robot.server.logic.sessions["robot"].has_goal


def test_places_are_limited_and_silent_robots_are_forgotten(robot):
    server = robot.server
    second, third = Robot(server, "second"), Robot(server, "third")
    robot.prepare(PERSON), second.prepare()
    assert "already serves 2 robots" in third.prepare(PERSON).error
    server.time += LEASE + 1
    robot.tick()
    assert third.prepare(PERSON).ready and set(server.logic.sessions) == {"robot", "third"}
    server.time += MEMORY + 1
    server.logic.forget_the_silent()
    assert server.logic.sessions == server.topics == {}


@pytest.mark.parametrize(
    ("fields", "words", "mismatch"),
    [
        ({"protocol": PROTOCOL + 1}, "install the same release", True),
        ({"model": "other"}, "is not served here; red and uninav-edge are", True),
        ({"width": 256, "top": 0.1, "bottom": -1.0}, "too low", True),
        ({"width": 257, "top": 1.0, "bottom": -1.0}, "multiple of 4", True),
        ({"replies": "/cmd_vel"}, "ends in inference/replies", False),
        ({"client": "x" * 65}, "too long", False),
        ({"instruction": "x" * 301}, "the limit is 300", False),
        ({"max_speed": math.nan}, "max_speed must be", False),
    ],
)
def test_a_robot_that_does_not_fit_is_told_why(robot, fields, words, mismatch):
    response = robot.prepare(PERSON, **fields)
    assert words in response.error and response.mismatch == mismatch and not response.ready


def picture(kind, size):
    file = io.BytesIO()
    Image.new("L", size).save(file, kind)
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (picture("JPEG", (8000, 8000)), "8000x8000, but their projection is 256x"),
        (picture("PNG", (256, Projection(256).height)), "are a PNG"),
        (bytes(messages.MAX_VIEWS_BYTES + 1), "at most 2000000 bytes"),
        (b"cos\nsystem\n.", "not an image"),
    ],
    ids=["huge", "png", "long", "junk"],
)
def test_views_that_are_not_what_they_claim_end_only_that_goal(robot, data, words):
    robot.prepare(PERSON)
    views = messages.views_message(project(red_panorama(0), Projection(256)))
    views.image = messages.jpeg_message(data)
    assert words in robot.tick(views=views).error
    robot.prepare(PERSON)
    assert robot.tick().target.found


def test_running_out_of_memory_ends_only_that_goal(robot):
    robot.prepare(Task("hoard"))
    assert robot.tick().error == "MemoryError: no room"
    robot.prepare(PERSON)
    assert robot.tick().target.found


def test_a_route_arrives_whole_in_small_parts(robot):
    rng = np.random.default_rng(0)
    shape = (PANORAMA_WIDTH // 2, PANORAMA_WIDTH, 3)
    noise = encode_photo(rng.integers(0, 2, shape, np.uint8) * 255)
    photos = [rng.bytes(size) for size in rng.integers(1, 400_000, 30)]
    task = PhotoTask((*photos, noise), 0.7, 0.3)
    robot.prepare(task)
    robot.tick()
    assert max(robot.sizes) <= PART_BYTES and robot.policy.task == task
    assert "at most 1000000 bytes" in robot.prepare(PhotoTask((bytes(PART_BYTES + 1),))).error


def test_a_model_that_cannot_be_loaded_ends_only_that_goal(robot):
    robot.server.broken = True
    assert "cannot load uninav-edge: no room" in robot.prepare(PHOTO).error
    robot.prepare(PERSON)
    assert robot.tick().target.found
    robot.server.broken = False
    robot.prepare(PHOTO)
    assert robot.tick().target.is_place


def test_foresight_is_made_only_when_asked_for_and_its_failure_costs_no_plan(robot):
    calls = []
    robot.prepare(PHOTO)
    robot.policy.foresight = lambda: calls.append(1) or (lambda: 1 / 0)
    robot.tick()
    assert not calls
    robot.tick(foresight=True)
    assert calls
    while not robot.server.complaints:
        reply = robot.tick()
        assert reply.replanned and not reply.foresight.count
    assert "ZeroDivisionError" in robot.server.complaints[0]
