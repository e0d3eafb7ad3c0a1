"""A private key as two factors modulo n, each of which is random by itself."""

from curvesmith.compiler.ir import Domain
from curvesmith.compiler.traced import Traced
from curvesmith.compiler.tracer import Tracer
from curvesmith.interface.commands import Slot
from curvesmith.programs.countermeasures import (
    Defence,
    confirm,
    confirm_operands,
    fresh_mask,
    random_factor,
    releasing,
)
from curvesmith.programs.groups.base import Group
from curvesmith.programs.protocols.points import checked_scalar


def _share(t: Tracer, slot: Slot) -> Traced:
    return t.to_residue(checked_scalar(t, slot), is_reduced=True)


def reshare(t: Tracer, group: Group) -> None:
    """The check scales by a second factor, so that it never forms the key."""
    factor = fresh_mask(t)
    fresh = _share(t, Slot.K) * factor, _share(t, Slot.D) / factor
    with releasing(t, *map(t.to_integer, fresh)) as results:
        confirm_operands(t, Slot.K, Slot.D)
        if Defence.CHECKS in t.defences:
            a, b = (t.to_residue(each, is_reduced=True) for each in results)
            scale = random_factor(t, "shadow", Domain.ORDER)
            confirm(t, t.is_zero(scale * a * b - scale * _share(t, Slot.K) * _share(t, Slot.D)))
