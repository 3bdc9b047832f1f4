import pytest
from PIL import Image
from red_policy import RedPolicy, red_panorama

from nav_wam_ros.cli.main import main


@pytest.fixture
def nav_wam(tmp_path, monkeypatch, capfd):
    """Runs a command in an empty folder, and gives its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))

    def run(*argv):
        try:
            status = main(argv)
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def refusal(nav_wam):
    """Runs a command that must fail, and gives its one line."""

    def run(*argv):
        status, out, err = nav_wam(*argv)
        assert status != 0
        assert out == ""
        (line,) = err.splitlines()
        return line

    return run


@pytest.fixture
def red_policy(monkeypatch):
    """The policy that `predict` and `eval photos` load."""
    policy = RedPolicy()
    for command in ("predict", "eval"):
        monkeypatch.setattr(f"nav_wam_ros.cli.{command}.load_policy", lambda *_, **__: policy)
    return policy


@pytest.fixture
def photo(tmp_path):
    """Saves a panorama with a red bar at a bearing in degrees, or with none."""

    def save(name, bearing):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(red_panorama(bearing)).save(tmp_path / name)
        return name

    return save
