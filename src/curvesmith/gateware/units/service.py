"""The base of the units that serve the wide engine's datapath: recoders, inverters, tables."""

from collections.abc import Sequence

from amaranth import Module, ResetInserter, Value
from amaranth.lib.wiring import In, Out

from curvesmith.gateware.block import Block


class Service(Block):
    """A unit that takes named one-cycle commands on operands `a` and `b`.

    Programs read its one-bit `flags` and full-width `values` by name. `clear` wipes every register
    but the reset-less ones. `wdata` and `word` are the host's, for a unit that owns a slot.
    A `guarded` unit raises `alarm` when its control state is upset.
    """

    def __init__(
        self,
        module_name: str,
        bits: int,
        commands: Sequence[str],
        flags: Sequence[str] = (),
        values: Sequence[str] = (),
        guarded: bool = False,
    ) -> None:
        self.guarded = guarded
        self.bits, self.commands, self.outputs = bits, commands, (*flags, *values)
        ports = {"a": In(bits), "b": In(bits), "clear": In(1), "wdata": In(32), "word": In(5)}
        ports |= {f"do_{command}": In(1) for command in commands}
        ports |= {flag: Out(1) for flag in flags} | {value: Out(bits) for value in values}
        super().__init__(module_name, ports | ({"alarm": Out(1)} if guarded else {}))

    def describe(self, m: Module) -> None:
        raise NotImplementedError

    def command(self, name: str) -> Value:
        return getattr(self, f"do_{name}")

    def raise_alarm(self, m: Module, is_upset: Value) -> None:
        if self.guarded:
            m.d.comb += self.alarm.eq(is_upset)

    def build(self) -> Module:
        m = Module()
        self.describe(m)
        return ResetInserter(self.clear)(m)
