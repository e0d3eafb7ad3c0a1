"""Blocks to Verilog: each distinct module once, under a readable name."""

import re
from dataclasses import dataclass
from typing import Any

from amaranth import ClockDomain, ClockSignal, Fragment, Instance, ResetSignal, Value
from amaranth.back import rtlil
from amaranth.hdl._ir import PortDirection
from amaranth.lib import wiring

from curvesmith.designs.packaging import DEFAULT_PREFIX
from curvesmith.export.tidy import tidy
from curvesmith.gateware.block import Block, Role
from curvesmith.tools.yosys import cached_yosys

_SCRIPT = """\
read_rtlil design.il
setattr -mod -set keep_hierarchy 1 {blocks}
hierarchy -top {top}
proc -norom
flatten -noscopeinfo
setattr -mod -unset keep_hierarchy
attrmap -remove init -remove src -remove hdlname -remove full_case -remove amaranth.hierarchy
attrmap -modattr -remove generator -remove top -remove src -remove amaranth.hierarchy
opt_expr -keepdc -noclkinv
pmuxtree
opt_merge
opt_clean -purge
memory_collect
write_verilog -noparallelcase design.v
"""
_MEMORY_CELL = r"  cell \$mem{}_v2 .*\n    parameter \\MEMID ({})\n(?:    .*\n)*  end\n"


@dataclass(frozen=True)
class Rtl:
    """The text and the role of each module, by name. A module comes after those that it uses."""

    top: str
    modules: dict[str, str]
    roles: dict[str, Role]

    @property
    def files(self) -> dict[str, str]:
        return {f"{name}.v": text for name, text in self.modules.items()}


def _ports(block: Block) -> list[tuple[str, Any, bool]]:
    """The name and signal of each port, and whether it is an input."""
    return [
        ("_".join(map(str, path)), Value.cast(value), member.flow == wiring.In)
        for path, member, value in block.signature.flatten(block)
        if len(Value.cast(value))
    ]


def _without_ram_contents(text: str) -> str:
    for memory in set(re.findall(_MEMORY_CELL.format("wr", ".*"), text)):
        text = re.sub(_MEMORY_CELL.format("init", re.escape(memory)), "", text)
    return text


class _Library:
    """The `ModuleLibrary` platform."""

    def __init__(self, prefix: str, async_reset: bool) -> None:
        self._prefix = prefix
        self._async_reset = async_reset
        self._clocking: dict[str, list[str]] = {}
        self.rtlil: dict[str, str] = {}
        self.roles: dict[str, Role] = {}

    def add(self, block: Block) -> str:
        name = f"{self._prefix}_{block.module_name}"
        if name in self.rtlil:
            return name
        ports = {
            port: (signal, PortDirection.Input if is_input else PortDirection.Output)
            for port, signal, is_input in _ports(block)
        }
        text, _ = rtlil.convert_fragment(
            Fragment.get(block.build(), self),
            ports,
            name,
            emit_src=False,
            missing_domain=lambda domain: ClockDomain(domain, async_reset=self._async_reset),
        )
        self._clocking[name] = []
        for port in ("clk", "rst"):
            if len(re.findall(rf" \\{port}\s", text)) > 1:
                self._clocking[name].append(port)
            else:  # Declared and never used, as the reset of a RAM is.
                text = re.sub(rf"  wire width 1 input \d+ +\\{port}\n", "", text)
        self.rtlil[name] = _without_ram_contents(text)
        self.roles[name] = block.role
        return name

    def elaborate_block(self, block: Block) -> Instance:
        name = self.add(block)
        clocking = {"clk": ClockSignal(), "rst": ResetSignal()}
        return Instance(
            name,
            *(("i", port, clocking[port]) for port in self._clocking[name]),
            *(("i" if is_input else "o", port, signal) for port, signal, is_input in _ports(block)),
        )


def convert(block: Block, prefix: str = DEFAULT_PREFIX, *, async_reset: bool = False) -> Rtl:
    """Convert a block and all within it. Its clock is `clk` and its reset `rst`, active high."""
    library = _Library(prefix, async_reset)
    block._MustUse__used = True
    top = library.add(block)
    script = _SCRIPT.format(top=top, blocks=" ".join(library.rtlil))
    folder = cached_yosys(script, {"design.il": "".join(library.rtlil.values())})
    text = (folder / "design.v").read_text()
    found = {m[1]: m[0] for m in re.finditer(r"(?ms)^module (\w+)\b.*?^endmodule\n", text)}
    modules = {name: tidy(found[name]) for name in library.rtlil if name in found}
    return Rtl(top, modules, {name: library.roles[name] for name in modules})
