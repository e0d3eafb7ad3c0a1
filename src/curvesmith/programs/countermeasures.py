"""The defences against leakage and faults, and what any program needs for them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum

from curvesmith.compiler.ir import Domain
from curvesmith.compiler.traced import Traced
from curvesmith.compiler.tracer import Tracer
from curvesmith.interface.commands import Slot, Status


class Defence(StrEnum):
    """A value of the setting `countermeasures`."""

    BLINDING = "blinding"  # The ladder walks k + r*n, for a random r half as long as n.
    COORDINATES = "coordinates"  # It starts from a random projective form of the point.
    SWAPS = "swaps"  # Its swaps and addresses follow random shares of the bits, not the bits.
    MASKING = "masking"  # Signing multiplies d and the nonce by a random residue before use.
    DUPLICATION = "duplication"  # d, k and the digest are stored twice, and compared at the end.
    CHECKS = "checks"  # Results, loops and control state are checked before anything is released.


NAMES = tuple(defence.value for defence in Defence)
IN_THE_LADDER = {Defence.BLINDING, Defence.COORDINATES, Defence.SWAPS, Defence.CHECKS}


def random_factor(t: Tracer, purpose: str, domain: Domain = Domain.FIELD) -> Traced:
    """It is never zero, so that no randomness gives a wrong result."""
    value = t.random(purpose, domain)
    return t.select(t.is_zero(value), t.constant(1, domain), value)


def fresh_mask(t: Tracer) -> Traced:
    """A factor that hides a secret modulo n."""
    return random_factor(t, "mask", Domain.ORDER)


def require_nonzero(t: Tracer, value: Traced, status: Status) -> None:
    t.require(t.declassify(~t.is_zero(value)), status)


def confirm(t: Tracer, bit: Traced) -> None:
    """Ends with `FAULT` unless the bit is set, as it always is without a fault."""
    t.require(t.declassify(bit), Status.FAULT)


def confirm_same(t: Tracer, left: Traced, right: Traced) -> None:
    """Of two integers. A machine for GF(2^m) may have no subtraction."""
    if t.curve.family == "prime":
        confirm(t, ~t.is_less(left, right))
        confirm(t, ~t.is_less(right, left))
    else:
        confirm(t, t.is_zero(t.to_field(left) + t.to_field(right)))


def remember_curve(t: Tracer, checksum: Callable[[], Traced]) -> None:
    """For `load_curve`. Any one flip in the curve must change the checksum."""
    if Defence.CHECKS in t.defences:
        t.assign([t.kept("checksum", Domain.INTEGER)], [checksum()])


def confirm_curve(t: Tracer, checksum: Callable[[], Traced]) -> None:
    """The other checks compute with the loaded curve, so they cannot vouch for it."""
    t.call("confirm_curve", lambda: confirm_same(t, checksum(), t.kept("checksum", Domain.INTEGER)))


def accept_if_zero(t: Tracer, difference: Traced) -> None:
    t.require(t.is_zero(difference), Status.BAD_SIGNATURE)
    if Defence.CHECKS in t.defences:  # No one flip may turn the verdict, or make everything zero.
        t.lowering.refresh_constants()
        confirm(t, t.is_zero(difference))
        confirm(t, ~t.is_zero(t.constant(1, difference.domain)))
        t.lowering.confirm_constants()
    t.finish()


def sum_of_product(t: Tracer, addend: Traced, factor: Traced, secret: Traced) -> Traced:
    """Of residues. With `Defence.MASKING` the factor meets the secret only as two shares."""
    if Defence.MASKING not in t.defences:
        return addend + factor * secret
    share = t.random("mask", Domain.ORDER)
    return (addend + factor * share) + factor * (secret - share)


def confirm_operands(t: Tracer, *slots: Slot) -> None:
    """Call this after their last use."""
    if Defence.DUPLICATION in t.defences:
        for slot in slots:
            confirm_same(t, t.operand(slot), t.copy_of(slot))


@contextmanager
def releasing(t: Tracer, *values: Traced) -> Iterator[Sequence[Traced]]:
    """Moves results to where the host will read them, for the checks within, and finishes.

    Those checks work on copies and take long, so the registers are compared once more.
    """
    results = t.results(len(values))
    t.assign(results, values)
    if Defence.CHECKS in t.defences:
        t.lowering.refresh_constants()
    yield results
    if Defence.CHECKS in t.defences:
        t.lowering.confirm_constants()
        for result, value in zip(results, values, strict=True):
            confirm_same(t, result, value)
    t.finish(*results)
