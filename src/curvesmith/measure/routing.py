"""FPGA clock rate: place and route on one or more seeds, and the critical path."""

import json
import statistics
from dataclasses import dataclass, replace
from typing import Any

from curvesmith.designs.core import Core
from curvesmith.errors import InputError, ToolError
from curvesmith.export import ecp5
from curvesmith.export.floorplan import floorplan
from curvesmith.gateware.host.spi import SpiTop
from curvesmith.measure import fpga
from curvesmith.measure.names import signal_names, top_module
from curvesmith.tools import nextpnr
from curvesmith.verilog.convert import Rtl, convert

DEFAULT_TIME_LIMIT = 900.0


@dataclass(frozen=True)
class Part:
    name: str
    options: tuple[str, ...]


PARTS = {
    "ecp5": Part(ecp5.PART, ecp5.PART_OPTIONS),
    "ice40": Part("iCE40UP5K", ("--up5k", "--package", "sg48", "--asc", "top.asc")),
}


def behind_serial_port(core: Core) -> Rtl:
    """The native port has more signals than a UP5K has pins."""
    return convert(SpiTop(core.top))


def lay_out(rtl: Rtl, target: str, seed: int, time_limit: float, pins: str = "") -> nextpnr.Layout:
    nextpnr.version(target)  # A missing tool should be known before a long synthesis.
    netlist = (fpga.synthesize(rtl, target) / "netlist.json").read_text()
    part = PARTS[target]
    options = [*part.options, "--seed", str(seed), *(["--pcf", "pins.pcf"] if pins else [])]
    options += ecp5.placer_options(rtl) if target == "ecp5" else ()
    if target != "ecp5" or not ecp5.needs_floorplan(rtl):
        return nextpnr.place_and_route(target, part.name, netlist, options, time_limit, pins)
    plan = floorplan(netlist, rtl.squares)
    layout = nextpnr.place_and_route(target, part.name, plan.netlist, options, time_limit, pins)
    return replace(layout, fillers=dict.fromkeys(("TRELLIS_COMB", "TRELLIS_FF"), plan.fillers))


def bitstream(core: Core, pins: str = "", time_limit: float = DEFAULT_TIME_LIMIT) -> bytes:
    """Return a UP5K bitstream. Without `pins`, the text of a PCF file, nextpnr picks the pins."""
    layout = lay_out(behind_serial_port(core), "ice40", 1, time_limit, pins)
    if layout.report is None:
        raise ToolError(f"routing did not finish within {time_limit:g} s; raise --time-limit")
    return nextpnr.pack("ice40", layout.folder / "top.asc")


def critical_path(report: dict[str, Any], netlist: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the named signals on the longest register-to-register path, with arrival times."""
    paths = [path for path in report["critical_paths"] if "async" not in path["from"] + path["to"]]
    steps, time = [], 0.0
    for step in paths[0]["path"] if paths else ():
        time += step["delay"]
        if step["type"] == "routing" and "$" not in step["net"]:
            steps.append({"signal": step["net"], "ns": round(time, 2)})
    if paths:
        steps.append({"signal": _destination(step["to"]["cell"], netlist), "ns": round(time, 2)})
    return steps


def _destination(cell_name: str, netlist: dict[str, Any]) -> str:
    """Name the cell that ends a path: a flip-flop by the signal that it holds."""
    module = top_module(netlist)
    cells = module["cells"]
    cell = cells.get(cell_name) or cells.get(cell_name.rsplit("_", 1)[0])
    if cell and cell["type"] == "SB_LUT4":  # nextpnr names an iCE40 logic cell after its LUT.
        fed = (c for c in cells.values() if c["connections"].get("D") == cell["connections"]["O"])
        cell = next(fed, None)
    if cell and (held := cell["connections"].get("Q")):
        return signal_names(module).get(held[0], "a register")
    return cell_name.removeprefix("$flatten\\").replace("\\", "").split(".$")[0]


def caveats(rtl: Rtl, target: str, figures: dict[str, Any]) -> list[str]:
    if target == "ecp5":
        grade = f"The clock rate is that of speed grade {ecp5.SPEED_GRADE}, the slowest."
        planned = f"It needs the steps and options of {ecp5.FLOW}, which `generate` writes."
        return [grade, planned] if ecp5.placer_options(rtl) else [grade]
    untimed = "nextpnr leaves out the delay of an iCE40's multipliers, so a board may be slower."
    return [untimed] if figures["dsp"] else []


def clock_rate(rtl: Rtl, target: str, seeds: int, time_limit: float) -> dict[str, Any]:
    """Return the median clock rate over seeds 1 to `seeds`, and the median run's critical path."""
    layouts = [lay_out(rtl, target, seed, time_limit) for seed in range(1, seeds + 1)]
    routed = [layout for layout in layouts if layout.report]
    # Estimates are optimistic, so they never share a median with routed figures.
    ranked = sorted(routed or layouts, key=lambda layout: layout.fmax_mhz or 0.0)
    rates = [layout.fmax_mhz for layout in ranked if layout.fmax_mhz]
    if not rates:
        raise InputError("there is no path between two registers to time")
    middle = ranked[(len(ranked) - 1) // 2]
    figures: dict[str, Any] = {
        "device": PARTS[target].name,
        "fmax_mhz": round(statistics.median(rates), 2),
        "fmax_placed_mhz": round(statistics.median(x.placed_mhz or 0.0 for x in layouts), 2),
        "fmax_range_mhz": [rates[0], rates[-1]],
        "fmax_stage": "routed" if routed else "post-placement estimate",
        "seeds": seeds,
        "seeds_routed": len(routed),
        "utilisation": {name: {"used": n, "of": of} for name, (n, of) in middle.used.items()},
    }
    if target == "ecp5":
        figures["speed_grade"] = ecp5.SPEED_GRADE
    if middle.report:
        netlist = json.loads((fpga.synthesize(rtl, target) / "netlist.json").read_text())
        figures["critical_path"] = critical_path(middle.report, netlist)
    return figures
