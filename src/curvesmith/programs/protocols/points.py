"""Multiplication, key agreement and validation."""

from collections.abc import Sequence

from curvesmith.compiler import ops
from curvesmith.compiler.traced import Traced
from curvesmith.compiler.tracer import Tracer
from curvesmith.interface.commands import Slot, Status
from curvesmith.programs.countermeasures import Defence, confirm_operands, releasing
from curvesmith.programs.groups.base import Group
from curvesmith.programs.groups.binary import BinaryGroup


def checked_scalar(t: Tracer, slot: Slot, status: Status = Status.BAD_SCALAR) -> Traced:
    t.require(t.declassify(t.emit(ops.IsScalar(), t.operand(slot))), status)
    return t.operand(slot)


def _release(t: Tracer, group: Group, coordinates: Sequence[Traced], count: int = 2) -> None:
    with releasing(t, *coordinates[:count]) as results:
        confirm_operands(t, Slot.K)
        if Defence.CHECKS in t.defences:
            group.confirm_point(*results, *coordinates[count:])


def mul(t: Tracer, group: Group) -> None:
    point = group.multiply_by_method(checked_scalar(t, Slot.K), group.checked_point())
    _release(t, group, [t.to_integer(each) for each in point])


def secret_mul(t: Tracer, group: Group) -> None:
    point = group.multiply(checked_scalar(t, Slot.K), group.checked_point())
    _release(t, group, [t.to_integer(each) for each in point])


def mul_base(t: Tracer, group: Group) -> None:
    point = group.multiply_base(checked_scalar(t, Slot.K))
    _release(t, group, [t.to_integer(each) for each in point])


def mul_digits(t: Tracer, group: BinaryGroup) -> None:
    point = group.multiply_by_digits(group.checked_point())
    with releasing(t, *map(t.to_integer, point)) as results:
        if Defence.CHECKS in t.defences:
            group.confirm_point(*results)


def ecdh(t: Tracer, group: Group, by_cofactor: bool = False) -> None:
    given = checked_scalar(t, Slot.K), group.checked_point(), by_cofactor
    # A check of the result needs its ordinate too.
    point = group.multiply(*given) if Defence.CHECKS in t.defences else [group.multiply_x(*given)]
    _release(t, group, [t.to_integer(each) for each in point], 1)


def validate(t: Tracer, group: Group) -> None:
    group.checked_point()
    if Defence.CHECKS in t.defences:  # No one flip may turn the verdict.
        t.lowering.refresh_constants()
        group.checked_point()
        t.lowering.confirm_constants()
    t.finish()
