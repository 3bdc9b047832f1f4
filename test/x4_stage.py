"""A stand-in X4: sysfs, device nodes, Video4Linux and CameraSDK, for the real code to use."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from fisheye_rig import FACTORY, dual_fisheye, encode
from red_policy import flickering, red_panorama

from nav_wam_ros.camera.images import encode_jpeg

SOURCES = Path(__file__).parent / "stand_in"
PRODUCTS = {"sdk": "0002", "webcam": "0003", "storage": "00c1"}


def compile_library(source, output, *flags):
    output.parent.mkdir(parents=True, exist_ok=True)
    command = ["g++", "-std=c++17", "-shared", "-fPIC", "-pthread", *flags, SOURCES / source]
    subprocess.run([*command, "-o", output, "-ldl"], check=True)
    return output


def build_binding(folder, major):
    """Build the stand-in SDK, and the real binding over it. Gives a folder for PYTHONPATH."""
    sdk, define = folder / "an sdk", f"-DSDK_MAJOR={major}"
    shutil.copytree(SOURCES / "include", sdk / "include")
    compile_library("sdk.cpp", sdk / "lib/libCameraSDK.so", define, f"-I{sdk}/include")
    options = [
        f"-DCMAKE_CXX_FLAGS={define} -Wall -Wextra -Werror",
        f"-DCMAKE_LIBRARY_OUTPUT_DIRECTORY={folder}/python/nav_wam_ros",
        f"-DPython3_EXECUTABLE={sys.executable}",
    ]
    configure = ["cmake", "-S", SOURCES.parents[1] / "binding", "-B", folder / "build", *options]
    subprocess.run(configure, env=os.environ | {"INSTA360_SDK_DIR": str(sdk)}, check=True)
    subprocess.run(["cmake", "--build", folder / "build"], check=True)
    return folder / "python"


class Stage:
    """The camera sees something red at 30°. Its cues are those of the files in stand_in."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "video").mkdir(parents=True)
        (folder / "calibration").write_text(FACTORY)
        for index in range(13):
            frame = flickering(red_panorama(30, 2880), index)
            (folder / f"{index}.jpg").write_bytes(encode_jpeg(frame))
        (folder / "small.jpg").write_bytes(encode_jpeg(np.zeros((1080, 1920, 3), np.uint8)))
        # No decoder's rows are 1000 pixels long.
        self.film(dual_fisheye(red_panorama(30, 1024), 500))

    def film(self, frame, codec="h264"):
        self.cue("h265", codec == "hevc")
        for index, packet in enumerate(encode([flickering(frame, n) for n in range(15)], codec)):
            (self.folder / "video" / str(index)).write_bytes(packet)

    def cue(self, name, on=True):
        (self.folder / name).touch() if on else (self.folder / name).unlink(missing_ok=True)

    def plug(self, mode, port="1-2", permitted=True):
        """Without permission there is no node, since root could open any that there was."""
        files = {"idProduct": PRODUCTS[mode], "busnum": "1", "devnum": "7"}
        if mode == "webcam":
            files |= {f"{port}:1.0/video4linux/video{9 + i}/index": i for i in (0, 1)}
        files = {f"sys/bus/usb/devices/{port}/{name}": text for name, text in files.items()}
        if permitted:
            files["dev/video9" if mode == "webcam" else "dev/bus/usb/001/007"] = ""
        self.cue("plugged", mode != "storage")
        for name, text in (*files.items(), (f"sys/bus/usb/devices/{port}/idVendor", "2e1a")):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(f"{text}\n")

    def unplug(self):
        for name in ("sys", "dev"):
            shutil.rmtree(self.folder / name, ignore_errors=True)
        for name in ("plugged", "locked"):
            self.cue(name, False)

    @property
    def holder(self):
        """The process that has the camera open through the SDK."""
        return int((self.folder / "locked").read_text())

    @property
    def calls(self):
        """What was asked of the SDK, in order."""
        file = self.folder / "calls"
        return file.read_text().split() if file.exists() else []
