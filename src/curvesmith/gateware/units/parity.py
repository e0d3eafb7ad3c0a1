"""Parity bits beside control registers."""

from amaranth import Cat, Const, Module, Signal, Value

from curvesmith.gateware.units.pipeline import delays
from curvesmith.gateware.units.redundancy import RedundantRegister, redundant


class ParityWatch:
    """Keeps an odd parity bit for each register written through it. Disabled, it builds nothing."""

    def __init__(self, m: Module, enabled: bool = True) -> None:
        self._m, self._enabled = m, enabled
        self._bits: dict[int, RedundantRegister] = {}
        self._registers: list[Signal] = []

    def _bit(self, register: Signal) -> RedundantRegister:
        if id(register) not in self._bits:
            init = 1 - (register.init % (1 << len(register))).bit_count() % 2
            name = register.name.replace("$", f"unnamed{len(self._bits)}_")
            self._bits[id(register)] = redundant(self._m, f"{name}_parity", 1, init)
            self._registers.append(register)
        return self._bits[id(register)]

    def store(self, register: Signal, value: Value | int) -> None:
        """Like `m.d.sync += register.eq(value)`."""
        self._m.d.sync += register.eq(value)
        if self._enabled:
            self._bit(register).store(self._m, ~Value.cast(value)[: len(register)].xor())

    def move(self, register: Signal, source: Signal) -> None:
        """Stores another watched register, and with it any error that it has."""
        self._m.d.sync += register.eq(source)
        if self._enabled:
            self._bit(register).store(self._m, self._bit(source).q)

    def delays(self, signal: Signal, cycles: int) -> list[Signal]:
        """Watched stages need a reset, or they would disagree with their parity at power-up."""
        return delays(self._m, signal, cycles, reset_less=not self._enabled, store=self.store)

    def clear_on(self, clear: Value) -> None:
        """`ResetInserter` does not reach into the parity bits' modules. Call this last."""
        for bit in self._bits.values():
            with self._m.If(clear):
                bit.store(self._m, bit.q.init)

    def is_upset(self, *registers: Signal) -> Value:
        if not self._enabled:
            return Const(0)
        return Cat(register.xor() == self._bit(register).q for register in registers).any()

    def is_any_upset(self) -> Value:
        """Of all registers that were stored so far."""
        return self.is_upset(*self._registers)
