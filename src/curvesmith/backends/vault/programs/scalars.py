"""Keys that are scalars modulo n: their generation and public keys, ECDH, ECDSA and SM2."""

from collections.abc import Mapping
from functools import partial

from curvesmith.backends.vault.isa import Alu, Condition, Place
from curvesmith.backends.vault.programs import nonces
from curvesmith.backends.vault.programs.slots import (
    PUBLIC_KEY,
    SHARED_SECRET,
    SIGNATURE,
    TRY_LIMIT,
    Slots,
)
from curvesmith.backends.vault.writer import USE, declassify
from curvesmith.interface.commands import Operation, Slot, Status
from curvesmith.interface.keys import KeyUse, Option
from curvesmith.interface.registers import word_count

# A signature may run the engine this often. Only on a toy curve does a nonce ever give r = 0.
SIGNING_RUNS = 4
_REJECTION = "whether a candidate for a scalar is out of range"
_SIGNING = (KeyUse.SIGN, KeyUse.SM2_SIGN)


def times_key(s: Slots, operation: Operation, x: Place, y: Place) -> None:
    """With shares, the point is multiplied by one and then by the other."""
    w = s.w
    if s.is_shared:
        w.start(Operation.MUL, {Slot.K: s.key(1), Slot.X: x, Slot.Y: y})
        x, y = (w.row(f"partial_{name}", word_count(s.curve.bits)) for name in "xy")
        w.collect({Slot.RESULT0: x, Slot.RESULT1: y})
    w.start(operation, {Slot.K: s.key(0), Slot.X: x, Slot.Y: y})


def refresh(s: Slots) -> None:
    if s.is_shared:
        s.refactor()
        s.save()


def share(s: Slots) -> None:
    """Splits a new key."""
    if s.is_shared:
        s.w.copy(s.key(1), s.w.constant(1))
        s.refactor()


def public_key(s: Slots) -> None:
    def body() -> None:
        if Operation.MUL_BASE in s.plan.engine.operations and not s.is_shared:
            s.w.start(Operation.MUL_BASE, {Slot.K: s.key()})
        else:
            x, y = (s.w.constant(each, word_count(s.curve.bits)) for each in s.curve.base)
            times_key(s, Operation.MUL, x, y)
        s.release(PUBLIC_KEY, Slot.RESULT0, Slot.RESULT1)

    s.w.call("public_point", body)


def generate(s: Slots) -> None:
    """FIPS 186-5 A.2.2. It also rejects what would give n - 1, with which SM2 cannot sign."""
    w, key = s.w, s.key().cut(0, s.scalar_words)
    again, found = w.new_label("draw_key"), w.new_label("drawn")
    w.label(again)
    w.call("drbg_scalar", partial(_candidate, s))
    w.jump(found, w.is_at_least(_nonce(s), s.curve.n - 2), is_met=False, reveals=_REJECTION)
    s.spend(1, Status.FAULT)
    w.call("drbg_update", s.hashing.update)
    w.jump(again)
    w.label(found)
    w.combine(key, _nonce(s), Alu.ADD, w.constant(1, key.words))


def _nonce(s: Slots) -> Place:
    return s.w.row("candidate", s.scalar_words)


def _candidate(s: Slots) -> None:
    s.hashing.generate(_nonce(s), s.curve.n.bit_length())


def ecdh(s: Slots) -> None:
    s.open(s.w.constant(KeyUse.ECDH))
    refresh(s)
    times_key(s, Operation.ECDH, s.host(Slot.INPUT0), s.host(Slot.INPUT1))
    s.release(SHARED_SECRET, Slot.RESULT0)


