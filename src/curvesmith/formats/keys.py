"""Key files on every curve: the rules by which one is taken, and writing new ones."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from asn1crypto import keys, pem

from curvesmith.arith.curves import Curve
from curvesmith.errors import InputError
from curvesmith.formats import key_structures as structures
from curvesmith.formats.key_structures import Stored
from curvesmith.formats.rfc8410 import Rfc8410Type
from curvesmith.formats.sec1 import Sec1Type
from curvesmith.formats.text import FilePath, parse_hex_bytes, read_bytes, write_new_file
from curvesmith.formats.wrapping import reading

KeyType = Sec1Type | Rfc8410Type

_FORMS_OF_A_KEY = 4  # A file may hold one key as private and public key, request and certificate.


@dataclass(frozen=True)
class Key:
    """The private half, the public half or both: numbers in SEC 1, and bytes in RFC 8410."""

    d: Any = field(default=None, repr=False)
    point: Any = None
    warning: str | None = None
    type: Any = field(default=None, compare=False)


def _typed(kind: Curve | KeyType) -> Any:
    return Sec1Type(kind) if isinstance(kind, Curve) else kind


def _bare(types: Sequence[KeyType], private: bool, data: bytes, wrapping: str) -> Stored:
    """A key with no structure around it is of the first type that has its length."""
    if wrapping == "raw" and re.fullmatch(rb"[ -~\s]{16,}", data):
        aside = "; a key in hex or Base64 takes no # comment" * (b"#" in data)
        raise InputError(f"it is text, but no key in PEM, hex, Base64 or OpenSSH's form{aside}")
    for kind in types:
        if stored := kind.bare(data, private, wrapping == "hex"):
            return stored._replace(type=kind.name, is_bare=True)
    sizes = types[0].bare_sizes(private)
    raise InputError(f"its {len(data)} bytes are no whole key structure, and a bare {sizes}")


def _key(stored: Stored, types: Sequence[KeyType], private: bool, public: bool) -> Key:
    kind: Any = next((each for each in types if each.name == stored.type), None)
    if kind is None:
        has_curve = stored.type == "EC" or stored.type in types[0].curve.aliases
        hint = "" if has_curve else f"; use --curve {stored.type}"
        raise InputError(f"the key's type is {stored.type}, not {types[0].name}{hint}")
    if private and stored.secret is None:
        raise InputError("this is a public key, and a private key is needed")
    d = None if stored.secret is None else kind.decode_secret(stored.secret)
    point = flaw = doubt = None
    try:
        point = kind.decode_public(stored.public) if stored.public else None
    except InputError as error:
        flaw = str(error)
    if point and d is not None and kind.public_of(d) != point:
        point, flaw = None, "its public key does not match its private key"
    if isinstance(kind, Sec1Type) and not stored.is_bare:
        doubt = kind.check_curve(stored, point, bool(flaw))
    if flaw and public:
        raise InputError(flaw)
    return Key(d, point, f"{flaw}; only the private key is used" if flaw else doubt, kind)


def _sole(entries: Sequence[Callable[[], Stored]], read: Callable[[Stored], Key]) -> Key:
    """Several entries are taken only if they are forms of one key."""
    if len(entries) == 1:
        return read(entries[0]())
    with suppress(InputError):
        found = [read(entry()) for entry in entries if len(entries) <= _FORMS_OF_A_KEY]
        if len({key.point or key.type.public_of(key.d) for key in found}) == 1:
            return min(found, key=lambda key: key.point is None)
    raise InputError(f"it holds {len(entries)} keys; give a file with only the one that is meant")


def read_key(
    path: FilePath, *kinds: Curve | KeyType, private: bool = False, public: bool = False
) -> Key:
    """Read a key of one of the `kinds`, where a curve stands for its keys in SEC 1. `private` and
    `public` say which halves will be used.

    Whether the scalar is in range and the point valid is the core's to check.
    """
    data, types = read_bytes(path), list(map(_typed, kinds))
    with reading(path, f"an {types[0].name} key"):
        entries = structures.entries(data, private, partial(_bare, types, private))
        read = partial(_key, types=types, private=private, public=public or not private)
        key = _sole(entries, read)
        if not private and not key.point:
            raise InputError("it holds no public key; make one with `openssl pkey -pubout`")
        return key


def parse_key(digits: str, source: str, *kinds: Curve | KeyType, private: bool = False) -> Key:
    """A bare key in hex, by the rules of a file."""
    data, types = parse_hex_bytes(digits, source), list(map(_typed, kinds))
    with reading(source, f"an {types[0].name} key"):
        return _key(_bare(types, private, data, "hex"), types, private, not private)


def encode_private_key(kind: Curve | KeyType, d: Any, point: Any, der: bool = False) -> bytes:
    """Return a PKCS#8 private key, as PEM unless `der`."""
    algorithm, secret = _typed(kind).algorithm, _typed(kind).encode_secret(d, point)
    key = structures.Pkcs8Key({"version": 0, "algorithm": algorithm, "private_key": secret})
    return key.dump() if der else pem.armor("PRIVATE KEY", key.dump())


def encode_public_key(kind: Curve | KeyType, point: Any, der: bool = False) -> bytes:
    """Return a SubjectPublicKeyInfo, as PEM unless `der`."""
    algorithm, public = _typed(kind).algorithm, _typed(kind).encode_public(point)
    key = keys.PublicKeyInfo({"algorithm": algorithm, "public_key": public})
    return key.dump() if der else pem.armor("PUBLIC KEY", key.dump())


def _wants_der(path: FilePath) -> bool:
    return os.fspath(path).lower().endswith(".der")


def write_private_key(path: FilePath, kind: Curve | KeyType, d: Any, point: Any) -> None:
    """Write a new PKCS#8 file with mode 600: DER if its name ends in .der, and else PEM."""
    write_new_file(path, encode_private_key(kind, d, point, _wants_der(path)), 0o600)


def write_public_key(path: FilePath, kind: Curve | KeyType, point: Any) -> None:
    """Write a new SubjectPublicKeyInfo file: DER if its name ends in .der, and else PEM."""
    write_new_file(path, encode_public_key(kind, point, _wants_der(path)))
