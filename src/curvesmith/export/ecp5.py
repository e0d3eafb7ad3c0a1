"""What the clock rate on an ECP5 needs. `report` routes with it, and the bundle ships it."""

from pathlib import Path

from curvesmith.export import floorplan
from curvesmith.export.primitives import primitives
from curvesmith.export.rendering import render
from curvesmith.verilog.convert import Rtl

PART, SPEED_GRADE = "LFE5U-85F", 6
PART_OPTIONS = ("--85k", "--package", "CABGA381", "--speed", str(SPEED_GRADE), "--out-of-context")
FLOW, FLOORPLAN = "flows/ecp5.mk", "flows/ecp5_floorplan.py"

_FOR_TIMING = ("--placer-heap-timingweight", "35")
_SPREAD = ("--placer-heap-timingweight", "20", "--placer-heap-beta", "0.5")


def _has(rtl: Rtl, module: str) -> bool:
    return any(each.endswith(module) for each in rtl.modules)


def needs_floorplan(rtl: Rtl) -> bool:
    """With contexts it knows the DSP blocks by their names, which only a primitive keeps."""
    if _has(rtl, "interleaved_engine"):
        return bool(primitives(rtl, "ecp5"))
    return _has(rtl, "pipelined_multiplier")


def placer_options(rtl: Rtl) -> tuple[str, ...]:
    if _has(rtl, "interleaved_engine"):
        return _SPREAD
    return _FOR_TIMING if needs_floorplan(rtl) else ()


def preparation(rtl: Rtl) -> list[str]:
    """Yosys would move the address register of a ROM in logic to its output, and so put the ROM
    on the path of the next address. Once the ROM is gates, the register stays where it is."""
    late = (name for name, text in rtl.modules.items() if "sparse_rom[fetched]" in text)
    return [step for name in late for step in (f"proc {name}", f"memory_map {name}/sparse_rom")]


def _own_path(module: str) -> str:
    return f"flows/ecp5/{module}.v"


def replacements(rtl: Rtl) -> dict[str, str]:
    """The modules that use the ECP5's primitives, by their paths in the bundle."""
    return {_own_path(module): text for module, text in primitives(rtl, "ecp5").items()}


def flow_files(rtl: Rtl) -> dict[str, str]:
    """By their paths in the bundle."""
    files = replacements(rtl)
    sources = [_own_path(m) if _own_path(m) in files else f"rtl/{m}.v" for m in rtl.modules]
    if has_floorplan := needs_floorplan(rtl):
        files[FLOORPLAN] = Path(floorplan.__file__).read_text()
    options = (*PART_OPTIONS, *placer_options(rtl))
    steps = {"preparation": preparation(rtl), "floorplan": FLOORPLAN * has_floorplan}
    script = render("ecp5.mk", rtl=rtl, sources=sources, options=options, **steps)
    return files | {FLOW: script}
