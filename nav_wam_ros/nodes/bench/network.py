"""Two hosts on this machine, and a poor link between them. No ROS is imported.

Both are network namespaces with no way out, so nothing here can reach a real network.
"""

import fcntl
import heapq
import multiprocessing
import os
import random
import select
import shutil
import struct
import subprocess
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from nav_wam_ros.core.errors import NavWamError

NEEDS = "Linux network namespaces, /dev/net/tun, unshare and ip"

_PRIVATE = "NAV_WAM_PRIVATE_NETWORK"
_TUNSETIFF, _TAP = 0x400454CA, 0x1002
_ADDRESSES = {"near": "192.0.2.1/24", "far": "192.0.2.2/24"}

# DDS would otherwise go from host to host through shared memory.
_FRESH = ("sh", "-c", 'ip link set lo up && mount -t tmpfs none /dev/shm && exec "$@"', "-")


def private_host() -> tuple[str, ...]:
    """What goes before a command to run it on the near host. Empty where that is not permitted."""
    user = ("--map-root-user",) if os.geteuid() else ()
    words = ("unshare", *user, "--net", "--mount", *_FRESH, "env", f"{_PRIVATE}=1")
    trial = (*words, "ip", "tuntap", "add", "mode", "tap")
    with suppress(OSError):
        if not subprocess.run(trial, capture_output=True).returncode:
            return words
    return ()


def is_private() -> bool:
    """Whether this process is on the near host."""
    return _PRIVATE in os.environ


def an_hour_ahead() -> tuple[str, ...]:
    """What goes before a command to set both its wall clock and its steady clock an hour on."""
    if not shutil.which("faketime"):
        raise NavWamError("setting the server's clock needs faketime: sudo apt install faketime")
    library = subprocess.check_output(["faketime", "-f", "+0", "printenv", "LD_PRELOAD"], text=True)
    wall = (f"LD_PRELOAD={library.strip()}", "FAKETIME=+1h", "FAKETIME_DONT_FAKE_MONOTONIC=1")
    return ("unshare", "--time", "--monotonic", "3600", "env", *wall)


@dataclass(frozen=True)
class Quality:
    """Each packet, each way, takes `delay` ± `jitter` seconds, so packets overtake each other."""

    delay: float = 0.0
    jitter: float = 0.0
    loss: float = 0.0


BAD_WIFI = Quality(delay=0.05, jitter=0.025, loss=0.02)


class Link(ExitStack):
    """The far host, and the link to it. Make it before ROS starts, as it forks.

    `far` goes before a command to run it there. Setting `cut.value` drops every packet.
    """

    def __init__(self, quality: Quality) -> None:
        super().__init__()
        if not is_private():
            raise NavWamError(f"this needs {NEEDS}; try it as root")
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"
        os.environ.pop("ROS_LOCALHOST_ONLY", None)
        keeper = ("unshare", "--net", "--mount", *_FRESH, "sh", "-c", "echo; read _")
        host = self.enter_context(subprocess.Popen(keeper, stdin=-1, stdout=-1))
        assert host.stdout
        host.stdout.readline()
        self.far = ("nsenter", f"--target={host.pid}", "--net", "--mount", "--wd=.")
        taps = [_open_tap(name) for name in _ADDRESSES]
        subprocess.run(["ip", "link", "set", "far", "netns", str(host.pid)], check=True)
        for place, (name, address) in zip(((), self.far), _ADDRESSES.items(), strict=True):
            script = f"addr add {address} dev {name}\nlink set {name} up\n"
            script += f"route add 224.0.0.0/4 dev {name}\n"
            subprocess.run([*place, "ip", "-batch", "-"], input=script, text=True, check=True)
        context = multiprocessing.get_context("fork")
        self.cut, self._bytes = context.Value("b", False), context.Value("q", 0)
        relay = context.Process(target=self._relay, args=(taps, quality, os.getpid()), daemon=True)
        relay.start()
        self.callback(relay.kill)
        for tap in taps:
            os.close(tap)

    @property
    def carried(self) -> int:
        """The bytes of all Ethernet frames so far, in both directions, lost ones included."""
        return int(self._bytes.value)

    def _relay(self, taps: list[int], quality: Quality, parent: int) -> None:
        rng = random.Random(0)
        flying: list[tuple[float, int, bytes]] = []
        with suppress(KeyboardInterrupt):
            # The link must keep its timing however busy the hosts are.
            with suppress(PermissionError):
                os.nice(-10)
            while os.getppid() == parent:
                wait = max(flying[0][0] - time.monotonic(), 0.0) if flying else 0.5
                for tap in select.select(taps, [], [], wait)[0]:
                    frame = os.read(tap, 65536)
                    self._bytes.value += len(frame)
                    if not self.cut.value and rng.random() >= quality.loss:
                        delay = quality.delay + rng.uniform(-quality.jitter, quality.jitter)
                        other = taps[1 - taps.index(tap)]
                        heapq.heappush(flying, (time.monotonic() + delay, other, frame))
                while flying and flying[0][0] <= time.monotonic():
                    os.write(*heapq.heappop(flying)[1:])


def _open_tap(name: str) -> int:
    tap = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tap, _TUNSETIFF, struct.pack("16sH22x", name.encode(), _TAP))
    return tap
