"""The datapath that the contexts share."""

from itertools import pairwise
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring

from curvesmith.backends.wide.assembler import Microcode
from curvesmith.backends.wide.interleaved.machine import InterleavedMachine, Step, Wait
from curvesmith.compiler.tables import CombTable
from curvesmith.gateware.block import Block, Role
from curvesmith.gateware.engines.interleaved.mailboxes import PACKETS, Inbox, Outbox
from curvesmith.gateware.engines.interleaved.ring import Ring, counting
from curvesmith.gateware.engines.interleaved.sequencer import ContextSequencer
from curvesmith.gateware.engines.interleaved.table import SharedTable
from curvesmith.gateware.engines.wide.encoding import Fields, Format
from curvesmith.gateware.engines.wide.lane import lane_controls, lane_terms, left_sources
from curvesmith.gateware.units.pipeline import delays
from curvesmith.gateware.units.prime_multiplier import PipelinedMultiplier
from curvesmith.gateware.units.ram import TwoPortRam
from curvesmith.gateware.units.register_file import choose
from curvesmith.gateware.units.skewed_divider import SkewedDivider
from curvesmith.interface.packets import TAG_BITS
from curvesmith.interface.registers import word_count

_ZERO_GROUP = 16  # Two levels of LUTs
_QUOTIENT, _TABLE_X, _TABLE_Y = ("divider", "quotient"), ("table", "x"), ("table", "y")


def _gated(m: Module, name: str, value: Value, passes: Value) -> Signal:
    """A register that takes the value or zero, which costs a flip-flop no logic."""
    register = Signal(len(value), name=name, reset_less=True)
    m.d.sync += register.eq(0)
    with m.If(passes):
        m.d.sync += register.eq(value)
    return register


