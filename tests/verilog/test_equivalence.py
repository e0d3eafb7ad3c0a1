"""Whole cores, module by module: our text against the netlist that Amaranth gives to Yosys.

Registers, memories and instances are paired by name. Induction then shows that from any equal
state the two sides have equal outputs and stay equal, for any number of cycles.
"""

import pytest
from amaranth import ClockDomain, Signal
from amaranth.back import rtlil
from amaranth.hdl._ir import PortDirection

from curvesmith.arith.toy import toy_binary_curve, toy_prime_curve
from curvesmith.designs.files import choose
from curvesmith.errors import ToolError
from curvesmith.export.store import compiled
from curvesmith.gateware.block import Role
from curvesmith.tools.process import write_files
from curvesmith.tools.yosys import run_yosys
from curvesmith.verilog import convert
from curvesmith.verilog.circuit import Circuit, Submodule
from curvesmith.verilog.identifiers import identifier

SCRIPT = """
design -reset; read_verilog -lib {others} stub.v; read_rtlil {name}.il; read_verilog {name}.v
cd {name}; {renames}; cd
setattr -mod -unset top; hierarchy; proc -norom
memory_collect; memory_map; attrmap -remove init; setundef -zero
rename -hide w:* w:paired_* %d w:*[[]*] %d w:*.* %u
opt_expr; opt_clean; wreduce -keepdc t:$mul; expose -evert t:curvesmith_*
equiv_make gold {name} both; hierarchy -top both; opt_merge; opt_clean
equiv_induct -seq 1; equiv_status -assert
"""


class Watched(Circuit):
    def __init__(self, fragment, ports, *more):
        super().__init__(fragment, ports, *more)
        self.fragment, self.signals = fragment, ports

    def registers(self):
        for wire, source in self._sources.items():
            reads = getattr(source[1], "_read_ports", ()) if isinstance(source, tuple) else ()
            own = [port._data for port in reads if self._nodes[id(port._data)].detail is wire]
            for signal in [source] if isinstance(source, Signal) else own * wire.is_reg:
                if wire.used and not wire.direction:
                    yield wire.name, signal

    def gold(self):
        """Amaranth's own netlist, and the commands that give our text the same names."""
        instances = [part.name for part in self.parts if isinstance(part, Submodule)]
        renames = [f"rename {identifier(f'u_{name}')} {name}" for name in instances]
        for name, signal in self.registers():
            signal.name = f"paired_{name}"
            renames.append(f"rename {name} {signal.name}")
        ways = PortDirection.Output, PortDirection.Input
        ports = {name: (signal, ways[is_input]) for name, signal, is_input in self.signals}
        text, _ = rtlil.convert_fragment(self.fragment, ports, "gold", missing_domain=ClockDomain)
        names = [port.name for port in self.ports]
        unused = [
            f"add -input {name} 1"
            for name in ("clk", "rst")
            if f" \\{name}\n" in text and name not in names
        ]
        return text, "; ".join(renames + unused)


@pytest.fixture
def prove(monkeypatch, tmp_path):
    circuits, write_module = {}, convert.write_module

    def write_and_keep(name, circuit, *more):
        circuits[name] = circuit
        return write_module(name, circuit, *more)

    monkeypatch.setattr(convert, "Circuit", Watched)
    monkeypatch.setattr(convert, "write_module", write_and_keep)

    def run(core, damage=lambda text: text, skipped=(Role.DATA, Role.PROGRAM)):
        rtl, script = convert.convert(core.top()), ""
        write_files(tmp_path, {name: damage(text) for name, text in rtl.files.items()})
        proved = [name for name, role in rtl.roles.items() if role not in skipped]
        for name in proved:
            gold, renames = circuits[name].gold()
            write_files(tmp_path, {f"{name}.il": gold, "stub.v": ""})
            others = " ".join(f"{child}.v" for child in rtl.children(name))
            script += SCRIPT.format(name=name, others=others, renames=renames)
        log = run_yosys(script, tmp_path, timeout=120)
        assert log.count("Equivalence successfully proven") == len(proved)

    return run


def core_of(design, curve, **settings):
    return compiled(choose(design, curve, {"ops": "mul"} | settings)[0])


full = pytest.mark.full


@pytest.mark.parametrize(
    ("design", "curve", "settings"),
    [
        ("compact", toy_prime_curve(31), {"word": 8}),
        ("digit-serial", toy_binary_curve(13), {"digit": 4}),
        pytest.param("tiny", toy_binary_curve(13), {}, marks=full),
        pytest.param("compact", toy_prime_curve(61), {"countermeasures": "all"}, marks=full),
        pytest.param("karatsuba", toy_binary_curve(13), {"countermeasures": "all"}, marks=full),
        pytest.param("fast", toy_binary_curve(13), {}, marks=full),
        pytest.param("fast", toy_prime_curve(31), {}, marks=full),
    ],
)
def test_a_core_is_written_faithfully(design, curve, settings, prove):
    prove(core_of(design, curve, **settings))


@full
def test_a_core_with_its_memories(prove):
    prove(core_of("compact", toy_prime_curve(31), word=8), skipped=())


def test_the_proof_notices_a_wrong_constant(prove):
    def damage(text):
        return text.replace("STATUS_ABORTED = 4'd9", "STATUS_ABORTED = 4'd8")

    with pytest.raises(ToolError, match="unproven"):
        prove(core_of("compact", toy_prime_curve(31), word=8), damage)
