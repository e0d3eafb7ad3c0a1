"""Symmetric keys, and what they serve: deriving a key, wrapping one and unwrapping it.

Devices' identities and stored blobs depend on every byte that is hashed here. docs/derivation.md
gives the constructions.
"""

from collections.abc import Iterator
from functools import partial

from curvesmith.backends.vault.isa import Alu, Condition, Place
from curvesmith.backends.vault.programs import messages
from curvesmith.backends.vault.programs.slots import Slots
from curvesmith.backends.vault.writer import FLAGS, USE, declassify
from curvesmith.interface.commands import Slot, Status
from curvesmith.interface.keys import SYMMETRIC_BYTES, TAG_BYTES, KeyFlag, KeyUse, key_header
from curvesmith.interface.registers import word_count

_WORDS = SYMMETRIC_BYTES // 4
_BLOB, _VERDICT = "a blob", "whether a blob is authentic"
_SEALED_MASK, _USE_MASK = 1 << 8, 0xFF << 16  # In the first word of a header.


def generate(s: Slots) -> None:
    s.hashing.generate(s.whole_key(), 8 * SYMMETRIC_BYTES, is_string=True)


def _take_key(s: Slots, use: KeyUse) -> None:
    """The other slot's key becomes that of the KDF, and the flags say whether it is sealed."""
    w = s.w
    s.select_full(w.constant(use), Slot.OTHER_SLOT)
    w.combine(s.flags(), FLAGS, Alu.AND, w.constant(KeyFlag.SEALED))
    s.hashing.take_key(s.contents()[0][0].cut(0, _WORDS))


def _header_of(s: Slots, use: KeyUse) -> int:
    return int.from_bytes(key_header(use, False, s.curve.n))


def _header(s: Slots, use: Place, flags: Place) -> Place:
    w, header = s.w, s.w.row("header", 2, secret=False)
    for each in s.plan.uses:
        with s.when_among(use, [each]):
            w.copy(header, w.constant(_header_of(s, each), 2))
    with w.when(w.has_bits(flags, KeyFlag.SEALED)):
        w.combine(header.cut(1), header.cut(1), Alu.XOR, w.constant(_SEALED_MASK))
    return header


def child_seed(s: Slots) -> Place:
    """The message comes first, so that a host which stalls in it cannot hold the key port off."""
    w, hashing = s.w, s.hashing
    digest, seed = w.row("measurement", hashing.words, secret=False), w.row("seed", _WORDS)
    messages.digest(w, hashing, digest)
    _take_key(s, KeyUse.DERIVE)
    header = _header(s, s.host(Slot.KEY_USE), s.flags())
    hashing.kdf(seed, "child", lambda: [*map(hashing.absorb, (header, digest))], SYMMETRIC_BYTES)
    hashing.forget_key()
    return seed


def _each_form(s: Slots, header: Place) -> Iterator[KeyUse]:
    """Branches on a header, to a use whose keys have the length and byte order of its own."""
    w = s.w
    w.load(header.cut(1))
    w.load(w.constant(_USE_MASK), Alu.AND)
    w.test(w.constant(KeyUse.DERIVE << 16), Alu.XOR)
    with w.either(Condition.NONZERO) as otherwise:
        yield s.plan.uses[0]
        otherwise()
        yield KeyUse.DERIVE


def _tag(s: Slots, use: KeyUse, header: Place) -> Place:
    def context() -> None:
        s.hashing.absorb(header)
        absorb = s.hashing.absorb if use.is_scalar else s.hashing.absorb_string
        absorb(s.whole_key(), use.key_bytes(s.curve))

    tag = s.w.row("tag", TAG_BYTES // 4)
    s.hashing.kdf(tag, "tag", context, TAG_BYTES)
    return tag


def _crypt(s: Slots, use: KeyUse, tag: Place, target: Place, source: Place) -> None:
    size = use.key_bytes(s.curve)
    pad = s.w.row("pad", s.whole_key().words).cut(0, word_count(8 * size))
    s.hashing.kdf(pad, "pad", partial(s.hashing.absorb, tag), size, not use.is_scalar)
    s.w.combine(target, pad, Alu.XOR, source)


def wrap(s: Slots) -> None:
    w = s.w
    _take_key(s, KeyUse.WRAP)
    s.open(None)
    w.refuse(Status.DENIED, w.has_bits(FLAGS, KeyFlag.PORTABLE), is_met=False)
    with w.when(w.has_bits(FLAGS, KeyFlag.SEALED)):
        w.refuse(Status.DENIED, w.has_bits(s.flags(), KeyFlag.SEALED), is_met=False)
    header = _header(s, USE, FLAGS)
    for use in _each_form(s, header):
        tag = _tag(s, use, header)
        _crypt(s, use, tag, declassify(s.host(Slot.RESULT2), _BLOB), s.whole_key())
    w.copy(s.host(Slot.RESULT0), header)
    w.copy(declassify(s.host(Slot.RESULT1), _BLOB), tag)


def unwrap(s: Slots) -> Place:
    """Leaves the key and the flags in their rows, and returns that of the use. Nothing in the blob
    is judged before its tag, and whatever is wrong with it is DENIED."""
    w, header, given = s.w, s.host(Slot.BLOB_HEADER), s.host(Slot.BLOB_TAG)
    _take_key(s, KeyUse.WRAP)
    for use in _each_form(s, header):
        _crypt(s, use, given, s.whole_key(), s.host(Slot.KEY_BYTES))
        s.hashing.trim(s.whole_key(), 8 * use.key_bytes(s.curve))  # The tag covers no more.
        tag = _tag(s, use, header)
    w.compare(tag, given)
    w.refuse(Status.DENIED, Condition.NONZERO, reveals=_VERDICT)

    with w.either(w.has_bits(header.cut(1), _SEALED_MASK)) as otherwise:
        w.combine(header.cut(1), header.cut(1), Alu.XOR, w.constant(_SEALED_MASK))
        otherwise()
        w.clear(s.flags())
    w.combine(s.flags(), s.flags(), Alu.XOR, w.constant(KeyFlag.PORTABLE))
    found = w.row("unwrapped_use", secret=False)
    for use in (use for use in s.plan.uses if use is not KeyUse.WRAP):
        w.compare(header, w.constant(_header_of(s, use), 2))
        with w.when(Condition.NONZERO, is_met=False):
            w.copy(found, w.constant(use))
    w.test(found)
    w.refuse(Status.DENIED, Condition.NONZERO, is_met=False)
    if scalars := [use for use in s.plan.uses if use.is_scalar]:
        with s.when_among(found, scalars):  # The engine would answer BAD_SCALAR.
            w.refuse(Status.DENIED, w.is_at_least(s.key(), s.curve.n), reveals=_VERDICT)
            w.refuse(Status.DENIED, w.is_at_least(s.key(), 1), is_met=False, reveals=_VERDICT)
    return found
