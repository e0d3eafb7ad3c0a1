"""The figures of one core on one target: cycles, area, clock rate, power and energy."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib import metadata

from curvesmith.designs.core import Spec
from curvesmith.designs.packaging import Packaging
from curvesmith.designs.settings import Choice
from curvesmith.device.device import Device
from curvesmith.errors import InputError
from curvesmith.export.store import compiled, packaged_rtl
from curvesmith.measure import fpga, routing, workload
from curvesmith.measure.asic import figures as asic
from curvesmith.measure.asic.gates import Activity, GateTransport
from curvesmith.measure.asic.macros import RamModel
from curvesmith.measure.asic.netlist import Netlist
from curvesmith.measure.asic.sources import LibraryChoice, LibrarySource, find_library
from curvesmith.measure.remember import Figures, remembered
from curvesmith.tools import nextpnr, opensta, yosys
from curvesmith.tools.process import progress
from curvesmith.verilog.convert import Rtl

FORMAT = 1
TARGETS = (*fpga.FAMILIES, "asic")
MAX_SEEDS = 100


@dataclass(frozen=True)
class Options:
    """How to measure. Time, power and energy are for `op`, at `clock_mhz` or the top rate."""

    target: str = "xc7"
    pnr: bool = False
    seeds: int = 1
    time_limit: float = routing.DEFAULT_TIME_LIMIT
    liberty: LibraryChoice = None
    clock_gating: bool = False
    power: bool = True
    cross_check: bool = False
    op: str | None = None
    clock_mhz: float | None = None
    dont_use: Sequence[str] = ()
    ram_ge: float | None = None
    ram_pj: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "target", Choice("target", TARGETS, "").parse(self.target))
        if self.pnr and self.target not in routing.PARTS:
            raise InputError(f"place and route needs the target {' or '.join(routing.PARTS)}")
        if not 1 <= self.seeds <= MAX_SEEDS or (self.seeds > 1 and not self.pnr):
            raise InputError(f"seeds is a number from 1 to {MAX_SEEDS}, and needs --pnr")
        if not 0 < self.time_limit <= 1e6:
            raise InputError("the time limit must be above 0 and at most 1,000,000 seconds")
        if self.target != "asic" and (self.liberty or self.clock_gating or self.cross_check):
            raise InputError("--liberty, --clock-gating and --cross-check need the target asic")
        if self.target != "asic" and (self.dont_use or self.ram != RamModel()):
            raise InputError("--dont-use, --ram-ge and --ram-pj need the target asic")
        RamModel(self.ram_ge, self.ram_pj)
        if self.clock_mhz is not None and not 0.001 <= self.clock_mhz <= 100_000:
            raise InputError("clock_mhz must be from 0.001 to 100,000")

    @property
    def ram(self) -> RamModel:
        return RamModel(self.ram_ge, self.ram_pj)

    @property
    def library(self) -> LibrarySource:
        return find_library(self.liberty, self.dont_use)

    @property
    def area_key(self) -> str:
        return "total_ge" if self.target == "asic" else "lut"


def _asic(rtl: Rtl, options: Options, exercise: asic.Exercise | None, work: str) -> Figures:
    source, ram = options.library, options.ram
    exercise = exercise if options.power else None

    def measure(gated: bool) -> Figures:
        check = options.cross_check and gated == options.clock_gating
        key = [*source.key, f"{gated} {check} {ram}", work if exercise else "", *rtl.files.values()]
        found = remembered(key, lambda: asic.measure(rtl, source, ram, gated, exercise, check))
        asic.at_clock(found, options.clock_mhz or found.get("fmax_mhz", 0))
        return found

    figures = measure(options.clock_gating)
    if options.clock_gating:
        plain = measure(False)
        compared = ("logic_ge", "power_uw_per_mhz")
        figures["without_clock_gating"] = {key: plain[key] for key in compared if key in plain}
    return figures


def tool_versions() -> dict[str, str]:
    packages = {name: metadata.version(name) for name in ("curvesmith", "amaranth")}
    return packages | {"yosys": yosys.version()}


def implement(
    rtl: Rtl,
    options: Options,
    to_route: Rtl | None = None,
    exercise: asic.Exercise | None = None,
    work: str = "",
) -> Figures:
    """Return the figures of any Verilog.

    `to_route` is the same logic in a wrapper that suits the device's pins, and `work` tells
    one `exercise` from another in the cache.
    """
    tools = tool_versions()
    if options.pnr:
        tools["nextpnr"] = nextpnr.version(options.target)
    if options.cross_check:
        tools["opensta"] = opensta.version()
    if options.target == "asic":
        figures = _asic(rtl, options, exercise, work)
    else:
        figures = fpga.area(rtl, options.target)
    if options.pnr:
        routed = to_route or rtl
        figures |= routing.clock_rate(routed, options.target, options.seeds, options.time_limit)
        figures["notes"] = routing.caveats(routed, options.target, figures)
    return {"target": options.target, "notes": [], **figures, "tools": tools}


def add_products(figures: Figures, options: Options, op: str) -> Figures:
    """Add the time of each operation, and the energy and area-time product of `op`."""
    area, counts = figures[options.area_key], figures["cycles"]
    figures |= {"op": op, "area_cycles": area * counts[op]}
    if rate := options.clock_mhz or figures.get("fmax_mhz"):
        figures["clock_mhz"] = rate
        if rate > (figures.get("fmax_mhz") or rate):
            figures["notes"].append(f"{rate:g} MHz is above the clock rate that was measured.")
        figures["time_us"] = {name: round(count / rate, 4) for name, count in counts.items()}
        if each := figures.get("cycles_per_result"):
            figures["results_per_second"] = {name: round(1e6 * rate / each[name]) for name in each}
        figures["area_time_us"] = round(area * counts[op] / rate, 1)
    if power := figures.get("power_uw_per_mhz"):
        figures["energy_uj"] = asic.significant(power * counts[op] / 1e6)
    return figures


def _run_on_gates(spec: Spec, job: workload.Job, netlist: Netlist) -> Activity:
    progress.info("simulating %s on the mapped netlist", job.request["op"])
    gates = GateTransport(compiled(spec), netlist)
    with Device(gates.core, gates) as device:
        job = workload.prepare(device, job, "the mapped netlist")
        gates.probe.take_activity()  # That of the reset and the set-up.
        workload.perform(device, job, "the mapped netlist")
        return gates.probe.take_activity()


def report(spec: Spec, options: Options, packaging: Packaging | None = None) -> Figures:
    """Check a core by simulation, and measure it."""
    packaging = packaging or Packaging()
    if options.pnr and options.target == "ice40":
        compiled(spec).require_registers("routing on an iCE40, whose few pins call for SPI,")
    if options.pnr:
        nextpnr.version(options.target)
    core, counts = compiled(spec), workload.cycles(spec)
    if not counts["cycles"]:
        raise InputError("none of this core's operations can be measured")
    measured = tuple(counts["cycles"])
    first = next((name for name in spec.names("ops") if name in measured), measured[0])
    op = str(Choice("op", measured, "").parse(options.op or first))
    rtl, job, exercise = packaged_rtl(spec, packaging), None, None
    is_native = packaging == Packaging(prefix=packaging.prefix, random=packaging.random)
    if options.target == "asic" and is_native and (job := workload.job(core, op)):
        exercise = partial(_run_on_gates, spec, job)
    to_route = (
        routing.behind_serial_port(core) if options.pnr and options.target == "ice40" else None
    )
    figures = implement(rtl, options, to_route, exercise, json.dumps(job and job.request))
    if options.target == "asic" and core.contexts:
        figures["notes"].append("Power is not measured with contexts: its test drives registers.")
    elif options.target == "asic" and not is_native:
        figures["notes"].append("Power is measured only with the default bus and reset.")
    elif options.target == "asic" and not job:
        figures["notes"].append(f"Power is not measured for {op}.")
    if to_route:
        figures["notes"].append("The clock rate and utilisation include an SPI wrapper.")
    record = spec.to_record() | {"curve": spec.curve.name, "bus": packaging.bus}
    record["security_bits"] = spec.curve.security_bits
    figures = {"format": FORMAT, **record, **counts, **figures, "facts": core.facts}
    return add_products(figures, options, op)
