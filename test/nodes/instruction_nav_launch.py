"""A launch_testing test: the launch file obeys the simulated scene's directions.

test_shipped_directions.py runs it. By hand: launch_test test/nodes/instruction_nav_launch.py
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
    path = Path(get_package_share_directory("nav_wam_ros"), "launch", "instruction_nav.launch.py")
    graph = IncludeLaunchDescription(PythonLaunchDescriptionSource(str(path)))
    return LaunchDescription([graph, ReadyToTest()])


class TestDriving(unittest.TestCase):
    def test_the_robot_arrives(self, proc_output):
        proc_output.assertWaitFor("goal ended", timeout=600, stream="stderr")
        proc_output.assertWaitFor("goal ended (success)", timeout=1, stream="stderr")


@launch_testing.post_shutdown_test()
class TestShutdown(unittest.TestCase):
    def test_every_node_exits_cleanly(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
