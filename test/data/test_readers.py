"""Tracks, pickles, instruction tables and config files."""

import csv
import io
import math
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nav_wam_ros.camera.frames import Frame, once_a_tick
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.geometry import compose, wrap_angle
from nav_wam_ros.core.plan import TICK
from nav_wam_ros.data.instructions import Instructions
from nav_wam_ros.data.pickles import read_arrays
from nav_wam_ros.data.track import Track
from nav_wam_ros.training.configs import read_config

quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)


def wander(seed, speed=1.0):
    rng, poses = np.random.default_rng(seed), [np.zeros(3)]
    for turn in np.repeat(rng.uniform(-1.2, 1.2, 10), 10):
        poses.append(compose(poses[-1], np.array([0.1 * speed, 0.0, 0.1 * turn])))
    return np.array(poses)


def track_of(poses):
    return Track([index / 10, x, y, wrap_angle(yaw)] for index, (x, y, yaw) in enumerate(poses))


@quick
@given(st.integers(0, 999), st.tuples(*[st.floats(-1e4, 1e4)] * 3), st.floats(0, 7))
def test_waypoints_do_not_depend_on_the_odometry_frame(seed, frame, time):
    poses = wander(seed)
    (own,), (moved,) = (track_of(one).stretches for one in (poses, compose(np.array(frame), poses)))
    np.testing.assert_allclose(own.by_time(time), moved.by_time(time), atol=1e-6)
    np.testing.assert_allclose(own.by_distance(time, 0.1), moved.by_distance(time, 0.1), atol=1e-6)
    steps = np.diff(own.by_distance(time, 0.1)[:, :2], axis=0, prepend=0)
    np.testing.assert_allclose(np.hypot(*steps.T), 0.1, atol=0.002)


def test_headings_by_distance_are_smooth_where_the_odometry_is_not():
    rng = np.random.default_rng(0)
    poses = np.outer(np.arange(100), (0.05, 0, 0)) + rng.normal(0, (0.003, 0.005, 0.1), (100, 3))
    (stretch,) = track_of(poses).stretches
    assert np.ptp(stretch.by_distance(3.0, 0.1)[:, 2]) < 0.08


def test_jumps_end_a_stretch_and_standing_or_reversing_is_told():
    poses = wander(0)
    poses[50:, 0] += 3
    poses[70] = np.nan
    track = track_of(poses)
    assert len(track.stretches) == 2 and track.find(-1) is None and track.find(11) is None
    assert np.isnan(track.find(4.0).by_time(4.0)[-1]).all()
    assert not track.find(1.0).reverses(1.0)
    assert track_of(wander(0, -0.3)).find(1.0).reverses(1.0)
    waiting = track_of(np.vstack([np.zeros((30, 3)), wander(0)])).find(1.0)
    assert np.isnan(waiting.by_distance(1.0, 0.1)).all()
    assert not Track([]).stretches


@quick
@given(st.lists(st.floats(-0.1, 0.6), min_size=1, max_size=80))
def test_each_tick_gets_the_nearest_frame(steps):
    times = np.cumsum([100.0, *steps])
    _, *picked = once_a_tick((Frame(time, None) for time in times), Counter())
    rising = np.unique(np.maximum.accumulate(times))
    for tick, frame in enumerate(picked):
        gaps = np.abs(rising - (100 + tick * TICK))
        assert abs(frame.time - 100 - tick * TICK) <= gaps.min() + 0.003


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_pickles_of_numpy_are_read_without_numpys_unpickling(tmp_path, protocol):
    grid = np.arange(6.0).reshape(3, 2)
    ragged = np.empty(3, object)
    ragged[:] = [*grid[:, :1]]
    arrays = {
        "plain": grid,
        "fortran": np.asfortranarray(grid, ">f4"),
        "objects": grid.astype(object),
        "ragged": ragged,
        "scalars": [*grid[0]],
        "empty": np.zeros((0, 2)),
    }
    (file := tmp_path / "a.pkl").write_bytes(pickle.dumps(arrays | {"name": "x"}, protocol))
    for found, wanted in zip(read_arrays(file, *arrays), arrays.values(), strict=True):
        np.testing.assert_array_equal(found, np.array([*wanted], float).reshape(found.shape))
    with pytest.raises(NavWamError, match="other than numbers"):
        read_arrays(file, "name")


