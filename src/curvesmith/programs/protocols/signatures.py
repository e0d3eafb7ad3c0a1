"""ECDSA and SM2."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from curvesmith.compiler import ops
from curvesmith.compiler.traced import Traced
from curvesmith.compiler.tracer import Tracer
from curvesmith.interface.commands import Slot, Status
from curvesmith.programs.countermeasures import (
    Defence,
    accept_if_zero,
    confirm,
    confirm_operands,
    confirm_same,
    fresh_mask,
    releasing,
    require_nonzero,
)
from curvesmith.programs.groups.base import Group
from curvesmith.programs.protocols.points import checked_scalar


def digest_residue(t: Tracer) -> Traced:
    t.require(t.emit(ops.Fits(), t.operand(Slot.E)), Status.BAD_SCALAR)
    return t.to_residue(t.operand(Slot.E))


def _residue(t: Tracer, slot: Slot, status: Status = Status.BAD_SCALAR) -> Callable[[], Traced]:
    """Checks a scalar, and returns a way to read it afresh modulo n."""
    return partial(t.to_residue, checked_scalar(t, slot, status), is_reduced=True)


def _masking(t: Tracer) -> Callable[[Traced], Traced]:
    """Multiplication by the command's random residue, or by nothing."""
    if Defence.MASKING not in t.defences:
        return lambda value: value
    return fresh_mask(t).__mul__


def recovery_id(t: Tracer, x: Traced, y: Traced) -> Traced:
    high = t.select(t.is_less(x, t.parameter("n")), t.integer(0), t.integer(2))
    return t.select(t.emit(ops.IsEven(), y), high, high + 1)


def release_signature(
    t: Tracer,
    group: Group,
    signature: tuple[Traced, Traced],
    nonce_point: Sequence[Traced],
    residuals: Callable[[Traced, Traced], Iterable[Traced]],
    recoverable: bool = False,
    more_operands: Sequence[Slot] = (),
) -> None:
    """`residuals` takes r and s, reads the operands afresh, and gives values that must be zero."""
    ids = [recovery_id(t, *nonce_point)] if recoverable else []
    with releasing(t, *map(t.to_integer, signature), *ids) as released:
        results = released[:2]
        confirm_operands(t, Slot.K, Slot.D, Slot.E, *more_operands)
        if Defence.CHECKS in t.defences:
            group.confirm_point(*nonce_point)
            for result in results:
                confirm(t, t.emit(ops.IsScalar(), result))
            for residual in residuals(*(t.to_residue(each, is_reduced=True) for each in results)):
                confirm(t, t.is_zero(residual))
            for result in released[2:]:
                confirm_same(t, result, recovery_id(t, *nonce_point))


def _nonce_point(t: Tracer, group: Group, with_y: bool = False) -> list[Traced]:
    """The abscissa as an integer, and the ordinate too if it is to be checked."""
    if with_y or Defence.CHECKS in t.defences:
        return [t.to_integer(each) for each in group.multiply_base(t.operand(Slot.K))]
    return [t.to_integer(group.multiply_base_x(t.operand(Slot.K)))]


def _nonce_point_and_inverse(
    t: Tracer, group: Group, denominator: Callable[[], Traced], with_y: bool = False
) -> tuple[list[Traced], Traced | None]:
    """The inverse comes too if it costs no time, and is not to be masked or checked."""
    if not group.divides_meanwhile or t.defences & {Defence.MASKING, Defence.CHECKS}:
        return _nonce_point(t, group, with_y), None
    point, inverse = group.multiply_base_inverting(t.operand(Slot.K), denominator())
    return [t.to_integer(each) for each in point[: 1 + with_y]], inverse


def checked_signature(t: Tracer) -> tuple[Traced, Traced]:
    r, s = (_residue(t, slot, Status.BAD_SIGNATURE) for slot in (Slot.R, Slot.S))
    return r(), s()


def sign(t: Tracer, group: Group, recoverable: bool = False) -> None:
    """ECDSA, FIPS 186-5 section 6.4.1."""
    key, nonce = _residue(t, Slot.D), _residue(t, Slot.K)
    point, inverse = _nonce_point_and_inverse(t, group, nonce, with_y=recoverable)
    r = t.to_residue(point[0])
    require_nonzero(t, r, Status.RETRY)
    masked = _masking(t)

    def numerator(r: Traced) -> Traced:
        return masked(digest_residue(t)) + masked(r) * key()

    def residuals(r: Traced, s: Traced) -> Iterable[Traced]:
        yield r - t.to_residue(point[0])
        yield masked(s) * nonce() - numerator(r)

    s = numerator(r) / masked(nonce()) if inverse is None else numerator(r) * inverse
    require_nonzero(t, s, Status.RETRY)
    release_signature(t, group, (r, s), point, residuals, recoverable)


def multipliers(t: Tracer) -> tuple[Traced, Traced, Traced]:
    """Checks an ECDSA signature. Returns the integers e/s and r/s, and the residue r."""
    r, s = checked_signature(t)
    digest = digest_residue(t)
    if t.lowering.prefers_quotients:
        u1, u2 = digest / s, r / s
    else:
        inverse = s.inverse(public=True)
        u1, u2 = digest * inverse, r * inverse
    return t.to_integer(u1), t.to_integer(u2), r


def verify(t: Tracer, group: Group) -> None:
    """ECDSA, FIPS 186-5 section 6.4.2."""
    point = group.checked_point()
    u1, u2, r = multipliers(t)
    accept_if_zero(t, group.mismatch(u1, u2, point, lambda: r))


def sm2_sign(t: Tracer, group: Group) -> None:
    """GB/T 32918.2 section 6.1."""
    key, nonce = _residue(t, Slot.D), _residue(t, Slot.K)
    require_nonzero(t, key() + 1, Status.BAD_SCALAR)
    point, inverse = _nonce_point_and_inverse(t, group, lambda: key() + 1)
    r = t.to_residue(point[0]) + digest_residue(t)
    require_nonzero(t, r, Status.RETRY)
    masked = _masking(t)

    def residuals(r: Traced, s: Traced) -> Iterable[Traced]:
        yield r - t.to_residue(point[0]) - digest_residue(t)
        yield masked(s + r) * (key() + 1) - masked(r + nonce())

    total = masked(r + nonce())
    require_nonzero(t, total, Status.RETRY)
    # (k - r*d)/(1 + d), without the product.
    s = (total / masked(key() + 1) if inverse is None else total * inverse) - r
    require_nonzero(t, s, Status.RETRY)
    release_signature(t, group, (r, s), point, residuals)


def sm2_verify(t: Tracer, group: Group) -> None:
    """GB/T 32918.2 section 7.1."""
    point = group.checked_point()
    r, s = checked_signature(t)
    total = r + s
    require_nonzero(t, total, Status.BAD_SIGNATURE)
    u1, u2 = t.to_integer(s), t.to_integer(total)
    accept_if_zero(t, group.mismatch(u1, u2, point, lambda: r - digest_residue(t)))
