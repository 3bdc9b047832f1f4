"""The environment variables that our processes get, on top of the user's. No ROS is imported."""

import os
import secrets

from nav_wam_ros.nodes.commands import config_file

_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")

_DOMAINS = range(1, 102)
"""The ROS domains whose ports are outside Linux's ephemeral range, less the default one."""


def localhost() -> dict[str, str]:
    """What keeps ROS to this machine."""
    changes = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    changes |= {
        name: "" for name in ("ROS_DISCOVERY_SERVER", "ROS_STATIC_PEERS") if os.getenv(name)
    }
    return changes | ({"ROS_LOCALHOST_ONLY": "1"} if os.getenv("ROS_DISTRO") == "humble" else {})


def free_domain() -> int:
    """A random ROS domain that is not the user's."""
    return secrets.choice([n for n in _DOMAINS if str(n) != os.getenv("ROS_DOMAIN_ID")])


def isolated_environment(domain: int) -> dict[str, str]:
    """This environment, but with ROS in `domain` and kept to this machine."""
    return {**os.environ, **localhost(), "ROS_DOMAIN_ID": str(domain)}


def lossy_link() -> dict[str, str]:
    """Fast DDS settings for both ends of a link that loses packets, where the user has none."""
    # A full send buffer, as when WiFi drops out, must not hold up the thread that stops the robot.
    changes = _unless_set(FASTDDS_BUILTIN_TRANSPORTS="DEFAULT?non_blocking=true")
    if not any(map(os.getenv, _PROFILE_VARIABLES)):
        changes[_PROFILE_VARIABLES[0]] = config_file("fastdds_wifi.xml")
    return changes


def shared_cores() -> dict[str, str]:
    """Keeps torch's idle threads from spinning on cores that the other nodes need."""
    return _unless_set(GOMP_SPINCOUNT="10000")


def _unless_set(**variables: str) -> dict[str, str]:
    return {name: value for name, value in variables.items() if not os.getenv(name)}
