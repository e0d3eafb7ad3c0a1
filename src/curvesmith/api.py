"""The functions that the package exports."""

import os
from pathlib import Path
from typing import Any

from curvesmith.arith.curves import Curve
from curvesmith.designs.files import choose
from curvesmith.designs.plugin_sources import load_installed
from curvesmith.device import self_check
from curvesmith.device.coprocessor import Coprocessor, open_coprocessor
from curvesmith.device.device import Outcome
from curvesmith.errors import ToolError
from curvesmith.export.bundle import Bundle
from curvesmith.formats.catalogue import find_curve
from curvesmith.formats.text import FilePath

__all__ = ["Coprocessor", "Curve", "Outcome", "find_curve", "generate", "report", "simulate"]


def simulate(
    design: FilePath,
    curve: Curve | FilePath | None = None,
    *,
    vcd: FilePath | None = None,
    device: str | None = None,
    **settings: object,
) -> Coprocessor:
    """Build a core and start simulating its Verilog. `design` is a name or a TOML file.

    With `device`, a serial port or a URL of pyserial, use the core behind it instead.
    """
    load_installed()
    spec, packaging = choose(design, curve, settings)
    path = None if vcd is None else Path(vcd)
    return open_coprocessor(spec, path, device, random=packaging.random)


def generate(
    design: FilePath,
    curve: Curve | FilePath | None = None,
    *,
    output: FilePath,
    check: bool = True,
    **settings: object,
) -> dict[str, Any]:
    """Write a core to the folder `output`, simulate what was written, and return the manifest.

    `bus`, `reset`, `random`, `access` and `prefix` may be among the settings.
    """
    load_installed()
    bundle = Bundle(*choose(design, curve, settings))
    manifest = self_check.write(bundle, Path(output), check)
    if check and (failures := self_check.confirm(bundle, Path(output))):
        raise ToolError(f"the core failed its self-check: {failures[0]}")
    return manifest


def report(
    design: FilePath,
    curve: Curve | FilePath | None = None,
    *,
    target: str | None = "xc7",
    pnr: bool = False,
    liberty: FilePath | None = None,
    clock_mhz: float | None = None,
    op: str | None = None,
    **settings: object,
) -> dict[str, Any]:
    """Measure a core, and return what `report --json` prints. With no `target`, only its cycles."""
    from curvesmith.measure.report import Options  # NumPy is slow to import.
    from curvesmith.measure.subjects import Subject

    load_installed()
    options = Options(target, pnr, liberty=liberty, clock_mhz=clock_mhz, op=op) if target else None
    return Subject(os.fspath(design), curve, settings).task(options).run()
