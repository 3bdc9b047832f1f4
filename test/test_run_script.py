"""scripts/run, in the environment that it has already made."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]

pytestmark = pytest.mark.skipif("NAV_WAM_ROS" not in os.environ, reason="needs scripts/run")


def test_it_becomes_the_command_from_any_folder_with_this_checkouts_code(tmp_path):
    (tmp_path / "link").symlink_to(ROOT / "scripts/run")
    code = "import os, sys, nav_wam_ros as n; print(os.getpid(), n.__file__, sys.argv[1]); exit(7)"
    command = ["./link", "python", "-c", code, "two  words"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        out = process.stdout.read()
    assert out == f"{process.pid} {ROOT / 'nav_wam_ros/__init__.py'} two  words\n"
    assert process.returncode == 7


def test_it_puts_nav_wam_on_the_path():
    assert b"usage: nav-wam" in subprocess.check_output([ROOT / "scripts/run", "nav-wam", "--help"])
