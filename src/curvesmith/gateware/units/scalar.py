"""The scalar register of a ladder, with its range check."""

from amaranth import Const, Module, Signal, Value

from curvesmith.gateware.units.service import Service

# Cycles from `load` until `in_range` can be read.
RANGE_DELAY = 2


def order_source(m: Module, unit: Service, order: int | None) -> Value:
    """The group order: a constant, or if None a register that `set_order` loads and wipes keep."""
    if order is not None:
        return Const(order, unit.bits)
    register = Signal(unit.bits, name="order", reset_less=True)
    with m.If(unit.command("set_order")):
        m.d.sync += register.eq(unit.a)
    return register


class ScalarUnit(Service):
    """Holds a number, says whether it is in 1..n-1, and gives its `steps` low bits from the top.

    `changed` is whether the next bit differs from the last one shifted out, which is all that a
    ladder needs. Before the first bit and after the last come zeros.
    """

    def __init__(self, bits: int, steps: int, order: int | None) -> None:
        self._steps, self._order = steps, order
        commands = ("load", "shift", "set_order")
        super().__init__("scalar_unit", bits, commands, flags=("in_range", "changed"))

    def describe(self, m: Module) -> None:
        scalar = Signal(max(self.bits, self._steps))
        last_bit = Signal()
        top_bit = scalar[self._steps - 1]
        with m.If(self.do_load):
            m.d.sync += [scalar.eq(self.a), last_bit.eq(0)]
        with m.Elif(self.do_shift):
            m.d.sync += [scalar.eq(scalar.shift_left(1)), last_bit.eq(top_bit)]
        is_below, is_nonzero = Signal(), Signal()
        m.d.sync += [
            is_below.eq(scalar[: self.bits] < order_source(m, self, self._order)),
            is_nonzero.eq(scalar.any()),
        ]
        m.d.comb += [self.in_range.eq(is_below & is_nonzero), self.changed.eq(top_bit ^ last_bit)]
