"""The bundle, as an integrator's tools see it."""

import re
import subprocess

import pyslang
import pytest
from marks import full
from systemrdl import RDLCompiler

from curvesmith.arith.toy import toy_binary_curve
from curvesmith.designs.files import choose
from curvesmith.device import self_check
from curvesmith.export.boards import BOARDS
from curvesmith.export.bundle import Bundle
from curvesmith.formats.catalogue import find_curve
from curvesmith.gateware.units.comb_rom import ROM_STYLES, TableRom
from curvesmith.interface import registers as reg
from curvesmith.tools.yosys import run_yosys
from curvesmith.verilog.convert import convert
from curvesmith.verilog.memories import ROM_MACRO
from curvesmith.verilog.text import attributes

PACKAGED = [
    "pipelined P-192 ops=validate contexts=auto engines=2 reset=async-low",
    "digit-serial B-163 bus=axi4lite reset=async-low",
    "compact P-256 bus=apb prefix=ecc",
    "genus2 g113-a bus=wishbone reset=async-high",
    "digit-serial B-163 ops=validate bus=uart",
    "fast P-256 ops=validate,mul countermeasures=all random=port bus=ahb",
]
MORE = [
    *("pipelined P-256 contexts=auto", "pipelined Curve25519 contexts=auto tile=25x18"),
    *("karatsuba B-233", "koblitz K-163 method=tnaf", "digit-serial B-163 method=naf"),
    *("fast B-163", "fast B-163 multipliers=3", "genus2 g89-a coordinates=affine type=1"),
    *("genus2 g89-a method=comb type=2", "compact P-521 word=17 countermeasures=all"),
]


@pytest.fixture
def write(chosen, tmp_path):
    return lambda description: self_check.write(Bundle(*chosen(description)), tmp_path)


@pytest.fixture
def icarus(tool, tmp_path):
    def run(manifest, *plusargs, defines=()):
        sources = [*manifest["rtl"], *manifest["testbench"]]
        options = ["-g2001", "-Wall", "-o", "tb.vvp", *defines]
        assert tool("iverilog", *options, *sources, cwd=tmp_path) == ""
        return tool("vvp", "-n", "tb.vvp", *plusargs, cwd=tmp_path).splitlines()

    return run


@pytest.fixture
def review(write, icarus, tool, tmp_path):
    """Lint with three tools, then run four-state from an undefined power-up."""

    def run(description):
        manifest = write(description)
        lint = ["--lint-only", "-Wall", manifest["waivers"], *manifest["rtl"]]
        assert "%Warning" not in tool("verilator", *lint, cwd=tmp_path)

        compilation = pyslang.ast.Compilation()
        for path in manifest["rtl"]:
            text = (tmp_path / path).read_text()
            assert re.findall(r"^module (\w+)", text, re.MULTILINE) == [path[4:-2]]
            assert path.startswith(f"rtl/{manifest['prefix']}_") and "SPDX" in text
            compilation.addSyntaxTree(pyslang.syntax.SyntaxTree.fromFile(str(tmp_path / path)))
        assert not [found for found in compilation.getAllDiagnostics() if found.isError()]

        script = f"read_verilog -D{ROM_MACRO} {' '.join(manifest['rtl'])}; "
        script += f"hierarchy -check -top {manifest['top']}; proc -norom; check -assert; "
        run_yosys(script + "select -assert-none t:$*latch* t:$meminit* a:init", tmp_path)
        return icarus(manifest, "+quick")[-1]

    return run


def test_every_engine_passes_review(engine, review):
    assert review(engine) == "PASS"


@pytest.mark.full
@pytest.mark.parametrize("design", ["compact", "fast", "pipelined"])
def test_a_built_in_key_passes_review(design, review):
    key = f"03{find_curve('P-192').gx:048x}"
    assert review(f"{design} P-192 ops=verify_signer signer={key}") == "PASS"


@pytest.mark.parametrize("description", [*PACKAGED, *map(full, MORE)])
def test_every_bus_and_reset_passes_review(description, review):
    assert review(description) == "PASS"


def test_the_test_bench_multiplies_and_notices_a_broken_core(write, icarus, tmp_path):
    manifest = write("digit-serial B-163")
    lines = icarus(manifest, defines=[f"-D{ROM_MACRO}"])
    assert f"mul: {manifest['cycles']['mul']} cycles" in lines and lines[-1] == "PASS"
    (multiplier,) = tmp_path.glob("rtl/*multiplier*.v")
    multiplier.write_text(multiplier.read_text().replace(" ^ ", " | "))
    with pytest.raises(AssertionError, match="FAIL: "):  # `tool` wants the exit status 0.
        icarus(manifest)


