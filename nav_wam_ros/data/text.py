"""Text files, as editors and spreadsheets save them."""

from pathlib import Path

from charset_normalizer import from_bytes

from nav_wam_ros.core.errors import NavWamError

MAX_MEGABYTES = 10


def read_text(path: Path) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252."""
    if path.stat().st_size > MAX_MEGABYTES * 1e6:
        raise NavWamError(f"{path.resolve()} is too large: the limit is {MAX_MEGABYTES} MB")
    text = from_bytes(path.read_bytes(), threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"])
    if not text or "\0" in str(text.best()):
        raise NavWamError(f"{path.resolve()} is not a text file: save it as UTF-8 text or CSV")
    return str(text.best())
