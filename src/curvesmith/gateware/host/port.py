"""The native word port: the register map in front of an engine."""

from collections.abc import Callable, Iterable

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from curvesmith.gateware.block import Block, Role
from curvesmith.gateware.engines.base import Engine
from curvesmith.gateware.host import registers as reg
from curvesmith.protocol import Status


def is_one_of(value: Value, members: Iterable[int]) -> Value:
    """Set membership as a truth table, which maps to fewer cells than comparators do."""
    table = sum(1 << member for member in set(members))
    return Const(table, 1 << len(value)).bit_select(value, 1)


def _is_mapped(slot: Value, word: Value, lengths: dict[int, int]) -> Value:
    return Cat(
        is_one_of(slot, (s for s in lengths if lengths[s] == length))
        & is_one_of(word, range(length))
        for length in sorted(set(lengths.values()))
    ).any()


class HostPort(Block):
    """A core behind its native 32-bit port.

    The host holds `valid`, `write`, `addr` (in bytes; the low two bits are ignored) and `wdata`
    until a clock edge at which `ready` is high. `rdata` and `error` belong to that cycle. A
    refused access has no effect, and reads as zero.
    """

    role = Role.CONTROL

    def __init__(self, layout: reg.PortLayout, make_engine: Callable[[], Engine]) -> None:
        self._layout = layout
        self._make_engine = make_engine
        super().__init__(
            "core",
            {
                "valid": In(1),
                "write": In(1),
                "addr": In(reg.ADDRESS_BITS),
                "wdata": In(32),
                "ready": Out(1),
                "rdata": Out(32),
                "error": Out(1),
                "irq": Out(1),
            },
        )

    def build(self) -> Module:
        m = Module()
        layout = self._layout
        m.submodules.engine = engine = self._make_engine()

        busy = Signal(init=1)  # Reset starts a wipe.
        commanded = Signal()
        done = Signal()
        code = Signal(reg.CODE.width)
        results_valid = Signal()
        irq_enable = Signal()
        cycles = Signal(layout.counter_bits)

        index, word, slot = self.addr[2:5], self.addr[2:7], self.addr[7:13]
        is_register = Signal()
        operand_allowed = Signal()
        m.d.comb += [
            is_register.eq(self.addr[5:] == 0),
            operand_allowed.eq(
                self.addr[13]
                & ~busy
                & Mux(
                    self.write,
                    _is_mapped(slot, word, layout.inputs),
                    _is_mapped(slot, word, layout.results) & results_valid,
                )
            ),
        ]

        def addressed(register: reg.Register) -> Value:
            direction = self.write if register.writable else ~self.write
            return is_register & direction & (index == register.address // 4)

        def written(register: reg.Register) -> Value:
            return self.valid & addressed(register)

        hungry = engine.hungry if layout.has_stream else Const(0)
        command = Signal()
        supported = Signal()
        abort = Signal()
        operation = self.wdata[: reg.OPERATION.width]
        m.d.comb += [
            command.eq(written(reg.COMMAND) & ~busy),
            supported.eq(is_one_of(operation, layout.operations)),
            abort.eq(written(reg.CONTROL) & self.wdata[reg.ABORT.position]),
            engine.start.eq(command & supported),
            engine.operation.eq(operation),
            # An unknown command still wipes the operands that were written for it.
            engine.abort.eq(abort | (command & ~supported)),
            engine.access.eq(self.valid & operand_allowed),
            engine.write.eq(self.write),
            engine.slot.eq(slot),
            engine.word.eq(word),
            engine.wdata.eq(self.wdata),
            engine.stream_valid.eq(written(reg.STREAM) & hungry),
        ]

        always_allowed = (reg.ID, reg.BUILD, reg.STATUS, reg.CYCLES, reg.CONTROL, reg.INTERRUPT)
        allowed = (
            operand_allowed
            | Cat(addressed(register) for register in always_allowed).any()
            | (addressed(reg.COMMAND) & ~busy)
            | (addressed(reg.STREAM) & hungry)
        )
        waiting = (engine.access & ~engine.ack) | (engine.stream_valid & ~engine.stream_taken)
        status = (
            (busy << reg.BUSY.position)
            | (done << reg.DONE.position)
            | (hungry << reg.HUNGRY.position)
            | (code << reg.CODE.position)
        )
        sources = [
            (addressed(reg.ID), reg.MAGIC),
            (addressed(reg.BUILD), layout.build),
            (addressed(reg.STATUS), status),
            (addressed(reg.CYCLES), cycles),
            (operand_allowed & ~self.write & engine.ack, engine.rdata),
        ]
        rdata = Const(0, 32)
        for selected, data in sources:
            rdata |= Mux(selected, data, 0)
        m.d.comb += [
            self.ready.eq(self.valid & ~waiting),
            self.error.eq(self.valid & ~allowed),
            self.rdata.eq(rdata),
            self.irq.eq(done & irq_enable),
        ]

        with m.If(written(reg.INTERRUPT)):
            m.d.sync += irq_enable.eq(self.wdata[reg.ENABLE.position])
        with m.If(written(reg.CONTROL) & self.wdata[reg.ACKNOWLEDGE.position]):
            m.d.sync += done.eq(0)
        with m.If(engine.access & self.write):
            # An engine may keep an input where it left a result.
            m.d.sync += results_valid.eq(0)

        with m.If(command | abort):
            m.d.sync += [busy.eq(1), commanded.eq(1), done.eq(0), results_valid.eq(0)]
            m.d.sync += code.eq(
                Mux(abort, Status.ABORTED, Mux(supported, Status.NONE, Status.UNSUPPORTED))
            )
        with m.Elif(engine.done):
            m.d.sync += [busy.eq(0), done.eq(commanded)]
            with m.If(commanded & (code == Status.NONE)):
                m.d.sync += [code.eq(engine.status), results_valid.eq(engine.status == Status.OK)]

        with m.If(command):
            m.d.sync += cycles.eq(0)
        with m.Elif(busy & commanded & ~(hungry & ~engine.stream_valid)):
            m.d.sync += cycles.eq(cycles + 1)
        return m
