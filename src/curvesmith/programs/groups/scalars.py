"""The way of every ladder down its scalar: the blinding, the shares and the swaps."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from curvesmith.compiler import ops
from curvesmith.compiler.ir import Count, Domain
from curvesmith.compiler.lowering import Part, Walk, Walked
from curvesmith.compiler.traced import Traced
from curvesmith.compiler.tracer import Tracer
from curvesmith.programs.countermeasures import Defence

Values = Sequence[Traced]


class Blinded(NamedTuple):
    """The scalar high*2^t + low, where t is `low_bits`. Each part is random by itself."""

    high: Traced
    low: Traced
    low_bits: Count = "blind bits"


def choose(t: Tracer, bit: Traced, if_set: Values, if_clear: Values) -> list[Traced]:
    return [t.select(bit, u, v) for u, v in zip(if_set, if_clear, strict=True)]


def swap(t: Tracer, shares: Iterable[Traced], first: Values, second: Values) -> list[Values]:
    """Exchanges two lists if the XOR of the shares is set."""
    for share in shares:
        pairs = [choose(t, share, (v, u), (u, v)) for u, v in zip(first, second, strict=True)]
        first, second = zip(*pairs, strict=True)
    return [first, second]


def _blinded(t: Tracer, scalar: Traced, padded: bool) -> list[Traced]:
    """k + r*n as high*2^t + low. Choosing `low` in place of r needs no long integer.

    A padded ladder fails if some leading part of that number is 0 or -1 modulo n. For k below n/2
    that takes k < 2^(t+1) and an even r. So for such a k, `low` has the other parity.
    """
    low = t.emit(ops.Blind(even=padded), t.randomness("blind"))
    if padded:
        is_small = t.is_less(scalar, 2 * t.parameter("blind_span"))
        is_odd = t.select(is_small, t.emit(ops.IsEven(), scalar), t.random("parity", Domain.BIT))
        low = t.select(is_odd, low + 1, low)
    rest = t.to_residue(scalar, is_reduced=True) - t.to_residue(low)
    return [t.to_integer(t.emit(ops.Unblind(), rest)), low]


def fresh_blind(t: Tracer) -> Traced:
    """A random integer of "blind bits"."""
    even = t.emit(ops.Blind(even=True), t.randomness("blind"))
    return t.select(t.random("parity", Domain.BIT), even + 1, even)


def walk_secret(
    t: Tracer,
    scalar: Traced | Blinded,
    bits: Count,
    step: Callable[..., None],
    padded: bool = False,
    blindable: bool = True,
) -> Walked:
    """Runs `step` on the shares of each bit XOR the one above it, with the defences asked for."""
    low_bits: Count = "blind bits"
    if isinstance(scalar, Blinded):
        numbers, low_bits = [scalar.high, scalar.low], scalar.low_bits
    else:
        is_blinded = blindable and Defence.BLINDING in t.defences
        numbers = _blinded(t, scalar, padded) if is_blinded else [scalar]
    parts = [
        Part(number, count, t.randomness(f"{name}_mask") if Defence.SWAPS in t.defences else None)
        for number, count, name in zip(numbers, (bits, low_bits), ("head", "tail"), strict=False)
    ]
    return t.lowering.walk(Walk(parts, padded, True, Defence.CHECKS in t.defences), step)
