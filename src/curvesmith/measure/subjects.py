"""Something to measure, named as on the command line: a core, or one unit alone."""

import shlex
from dataclasses import dataclass, field, replace
from typing import Any

from curvesmith.arith.curves import Curve
from curvesmith.designs.core import Spec
from curvesmith.designs.file_formats import FORMAT
from curvesmith.designs.files import choose
from curvesmith.designs.packaging import Packaging
from curvesmith.designs.settings import Choice
from curvesmith.designs.units import UNITS
from curvesmith.errors import InputError
from curvesmith.export.store import compiled, packaged_rtl
from curvesmith.formats.text import FilePath
from curvesmith.measure import routing, units, workload
from curvesmith.measure.asic.mapping import map_to_cells
from curvesmith.measure.remember import Figures
from curvesmith.measure.report import Options, report


@dataclass(frozen=True)
class Task:
    """One measurement that needs no file, so that any machine can make it.

    With no `options`, it gives only the figures that need no synthesis.
    """

    spec: Spec | units.UnitSpec
    packaging: Packaging
    options: Options | None

    @property
    def is_unit(self) -> bool:
        return isinstance(self.spec, units.UnitSpec)

    def run(self) -> Figures:
        spec, options = self.spec, self.options
        if isinstance(spec, units.UnitSpec):
            return units.report(spec, options) if options else units.cycles(spec)
        if options:
            return report(spec, options, self.packaging)
        return workload.cycles(spec) | {"facts": compiled(spec).facts}

    def mapped_verilog(self) -> str:
        """The netlist of library cells that the ASIC figures describe, clock gates included."""
        spec, options = self.spec, self.options
        assert options
        rtl = packaged_rtl(spec, self.packaging) if isinstance(spec, Spec) else units.unit_rtl(spec)
        mapped = map_to_cells(rtl, options.library, options.ram, options.clock_gating)
        return mapped.verilog.read_text()

    def bitstream(self, pins: str) -> bytes:
        assert self.options and isinstance(self.spec, Spec)
        return routing.bitstream(compiled(self.spec), pins, self.options.time_limit)


def setting_text(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


@dataclass(frozen=True)
class Subject:
    design: str
    curve: Curve | FilePath | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    file_format: int | None = FORMAT  # Of the sweep that names it.

    @property
    def arguments(self) -> str:
        """The words that name it after `curvesmith generate` or `curvesmith report`."""
        named = {"curve": self.curve, **self.settings} | self._former_defaults()
        curve = named.pop("curve")
        words = [self.design, *(["--curve", str(curve)] if curve else [])]
        for name, value in named.items():
            words += ["--set", f"{name}={setting_text(value)}"]
        return shlex.join(words)

    def _former_defaults(self) -> dict[str, Any]:
        """What a command line must add to give the core of an earlier format."""
        if self.file_format in (None, FORMAT):
            return {}
        try:
            meant, today = self.task(), replace(self, file_format=FORMAT).task()
        except InputError:
            return {}
        if not (isinstance(meant.spec, Spec) and isinstance(today.spec, Spec)):
            return {}
        was, now = (
            {"curve": spec.curve.name, **spec.settings, "random": task.packaging.random}
            for spec, task in ((meant.spec, meant), (today.spec, today))
        )
        return {name: value for name, value in was.items() if value != now[name]}

    def task(self, options: Options | None = None) -> Task:
        """Check the names, and read every file that they refer to."""
        if options and options.target == "asic":
            options = replace(options, liberty=options.library, dont_use=())
        if (name := self.design.strip().lower().replace("_", "-")) in UNITS:
            return Task(units.choose_unit(name, self.curve, self.settings), Packaging(), options)
        spec, packaging = choose(self.design, self.curve, self.settings, self.file_format)
        # Only a built core tells whether it has these, so `report` judges them.
        if options and options.op and not options.op.strip().lower().startswith("key"):
            Choice("op", spec.names("ops"), "").parse(options.op)
        return Task(spec, packaging, options)


def pick(figures: Figures, path: str) -> Any:
    """Return the figure at a dotted path, such as cycles.mul."""
    value: Any = figures
    for key in path.split("."):
        if not isinstance(value, dict) or key not in value:
            raise InputError(f"the report has no figure {path}")
        value = value[key]
    return value