class InterleavedEngine(Block):
    """Runs a word of another context in each cycle. A context has its own program counter, stacks,
    flags and rows, and no word can name another's. It wipes them before it takes its next request.

    A field of the microcode that is called `_atN` is that of the word that is N cycles on.
    """

    role = Role.DATAPATH
    requests: stream.Interface
    replies: stream.Interface

    def __init__(
        self,
        machine: InterleavedMachine,
        code: Microcode,
        table: CombTable | None,
    ) -> None:
        self._machine, self._code, self._format = machine, code, Format(code, machine)
        self._table = table
        streams = {"requests": wiring.In(PACKETS), "replies": wiring.Out(PACKETS)}
        super().__init__("interleaved_engine", streams)

    def _decide(self, m: Module, flags: Value) -> list[Fields]:
        """A word waits for the inbox, the outbox or the divider, and then holds it."""
        machine, inbox, outbox = self._machine, self._inbox, self._outbox
        m.submodules.sequencer = sequencer = ContextSequencer(machine, self._code, self._format)
        word = Fields.split(self._format, sequencer.instruction)
        divider_is_held = Signal()
        # Only from such a cycle does a context come to its next word on the grid of the products.
        leads_to_grid = self._phase == -machine.contexts % machine.grid
        offered = {
            Wait.REQUEST: inbox.has_header,
            Wait.OPERAND: inbox.has_number | inbox.has_ended,
            Wait.END: inbox.has_ended & ~inbox.has_number & leads_to_grid,
            Wait.DIVIDER: ~divider_is_held & leads_to_grid,
            Wait.REPLY: ~outbox.is_open,
            Wait.RESULT: ~outbox.has_number,
        }

        def asks(wait: Wait) -> Value:
            return sequencer.is_first & word.holds("wait", wait)

        m.d.comb += [
            sequencer.offered.eq(Cat(offered[wait] for wait in Wait)),
            sequencer.flags.eq(flags),
            sequencer.entry.eq(inbox.entry),
            sequencer.is_malformed.eq(inbox.is_malformed),
            inbox.takes_header.eq(asks(Wait.REQUEST) & offered[Wait.REQUEST]),
            inbox.lacks.eq(asks(Wait.OPERAND) & inbox.has_ended & ~inbox.has_number),
            inbox.dropped.eq(asks(Wait.END) & inbox.has_number),
            outbox.opens.eq(asks(Wait.REPLY) & offered[Wait.REPLY]),
            outbox.header_ends.eq(word.holds("ends_reply")),
        ]
        with m.If(asks(Wait.DIVIDER) & offered[Wait.DIVIDER]):
            m.d.sync += divider_is_held.eq(1)
        with m.Elif(sequencer.is_first & word.holds("divider_command", "release")):
            m.d.sync += divider_is_held.eq(0)

        decoded = word.chosen_rows(machine.ports, flags) | word.written_rows(1)
        steps = [word.replaced(decoded)]
        for step in range(1, machine.store_step + 2):
            fields = steps[-1].replaced(self._decoded(steps[-1], step))
            steps.append(
                fields.registered(m, ~sequencer.acts if step == 1 else Const(0), f"at{step}")
            )
        return steps

    def _decoded(self, word: Fields, step: int) -> dict[str, Value]:
        """Each control that reaches every bit of a number has a register of its own."""
        if step != Step.READ:
            return {}
        controls = lane_controls(word, self._left_sources(word))
        parts = self._parts(word)
        controls["part"] = word.select(
            "lane0_left",
            lambda each: Const(parts.index(each[0]) if each and each[0] in parts else 0),
        )
        for port in self._machine.ports:
            is_row = word.holds(f"{port}_source", "row") & ~word.is_set(f"{port}_constant")
            controls[f"{port}_reads_row"] = is_row
        controls["reads_table"] = word.holds("a_source", _TABLE_X) | word.holds(
            "a_source", _TABLE_Y
        )
        controls["reads_quotient"] = word.holds("a_source", _QUOTIENT)
        return controls | {"reads_request": word.holds("a_source", "host")}

    def _parts(self, word: Fields) -> list[str]:
        return [name for name in left_sources(word) if name in self._machine.lane_parts]

    def _left_sources(self, word: Fields) -> list[str]:
        """Every part of a product comes by the last."""
        return [*(name for name in left_sources(word) if name not in self._parts(word)), "product"]

    def _requests_and_replies(self, m: Module, steps: list[Fields], result: Value) -> None:
        """A context keeps the tag of its request, and the status with which its program ends."""
        inbox, outbox, contexts = self._inbox, self._outbox, self._machine.contexts
        tag, status = Ring(m, "tag", TAG_BITS, contexts), Ring(m, "verdict", 4, contexts)
        word = steps[Step.ADDRESS]
        with m.If(word.holds("wait", Wait.REQUEST)):
            tag.store(Step.ADDRESS, inbox.tag)
        with m.If(word.is_set("status")):
            status.store(Step.ADDRESS, word.select("status", lambda code: Const(code or 0, 4)))
        m.d.comb += [
            inbox.takes_number.eq(steps[Step.GATHER].holds("wait", Wait.OPERAND)),
            inbox.closes.eq(steps[Step.READ].holds("wait", Wait.END)),
            inbox.frees.eq(word.holds("done")),
            outbox.tag.eq(tag.at(Step.DECIDE)),
            outbox.status.eq(status.at(Step.DECIDE)),
            outbox.gives.eq(steps[Step.ISSUE].holds("wait", Wait.RESULT)),
            outbox.number_ends.eq(steps[Step.ISSUE].holds("ends_reply")),
            outbox.number.eq(result),
        ]

    def _read_rows(self, m: Module, steps: list[Fields], total: Value) -> dict[str, Value]:
        """Each port has a copy of the rows. The number of the context is part of every address."""
        machine, storing = self._machine, steps[self._machine.store_step]
        row_bits = (self._code.rows - 1).bit_length()
        reader = counting(m, "reading_context", machine.contexts)
        writer = counting(m, "writing_context", machine.contexts, Step.ADDRESS - machine.store_step)
        read: dict[str, Value] = {}
        for port in machine.ports:
            read[port] = Const(0, machine.bits)
            if f"{port}_row" in storing:
                ram = TwoPortRam(machine.bits, machine.contexts << row_bits)
                m.submodules[f"rows_for_{port}"] = ram
                m.d.comb += [
                    ram.read_address.eq(
                        steps[Step.ADDRESS].code(f"{port}_row") | reader << row_bits
                    ),
                    ram.write_address.eq(Cat(storing.code("lane0_target")[:row_bits], writer)),
                    ram.write.eq(storing.code("lane0_writes")),
                    ram.write_data.eq(total),
                ]
                passes = steps[Step.READ].code(f"{port}_reads_row")
                read[port] = _gated(m, f"row_for_{port}", ram.read_data, passes)
            if f"{port}_constant" in storing:
                read[port] |= steps[Step.GATHER].select(
                    f"{port}_constant", lambda value: Const(value or 0, machine.bits)
                )
        return read

    def _units(self, m: Module, steps: list[Fields], b: Value) -> tuple[Value, dict[Any, Value]]:
        """What the request, the divider and the table give to port `a`, and their flags."""
        machine, gathering, issuing = self._machine, steps[Step.GATHER], steps[Step.ISSUE]
        from_request = Mux(gathering.code("reads_request"), self._inbox.number, 0)
        found: Value = from_request
        flags: dict[Any, Value] = {}
        if "divider_command" in issuing:
            m.submodules.divider = divider = SkewedDivider(machine.shared_divider)
            starts = (issuing.holds("divider_command", f"divide_{name}") for name in "pn")
            m.d.comb += [divider.start.eq(Cat(starts)), divider.data.eq(b)]
            m.d.comb += divider.clear.eq(gathering.code("reads_quotient"))
            quotient = Signal(machine.bits)
            m.d.comb += quotient.eq(divider.quotient.as_signed())
            found |= Mux(gathering.code("reads_quotient"), quotient, 0)
        if self._table:
            m.submodules.table = table = SharedTable(
                self._table,
                machine.bits,
                machine.contexts,
                machine.store_step + 1,
            )
            m.d.comb += [
                table.load.eq(issuing.holds("table_command", "load")),
                table.next.eq(issuing.holds("table_command", "next")),
                table.clear.eq(issuing.holds("clear")),
                table.scalar.eq(b),
                table.reads_y.eq(steps[Step.ADDRESS].holds("a_source", _TABLE_Y)),
            ]
            if self._table.signer_rows:
                m.d.comb += table.open.eq(issuing.holds("table_command", "open"))
            found |= _gated(m, "element", table.element, steps[Step.READ].code("reads_table"))
            flags["table", "is_negative"] = table.is_negative
        return found, flags

    def _multiply(self, m: Module, steps: list[Fields], ports: dict[str, Signal]) -> Signal:
        """It multiplies its ports on every point of the grid, so idle words keep it wiped."""
        machine, parts = self._machine, self._parts(steps[0])
        due = machine.due("low") * machine.contexts - 1
        m.submodules.multiplier = multiplier = PipelinedMultiplier(machine.multiplier, due)
        a, b = (ports[port] for port in machine.multiplier_ports(0))
        starts = Signal()
        m.d.sync += starts.eq(self._phase == (Step.ISSUE - 1) % machine.grid)
        m.d.comb += [multiplier.a.eq(a), multiplier.b.eq(b), multiplier.start.eq(starts)]
        product = Signal(machine.bits, reset_less=True)
        outputs = [getattr(multiplier, part) for part in parts] or [Const(0)]
        m.d.sync += product.eq(choose(steps[Step.GATHER].code("part"), outputs))
        return product

    def _add(self, m: Module, issuing: Fields, sources: dict[str, Value], b: Value) -> Value:
        """The lane adds a piece of its terms in each cycle, from the lowest."""
        bits, count = self._machine.bits, self._machine.lane_pieces
        chosen = [sources[name] for name in self._left_sources(issuing)]
        *terms, first_carry = lane_terms(m, issuing, chosen, b)
        carry = Signal(name="lane_carry0", reset_less=True)
        m.d.sync += carry.eq(first_carry)
        pieces = []
        for n, (low, high) in enumerate(pairwise(bits * n // count for n in range(count + 1))):
            left, right, total = (
                Signal(high - low, name=f"lane_{name}{n}", reset_less=True)
                for name in ("left", "right", "sum")
            )
            m.d.sync += [left.eq(terms[0][low:high]), right.eq(terms[1][low:high])]
            x, y = Cat(1, delays(m, left, n)[-1]), Cat(carry, delays(m, right, n)[-1])
            carry = Signal(name=f"lane_carry{n + 1}", reset_less=True)
            m.d.sync += Cat(total, carry).eq((x + y)[1:])
            pieces.append(delays(m, total, count - 1 - n)[-1])
        return Cat(pieces)

    def build(self) -> Module:
        m, machine, code = Module(), self._machine, self._code
        words, flag_step = word_count(machine.capacity), machine.store_step + 1
        m.submodules.inbox = self._inbox = Inbox(
            words, machine.contexts, code.entries, code.refusals[0]
        )
        m.submodules.outbox = self._outbox = Outbox(words)
        wiring.connect(m, wiring.flipped(self.requests), self._inbox.requests)
        wiring.connect(m, self._outbox.replies, wiring.flipped(self.replies))
        self._phase = counting(m, "grid_phase", machine.grid)
        flags = Ring(m, "flags", code.flags, machine.contexts)
        steps = self._decide(m, flags.at(Step.DECIDE))

        # A port that no word reads is zero.
        total = Signal(machine.bits)
        ports = {
            port: Signal(machine.bits, name=f"port_{port}", reset_less=True)
            for port in machine.ports
        }
        a, b = ports["a"], ports["b"]
        gathered = self._read_rows(m, steps, total)
        from_units, unit_flags = self._units(m, steps, b)
        gathered["a"] |= from_units
        m.d.sync += [ports[port].eq(value) for port, value in gathered.items()]
        self._requests_and_replies(m, steps, a)
        sources = {"a": a, "toggle": a ^ b, "product": self._multiply(m, steps, ports)}
        m.d.comb += total.eq(self._add(m, steps[Step.ISSUE], sources, b))

        # The sum is tested while it is stored, and sets its flag a cycle later.
        groups = Cat(total[at : at + _ZERO_GROUP].any() for at in range(0, len(total), _ZERO_GROUP))
        nonzero = Signal(len(groups), reset_less=True)
        is_odd, is_negative, changes = (Signal(reset_less=True) for _ in range(3))
        m.d.sync += [nonzero.eq(groups), is_odd.eq(total[0]), is_negative.eq(total[-1])]
        m.d.sync += changes.eq(total[-2:].xor())
        tests = {"zero": nonzero == 0, "odd": is_odd, "sign": is_negative, "change": changes}
        flags.store(
            flag_step, steps[flag_step].next_flags(m, flags.at(flag_step), unit_flags | tests)
        )
        return m
