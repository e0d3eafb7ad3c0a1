"""Signatures whose key and nonce each come as two factors modulo n, and are never formed.

Every product meets a random mask before its second factor. Without `Defence.BLINDING` the ladder
needs the nonce itself, and then only the key stays in shares.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from curvesmith.compiler import ops
from curvesmith.compiler.traced import Traced
from curvesmith.compiler.tracer import Tracer
from curvesmith.interface.commands import Slot, Status
from curvesmith.programs.countermeasures import (
    Defence,
    confirm,
    confirm_same,
    fresh_mask,
    require_nonzero,
)
from curvesmith.programs.groups.edwards import EdwardsGroup
from curvesmith.programs.groups.prime import PrimeGroup
from curvesmith.programs.groups.scalars import Blinded, fresh_blind
from curvesmith.programs.protocols.edwards import base_multiples, challenge_of, key_scalar, release
from curvesmith.programs.protocols.signatures import digest_residue, release_signature

# A random scalar meets an exception of a Weierstrass ladder with odds near 8/sqrt(n). On a shorter
# curve, which keeps no secret anyway, the nonce is formed so that the ladder can avoid them.
_LEAST_ORDER_BITS = 160


class Factors(NamedTuple):
    """A secret in two operands, which each use reads afresh."""

    t: Tracer
    slots: tuple[Slot, Slot]

    def factor(self, which: int) -> Traced:
        return self.t.to_residue(self.t.classify(self.t.operand(self.slots[which])))

    def times(self, mask: Traced) -> Traced:
        return mask * self.factor(0) * self.factor(1)

    def whole(self) -> Traced:
        return self.factor(0) * self.factor(1)

    def blinded(self) -> Blinded:
        """From two random terms, whose sum is the secret. Each is divided by 2^t before they
        meet, since the secret less `low` would hide little."""
        t, low, mask, factor = self.t, fresh_blind(self.t), fresh_mask(self.t), self.factor(0)
        first, second = factor * (self.factor(1) - mask), factor * mask
        high = t.emit(ops.Unblind(), first - t.to_residue(low)) + t.emit(ops.Unblind(), second)
        return Blinded(t.to_integer(high), low)

    def confirm_shadow(self, shadow: Traced, weight: Traced) -> None:
        confirm(self.t, self.t.is_zero(self.times(weight) - self.t.to_residue(shadow)))


def _nonce(t: Tracer) -> Factors:
    return Factors(t, (Slot.K, Slot.R))


def _key(t: Tracer) -> Factors:
    return Factors(t, (Slot.D, Slot.S))


def _nonce_point(t: Tracer, group: PrimeGroup) -> list[Traced]:
    """As integers. Ends with `RETRY` if the nonce is zero."""

    def multiply() -> list[Traced]:
        nonce, is_checked = _nonce(t), Defence.CHECKS in t.defences
        require_nonzero(t, nonce.times(fresh_mask(t)), Status.RETRY)
        if Defence.BLINDING in t.defences and t.curve.n.bit_length() >= _LEAST_ORDER_BITS:
            point, shadow = group.multiply_base_blinded(nonce.blinded())
            if is_checked:
                nonce.confirm_shadow(*shadow)
        else:
            point = group.multiply_base(k := t.to_integer(nonce.whole()))
            if is_checked:
                confirm_same(t, k, t.to_integer(nonce.whole()))
        return [t.to_integer(each) for each in point]

    return list(t.function("nonce_point", multiply))


def sign(t: Tracer, group: PrimeGroup, recoverable: bool = False) -> None:
    """ECDSA: s = (m*e + (m*r*d0)*d1) / ((m*k0)*k1)."""
    point = _nonce_point(t, group)
    r, mask = t.to_residue(point[0]), fresh_mask(t)
    require_nonzero(t, r, Status.RETRY)

    def numerator(r: Traced) -> Traced:
        return mask * digest_residue(t) + _key(t).times(mask * r)

    def residuals(r: Traced, s: Traced) -> Iterable[Traced]:
        yield r - t.to_residue(point[0])
        yield _nonce(t).times(mask * s) - numerator(r)

    s = numerator(r) / _nonce(t).times(mask)
    require_nonzero(t, s, Status.RETRY)
    release_signature(t, group, (r, s), point, residuals, recoverable, (Slot.R, Slot.S))


def sm2_sign(t: Tracer, group: PrimeGroup) -> None:
    """s = m*(k + r) / (m*(1 + d)) - r."""

    def successor(mask: Traced) -> Traced:
        return mask + _key(t).times(mask)

    def total(r: Traced) -> Traced:
        return mask * r + _nonce(t).times(mask)

    def residuals(r: Traced, s: Traced) -> Iterable[Traced]:
        yield r - t.to_residue(point[0]) - digest_residue(t)
        yield successor(mask * (s + r)) - total(r)

    require_nonzero(t, successor(fresh_mask(t)), Status.BAD_SCALAR)
    point, mask = _nonce_point(t, group), fresh_mask(t)
    r = t.to_residue(point[0]) + digest_residue(t)
    require_nonzero(t, r, Status.RETRY)
    require_nonzero(t, numerator := total(r), Status.RETRY)
    s = numerator / successor(mask) - r
    require_nonzero(t, s, Status.RETRY)
    release_signature(t, group, (r, s), point, residuals, more_operands=(Slot.R, Slot.S))


def _respond(t: Tracer, challenge: Callable[[], Traced]) -> None:
    """Releases nonce + challenge*key, as (m*nonce + m*challenge*key)/m. As a sum of four random
    terms it would need no inverse, but the compiler may add those in any order."""

    def scaled(mask: Traced) -> Traced:
        return _nonce(t).times(mask) + _key(t).times(mask * challenge())

    def check(results: Sequence[Traced]) -> None:
        confirm(t, t.is_less(results[0], t.parameter("n")))
        confirm(t, t.is_zero(fresh_mask(t) * t.to_residue(results[0]) - scaled(fresh_mask(t))))

    mask = fresh_mask(t)
    slots = Slot.K, Slot.D, Slot.R, Slot.S, Slot.Y, Slot.E
    release(t, ([t.to_integer(scaled(mask) / mask)], check), *slots)


def _signed_by(t: Tracer, y: Traced, value: Traced) -> Traced:
    return t.select(t.emit(ops.IsEven(), y), value, -value)


def schnorr_commit(t: Tracer, group: PrimeGroup) -> None:
    x, y = _nonce_point(t, group)

    def factor() -> Traced:
        return t.to_integer(_signed_by(t, y, _nonce(t).factor(0)))

    def check(results: Sequence[Traced]) -> None:
        group.confirm_point(results[0], y)
        confirm_same(t, results[1], factor())

    release(t, ([x, factor()], check), Slot.K, Slot.R)


def schnorr_sign(t: Tracer, group: PrimeGroup) -> None:
    _respond(t, lambda: _signed_by(t, t.operand(Slot.Y), digest_residue(t)))


def eddsa_scalar(t: Tracer, group: EdwardsGroup) -> None:
    def scalar() -> Traced:
        return t.to_integer(key_scalar(t, group, t.operand(Slot.D)))

    release(t, ([scalar()], lambda results: confirm_same(t, results[0], scalar())), Slot.D)


def eddsa_point(t: Tracer, group: EdwardsGroup) -> None:
    """Montgomery's ladder has no exceptions."""
    scalar = _nonce(t)
    if Defence.BLINDING not in t.defences:
        return release(t, base_multiples(t, group, scalar.whole), Slot.K, Slot.R)
    multiple = group.multiply_base_blinded(scalar.blinded())
    (point,) = group.affine([multiple])

    def check(results: Sequence[Traced]) -> None:
        scalar.confirm_shadow(*multiple[3:])
        group.confirm_point(*point)
        confirm_same(t, results[0], group.encoded(*point))

    return release(t, ([group.encoded(*point)], check), Slot.K, Slot.R)


def eddsa_sign(t: Tracer, group: EdwardsGroup) -> None:
    _respond(t, challenge_of(t, group))
