"""Fetches microcode. It runs one cycle ahead of the datapath, so a taken branch costs nothing."""

from amaranth import Const, Module, Mux, Signal, Value
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from curvesmith.gateware.block import Block, Role
from curvesmith.gateware.engines.wide.assembler import IDLE, Microcode
from curvesmith.gateware.engines.wide.encoding import Fields, Format

# Four 18-kbit blocks, each at its widest.
_BLOCK_RAM_WIDTH = 4 * 36


class MicrocodeRom(Block):
    """`data` is the word at `address`, one cycle later."""

    role = Role.PROGRAM

    def __init__(self, width: int, words: list[int]) -> None:
        self._words = words
        super().__init__("microcode", {"address": In(range(len(words))), "data": Out(width)})

    def build(self) -> Module:
        m = Module()
        attrs = {"rom_style": "block"} if len(self.data) <= _BLOCK_RAM_WIDTH else {}
        # Full depth, so that no address reads as undefined.
        m.submodules.rom = rom = Memory(
            shape=len(self.data), depth=1 << len(self.address), init=self._words, attrs=attrs
        )
        port = rom.read_port()
        m.d.comb += [port.addr.eq(self.address), self.data.eq(port.data)]
        return m


def _lookup(key: Value, table: dict[int, int]) -> Value:
    found = Const(0)
    for match, value in table.items():
        found |= Mux(key == match, value, 0)
    return found


def _push(m: Module, stack: list[Signal], value: Value) -> None:
    m.d.sync += [level.eq(above) for level, above in zip(stack, [value, *stack], strict=False)]


def _pop(m: Module, stack: list[Signal]) -> None:
    m.d.sync += [level.eq(below) for level, below in zip(stack, stack[1:], strict=False)]


class Sequencer(Block):
    """`instruction` is the word that the datapath runs in the next cycle.

    While idle, `start` enters the program of `operation`, and `serve` the word that moves data
    for `slot`. `restart` enters the wipe at any time.
    """

    role = Role.CONTROL

    def __init__(self, code: Microcode, format: Format) -> None:
        self._code, self._format = code, format
        ports = {"start": In(1), "operation": In(4), "serve": In(1), "slot": In(6)}
        ports |= {"restart": In(1), "flags": In(code.flags), "instruction": Out(format.width)}
        super().__init__("sequencer", ports)

    def build(self) -> Module:
        m = Module()
        code, format = self._code, self._format
        m.submodules.rom = rom = MicrocodeRom(format.width, list(map(format.encode, code.words)))
        fields = Fields.split(format, rom.data)
        pc = Signal.like(rom.address, name="pc")
        m.d.comb += self.instruction.eq(rom.data)
        m.d.sync += pc.eq(rom.address)

        held = Signal(len(fields.code("hold")))
        is_holding = Signal()
        m.d.comb += is_holding.eq(held != fields.code("hold"))
        m.d.sync += held.eq(Mux(is_holding & ~self.restart, held + 1, 0))

        most = max(count or 1 for count in fields.symbols("count"))
        counters = [Signal(range(most), name=f"passes_left{n}") for n in range(code.loop_depth)]
        returns = [Signal.like(pc, name=f"return_address{n}") for n in range(code.call_depth)]
        repeats = counters[0] != 0 if counters else Const(0)
        flag = fields.select("next_flag", lambda index: self.flags[index or 0])
        jumps = Signal()
        m.d.comb += jumps.eq(
            fields.holds("next", "jump")
            | fields.holds("next", "call")
            | (fields.holds("next", "if_set") & flag)
            | (fields.holds("next", "if_clear") & ~flag)
            | (fields.holds("next", "repeat") & repeats)
        )
        dispatched = Mux(
            self.start,
            _lookup(self.operation, {int(op): entry for op, entry in code.entries.items()}),
            Mux(self.serve, _lookup(self.slot, code.slot_entries), IDLE),
        )

        with m.If(self.restart):
            m.d.comb += rom.address.eq(code.wipe_entry)
            m.d.sync += [level.eq(0) for level in (*counters, *returns)]
        with m.Elif(fields.holds("next", "dispatch")):
            m.d.comb += rom.address.eq(dispatched)
        with m.Elif(fields.holds("next", "return")):
            m.d.comb += rom.address.eq(returns[0] if returns else IDLE)
            _pop(m, returns)
        with m.Else():
            m.d.comb += rom.address.eq(
                Mux(jumps, fields.code("target"), Mux(is_holding, pc, pc + 1))
            )
            with m.If(fields.holds("next", "call")):
                _push(m, returns, pc + 1)
            with m.If(fields.is_set("count")):
                _push(m, counters, fields.select("count", lambda count: Const((count or 1) - 1)))
            with m.If(fields.holds("next", "repeat") & repeats):
                m.d.sync += [top.eq(top - 1) for top in counters[:1]]
            with m.Elif(fields.holds("next", "repeat")):
                _pop(m, counters)
        return m
