"""The hashes of EdDSA (RFC 8032) and of BIP 340."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

from curvesmith.arith.curves import Curve
from curvesmith.errors import InputError

Message = bytes | BinaryIO

CHUNK_BYTES = 1 << 16
CONTEXT_LIMIT = 255
ED25519_DOMAIN = b"SigEd25519 no Ed25519 collisions"
_PREHASH_BYTES = 64


def chunks(message: Message) -> Iterator[bytes]:
    if isinstance(message, str):
        raise InputError("a message is bytes or a binary file, not text")
    if isinstance(message, bytes | bytearray | memoryview):
        yield bytes(message)
    else:
        while chunk := message.read(CHUNK_BYTES):
            yield chunk


def _absorbed(state: Any, *parts: Message) -> Any:
    for part in parts:
        for chunk in chunks(part):
            state.update(chunk)
    return state


def tag_digest(tag: str) -> bytes:
    return hashlib.sha256(f"BIP0340/{tag}".encode()).digest()


def tagged_hash(tag: str, *parts: Message) -> bytes:
    return _absorbed(hashlib.sha256(2 * tag_digest(tag)), *parts).digest()


@dataclass(frozen=True)
class EddsaHashes:
    """Of one variant. On Curve25519 a `context` without `prehash` selects Ed25519ctx."""

    curve: Curve
    context: bytes = b""
    prehash: bool = False

    def __post_init__(self) -> None:
        if len(self.context) > CONTEXT_LIMIT:
            raise InputError(f"a context has at most {CONTEXT_LIMIT} bytes")

    @property
    def name(self) -> str:
        return "sha512" if self.curve.h == 8 else "shake_256"

    @property
    def domain(self) -> bytes:
        """What the hashes for the nonce and the challenge start with."""
        tail = bytes([self.prehash, len(self.context)]) + self.context
        if self.name != "sha512":
            return b"SigEd448" + tail
        return ED25519_DOMAIN + tail if any(tail) else b""

    def _digest(self, size: int, *parts: Message) -> bytes:
        state = _absorbed(hashlib.new(self.name), *parts)
        return state.digest()[:size] if state.digest_size else state.digest(size)

    def expanded(self, seed: bytes) -> tuple[bytes, bytes]:
        """The scalar, not yet clamped, and the prefix from which nonces come."""
        size = self.curve.scalar_bytes
        digest = self._digest(2 * size, seed)
        return digest[:size], digest[size:]

    def signed(self, message: Message) -> Message:
        return self._digest(_PREHASH_BYTES, message) if self.prehash else message

    def wide(self, *parts: Message) -> bytes:
        """A nonce or a challenge, before its reduction."""
        return self._digest(2 * self.curve.scalar_bytes, self.domain, *parts)
