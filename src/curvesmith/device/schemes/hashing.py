"""A core's own hash, and the messages that go to it."""

import io
import time
from collections.abc import Iterator
from itertools import chain

from curvesmith.arith import signatures
from curvesmith.arith.scheme_hashes import CHUNK_BYTES, Message, chunks
from curvesmith.device.device import Device, Outcome, UnsupportedError
from curvesmith.device.request import Handler, Reply, Request, reply_in_hex
from curvesmith.errors import InputError
from curvesmith.formats.text import unread_bytes
from curvesmith.interface.commands import Command, Operation
from curvesmith.interface.keys import message_words
from curvesmith.interface.registers import END_OF_MESSAGE
from curvesmith.tools.process import progress

MESSAGE_LIMIT = 1 << 30
_PROGRESS_SECONDS = 5
_SLOW = "the core hashes this message itself, which is slow; with ECDSA, --digest avoids that"


def own_hashes(device: Device) -> dict[str, Operation]:
    """The command for each hash that the core has. A hash unit is preferred to a processor."""
    core = device.core
    commands = {core.processor_hash: Operation.HASH, core.hash_unit: Operation.HASH_WORDS}
    return {name: command for name, command in commands.items() if name}


def can_run(device: Device, operation: Operation) -> bool:
    """Whether the core has a command that hashes. Those are for its own curve alone."""
    return device.has(operation) and device.curve.parameters == device.core.spec.curve.parameters


def named_hash(request: Request, default: str | None = None) -> str:
    name = default if default and "hash" not in request else request["hash"]
    try:
        return signatures.hash_name(name)
    except InputError as error:
        raise UnsupportedError(str(error)) from None


def held(message: Message) -> bytes:
    """The whole message. Signing hashes it twice, and a file that changed in between
    would give the key away."""
    if isinstance(message, bytes | bytearray | memoryview):
        return bytes(message)
    kept, size, rest = io.BytesIO(), unread_bytes(message) or 0, chunks(message)
    while size <= MESSAGE_LIMIT and (block := next(rest, None)):
        kept.write(block)
        size = max(size, kept.tell())
    if size > MESSAGE_LIMIT:
        raise InputError("a message that is signed whole has at most 1 GiB; EdDSA can prehash it")
    return kept.getvalue()  # This hands the buffer over, and copies nothing.


def buffered(device: Device, message: Message) -> bytes:
    """The whole of a message that the core itself must hold."""
    limit, kept = device.core.message_bytes, b""
    for block in blocks(message):
        if len(kept := kept + block) > limit:
            raise UnsupportedError(
                f"this core signs at most {limit:,} bytes with a slot; see the setting message"
            )
    return kept


def blocks(message: Message) -> Iterator[bytes]:
    """A message on its way to the core's hash, with progress if it is long."""
    size, done, shown = unread_bytes(message), 0, time.monotonic()
    for block in chunks(message):
        if done < CHUNK_BYTES <= done + len(block):
            progress.info(_SLOW)
        elif time.monotonic() - shown > _PROGRESS_SECONDS:
            progress.info("hashed %s%s bytes", f"{done:,}", f" of {size:,}" if size else "")
            shown = time.monotonic()
        yield block
        done += len(block)


def hash_message(device: Device, message: Message, name: str | None = None) -> Outcome:
    """Hash bytes or a binary file on the core. The result is the digest, as a big-endian number."""
    if not (hashes := own_hashes(device)):
        device.require(Operation.HASH)
    if (operation := hashes.get(name or next(iter(hashes)))) is None:
        raise UnsupportedError(f"this core hashes with {' or '.join(hashes)}, not {name}")
    if operation is Operation.HASH:
        words = chain(chain.from_iterable(blocks(message)), [END_OF_MESSAGE])
        return device.execute(operation, stream=words)
    return device.execute(operation, stream=message_words(blocks(message)))


def digest_on_core(device: Device, message: Message, name: str) -> Outcome:
    status, results, cycles = hash_message(device, message, name)
    size = signatures.digest_bytes(name)
    return Outcome(status, tuple(each.to_bytes(size) for each in results), cycles)


def _hash(device: Device, command: Command, request: Request) -> Reply:
    name = named_hash(request, device.core.hash)
    return reply_in_hex(digest_on_core(device, request.message(), name), "digest")


HANDLERS: dict[str, Handler] = {"hash": _hash, "hash_words": _hash}
