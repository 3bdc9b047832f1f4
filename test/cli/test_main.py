import os
import signal
import subprocess
import sys

import pytest

from nav_wam_ros.cli.main import COMMANDS, INTERRUPTED


def test_no_arguments_list_the_commands(nav_wam):
    status, out, _ = nav_wam()
    assert status == 0
    assert all(f"  {name} " in out for name in COMMANDS)


@pytest.mark.parametrize("command", ["predict", "eval", "eval follow", "eval photos"])
def test_a_command_has_help(nav_wam, command):
    status, out, _ = nav_wam(*command.split(), "--help")
    assert status == 0
    assert out.startswith(f"usage: nav-wam {command}")


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ("fly", "invalid choice"),
        ("predict a.jpg", "--instruction"),
        ("eval follow --episodes 0", "at least 1"),
        ("eval follow --seed x", "--seed"),
        ("eval follow --setting busy", "crowd"),
        ("eval follow --model gone", "no model 'gone'"),
        ("eval follow --assets gone", "no asset folder"),
        ("eval photos gone.jsonl", "gone.jsonl"),
    ],
)
def test_a_mistake_is_one_line(refusal, argv, message):
    assert message in refusal(*argv.split())


def test_a_missing_extra_is_named(refusal, monkeypatch):
    monkeypatch.setattr("nav_wam_ros.cli.eval.run", lambda args: __import__("mujoco"))
    monkeypatch.setitem(sys.modules, "mujoco", None)
    assert "nav_wam_ros[sim]" in refusal("eval", "follow")


def test_ctrl_c_ends_a_run_and_its_workers_cleanly(tmp_path):
    command = [sys.executable, "-m", "nav_wam_ros.cli", "eval", "follow", "--driver=expert"]
    with subprocess.Popen(
        [*command, "--episodes=1000", "--workers=1"],
        stderr=subprocess.PIPE,
        env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)},
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        # The bar ends its line only once its first drawing is complete, so wait for the second.
        progress = b""
        while progress.count(b"\r") < 2 and (byte := process.stderr.raw.read(1)):
            progress += byte
        os.killpg(process.pid, signal.SIGINT)
        # The pipe closes only when the workers, which share it, are gone.
        err = (progress + process.communicate(timeout=60)[1]).decode()
    assert process.returncode == INTERRUPTED
    assert err.endswith("\nnav-wam: interrupted\n")
    assert "Traceback" not in err