def _reduced_digest(s: Slots) -> Place:
    """A longer digest could be signed whole, with the nonce of the part that was hashed."""
    w, bits = s.w, s.curve.n.bit_length()
    digest = declassify(s.host(Slot.INPUT0), "the digest that the host gave")
    if bits < 32 * digest.words:
        w.refuse(Status.BAD_SCALAR, w.is_at_least(digest, 1 << bits))
    reduced = w.row("reduced", s.scalar_words, secret=False)
    digest = digest.cut(0, reduced.words)
    w.combine(reduced, digest, Alu.ADD, w.constant(-s.curve.n, reduced.words))
    with w.when(Condition.CARRY, is_met=False):
        w.copy(reduced, digest)
    return reduced


def _seed(s: Slots, key: Place, reduced: Place, entropy: Place) -> None:
    """RFC 6979 section 3.2, with the additional data of `arith.signatures.sm2_nonces`."""
    w, hashing, size = s.w, s.hashing, s.curve.scalar_bytes
    hashing.absorb(key, size)
    hashing.absorb(reduced, size)
    if KeyUse.SM2_SIGN in s.plan.uses:
        with s.when_among(USE, [KeyUse.SM2_SIGN]):
            hashing.absorb_bytes(b"SM2")
            hashing.absorb(w.constant(s.curve.n, s.scalar_words), size)
            hashing.absorb(s.host(Slot.INPUT0), size)
    with w.when(s.has_option(Option.HEDGED)):
        hashing.absorb(entropy)


def _recovers(s: Slots, use: KeyUse) -> bool:
    return use is KeyUse.SIGN and Operation.SIGN_RECOVERABLE in s.plan.layout.operations


def _run_signing(s: Slots, operands: Mapping[int, Place]) -> None:
    """Goes to `signed`, unless the nonce gives no signature."""
    for use in (use for use in _SIGNING if use in s.plan.uses):
        name = (Operation.SIGN_RECOVERABLE if _recovers(s, use) else use.needs[0]).name
        with s.when_among(USE, [use]):
            s.w.start(Operation[name + "_SHARED" * s.is_shared], operands)
    s.w.jump("signed", Condition.RETRY, is_met=False)
    s.spend(TRY_LIMIT // SIGNING_RUNS - 1, Status.RETRY)


def _try_rfc6979(s: Slots, reduced: Place) -> None:
    w, key, nonce = s.w, s.key(), _nonce(s)
    with w.when(s.has_option(Option.HEDGED)):
        entropy = s.draw()
    s.hashing.instantiate(lambda: w.call("nonce_seed", partial(_seed, s, key, reduced, entropy)))
    w.label("draw_nonce")
    w.call("drbg_scalar", partial(_candidate, s))
    w.jump("reject_nonce", w.is_at_least(nonce, s.curve.n), reveals=_REJECTION)
    w.jump("reject_nonce", w.is_at_least(nonce, 1), is_met=False, reveals=_REJECTION)
    _run_signing(s, {Slot.K: nonce, Slot.D: key, Slot.E: s.host(Slot.INPUT0)})


def _try_in_shares(s: Slots) -> None:
    nonces.seed(s, s.host(Slot.INPUT0))
    s.w.label("draw_nonce")
    _run_signing(s, nonces.draw(s) | nonces.key_operands(s) | {Slot.E: s.host(Slot.INPUT0)})


def sign(s: Slots) -> None:
    w = s.w
    s.open(s.host(Slot.KEY_USE))
    with s.when_among(USE, [use for use in _SIGNING if use in s.plan.uses]):
        w.jump("may_sign")
    w.refuse(Status.DENIED)
    w.label("may_sign")
    w.refuse(Status.DENIED, Condition.HOST_NONCE)
    reduced = _reduced_digest(s)
    if s.is_shared:
        _try_in_shares(s)
    else:
        _try_rfc6979(s, reduced)
    w.label("reject_nonce")
    s.spend(1, Status.RETRY)
    w.call("drbg_update", s.hashing.update)
    w.jump("draw_nonce")
    w.label("signed")
    s.release(SIGNATURE, Slot.RESULT0, Slot.RESULT1)
    if _recovers(s, KeyUse.SIGN):
        with s.when_among(USE, [KeyUse.SIGN]):
            s.release(SIGNATURE, Slot.RESULT2)
