"""What every node's process has in common: settings, timers, signals and errors."""

import os
import select
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import Field, fields, replace
from functools import cached_property
from typing import Any

import rclpy
from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import ParameterException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from rclpy.timer import Timer

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.settings import Group
from nav_wam_ros.nodes.diagnostics import PERIOD, Diagnostics
from nav_wam_ros.nodes.supervisor import STOP_SIGNALS
from nav_wam_ros.nodes.worker import exit_if_working

LATEST = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""Reliable, and the newest message reaches a subscriber that joins late."""

NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""Hears every kind of publisher of a sensor's small messages."""

DISCOVERY_TIME = 2.0
"""Seconds that a node listens for another that already does its job."""


def _describe(field: "Field[Any]") -> ParameterDescriptor:
    about = ParameterDescriptor(
        description=field.metadata["description"], read_only=not field.metadata["live"]
    )
    if choices := field.metadata["choices"]:
        about.additional_constraints = f"one of {', '.join(choices)}"
    if within := field.metadata["within"]:
        low, high = map(type(field.default), within)
        if isinstance(field.default, float):
            about.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
        else:
            about.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    return about


def _keep_the_clock(parameters: list[Parameter]) -> SetParametersResult:
    """rclpy declares use_sim_time itself, and it cannot be made read-only afterwards."""
    if any(parameter.name == "use_sim_time" for parameter in parameters):
        return SetParametersResult(successful=False, reason="use_sim_time is fixed at the start")
    return SetParametersResult(successful=True)


class GraphNode(Node):
    """A node of ours. It sets `done` to end its process, and the graph with it."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.done = False
        self.stop_signals: tuple[signal.Signals, ...] = STOP_SIGNALS
        self._closing: tuple[Callable[[], None], float] = (lambda: None), 0.0
        self._created = time.monotonic()
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        clock = self.describe_parameter("use_sim_time")
        clock.description = "Take time from /clock"
        self.set_descriptor("use_sim_time", clock)
        self.add_on_set_parameters_callback(_keep_the_clock)

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """The node's entry on /diagnostics, which is published from its first use on."""
        diagnostics = Diagnostics(self)
        self.every(PERIOD, diagnostics.publish)
        return diagnostics

    def settings(self, group: type[Group]) -> Group:
        """Declare `group` as parameters, and give their checked values."""
        for field in fields(group):
            if not self.has_parameter(field.name):
                self.declare_parameter(field.name, field.default, _describe(field))
        return group(**{f.name: self.get_parameter(f.name).value for f in fields(group)})

    def on_change(self, group: type[Group], apply: Callable[[Group], None]) -> None:
        """Call back with the new values whenever `live` settings of `group` are set and valid."""

        def change(parameters: list[Parameter]) -> SetParametersResult:
            names = {field.name for field in fields(group)}
            if changes := {one.name: one.value for one in parameters if one.name in names}:
                try:
                    apply(replace(self.settings(group), **changes))
                except (NavWamError, TypeError) as error:
                    return SetParametersResult(successful=False, reason=str(error))
                self.get_logger().info(f"parameters changed: {changes}")
            return SetParametersResult(successful=True)

        self.add_on_set_parameters_callback(change)

    def every(self, period: float, callback: Callable[[], None]) -> Timer:
        """Call back every `period` seconds of a steady clock, whatever ROS time does."""
        return self.create_timer(period, callback, clock=self._steady_clock)

    def refuse_if(self, taken: Callable[[], object], name: str) -> None:
        """Give discovery its time, and refuse to start if `name` turns out to be `taken`."""
        while not taken():
            if time.monotonic() - self._created > DISCOVERY_TIME:
                return
            select.select([], [], [], 0.05)  # time.sleep fails under libfaketime.
        raise NavWamError(
            f"{self.resolve_service_name(name)} already has a server: "
            "stop that graph, or use another namespace or ROS_DOMAIN_ID"
        )

    def on_close(self, callback: Callable[[], None], linger: float = 0.0) -> None:
        """Call back however the node ends, then go on serving for `linger` seconds."""
        self._closing = callback, linger

    def run(self, parent: int | None) -> None:
        """Spin until `done`, a signal, or the end of the process `parent`."""
        for number in self.stop_signals:
            signal.signal(number, lambda *_: setattr(self, "done", True))
        spinner = SingleThreadedExecutor()
        spinner.add_node(self)
        try:
            while not self.done and parent in (None, os.getppid()):
                spinner.spin_once(timeout_sec=0.2)
        finally:
            self.done = True
            callback, linger = self._closing
            callback()
            end = time.monotonic() + linger
            while time.monotonic() < end:
                spinner.spin_once(timeout_sec=0.02)
            spinner.shutdown()
            self.destroy_node()


def run_node(
    name: str,
    create: Callable[[], GraphNode],
    parent: int | None = None,
    arguments: list[str] | None = None,
) -> int:
    """Create and run a node, and give the exit status. A mistake of the user's takes one line.

    ROS reads `arguments`, or by default the command line.
    """
    # rclpy's own handlers would close the context before a last zero command could go out.
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    status = 0
    try:
        create().run(parent)
    except (NavWamError, OSError, ModuleNotFoundError, ParameterException) as error:
        print(f"{name}:", *str(error).splitlines(), file=sys.stderr)
        status = 1
    finally:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        rclpy.shutdown()
    exit_if_working(status)
    return status