@quick
@given(st.data())
def test_a_damaged_pickle_is_an_error_or_numbers(tmp_path_factory, data):
    whole = bytearray(pickle.dumps({"yaw": np.arange(3.0)}, 4))
    whole[data.draw(st.integers(12, len(whole) - 1))] = data.draw(st.integers(0, 255))
    (file := tmp_path_factory.getbasetemp() / "damaged.pkl").write_bytes(whole)
    try:
        assert read_arrays(file, "yaw")[0].dtype == float
    except NavWamError as error:
        assert "damaged.pkl" in str(error)


TOLD = ['follow the man in the "café" apron, please', "follow her; she\u2019s in red"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_tables_as_spreadsheets_save_them(tmp_path, encoding, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(
        [
            ["Monday's drives", "", "", ""],
            [],
            ["Instruction ", "Route", "Start (s)", "END", "Notes"],
            [TOLD[0], "day\\Walk", "", "12,5", "rain"],
            ["", "", "", ""],
            [TOLD[1], "7", "0:01:02", " 1:30.5 "],
        ]
    )
    (file := tmp_path / "told.csv").write_bytes(text.getvalue().encode(encoding))
    rows = Instructions(file).assign(["day/walk.mcap", "007", "other"])
    assert [[row[2:] for row in own] for own in rows.values()] == [
        [(0, 12.5, TOLD[0])],
        [(62, 90.5, TOLD[1])],
        [],
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("route,words\na,follow him", "no header row"),
        ("rout,instruction\na,follow him", "'rout' is none of"),
        ("route,instruction\na,follow him, please", "line 2 has more cells"),
        ("route,instruction\nc,follow him", "names 'c', which is none"),
        ("route,instruction\nwalk,follow him", "more than one"),
        ("route,instruction\na,", "line 2: the instruction is empty"),
        ("start,instruction\nsoon,follow him", "'soon' is not a time"),
        ("start;instruction\n1,200;follow him", "thousands or decimals"),
        ("start,end,instruction\n5,2,follow him", "not before the end"),
        ("start,instruction\n0,follow him\n5,follow her", "lines 2 and 3 overlap"),
        ("PK\3\4\0\0", "not a text file"),
    ],
)
def test_a_table_in_doubt_is_refused(tmp_path, text, cause):
    (file := tmp_path / "told.csv").write_text(text)
    with pytest.raises(NavWamError, match=cause):
        Instructions(file).assign(["a", "x/walk.bag", "y/walk.bag"])


def test_a_row_without_a_route_holds_for_all(tmp_path):
    (file := tmp_path / "told.csv").write_text("instruction\nfollow him\n")
    assert Instructions(file).assign(["a"])["a"][0][2:] == (0, math.inf, "follow him")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "# für später\r\nlearning-rate:\t4e-5 \r\nlanguage: C:\\qwen  # mine\r\n",
        '{\r\n\t"learning_rate": 4e-5,\r\n\t"language": "C:\\\\qwen"\r\n}',
    ],
)
def test_configs_as_windows_saves_them(tmp_path, encoding, text):
    (file := tmp_path / "mine.yaml").write_bytes(text.encode(encoding))
    assert read_config(file) == {"learning_rate": "4e-5", "language": "C:\\qwen"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: 1\na: 2", "one value"),
        ("a: [1]", "one value"),
        ("a:", "no value"),
        ("a=1", "one setting"),
        ("{", "not YAML"),
    ],
)
def test_a_config_in_doubt_is_refused(tmp_path, text, cause):
    (file := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(NavWamError, match=cause):
        read_config(file)
