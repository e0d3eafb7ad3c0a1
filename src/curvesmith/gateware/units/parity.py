"""Parity bits beside control registers."""

from amaranth import Cat, Const, Module, Signal, Value


class ParityWatch:
    """Keeps a parity bit for each register written through it. Disabled, it builds nothing.

    Parity is odd, or synthesis would merge a one-bit register with its parity bit.
    """

    def __init__(self, m: Module, enabled: bool = True) -> None:
        self._m, self._enabled = m, enabled
        self._bits: dict[int, Signal] = {}

    def _bit(self, register: Signal) -> Signal:
        if id(register) not in self._bits:
            init = 1 - register.init.bit_count() % 2
            self._bits[id(register)] = Signal(name=f"{register.name}_parity", init=init)
        return self._bits[id(register)]

    def store(self, register: Signal, value: Value | int) -> None:
        """Like `m.d.sync += register.eq(value)`."""
        self._m.d.sync += register.eq(value)
        if self._enabled:
            self._m.d.sync += self._bit(register).eq(~Value.cast(value)[: len(register)].xor())

    def move(self, register: Signal, source: Signal) -> None:
        """Stores another watched register, and with it any error that it has."""
        self._m.d.sync += register.eq(source)
        if self._enabled:
            self._m.d.sync += self._bit(register).eq(self._bit(source))

    def is_upset(self, *registers: Signal) -> Value:
        if not self._enabled:
            return Const(0)
        return Cat(register.xor() == self._bit(register) for register in registers).any()
