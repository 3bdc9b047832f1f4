"""A launch_testing test: the launch file, with its defaults, follows the simulated person.

test_shipped_model.py runs it. By hand: launch_test test/nodes/follow_person_launch.py
"""

import unittest
from pathlib import Path

import launch_testing
from ament_index_python import get_package_share_directory
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_testing.actions import ReadyToTest

from launch import LaunchDescription


def generate_test_description():
    path = Path(get_package_share_directory("nav_wam_ros"), "launch", "follow_person.launch.py")
    graph = IncludeLaunchDescription(PythonLaunchDescriptionSource(str(path)))
    return LaunchDescription([graph, ReadyToTest()])


class TestFollowing(unittest.TestCase):
    def test_the_robot_stays_with_the_person_to_the_end_of_the_walk(self, proc_output):
        proc_output.assertWaitFor("episode over:", timeout=600, stream="stderr")
        proc_output.assertWaitFor("episode over: success", timeout=1, stream="stderr")


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_node_exits_cleanly(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
