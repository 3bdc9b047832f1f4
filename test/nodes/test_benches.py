"""Every fault, the poor link and the long run, through `nav-wam bench`.

The deadlines are the benchmark's to show, as a busy machine would miss them. With NAV_WAM_LONG=1
the slow ones run too, and the link and the long run must reach their figures.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("nav_wam_ros.action", reason="ROS 2 or the built package is absent")

from nav_wam_ros.cli.main import main
from nav_wam_ros.nodes.bench.faults import FAULTS
from nav_wam_ros.nodes.bench.network import NEEDS, private_host

needs_hosts = pytest.mark.skipif(not private_host(), reason=f"it needs {NEEDS}")
needs_clock = pytest.mark.skipif(not shutil.which("faketime"), reason="faketime is not installed")
long = pytest.mark.skipif(not os.getenv("NAV_WAM_LONG"), reason="set NAV_WAM_LONG=1 to run it")


def bench(capsys, *words):
    assert main(["bench", *words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_every_fault_ends_in_a_lasting_zero_with_its_reason(capsys):
    rows = {row["name"]: row["reason"] for row in bench(capsys, "faults", "--repeats", "1")}
    possible = (fault for fault in FAULTS if fault.name != "link_cut" or private_host())
    assert rows == {fault.name: fault.reason.name for fault in possible}


@needs_hosts
@needs_clock
def test_two_hosts_with_a_poor_link_and_clocks_an_hour_apart():
    script = Path(__file__).with_name("two_hosts.py")
    subprocess.run([*private_host(), sys.executable, script], check=True, timeout=600)


@long
@needs_hosts
@needs_clock
def test_eight_of_ten_follows_over_the_poor_link(capsys):
    (row,) = bench(capsys, "wifi")
    assert row["successes"] >= 8 and row["worst_mbit_s"] < 2 and row["answered"] > 0.75


@long
@pytest.mark.parametrize(
    "name", ["unitrack", "uninav", "tracking", "step", "predict", "throughput", "ros"]
)
def test_each_timing_has_a_baseline_and_the_fast_path_plans_alike(capsys, name):
    for row in bench(capsys, name, "--repeats", "10"):
        assert 0 < row["median_ms"] <= row["p99_ms"] and row["baseline_ms"] > 0
        assert row.get("usual_gap_cm", 0) < 3 and row.get("usual_gap_deg", 0) < 2


@long
def test_memory_is_flat_and_no_robot_gets_anothers_plan(capsys):
    for row in bench(capsys, "soak"):
        assert row["foreign"] == 0 and row["answers"] > 1000
        sizes = [value for key, value in row.items() if key.endswith("_mb")]
        assert len(sizes) == 4 and all(late < 1.05 * early for early, late in sizes)
