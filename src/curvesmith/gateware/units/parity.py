"""Parity bits beside control registers."""

from amaranth import Cat, Const, Module, Signal, Value


class ParityWatch:
    """Keeps a parity bit for each register written through it. Disabled, it builds nothing."""

    def __init__(self, m: Module, enabled: bool = True) -> None:
        self._m, self._enabled = m, enabled
        self._bits: dict[str, Signal] = {}

    def _bit(self, register: Signal) -> Signal:
        if register.name not in self._bits:
            init = register.init.bit_count() % 2
            self._bits[register.name] = Signal(name=f"{register.name}_parity", init=init)
        return self._bits[register.name]

    def store(self, register: Signal, value: Value | int) -> None:
        """Like `m.d.sync += register.eq(value)`."""
        self._m.d.sync += register.eq(value)
        if self._enabled:
            self._m.d.sync += self._bit(register).eq(Value.cast(value)[: len(register)].xor())

    def is_upset(self, *registers: Signal) -> Value:
        if not self._enabled:
            return Const(0)
        return Cat(register.xor() ^ self._bit(register) for register in registers).any()
