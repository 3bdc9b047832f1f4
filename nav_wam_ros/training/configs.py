"""Profiles and config files: the settings of a model and of its training, in YAML or JSON."""

from dataclasses import fields
from pathlib import Path

import yaml

from nav_wam_ros import policies
from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.settings import Settings
from nav_wam_ros.data.text import read_text
from nav_wam_ros.policies.locate import Family

_PROFILES = Path(policies.__file__).with_name("profiles")


def profile_file(family: Family, profile: str) -> Path:
    """The config file of a profile other than `edge`, which is the defaults."""
    return _PROFILES / f"{family}-{profile}.yaml"


def read_config(path: Path) -> dict[str, str]:
    """The text of each value in a file, by its name."""
    try:
        # YAML knows neither the tabs of editors nor the hard spaces of web pages.
        tree = yaml.compose(read_text(path).expandtabs().replace("\xa0", " "), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise NavWamError(f"{path} is not YAML or JSON: {' '.join(str(error).split())}") from error
    if not isinstance(tree, yaml.MappingNode | None):
        raise NavWamError(f"{path} must have one setting a line, as in `history: 3`")
    texts: dict[str, str] = {}
    for key, value in tree.value if tree else ():
        name = str(key.value).strip().replace("-", "_")
        if name in texts or not (isinstance(value, yaml.ScalarNode) or name == "wac_thresholds"):
            raise NavWamError(
                f"{name} in {path} must have one value (line {key.start_mark.line + 1})"
            )
        if value.value == "" and not value.style:
            raise NavWamError(f"{name} in {path} has no value")
        if name != "wac_thresholds":  # These are calibrated, whatever is given.
            texts[name] = value.value.strip()
    return texts


def setting_names(*groups: type[Settings]) -> list[str]:
    """The names of all the settings of `groups`."""
    return [*{field.name: None for group in groups for field in fields(group)}]
