import fcntl
import os
import tempfile
from pathlib import Path

import pytest

from nav_wam_ros.nodes.environment import isolated_environment
from nav_wam_ros.nodes.supervisor import has_ros


@pytest.fixture
def domain(monkeypatch):
    """A ROS domain on this machine that no other running test has."""
    if not has_ros():
        pytest.skip("ROS 2 or the built package is absent")
    for number in range(20, 100):
        with Path(tempfile.gettempdir(), f"nav-wam-test-{os.getuid()}-{number}").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            for name, value in isolated_environment(number).items() - os.environ.items():
                monkeypatch.setenv(name, value)
            yield number
            return
    pytest.fail("every ROS domain is taken")


@pytest.fixture
def ros(domain, tmp_path):
    from ros_graph import Ros

    ros = Ros(tmp_path)
    yield ros
    ros.close()
