"""A row is one measurement. Its name says all that is needed to make it again.

The name is a kind, a design, a curve, settings and options, as in
`faults fast P-256 countermeasures=all --by_signal=true`, or `probe`, a function of probes.py and
its arguments. A row of the kind `once` is an experiment that the bench cannot repeat.
"""

import ast
import functools
import json
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import probes

import curvesmith
from curvesmith.errors import InputError
from curvesmith.export.store import compiled, native_rtl, packaged_rtl
from curvesmith.measure import remember, units
from curvesmith.measure.report import Options, tool_versions
from curvesmith.measure.security import faults, leakage
from curvesmith.measure.subjects import Subject, Task
from curvesmith.tools import cache, nextpnr

PACKAGE = Path(curvesmith.__file__).parent
ROUTED = ("ecp5", "ice40")
ROUTING_LIMIT = 7200
SLOW = 600
"""A row that takes more seconds than this is measured only on request."""

_FLOW = ("../export/ecp5.py", "../export/floorplan.py", "../export/templates/ecp5_dsp*")
# A guess at the seconds that each kind takes, and the code in measure/ that shapes its figures.
KINDS = {
    "cycles": (6, ()),
    **dict.fromkeys(("xc7", "xc6s", "xc3se", "xc2v"), (40, ("fpga.py",))),
    **dict.fromkeys(ROUTED, (300, ("fpga.py", "routing.py", *_FLOW))),
    "asic": (90, ("asic/*.py", "report.py")),
    "faults": (100, ("security/*.py",)),
    "leakage": (240, ("security/*.py",)),
    "probe": (120, ("../**/*.py",)),
    "once": (0, ()),
}
_GUESSES = {
    r"^ecp5 (pipelined|fast B-)|--seeds=|^leakage (fast|pipelined) .*--traces=\d{4}": 1800,
    r"^probe command .explore": 800,
    r"^ecp5 compact|^ice40": 45,
    r"^probe (openssl|simulation|mul_|product|command .generate)": 20,
}
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


def verilog_digest(texts: Iterable[str]) -> str:
    """The same for texts that differ only in comments and layout."""
    bare = (_STRING_OR_COMMENT.sub(lambda found: found[1] or " ", text) for text in texts)
    return cache.digest(" ".join(text.split()) for text in bare)


@functools.cache
def _without_comments(path: Path) -> str:
    text = path.read_text()
    return ast.unparse(ast.parse(text)) if path.suffix == ".py" else verilog_digest([text])


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


@dataclass(frozen=True)
class Row:
    kind: str
    words: tuple[str, ...]

    @classmethod
    def named(cls, name: str) -> "Row":
        """The order of settings and options does not matter."""
        kind, *words = shlex.split(name)
        if kind not in KINDS:
            raise InputError(f"the row {name!r} must start with one of {', '.join(KINDS)}")
        if kind not in ("probe", "once"):
            words[2:] = sorted(words[2:], key=lambda word: (word.startswith("--"), word))
        return cls(kind, tuple(words))

    @property
    def name(self) -> str:
        return shlex.join([self.kind, *self.words])

    @property
    def guessed_seconds(self) -> float:
        special = (
            seconds for pattern, seconds in _GUESSES.items() if re.search(pattern, self.name)
        )
        return next(special, KINDS[self.kind][0])

    @property
    def options(self) -> dict[str, Any]:
        pairs = (word[2:].split("=", 1) for word in self.words if word.startswith("--"))
        return {name: _value(text) for name, text in pairs}

    @property
    def seed(self) -> int | None:
        """Of a campaign, or nextpnr's first. Other rows seed each input by its operation's name."""
        if self.kind in ("faults", "leakage"):
            return self.options.get("seed", 0)
        return 1 if self.kind in ROUTED else None

    def task(self) -> Task:
        design, curve, *rest = self.words
        settings = dict(word.split("=", 1) for word in rest if not word.startswith("--"))
        subject = Subject(design, None if curve == "-" else curve, settings)
        if self.kind in ("cycles", "faults", "leakage"):
            return subject.task()
        options = self.options
        if self.kind in ROUTED:
            options = {"pnr": True, "time_limit": ROUTING_LIMIT} | options
        if self.kind == "asic":
            options["liberty"] = probes.sg13g2()
        return subject.task(Options(self.kind, **options))

    def tools(self) -> dict[str, str]:
        router = {"nextpnr": nextpnr.version(self.kind)} if self.kind in ROUTED else {}
        return tool_versions() | router

    def digest(self) -> str:
        """Of what is measured and how: the Verilog, the measuring code and the tools."""
        sources = [sorted(PACKAGE.glob(f"measure/{each}")) for each in KINDS[self.kind][1]]
        parts = [_without_comments(path) for path in sum(sources, [])]
        parts += [version for tool, version in self.tools().items() if tool != "curvesmith"]
        if self.kind == "probe":
            return cache.digest([*parts, _without_comments(Path(probes.__file__))])
        task = self.task()
        if isinstance(task.spec, units.UnitSpec):
            rtl = units.unit_rtl(task.spec)
        else:
            rtl = packaged_rtl(task.spec, task.packaging) if task.options else native_rtl(task.spec)
        if self.kind in ("cycles", "asic", "faults", "leakage"):
            parts += map(_without_comments, remember.method_files())
        if self.kind == "asic" and task.options:
            parts += task.options.library.files.values()
        return cache.digest([*parts, verilog_digest(rtl.files.values())])

    def measure(self) -> dict[str, Any]:
        if self.kind == "probe":
            return getattr(probes, self.words[0])(*self.words[1:])
        task, options = self.task(), self.options
        if self.kind == "faults":
            campaign = faults.Campaign(**options)
            return faults.run_campaign(compiled(task.spec), native_rtl(task.spec), campaign)
        if self.kind == "leakage":
            if "windows" in options:
                options["windows"] = tuple(options["windows"].split(","))
            plan = leakage.Plan(**options)
            return leakage.assess(compiled(task.spec), native_rtl(task.spec), plan).figures
        figures = task.run()
        if self.kind == "cycles":
            facts = figures["facts"]
            gates = (
                {"gates": facts["and_gates"] + facts["xor_gates"]} if "xor_gates" in facts else {}
            )
            return figures | figures["cycles"] | gates
        if rates := figures.get("fmax_range_mhz"):
            figures["fmax_least_mhz"], figures["fmax_most_mhz"] = rates
        if placed := figures.get("fmax_placed_mhz"):
            times = {op: round(count / placed, 2) for op, count in figures["cycles"].items()}
            figures["placed_time_us"] = times
        return figures
