import math

import av
import numpy as np
import pytest
from red_policy import red_panorama

from nav_wam_ros.core.executor import Executor
from nav_wam_ros.core.lockstep import LockStep
from nav_wam_ros.core.plan import TICK, Answer, Plan, Target, Task
from nav_wam_ros.core.projection import Projection, project
from nav_wam_ros.drawing.annotation import TARGET_COLOUR, Annotation, ChunkState
from nav_wam_ros.drawing.mp4 import Mp4Writer
from nav_wam_ros.drawing.overlay import draw_overlay, floor_pixels
from nav_wam_ros.drawing.top_down import draw_local, draw_world
from nav_wam_ros.sim.world import Round, World

TASK = Task("follow the man in the red top")
STRIP = project(red_panorama(), Projection(1024))
NOTHING = np.empty((0, 3))


def places(image, colour):
    """The columns and rows that have `colour`, below the caption."""
    rows, columns = np.nonzero((image[32:] == colour).all(axis=-1))
    return columns, rows + 32


def test_a_floor_point_is_drawn_where_the_camera_sees_it():
    panorama = np.zeros((720, 1440, 3), np.uint8)
    panorama[478:482, 538:542] = 255  # 30° down and 45° to the left
    rows, columns = np.nonzero(project(panorama, STRIP.projection).pixels[..., 0] > 100)
    side = 0.8 / math.tan(math.radians(30)) / math.sqrt(2)
    (pixel,) = floor_pixels(np.array([[side, side]]), 0.8, STRIP.projection)
    assert pixel == pytest.approx((columns.mean() + 0.5, rows.mean() + 0.5), abs=1)


@pytest.mark.parametrize(("bearing", "column"), [(0, 512), (90, 256), (-45, 640)])
def test_the_marker_is_at_the_targets_bearing(bearing, column):
    annotation = Annotation(TASK, ChunkState.NEW, NOTHING, Target(math.radians(bearing), 2.0, 1))
    columns, _ = places(draw_overlay(STRIP, annotation), TARGET_COLOUR)
    assert columns.mean() == pytest.approx(column, abs=2)
    assert (STRIP.pixels == 120).all()


@pytest.mark.parametrize("state", ChunkState)
def test_a_path_and_a_target_on_the_seam_stay_at_the_edges(state):
    waypoints = np.array([[-1, 0.2, 3], [-1.5, -0.2, 3.2]])
    image = draw_overlay(STRIP, Annotation(TASK, state, waypoints, Target(math.pi, 2.0, 1)))
    for colour in (state.colour, TARGET_COLOUR):
        columns, _ = places(image, colour)
        assert (np.abs(columns - 512) > 430).all()
        assert columns.min() < 512 < columns.max()


@pytest.mark.parametrize("width", [64, 1536])
@pytest.mark.parametrize("distance", [0.0, 500.0])
def test_extreme_plans_and_words_can_be_drawn(width, distance):
    task = Task("suivez\nla dame 红\0\udcff " * 12)
    annotation = Annotation(task, ChunkState.NEW, np.full((8, 3), distance), Target(1, distance, 1))
    strip = project(red_panorama(), Projection(width))
    assert (draw_overlay(strip, annotation) != strip.pixels).any()
    assert draw_local(annotation, width // 2).shape == (width // 2, width // 2, 3)


def test_from_above_forward_is_up_and_left_is_left():
    ahead = np.array([[1.0, 0, 0], [2.0, 0, 0]])
    image = draw_local(Annotation(TASK, ChunkState.NEW, ahead, Target(math.pi / 2, 3, 1)), 430)
    assert np.mean(places(image, TARGET_COLOUR), axis=1) == pytest.approx((215 - 150, 215), abs=2)
    columns, rows = places(image, ChunkState.NEW.colour)
    assert columns.mean() == pytest.approx(215, abs=1)
    assert rows.max() < 215


def test_the_world_is_drawn_about_the_robot_with_y_up():
    world = World((10, 10), None, (), (Round("tree", 5, 8, 0.5, 3),), ())
    annotation = Annotation(TASK, ChunkState.STOPPED, NOTHING, None)
    image = draw_world(world, [np.array([5.0, 5, 1])], [np.array([[7.0, 5, 0]])], annotation, 480)
    assert np.mean(places(image, TARGET_COLOUR), axis=1) == pytest.approx((320, 240), abs=2)
    assert image[125, 245].sum() > image[365, 245].sum()


def test_an_annotation_follows_the_gate_and_the_robots_motion():
    executor = Executor()
    goal, loop = executor.start(TASK, 0.0), LockStep(executor)
    target = Target(0.0, 2.0, 1.0)
    plan = Plan(np.outer(np.arange(1, 9), [0.1, 0, 0]), target, False)
    answers = [Answer(plan, target), Answer(None, target), Answer(None, None), Answer(None, None)]
    seen = []
    for tick, answer in enumerate(answers):
        pose = np.array([0, 0, 0.5 * tick])
        command, request = loop.tick(pose, tick * TICK)
        seen.append(Annotation.of_goal(goal, command.reason, pose))
        loop.hold(request, answer)
    assert [one.state.name for one in seen] == ["STOPPED", "NEW", "VALID", "STOPPED"]
    assert seen[1].target.bearing == pytest.approx(-0.5)
    assert seen[2].waypoints[-1] == pytest.approx([0.8 * math.cos(1), -0.8 * math.sin(1), -1])
    assert seen[3].note == "the person is lost"


def test_a_video_is_playable_h264_even_when_interrupted(tmp_path):
    path = tmp_path / "vidéo.mp4"
    with pytest.raises(KeyboardInterrupt), Mp4Writer(path) as video:
        for _ in range(7):
            video.write(np.full((51, 101, 3), (200, 40, 40), np.uint8))
        raise KeyboardInterrupt
    with av.open(path) as container:
        stream = container.streams.video[0]
        assert (stream.codec.name, stream.format.name) == ("h264", "yuv420p")
        frames = list(container.decode(stream))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(7) * TICK)
    assert np.abs(frames[-1].to_ndarray(format="rgb24") - np.array([200, 40, 40])).max() < 6


def test_no_frames_leave_no_file(tmp_path):
    Mp4Writer(tmp_path / "a.mp4").close()
    assert not list(tmp_path.iterdir())
