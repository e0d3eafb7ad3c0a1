"""The proof that done follows the wipe, on each sequencer with its real program."""

from dataclasses import replace

import pytest

from curvesmith.arith.toy import toy_binary_curve, toy_prime_curve
from curvesmith.designs import registry
from curvesmith.export.verilog import convert
from curvesmith.measure.security.state import state_signals
from curvesmith.protocol import CURVE_SLOTS

CORES = {
    "wide": ("digit-serial", toy_binary_curve(7), {"digit": 2}),
    "montgomery": ("compact", toy_prime_curve(31), {"word": 8}),
    "tiny": ("tiny", toy_binary_curve(7), {"hash": "none"}),
}


def rows(engine, core, depth):
    """The words in a row of the RAM, the rows of the results, and those of the curve."""
    results, inputs = core.layout.results, core.layout.inputs
    if engine == "montgomery":
        return depth // core.facts["registers"], results, inputs.keys() & CURVE_SLOTS
    program = core.make_engine.args[-1]
    if engine == "tiny":
        return program.machine.words, [program.slots[slot] for slot in results], []
    reads = [program.words[program.slot_entries[slot]] for slot in results]
    return 1, [row for word in reads for name, row in word.items() if name.endswith("_row")], []


def wipe_holds(holds, engine, damage=lambda text: text):
    design, curve, settings = CORES[engine]
    core = registry.build(registry.resolve(design, curve, settings | {"ops": "mul"}))
    rtl = convert(core.top())
    rtl = replace(rtl, modules={name: damage(text) for name, text in rtl.modules.items()})
    (ram,) = (signal for signal in state_signals(rtl) if signal.module in rtl.rams and signal.depth)
    size, results, kept = rows(engine, core, ram.depth)
    enable, address = ("write_words", "write_row") if engine == "wide" else ("write", "address")

    def is_in(rows):
        return " || ".join(f"watched / {size} == {row:d}" for row in rows) or "0"

    macros = {
        "ADDRESS_BITS": (ram.depth - 1).bit_length(),
        "DATA_BITS": ram.width,
        "RAM_PORTS": f".ram_{enable}(stores), .ram_{address}(address), .ram_write_data(data)",
        "IS_CURVE": f"({is_in(kept)})",
        "IS_RESULT": f"({is_in(results)})",
    }
    cut = f"setattr -mod -set keep_hierarchy 1 {ram.module}; flatten; cd dut; "
    cut += f"rename {ram.path.rpartition('.')[0]} ram; cd; expose -evert -sep _ dut/ram"
    header = "".join(f"`define {name} {value}\n" for name, value in macros.items())
    return holds(rtl, "wipe.sv", "WIPE", cut, header)


@pytest.mark.parametrize("engine", CORES)
def test_done_follows_the_wipe(holds, engine):
    assert wipe_holds(holds, engine)
