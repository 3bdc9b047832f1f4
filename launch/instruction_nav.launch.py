"""Obey directions. docs/ros.md lists the arguments."""

from launch import LaunchDescription
from nav_wam_ros.nodes.launch_description import describe_launch


def generate_launch_description() -> LaunchDescription:
    return describe_launch("instruction_nav")
