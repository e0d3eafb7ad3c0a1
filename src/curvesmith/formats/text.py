"""Users' files and numbers: read as people really save and type them, and never replaced."""

import io
import json
import os
import re
import stat
import sys
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, cast

import webencodings

from curvesmith.errors import InputError

FilePath = str | os.PathLike[str]

DEFAULT_LIMIT = 1 << 20
_HEX_SEPARATORS = re.compile(r"[\s:_]")
_TOML_KEY = r"""[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+\'"""
# tomllib takes quadratic time over a dotted key, and reads numbers that Python will not print.
_TOML_LIMITS = {
    "a key of more than 32 parts": rf"(?:\.[ \t]*+(?:{_TOML_KEY})[ \t]*+){{32}}",
    "a number of more than 3,000 digits": r"0[xob][0-9a-fA-F_]{3001}",
}


def read_bytes(path: FilePath, limit: int = DEFAULT_LIMIT) -> bytes:
    """Read a file of at most `limit` bytes."""
    try:
        with open(path, "rb") as stream:
            data = stream.read(limit + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {os.fspath(path)[:200]}: {cause}") from None
    if len(data) > limit:
        raise InputError(f"{os.fspath(path)} is larger than the limit of {limit:,} bytes")
    return data


def unread_bytes(stream: Any) -> int | None:
    """What is left of an open file, if that can be known without reading it."""
    with suppress(OSError, AttributeError):
        if isinstance(getattr(stream, "raw", stream), io.FileIO):  # Not one that is unpacked.
            status = os.fstat(stream.fileno())
            return status.st_size - stream.tell() if stat.S_ISREG(status.st_mode) else None
    return None


def standard_input() -> io.BufferedReader:
    if sys.stdin is None:
        raise InputError("standard input is closed")
    return cast(io.BufferedReader, sys.stdin.buffer)


def check_new_file(path: FilePath) -> None:
    """Refuse a name that `write_new_file` would, ahead of any long work."""
    name = os.fspath(path)
    if name == "-":
        raise InputError("an output must be a file, not -")
    if os.path.lexists(name):
        raise InputError(f"{name} already exists; remove it or choose another name")
    if not os.path.isdir(folder := os.path.dirname(name) or "."):
        raise InputError(f"cannot write {name}: there is no folder {folder}")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"cannot write {name}: the folder {folder} is not writable")


def write_new_file(path: FilePath, data: bytes, mode: int = 0o666) -> None:
    """Create a file that has `mode` from the start. An existing file is never replaced."""
    check_new_file(path)
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    try:
        with open(descriptor, "wb") as stream:
            stream.write(data)
    except OSError as error:
        with suppress(OSError):
            os.unlink(path)
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def decode_stream(chunks: Iterable[bytes]) -> Iterator[str]:
    """Decode UTF-8, or UTF-16 with a byte-order mark. All users' text is decoded here."""
    return webencodings.iter_decode(chunks, "utf-8")[0]


def decode_text(data: bytes) -> str:
    """Decode a whole file, with line ends as LF."""
    return "".join(decode_stream([data])).replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: FilePath, limit: int = DEFAULT_LIMIT) -> str:
    return decode_text(read_bytes(path, limit))


def parse_json(text: str, source: object) -> Any:
    """Parse JSON. `source` names the text in the error."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{source} is not valid JSON: {error.msg} ({place})") from None
    except (RecursionError, ValueError):
        raise InputError(f"{source} is nested too deeply or holds too long a number") from None


def parse_toml(text: str, source: object) -> dict[str, Any]:
    """Parse TOML. `source` names the text in the error."""
    for excess, pattern in _TOML_LIMITS.items():
        if re.search(pattern, text):
            raise InputError(f"{source} has {excess}, which is the limit")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{source} is not valid TOML: {error}") from None
    except (RecursionError, ValueError):
        raise InputError(f"{source} is nested too deeply or holds too long a number") from None


def read_json(path: FilePath) -> Any:
    return parse_json(read_text(path), os.fspath(path))


def read_toml(path: FilePath) -> dict[str, Any]:
    return parse_toml(read_text(path), os.fspath(path))


def _hex_digits(text: object, what: str) -> str:
    # The value may be a secret, so no message repeats any of it.
    if not isinstance(text, str):
        raise InputError(f"{what} must be a string of hexadecimal digits")
    digits = _HEX_SEPARATORS.sub("", text).lower().removeprefix("0x")
    if not re.fullmatch("[0-9a-f]*", digits):
        raise InputError(f"{what} is not hexadecimal: use the digits 0-9 and a-f")
    return digits


def parse_hex(text: object, what: str) -> int:
    """Parse a big-endian number, with or without 0x, spaces, colons and underscores."""
    digits = _hex_digits(text, what)
    if not digits:
        raise InputError(f"{what} is empty")
    return int(digits, 16)


def parse_hex_bytes(text: object, what: str, *, pad: bool = False) -> bytes:
    """Parse a byte string, which may be empty. With `pad`, it may lack a leading zero digit."""
    digits = _hex_digits(text, what)
    if len(digits) % 2 and not pad:
        raise InputError(f"{what} has an odd number of hexadecimal digits")
    return bytes.fromhex("0" * (len(digits) % 2) + digits)
