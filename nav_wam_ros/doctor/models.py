"""Whether the models load, and where they would run. Nothing is downloaded."""

from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.files import read_json
from nav_wam_ros.doctor.finding import Finding
from nav_wam_ros.policies import load_policy
from nav_wam_ros.policies.locate import CONFIG_FILE, is_downloaded, locate_model

_BACKBONES = ("dino", "siglip", "language")
_NVIDIA_SIGNS = ("/proc/driver/nvidia", "/etc/nv_tegra_release")
_INSTALL = "pip install 'nav_wam_ros[policies]', or set inference:=remote"


def check_model(name: str) -> Finding:
    """Load the model on the CPU, if its backbones are here."""
    if not find_spec("torch"):
        return Finding("model", "failed", f"{name} needs torch, which is not installed", _INSTALL)
    try:
        config = read_json(locate_model(name) / CONFIG_FILE).get("config", {})
        backbones = [config[key] for key in _BACKBONES if key in config]
        if missing := [one for one in backbones if not (Path(one).is_dir() or is_downloaded(one))]:
            fix = "start the graph or `nav-wam demo` once while the network can be reached"
            return Finding("model", "warning", f"{name} must download {', '.join(missing)}", fix)
        load_policy(name, "cpu", runtime="eager")
    except NavWamError as error:
        return Finding("model", "failed", str(error), "check model:=, or install the package again")
    return Finding("model", "ok", f"{name} loads")


def check_gpu(device: str) -> Finding:
    """A GPU is not needed, unless `device` asks for one."""
    if not find_spec("torch"):
        return Finding("gpu", "skipped", "torch is not installed")
    from nav_wam_ros.policies.runtime import gpu_name

    if name := gpu_name():
        use = ", but device:=cpu leaves it unused" if device == "cpu" else ""
        return Finding("gpu", "ok", name + use)
    detail = f"torch {version('torch')} sees no GPU"
    fix = "install a CUDA build of torch that suits the driver, or set device:=cpu"
    if device == "cuda":
        return Finding("gpu", "failed", detail, fix)
    if device == "auto" and any(Path(sign).exists() for sign in _NVIDIA_SIGNS):
        return Finding("gpu", "warning", f"{detail}, though there is an NVIDIA driver", fix)
    return Finding("gpu", "ok", "none is used; the shipped models run on the CPU")
