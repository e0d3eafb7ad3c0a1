"""The Verilog writer is proved equivalent to what Amaranth itself hands to Yosys."""

import operator
import random
import re
from enum import IntEnum

import pytest
from amaranth import Array, Cat, Const, Module, Mux, Signal, signed, unsigned
from amaranth.back import rtlil
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from curvesmith.errors import ToolError
from curvesmith.gateware import block
from curvesmith.gateware.block import Block, Role, named
from curvesmith.tools.process import write_files
from curvesmith.tools.yosys import run_yosys
from curvesmith.verilog.convert import convert
from curvesmith.verilog.identifiers import Namespace
from curvesmith.verilog.memories import ROM_MACRO

BINARY = [
    *(getattr(operator, name) for name in "add sub mul and_ or_ xor eq ne lt le gt ge".split()),
    lambda a, b: a << b.as_unsigned()[:2],
    lambda a, b: a >> b.as_unsigned()[:3],
    lambda a, b: a.as_unsigned().bit_select(b.as_unsigned()[:3], 3),
    lambda a, b: Mux(a[0], a, b),
    lambda a, b: a.word_select(b.as_unsigned()[:2], 2),
    lambda a, b: Const(0x5A, 8).bit_select(Cat(a, b, b, b)[:3], 1),
    lambda a, b: Array([a, b, 5, -2])[Cat(a[-1], b[0])] + 0,
    lambda a, b: Cat(a, b[-1].replicate(2)),
    lambda a, b: a ^ b ^ ~a[0] ^ 3,
    lambda a, b: -a & ~b,
    lambda a, b: a.xor() + b.all() + a.any(),
    lambda a, b: a.as_signed() * b,
]
PORTS = {"a": In(5), "b": In(signed(4)), "c": In(3), "y": Out(64)}


class Jumble(Block):
    """Random expressions, some of them named, and registers under random conditions."""

    def __init__(self, seed):
        self.seed = seed
        super().__init__(f"jumble{seed}", PORTS)

    def build(self):
        m, rng = Module(), random.Random(self.seed)
        leaves = [self.a, self.b, self.c]

        def expression(depth):
            if not depth:
                return rng.choice(leaves)
            value = rng.choice(BINARY)(expression(depth - 1), expression(rng.randrange(depth)))
            return value if len(value) <= 10 else value[rng.randrange(3) : 9]

        for lane in range(8):
            shape = rng.choice([signed, unsigned])(rng.randint(1, 8))
            signal = Signal(shape, name=rng.choice(["reg", "sum", "y", "2.x"]), init=0)
            domain = m.d[rng.choice(["comb", "sync"])]
            with m.If(expression(1).any()):
                domain += signal.eq(expression(3))
            with m.Elif(expression(1).any()):
                with m.If(expression(0).any()):
                    domain += signal[-1].eq(expression(2))
            with m.Switch(expression(1).as_unsigned()[:3] | Const(0, 3)):
                for patterns in rng.sample([(0, 5), (2,), (5, 7), (1,), ("1-0",), ()], 3):
                    with m.Case(*patterns):
                        parts = [signal, signal[1:], Cat(signal[-1], signal[:-1])]
                        parts += [signal.bit_select(self.c, 2), Array(parts[:2])[self.c[0]]]
                        domain += rng.choice(parts).eq(expression(1))
            m.d.comb += self.y.word_select(lane, 8).eq(signal)
            leaves.append(signal) if lane < 2 else None
        m.d.sync += Signal().eq(1)
        return m


class Ram(Block):
    role = Role.DATA

    def __init__(self):
        super().__init__("ram", {"address": In(4), "data": In(4), "enable": In(3), "q": Out(12)})

    def build(self):
        m = Module()
        m.submodules.words = words = Memory(shape=4, depth=4, init=[], attrs={"ram_style": "block"})
        write = words.write_port(granularity=2)
        reads = [
            words.read_port(),
            words.read_port(transparent_for=[write]),
            words.read_port(domain="comb"),
        ]
        m.d.comb += [write.addr.eq(self.address), write.data.eq(self.data)]
        m.d.comb += [write.en.eq(self.enable), reads[0].en.eq(self.enable[2])]
        m.d.comb += [read.addr.eq(self.address[2:]) for read in reads]
        m.d.comb += self.q.eq(Cat(read.data for read in reads))
        return m


