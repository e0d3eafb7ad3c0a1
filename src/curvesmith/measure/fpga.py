"""FPGA area: synthesis with Yosys, and what each cell counts as."""

import json
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curvesmith.export import ecp5
from curvesmith.export.primitives import with_primitives
from curvesmith.tools.yosys import cached_yosys
from curvesmith.verilog.convert import Rtl

# Leaving out the last step keeps Yosys from renaming nets after the cells around them.
_SCRIPT = """\
read_verilog {files}
{prepare}{synthesis} -top {top} -run :check
setattr -mod -unset keep_hierarchy
flatten -noscopeinfo
opt_clean -purge
tee -q -o cells.json stat -json
{export}
"""
_EXPORT = "blackbox =A:whitebox\nwrite_json netlist.json"
_XILINX = "synth_xilinx -flatten -noiopad -family "


@dataclass(frozen=True)
class Family:
    """`lut_depth` is the number of bits that one LUT holds when it is used as RAM."""

    synthesis: str
    lut_depth: int = 16
    can_route: bool = False
    prepare: str = ""


FAMILIES = {
    "xc7": Family(_XILINX + "xc7", 64),
    "xc6s": Family(_XILINX + "xc6s", 64),
    "xc3se": Family(_XILINX + "xc3se -nowidelut"),
    "xc2v": Family(_XILINX + "xc2v -nowidelut"),
    "ecp5": Family("synth_ecp5", can_route=True),
    # An iCE40 has no LUT RAM, so it cannot honour a request for some.
    "ice40": Family("synth_ice40 -dsp", can_route=True, prepare="setattr -unset ram_style m:*\n"),
    "gowin": Family("synth_gowin -nowidelut -setundef", can_route=True),
}

# A pattern of cell types, the resource that such a cell uses, and how much of it.
_COSTS = (
    (r"LUT[1-6]|INV|SB_LUT4|ALU|SRLC?(16|32)E?", "lut", 1),
    (r"CCU2C", "lut", 2),
    (r"RAM(32|64)M", "lut", 4),
    (r"TRELLIS_DPR16X4|RAM16SDP[124]", "lut", 6),
    (r"FD\w+|TRELLIS_FF|(SB_)?DFF\w*", "ff", 1),
    (r"DSP48\w*|MULT18X18\w*|SB_MAC16", "dsp", 1),
    (r"MULT9X9", "dsp", 0.5),
    (r"MULT36X36", "dsp", 4),
    (r"RAMB8\w+", "bram", 0.5),
    (r"RAMB1[68]\w+|P?DPW?16KD|SB_RAM40_4K\w*|SP(X9)?|S?DP(X9)?B|pROM(X9)?", "bram", 1),
    (r"RAMB36\w+", "bram", 2),
)


def count_resources(cells: dict[str, int], lut_depth: int) -> dict[str, int]:
    """Return LUTs (inverters, RAM and shift registers too), flip-flops, DSPs and block RAMs."""
    totals = dict.fromkeys(("lut", "ff", "dsp", "bram"), 0.0)
    for cell, count in cells.items():
        if ram := re.fullmatch(r"RAM(\d+)X1([SD])(_1)?", cell):
            totals["lut"] += count * math.ceil(int(ram[1]) / lut_depth) * (1 + (ram[2] == "D"))
        for pattern, resource, amount in _COSTS:
            if re.fullmatch(pattern, cell):
                totals[resource] += count * amount
    return {resource: math.ceil(total) for resource, total in totals.items()}


def synthesize(rtl: Rtl, target: str, options: str = "") -> Path:
    """Return a folder with cells.json and, for a family that nextpnr has, netlist.json."""
    family, rtl = FAMILIES[target], with_primitives(rtl, target)
    steps = ecp5.preparation(rtl) if target == "ecp5" else []
    script = _SCRIPT.format(
        files=" ".join(rtl.files),
        prepare=family.prepare + "".join(f"{step}\n" for step in steps),
        synthesis=f"{family.synthesis} {options}".strip(),
        top=rtl.top,
        export=_EXPORT if family.can_route else "",
    )
    return cached_yosys(script, rtl.files, f"synthesizing for {target}")


def area(rtl: Rtl, target: str) -> dict[str, Any]:
    statistics = json.loads((synthesize(rtl, target) / "cells.json").read_text())
    by_type = statistics["design"]["num_cells_by_type"]
    cells = {cell: count for cell, count in by_type.items() if cell != "$scopeinfo"}
    return {**count_resources(cells, FAMILIES[target].lut_depth), "cells": cells}
