"""A content-addressed store of build products, shared safely between processes."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from curvesmith.errors import ToolError

VARIABLE = "CURVESMITH_CACHE"


def root() -> Path:
    if chosen := os.environ.get(VARIABLE):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "curvesmith"


def digest(parts: Iterable[str | bytes]) -> str:
    state = hashlib.sha256()
    for part in parts:
        data = part.encode() if isinstance(part, str) else part
        state.update(len(data).to_bytes(8, "big") + data)
    return state.hexdigest()[:32]


def cached(kind: str, key: Iterable[str | bytes], build: Callable[[Path], object]) -> Path:
    """Return the directory for `key`. If there is none, `build` first fills an empty one.

    The directory gets its name only once it is complete, so a killed build leaves nothing that
    is later trusted. The lock makes a second process wait, and dies with its holder.
    """
    entry = root() / kind / digest(key)
    if entry.is_dir():
        return entry
    try:
        root().mkdir(mode=0o700, parents=True, exist_ok=True)
        entry.parent.mkdir(exist_ok=True)
        with open(entry.with_suffix(".lock"), "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not entry.is_dir():
                _fill(entry, build)
    except OSError as error:
        raise ToolError(
            f"cannot use the cache {root()}: {error.strerror}; set {VARIABLE} to another folder"
        ) from None
    return entry


def _fill(entry: Path, build: Callable[[Path], object]) -> None:
    for abandoned in entry.parent.glob(f"{entry.name}.*.partial"):
        shutil.rmtree(abandoned, ignore_errors=True)
    # A killed build's compiler may still be writing, so its folder's name is not used again.
    partial = entry.with_suffix(f".{os.getpid()}.partial")
    partial.mkdir()
    try:
        build(partial)
        partial.rename(entry)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