class Memories(Block):
    def __init__(self):
        super().__init__("memories", PORTS)

    def build(self):
        m = Module()
        m.submodules.table = table = Memory(shape=6, depth=8, init=[9, 0, 63, 17, 2])
        m.submodules.left = left = Ram()
        m.submodules.right = right = Ram()
        entry, count = table.read_port(), Signal(4, init=3)
        m.d.sync += count.eq(count + 1)
        for ram, data in ((left, self.b), (right, entry.data)):
            m.d.comb += [ram.address.eq(self.a), ram.data.eq(data), ram.enable.eq(self.c)]
        m.d.comb += [entry.addr.eq(self.c), self.y.eq(Cat(left.q, right.q, entry.data, count))]
        return m


def prove_equivalent(make, folder, defines="", damage=lambda text: text):
    rtl = convert(make())
    gold = rtlil.convert(make(), name="gold")
    write_files(folder, {"gold.il": gold, "gate.v": damage("".join(rtl.modules.values()))})
    script = f"""
        read_rtlil gold.il; read_verilog {defines} gate.v; setattr -mod -unset top
        proc; memory; flatten; opt_clean
        attrmap -remove init; setundef -zero
        miter -equiv -flatten -make_assert gold {rtl.top} miter
        sat -verify -prove-asserts -seq 4 -set-init-zero miter
    """
    assert "SUCCESS" in run_yosys(script, folder)


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(n, marks=pytest.mark.full) for n in range(4, 80))]
)
def test_random_logic_is_written_faithfully(seed, tmp_path):
    prove_equivalent(lambda: Jumble(seed), tmp_path)


@pytest.mark.parametrize("defines", ["", f"-D{ROM_MACRO}"])
def test_memories_are_written_faithfully(defines, tmp_path):
    prove_equivalent(Memories, tmp_path, defines)


def test_the_proof_notices_a_wrong_rom_word(tmp_path):
    with pytest.raises(ToolError, match="proof did fail"):
        prove_equivalent(Memories, tmp_path, damage=lambda text: text.replace("6'h11", "6'h10"))


class Step(IntEnum):
    REST = 0
    UP = 1
    DOWN = 2


class Walker(Block):
    """Walks up and down."""

    def __init__(self):
        self.step = block.In(4)  # One of the steps
        self.is_high = block.Out()
        super().__init__("walker")

    def build(self):
        m = Module()
        kind = self.step[:2]
        height = Signal(8)  # Above the ground

        # Any other step rests.
        with m.Switch(kind):
            with m.Case(Step.UP):
                m.d.sync += height.eq(height + named("STRIDE", 3))
            with m.Case(Step.DOWN):
                m.d.sync += height.eq(height - 1)
        m.d.comb += self.is_high.eq((height > 9) & (kind == Step.REST))
        return m


def test_names_constants_and_comments_come_from_the_source():
    rtl = convert(Walker())
    text = " ".join(rtl.modules[rtl.top].split())
    for expected in (
        "// Walks up and down. module",
        "input wire [3:0] step, // One of the steps",
        "localparam [1:0] STEP_UP = 2'd1;",
        "reg [7:0] height; // Above the ground",
        "wire [1:0] kind = step[1:0];",
        "// Any other step rests. always",
        "case (kind) STEP_UP: height <= height + STRIDE;",
        "assign is_high = (height > 8'd9) & (kind == STEP_REST);",
    ):
        assert expected in text
    assert list(rtl.unused[rtl.top]) == ["step"] and "bits 3:2" in rtl.unused[rtl.top]["step"]


def test_each_module_is_written_once_and_only_roms_have_contents():
    rtl = convert(Memories(), "chip")
    assert rtl.roles == {"chip_ram": Role.DATA, "chip_memories": Role.DATAPATH}
    ram, top = rtl.modules.values()
    assert top.count("chip_ram u_") == 2 and top.count("initial") == 1
    assert '(* ram_style = "block" *)' in ram
    assert not re.search(r"initial|\brst\b|always @\*|\\|\.py", ram)


def test_an_asynchronous_reset_is_in_the_sensitivity_list():
    assert "or posedge rst" in convert(Memories(), async_reset=True).modules["curvesmith_memories"]


def test_a_constant_register_does_not_take_the_reset_for_a_clock():
    class Constant(Block):
        def __init__(self):
            self.if_set = block.Out()  # Its name starts as a condition does.
            super().__init__("constant")

        def build(self):
            m = Module()
            m.d.sync += self.if_set.eq(0)
            return m

    (text,) = convert(Constant(), async_reset=True).modules.values()
    assert "posedge rst" not in text or "if (rst)" in text


def test_identifiers_are_plain_and_distinct():
    names = Namespace()
    claimed = [names.claim(name) for name in ("reg", "reg", "a.b$12", "a_b", "9", "a_b_2")]
    assert claimed == ["reg_", "reg_2", "a_b", "a_b_2", "n9", "a_b_2_2"]
