"""Run on the near host of `bench.network`: what crosses the poor link, and what must not."""

import time

from diagnostic_msgs.msg import DiagnosticArray

from nav_wam_ros.core.controller import STILL
from nav_wam_ros.nodes.bench import faulty_server
from nav_wam_ros.nodes.bench.faulty_robot import FaultyRobot
from nav_wam_ros.nodes.bench.network import BAD_WIFI, Link, an_hour_ahead
from nav_wam_ros.nodes.bench.program import up
from nav_wam_ros.nodes.bench.stand import Stand
from nav_wam_ros.nodes.messages import seconds

PATIENT = ("sensor_timeout:=3", "fault_timeout:=60", "search_timeout:=120")

with Link(BAD_WIFI) as link, Stand() as stand:
    facts, clocks = {}, {}

    def hear(array):
        facts.update((pair.key, pair.value) for pair in array.status[0].values)
        clocks[array.status[0].name] = seconds(array.header.stamp) - time.time()

    stand.node.create_subscription(DiagnosticArray, "/diagnostics", hear, 10)
    stand.start(*link.far, *an_hour_ahead(), *faulty_server.command())
    stand.start(*up("follow_person", "source:=topic", "inference:=remote", *PATIENT))
    far = stand.start(*link.far, *up("follow_person", "namespace:=far", "inference:=remote"))
    robot = FaultyRobot(stand)
    robot.send_goal(instruction="drive")
    stand.until("motion", lambda: robot.command != STILL and "/inference" in clocks)
    assert abs(clocks["/inference"] - 3600) < 30

    # A simulator is not heard from another host, but its executor may use a remote server.
    stand.until("the far executor", lambda: "/far/executor" in clocks and "driving" in far.output)
    assert not {"/far/simulator", "/far/display"} & clocks.keys()
    far.kill()
    stand.pause(1.0)

    def counts():
        return int(facts["images_sent"]), int(facts["answers"]), link.carried

    before, began = counts(), time.monotonic()
    stand.until("forty images", lambda: counts()[0] >= before[0] + 40)
    images, answers, carried = (now - then for now, then in zip(counts(), before, strict=True))
    # A busy machine sends fewer images and drops more. `nav-wam bench wifi` has the real rates.
    bitrate = carried * 8 / (time.monotonic() - began)
    assert answers > 0.5 * images and bitrate < 2e6, (images, answers, bitrate)
