"""The registers that steer the processor, with parity in a hardened core."""

from amaranth import Module, Signal, Value

from curvesmith.gateware.units.parity import ParityWatch


class ControlState(ParityWatch):
    """Without parity these registers need no reset, since the program writes before it reads."""

    def __init__(self, m: Module, watched: bool) -> None:
        super().__init__(m, watched)
        self._registers: list[Signal] = []

    def register(self, name: str, width: int, needs_reset: bool = False) -> Signal:
        register = Signal(width, name=name, reset_less=not (self._enabled or needs_reset))
        self._registers.append(register)
        return register

    def close(self, abort: Value) -> Value:
        """Lets an abort clear every register. Returns whether one has the wrong parity."""
        with self._m.If(abort):
            for register in self._registers:
                self.store(register, 0)
        return self.is_upset(*self._registers)