def test_the_test_bench_gives_its_verdict_as_the_exit_status_in_verilator(tool, tmp_path):
    """A plusarg makes it expect another ID, so that one build serves both runs."""
    spec = choose("digit-serial", toy_binary_curve(7), {"ops": "validate", "digit": 2})
    manifest = self_check.write(Bundle(*spec), tmp_path)
    bench = tmp_path / manifest["testbench"][1]
    magic = f"32'h{reg.MAGIC:x}"
    bench.write_text(bench.read_text().replace(magic, f'($test$plusargs("break") ? 0 : {magic})'))
    options = ["--binary", "-Wno-fatal", "-MAKEFLAGS", "OPT_FAST=-O0 OPT_GLOBAL=-O0", "-o", "tb"]
    tool("verilator", *options, *manifest["rtl"], *manifest["testbench"], cwd=tmp_path)
    assert "PASS" in tool(tmp_path / "obj_dir/tb")
    broken = subprocess.run(["obj_dir/tb", "+break"], cwd=tmp_path, capture_output=True, text=True)
    assert broken.returncode and "FAIL: " in broken.stdout and "PASS" not in broken.stdout


@pytest.mark.parametrize("description", [PACKAGED[-1], *map(full, PACKAGED[:-1])])
def test_the_self_check_passes_through_each_bus(description, chosen, tmp_path):
    bundle = Bundle(*chosen(description))
    self_check.write(bundle, tmp_path)
    assert self_check.confirm(bundle, tmp_path) == []


def test_two_cores_share_a_chip(chosen, tool, tmp_path):
    sources = []
    for description in ("compact P-256", "compact P-256 bus=apb prefix=ecc"):
        folder = tmp_path / str(len(sources))
        sources += [
            folder / p for p in self_check.write(Bundle(*chosen(description)), folder)["rtl"]
        ]
    assert tool("iverilog", "-o", tmp_path / "both", *sources) == ""


@pytest.mark.parametrize("timescale", ["`timescale 1ns/1ps", ""])
def test_a_system_may_have_a_time_scale_or_none(timescale, write, tool, tmp_path):
    manifest = write("compact P-256")
    (tmp_path / "soc.v").write_text(f"{timescale}\nmodule soc; curvesmith_top u (); endmodule\n")
    defines = [] if timescale else ["CURVESMITH_NO_TIMESCALE"]
    options = pyslang.parsing.PreprocessorOptions()
    options.predefines = defines
    for sources in (["soc.v", *manifest["rtl"]], [*manifest["rtl"], "soc.v"]):
        lint = ["--lint-only", "-Wno-PINMISSING", *(f"-D{name}" for name in defines)]
        tool("verilator", *lint, *sources, cwd=tmp_path)
    compilation, manager = pyslang.ast.Compilation(), pyslang.SourceManager()
    for path in (str(tmp_path / source) for source in sources):
        tree = pyslang.syntax.SyntaxTree.fromFile(path, manager, pyslang.Bag([options]))
        compilation.addSyntaxTree(tree)
    assert not [found for found in compilation.getAllDiagnostics() if found.isError()]


def test_openroad_finds_the_period(write, tmp_path):
    """Its flow takes the first match of either form, and does not evaluate Tcl."""
    text = (tmp_path / write("compact P-256")["constraints"]).read_text()
    first = re.search(r"^set\s+clk_period\s+(\S+)|-period\s+(\S+)", text, re.MULTILINE)
    assert float(first[1] or first[2]) == 20


@pytest.mark.parametrize("target", ["ice40", "ecp5", "xilinx"])
def test_a_sparse_rom_is_logic_to_yosys_and_has_a_style_that_vivado_knows(target, tmp_path):
    style = attributes(ROM_STYLES["logic"])
    assert re.findall(r'rom_style = "(\w+)"', style) == ["distributed"]
    contents = " ".join(f"rom[{at}] = {at**3 % 251};" for at in range(512))
    (tmp_path / "rom.v").write_text(
        f"module top (input clk, input [8:0] a, output reg [7:0] q); {style} reg [7:0] rom [0:511];"
        f"initial begin {contents} end always @(posedge clk) q <= rom[a]; endmodule"
    )
    script = f"read_verilog rom.v; synth_{target} -top top -run :map_ffram; "
    run_yosys(script + "select -assert-count 1 top/t:$mem_v2", tmp_path)


def test_the_rom_of_long_constants_has_that_style_too():
    verilog = "".join(convert(TableRom([1, 2, 3], "constant_rom", "logic")).files.values())
    assert re.findall(r'rom_style = "(\w+)"', verilog) == ["distributed"]


