"""The pip package, for machines without ROS. It carries models/ as nav_wam_ros/models."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["nav_wam_ros*"]), "nav_wam_ros.models"],
    package_dir={"nav_wam_ros.models": "models"},
    package_data={
        "": ["*.json", "*.rules", "*.xml", "*.yaml", "profiles/*"],
        "nav_wam_ros.models": ["*/*"],
    },
)
