"""Full-width working storage, as RAM or as flip-flops."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from amaranth import Cat, Const, Module, Mux, Signal, Value

from curvesmith.gateware.block import Block, In, Out
from curvesmith.gateware.units.parity import ParityWatch
from curvesmith.gateware.units.wide_ram import wide_ram
from curvesmith.interface.registers import WORD_BITS, word_count


def choose(index: Value, options: Sequence[Value]) -> Value:
    """A multiplexer tree. An index past the end gives one of the options."""
    if len(options) == 1:
        return options[0]
    level = (len(options) - 1).bit_length() - 1
    half = 1 << level
    return Mux(index[level], choose(index, options[half:]), choose(index, options[:half]))


class RegisterFile(Block):
    """Rows with several ports. `reads` and `writes` list the rows that each port can reach.

    A port names a row by its position in that port's list. Writer 0 writes only the words in
    `words`. `clear` has a bit for each row, and is not available on RAM.
    """

    def __init__(
        self,
        bits: int,
        rows: int,
        reads: Sequence[Sequence[int]],
        writes: Sequence[Sequence[int]],
        is_clocked: bool = False,
        looks_ahead: bool = False,
        guarded: bool = False,
    ) -> None:
        self.is_clocked, self.looks_ahead = is_clocked, looks_ahead
        self.bits, self.rows, self.reads, self.writes = bits, rows, reads, writes
        self.words, self.clear = In(word_count(bits)), In(rows)
        self.alarm = Out(int(guarded))
        ports = {}
        for index, reachable in enumerate(reads):
            ports[f"read_row{index}"] = In(range(max(len(reachable), 2)))
            ports[f"read_data{index}"] = Out(bits)
            if looks_ahead:
                ports[f"next_row{index}"] = In(range(max(len(reachable), 2)))
        for index, reachable in enumerate(writes):
            ports[f"write{index}"] = In(1)
            ports[f"write_row{index}"] = In(range(max(len(reachable), 2)))
            ports[f"write_data{index}"] = In(bits)
        super().__init__("register_file", ports)

    def reader(self, index: int) -> tuple[Signal, Signal]:
        return getattr(self, f"read_row{index}"), getattr(self, f"read_data{index}")

    def writer(self, index: int) -> tuple[Signal, Signal, Signal]:
        enable, row, data = (getattr(self, f"write{part}{index}") for part in ("", "_row", "_data"))
        return enable, row, data


class RamFile(RegisterFile):
    """A RAM for each writer, and a table of which one wrote each row last. Every port reaches
    every row. With `memory=sync`, a read port takes its row a cycle ahead. One that
    `looks_ahead` is told its `next_row`, and has chosen the bank by the time that it reads."""

    def build(self) -> Module:
        m = Module()
        writers = len(self.writes)
        owners = [Signal(range(writers), name=f"owner{row}") for row in range(self.rows)]
        banks = [
            wide_ram(self.bits, self.rows, len(self.reads), self.is_clocked) for _ in range(writers)
        ]
        for index, bank in enumerate(banks):
            m.submodules[f"bank{index}"] = bank
            enable, row, data = self.writer(index)
            words = self.words if index == 0 else Const(-1, len(self.words))
            m.d.comb += [
                bank.write_row.eq(row),
                bank.write_data.eq(data),
                bank.write_words.eq(Mux(enable, words, 0)),
            ]
        watch = ParityWatch(m, len(self.alarm) > 0)
        if len(self.alarm):  # The other bank has an old value of the row, which may pass a check.
            m.d.comb += self.alarm.eq(watch.is_upset(*owners))
            for owner in owners:
                with m.If(watch.is_upset(owner)):  # The wipe would not mend a row of the curve.
                    watch.store(owner, 0)
        # Writer 0 wins when a wipe writes all banks, so that the host's words join its zeros.
        for index in reversed(range(writers if writers > 1 else 0)):
            enable, row, _ = self.writer(index)
            for number, owner in enumerate(owners):
                with m.If(enable & (row == number)):
                    watch.store(owner, index)
        for index in range(len(self.reads)):
            row, data = self.reader(index)
            m.d.comb += [bank.reader(index)[0].eq(row) for bank in banks]
            owner = Signal(range(max(writers, 2)), name=f"read_owner{index}")
            if self.looks_ahead:
                coming = getattr(self, f"next_row{index}")
                m.d.sync += owner.eq(choose(coming, owners))
                for writer in reversed(range(writers)):
                    enable, written, _ = self.writer(writer)
                    with m.If(enable & (written == coming)):
                        m.d.sync += owner.eq(writer)
            elif writers > 1:
                if self.is_clocked:
                    ahead = row
                    row = Signal.like(row, name=f"row_being_read{index}", reset_less=True)
                    m.d.sync += row.eq(ahead)
                m.d.comb += owner.eq(choose(row, owners))
            m.d.comb += data.eq(choose(owner, [bank.reader(index)[1] for bank in banks]))
        return m


class FlipFlopFile(RegisterFile):
    """Registers and multiplexers, with only the connections that are listed."""

    def build(self) -> Module:
        m = Module()
        registers = [Signal(self.bits, name=f"r{row}", reset_less=True) for row in range(self.rows)]
        for index, reachable in enumerate(self.reads):
            row, data = self.reader(index)
            m.d.comb += data.eq(choose(row, [registers[number] for number in reachable]))
        for number, register in enumerate(registers):
            hits: dict[int, Signal] = {}
            value = Const(0, self.bits)
            for index, reachable in enumerate(self.writes):
                if number in reachable:
                    enable, row, data = self.writer(index)
                    hit = Signal(name=f"write{index}_r{number}")
                    m.d.comb += hit.eq(enable & (row == reachable.index(number)))
                    value = Mux(hit, data, value) if hits else data
                    hits[index] = hit
            incoming = Signal(self.bits, name=f"next_r{number}")
            m.d.comb += incoming.eq(value)
            for word, enabled in enumerate(self.words):
                part = slice(word * WORD_BITS, (word + 1) * WORD_BITS)
                written = Cat(hit & enabled if i == 0 else hit for i, hit in hits.items())
                with m.If(self.clear[number]):
                    m.d.sync += register[part].eq(0)
                with m.Elif(written.any()):
                    m.d.sync += register[part].eq(incoming[part])
        return m


class OneWriterFile(RegisterFile):
    """Registers in the fewest standard cells. The writer must give zeros during a `clear`, which
    then only enables the row. A read is a sum of products, which is smaller than a tree."""

    def build(self) -> Module:
        m = Module()
        registers = [Signal(self.bits, name=f"r{row}", reset_less=True) for row in range(self.rows)]
        for index, reachable in enumerate(self.reads):
            row, data = self.reader(index)
            terms = (Mux(row == at, registers[number], 0) for at, number in enumerate(reachable))
            m.d.comb += data.eq(reduce(or_, terms))
        (reachable,), (enable, row, data) = self.writes, self.writer(0)
        for number, register in enumerate(registers):
            hit = Signal(name=f"write_r{number}")
            m.d.comb += hit.eq(enable & (row == reachable.index(number)))
            for word, enabled in enumerate(self.words):
                part = slice(word * WORD_BITS, (word + 1) * WORD_BITS)
                with m.If(self.clear[number] | hit & enabled):
                    m.d.sync += register[part].eq(data[part])
        return m
