"""The inference node alone, for a robot that runs with inference:=remote."""

from launch import LaunchDescription
from nav_wam_ros.nodes.launch_description import describe_launch


def generate_launch_description() -> LaunchDescription:
    return describe_launch("inference_server")