def test_the_boards_place_every_port_and_keep_the_esp32_out(write, tool, tmp_path):
    manifest = write("digit-serial B-163 ops=validate bus=uart")
    top = (tmp_path / "boards/curvesmith_board.v").read_text()
    ports = set(re.findall(r"put +wire (\w+)", top))
    ulx3s, icebreaker = (
        dict(re.findall(pattern, (tmp_path / "boards" / name).read_text()))
        for name, pattern in [
            ("ulx3s.lpf", r'LOCATE COMP "(\w+)" SITE "(\w+)"'),
            ("icebreaker.pcf", r"set_io (\w+) (\d+)"),
        ]
    )
    assert set(ulx3s) == set(icebreaker) == ports and ulx3s["wifi_gpio0"] == "L2"
    for board in (BOARDS["tangnano-9k"], BOARDS["tangnano-20k"]):
        own = (tmp_path / f"boards/{board.top('curvesmith')}.v").read_text()
        placed = re.findall(r'IO_LOC "(\w+)"', (tmp_path / "boards" / board.pins).read_text())
        assert placed == re.findall(r"put +wire (\w+)", own)
        assert ("~button}" in own) == ("20k" in board.pins)  # Only that button is high when down.
    (tmp_path / "pins.v").write_text(
        "module pins; curvesmith_board b (); initial #1 $display(b.wifi_gpio0); endmodule"
    )
    tool("iverilog", "pins.v", "boards/curvesmith_board.v", *manifest["rtl"], cwd=tmp_path)
    assert tool("vvp", "a.out", cwd=tmp_path) == "1\n"


def test_the_c_model_has_few_files_to_compile(write, tool, tmp_path):
    tool("verilator", "-V")
    write("compact P-256")
    tool("cmake", "-S", "model", "-B", "pc", cwd=tmp_path)
    assert 0 < len(list(tmp_path.glob("pc/**/*_verilated*.cpp"))) < 20


def test_systemrdl_describes_the_register_map(chosen, write, tmp_path):
    compiler = RDLCompiler()
    compiler.compile_file(str(tmp_path / write("compact P-256")["systemrdl"]))
    found = {
        node.absolute_address: (node.has_sw_readable, node.has_sw_writable)
        for node in compiler.elaborate().top.registers(unroll=True)
    }
    layout = Bundle(*chosen("compact P-256")).core.layout
    expected = {r.address: (r.readable, r.writable) for r in reg.REGISTERS}
    for lengths, access in ((layout.inputs, (False, True)), (layout.results, (True, False))):
        expected |= {reg.operand_address(s, i): access for s in lengths for i in range(lengths[s])}
    assert found == expected
    fields = {f.inst_name: f for r in compiler.elaborate().top.registers() for f in r.fields()}
    assert [fields[name].get_property("reset") for name in ("busy", "done", "enable")] == [1, 0, 0]
    assert fields["abort"].get_property("singlepulse")


@pytest.mark.parametrize(
    ("target", "tool_name", "parameters", "sign"),
    [("lint", "verilator", [], "verilator"), ("sim", "iverilog", ["--quick"], "PASS")],
)
def test_fusesoc_runs(target, tool_name, parameters, sign, write, tool, tmp_path):
    tool(tool_name, "-V")
    write("compact P-256")
    command = ["--cores-root=.", "run", f"--target={target}", "curvesmith:cores:curvesmith"]
    assert sign in tool("fusesoc", *command, *parameters, cwd=tmp_path)


def test_the_scripts_for_other_tools_name_every_file(write, tool, tmp_path):
    manifest = write("compact P-256")
    (tmp_path / "Makefile").write_text(
        f"include {manifest['openroad']}\nall: ; @ls $(VERILOG_FILES) $(SDC_FILE)"
    )
    found = tool("make", "-s", cwd=tmp_path)
    script = (tmp_path / manifest["vivado"]).read_text()
    for path in (*manifest["rtl"], manifest["constraints"]):
        assert f"{tmp_path / path}\n" in found and f"$bundle/{path}]" in script
    setup = ["--cores-root=.", "run", "--setup", "--target=vivado", "curvesmith:cores:curvesmith"]
    tool("fusesoc", *setup, cwd=tmp_path)
    assert any(manifest["top"] in path.read_text() for path in tmp_path.glob("build/**/*.tcl"))


def test_the_data_sheet_warns_of_variable_time(write, tmp_path):
    manifest = write("koblitz K-163 method=tnaf")
    text = (tmp_path / manifest["datasheet"]).read_text()
    assert "**Warning:** method=tnaf is not constant time" in text
    assert (
        f"| `secret_mul` | k x y | result0 result1 | {manifest['cycles']['secret_mul']:,} |" in text
    )
