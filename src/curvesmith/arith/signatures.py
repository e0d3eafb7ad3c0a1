"""Hashing, RFC 6979 nonces, and reference ECDSA (FIPS 186) and SM2 (GB/T 32918.2)."""

import hashlib
import hmac
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

from curvesmith.arith.curves import Curve, Point
from curvesmith.errors import InputError, ToolError

HASHES = (
    *("sha1", "sha224", "sha256", "sha384", "sha512", "sha512_224", "sha512_256"),
    *("sha3_224", "sha3_256", "sha3_384", "sha3_512", "shake_128", "shake_256", "sm3"),
)
USUAL_HASHES = {20: "sha1", 28: "sha224", 32: "sha256", 48: "sha384", 64: "sha512"}  # By length
_SHAKE_BYTES = {"shake_128": 32, "shake_256": 64}  # FIPS 186-5
# HMAC is not defined over SHAKE, so nonces come from the SHA-3 of the same length.
_NONCE_HASHES = {"shake_128": "sha3_256", "shake_256": "sha3_512"}
SM2_DEFAULT_ID = b"1234567812345678"

Signature = tuple[int, int]


def hash_name(name: str) -> str:
    """Return the entry of HASHES that `name` spells, such as sha256 for SHA-256."""
    spelt = re.sub("^sha2(?=224|256|384|512)", "sha", re.sub(r"[-_/\s]", "", str(name)).lower())
    plain = next((known for known in HASHES if known.replace("_", "") == spelt), None)
    if plain is None:
        raise InputError(f"unknown hash {str(name)[:40]!r}; choose from {', '.join(HASHES)}")
    if plain not in hashlib.algorithms_available:
        raise ToolError(f"the OpenSSL that this Python was built with has no {plain}")
    return plain


def hash_message(name: str, message: bytes | BinaryIO, prefix: bytes = b"") -> bytes:
    """Hash `prefix` and then bytes, or a binary stream of any length."""
    state: Any = hashlib.new(name := hash_name(name), prefix)
    if isinstance(message, bytes | bytearray):
        state.update(message)
    else:
        while block := message.read(1 << 16):
            state.update(block)
    return state.digest(_SHAKE_BYTES[name]) if name in _SHAKE_BYTES else state.digest()


def digest_bytes(name: str) -> int:
    return len(hash_message(name, b""))


def digest_to_int(curve: Curve, digest: bytes) -> int:
    """Return the digest's leftmost bits, as many as n has. The result may exceed n."""
    return int.from_bytes(digest, "big") >> max(0, 8 * len(digest) - curve.n.bit_length())


def rfc6979_nonces(
    curve: Curve, d: int, digest: bytes, name: str, extra: bytes = b""
) -> Iterator[int]:
    """Yield the nonce of RFC 6979, then those to try if it gives r = 0 or s = 0.
    `extra` is the additional data of its section 3.6."""
    name = _NONCE_HASHES.get(hash_name(name), hash_name(name))
    size = hashlib.new(name).digest_size
    # Reducing d changes nothing for a valid key, and lets the core be the one to refuse a bad one.
    seed = b"".join(
        (value % curve.n).to_bytes(curve.scalar_bytes, "big")
        for value in (d, digest_to_int(curve, digest))
    )
    key, value = bytes(size), b"\x01" * size

    def stir(data: bytes) -> None:
        nonlocal key, value
        key = hmac.digest(key, value + data, name)
        value = hmac.digest(key, value, name)

    stir(b"\x00" + seed + extra)
    stir(b"\x01" + seed + extra)
    while True:
        stream = b""
        while len(stream) < curve.scalar_bytes:
            value = hmac.digest(key, value, name)
            stream += value
        k = digest_to_int(curve, stream)
        if 0 < k < curve.n:
            yield k
        stir(b"\x00")


def sm2_nonces(curve: Curve, d: int, digest: bytes, name: str) -> Iterator[int]:
    """Two signatures with one nonce give the key away. So these depend on the scheme and the
    group, and on the digest's low bits too, which SM2 signs and RFC 6979 cuts off."""
    extra = b"SM2" + curve.n.to_bytes(curve.scalar_bytes) + digest
    return rfc6979_nonces(curve, d, digest, name, extra)


def _x_of_sum(curve: Curve, u: int, v: int = 0, point: Point = None) -> int | None:
    total = curve.add(curve.multiply(u, curve.base), curve.multiply(v, point))
    return None if total is None else total[0]


def ecdsa_sign(curve: Curve, d: int, e: int, k: int) -> Signature | None:
    """Sign the cut digest `e` with the nonce `k`. None means: try another nonce."""
    r = (_x_of_sum(curve, k) or 0) % curve.n
    s = pow(k, -1, curve.n) * (e + r * d) % curve.n
    return (r, s) if r and s else None


def ecdsa_verify(curve: Curve, public: Point, e: int, r: int, s: int) -> bool:
    n = curve.n
    if not (0 < r < n and 0 < s < n):
        return False
    w = pow(s, -1, n)
    x = _x_of_sum(curve, e * w % n, r * w % n, public)
    return x is not None and x % n == r


def sm2_digest(
    curve: Curve,
    public: tuple[int, int],
    message: bytes | BinaryIO,
    identity: bytes = SM2_DEFAULT_ID,
    name: str = "sm3",
) -> bytes:
    """Return H(Z_A || message), where Z_A binds the signer's identity, curve and public key."""
    if len(identity) >= 1 << 13:
        raise InputError("an SM2 identity is at most 8,191 bytes long")
    numbers = (curve.a, curve.b, *curve.base, *public)
    header = (8 * len(identity)).to_bytes(2, "big") + identity
    body = b"".join(number.to_bytes(curve.coordinate_bytes, "big") for number in numbers)
    return hash_message(name, message, prefix=hash_message(name, header + body))


def sm2_sign(curve: Curve, d: int, e: int, k: int) -> Signature | None:
    """Sign `e`, the whole of `sm2_digest`, with d in 1..n-2. None means: try another nonce."""
    n = curve.n
    r = (e + (_x_of_sum(curve, k) or 0)) % n
    s = pow(1 + d, -1, n) * (k - r * d) % n
    return (r, s) if r and s and r + k != n else None


def sm2_verify(curve: Curve, public: Point, e: int, r: int, s: int) -> bool:
    n = curve.n
    if not (0 < r < n and 0 < s < n) or r + s == n:
        return False
    x = _x_of_sum(curve, s, (r + s) % n, public)
    return x is not None and (e + x) % n == r
