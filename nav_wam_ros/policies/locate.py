"""From a model's name to its folder, without torch."""

import hashlib
import re
from pathlib import Path
from typing import Literal, get_args

from nav_wam_ros.core.errors import NavWamError
from nav_wam_ros.core.files import read_json

CONFIG_FILE = "config.json"
WEIGHTS_FILE = "model.safetensors"

Family = Literal["unitrack", "uninav"]

_HUB_ID = r"\w[\w.-]*/\w[\w.-]*"
_PACKAGE = Path(__file__).resolve().parents[1]
# Inside the package when installed, and beside it in a checkout.
_SHELVES = (_PACKAGE / "models", _PACKAGE.parent / "models")


def shipped_models() -> dict[str, Path]:
    """The models that come with the package, by name."""
    configs = (config for shelf in _SHELVES for config in shelf.glob(f"*/{CONFIG_FILE}"))
    return {config.parent.name: config.parent for config in configs}


def locate_model(name: str | Path) -> Path:
    """The checkpoint folder of a shipped name, a path or a hub id, in that order."""
    shipped = shipped_models()
    folder = shipped.get(str(name), Path(name).expanduser().resolve())
    missing = (
        f"there is no model {str(name)!r}: it is not shipped ({', '.join(shipped) or 'none is'}) "
        f"and {folder} does not exist"
    )
    if not folder.exists():
        # A path into a folder that exists is a mistyped path, and is not sent to the hub.
        if folder.parent.exists() or not re.fullmatch(_HUB_ID, str(name)):
            raise NavWamError(missing)
        try:
            folder = download(str(name))
        except (ImportError, NavWamError) as error:
            raise NavWamError(f"{missing}, nor could it be fetched from the hub") from error
    for file in (CONFIG_FILE, WEIGHTS_FILE):
        if not (folder / file).is_file():
            raise NavWamError(f"{folder} is not a checkpoint folder: it has no {file}")
    return folder


def fingerprint(name: str) -> str:
    """What tells a model from others on any machine: a hash of its files, or else its name."""
    folder = shipped_models().get(name, Path(name).expanduser())
    files = [folder / CONFIG_FILE, folder / WEIGHTS_FILE]
    if not all(file.is_file() for file in files):
        return name
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()[:16]


def checkpoint_format(family: Family) -> str:
    """The name of the format that this family's checkpoints have."""
    return f"{family}-checkpoint"


def model_family(name: str | Path) -> Family:
    """Whether a model follows people (`unitrack`) or drives to photos (`uninav`)."""
    file = locate_model(name) / CONFIG_FILE
    document = read_json(file)
    families: tuple[Family, ...] = get_args(Family)
    for family in families:
        if isinstance(document, dict) and document.get("format") == checkpoint_format(family):
            return family
    formats = " or ".join(map(checkpoint_format, families))
    raise NavWamError(f"{file} is not in the {formats} format")


def pretrained(name: str, part: str = "") -> Path:
    """The folder of a pretrained model's weights, or of its `part`. `name` may be a hub id."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        if not re.fullmatch(_HUB_ID, name):
            raise NavWamError(f"{name!r} is no hub id, and {folder.resolve()} is no folder")
        return download(name, part)
    if not any((folder / part).glob("*.safetensors")):
        raise NavWamError(f"{folder.resolve()} holds no weights in {Path(part, '*.safetensors')}")
    return folder / part


def download(hub_id: str, part: str = "") -> Path:
    """The cached folder of a hub model, or its subfolder `part`. Nothing else is fetched.

    Once it is complete, the network is not asked again.
    """
    cause: Exception | None = None
    for cached in (True, False):
        try:
            return _snapshot(hub_id, part, cached)
        except Exception as error:  # The hub's errors share no base class.
            cause = error
    raise NavWamError(
        f"cannot download {hub_id} ({type(cause).__name__}): check the name and the network, or "
        "give the path of a copy. If it is gated, accept its licence at "
        f"https://huggingface.co/{hub_id} and run `hf auth login`"
    ) from cause


def is_downloaded(hub_id: str) -> bool:
    """Whether `download` would need no network."""
    try:
        _snapshot(hub_id, "", cached=True)
    except (OSError, ValueError):
        return False
    return True


def _snapshot(hub_id: str, part: str, cached: bool) -> Path:
    from huggingface_hub import snapshot_download

    kinds = ("*.json", "*.safetensors", "*.model", "*.txt")
    root = snapshot_download(
        hub_id,
        allow_patterns=[Path(part, kind).as_posix() for kind in kinds],
        ignore_patterns=[Path(part, "*/*").as_posix()],
        local_files_only=cached,
    )
    if not any(Path(root, part).glob("*.safetensors")):
        raise FileNotFoundError(f"{hub_id} has no safetensors weights")
    return Path(root, part)
