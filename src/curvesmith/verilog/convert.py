"""Blocks to Verilog: each distinct module once, under a readable name."""

import inspect
import re
import sys
from dataclasses import dataclass, field
from typing import Any

from amaranth import ClockSignal, Fragment, Instance, ResetSignal, Value
from amaranth.lib import wiring

from curvesmith.designs.packaging import DEFAULT_PREFIX
from curvesmith.gateware.block import Block, Role
from curvesmith.verilog.circuit import Circuit, Memory, Submodule
from curvesmith.verilog.recorder import Recording
from curvesmith.verilog.writer import Written, write_module

_DEEPEST_EXPRESSION = 20_000  # In Python frames: a long chain of gates is followed by recursion.
_PORT_LINE = r"^  (input|output) +\w+ +(?:\[(\d+):0\] )?(\w+)"


@dataclass(frozen=True)
class Port:
    name: str
    is_input: bool
    width: int

    @property
    def range(self) -> str:
        return f"[{self.width - 1}:0] " if self.width > 1 else ""


@dataclass(frozen=True)
class RamShape:
    """`addresses` counts the ports, of which a read and a write may share one."""

    bits: int
    is_clocked: bool
    addresses: int

    @property
    def is_single_port(self) -> bool:
        return self.is_clocked and self.addresses == 1


def _ram_shape(circuit: Circuit) -> RamShape:
    memories = [part for part in circuit.parts if isinstance(part, Memory)]
    addresses = {port.address for each in memories for port in each.writes + each.reads}
    is_clocked = all(port.data and port.data.is_reg for each in memories for port in each.reads)
    bits = sum(each.width * len(each.contents) for each in memories)
    return RamShape(bits, is_clocked, len(addresses))


@dataclass(frozen=True)
class Rtl:
    """The text and the role of each module, by name. A module comes after those that it uses.

    `unused` gives, by module and signal, why some bits are never read. `squares` names the
    instances of DSP blocks, in the groups and the order that a floorplan should keep.
    """

    top: str
    modules: dict[str, str]
    roles: dict[str, Role]
    ram_shapes: dict[str, RamShape] = field(default_factory=dict)
    unused: dict[str, dict[str, str]] = field(default_factory=dict)
    squares: list[list[str]] = field(default_factory=list)

    @property
    def files(self) -> dict[str, str]:
        return {f"{name}.v": text for name, text in self.modules.items()}

    @property
    def ports(self) -> list[Port]:
        """Those of the top level."""
        found = re.findall(_PORT_LINE, self.modules[self.top], re.MULTILINE)
        return [Port(name, way == "input", int(high or 0) + 1) for way, high, name in found]

    @property
    def rams(self) -> list[str]:
        return [name for name, role in self.roles.items() if role == Role.DATA]

    def children(self, module: str) -> list[str]:
        """The distinct modules that a module instantiates."""
        return [name for name in self.modules if f"\n  {name} u_" in self.modules[module]]


@dataclass(frozen=True)
class _Module:
    written: Written
    clocking: list[str]
    children: list[str]
    role: Role
    shape: RamShape
    squares: list[list[str]]


def _ports(block: Block) -> list[tuple[str, Any, bool]]:
    """The name and signal of each port, and whether it is an input."""
    return [
        ("_".join(map(str, path)), Value.cast(value), member.flow == wiring.In)
        for path, member, value in block.signature.flatten(block)
        if len(Value.cast(value))
    ]


def _about(block: Block) -> str:
    """The docstrings of a block's class and of its bases, the most particular first."""
    classes = [
        each for each in type(block).__mro__ if issubclass(each, Block) and each is not Block
    ]
    return "\n\n".join(inspect.cleandoc(each.__doc__) for each in classes if each.__doc__)


class _Library:
    """The `ModuleLibrary` platform."""

    def __init__(self, prefix: str, async_reset: bool) -> None:
        self._prefix = prefix
        self._async_reset = async_reset
        self.modules: dict[str, _Module] = {}
        self._pins: dict[str, list[str]] = {}

    def add(self, block: Block) -> str:
        name = f"{self._prefix}_{block.module_name}"
        recording, ports = Recording(), _ports(block)
        # RAMs are named by their size alone, and only some have the port `read`.
        pins = [port for port, *_ in ports]
        if block.role is Role.DATA and self._pins.setdefault(name, pins) != pins:
            name += "_other"
        if name in self.modules:
            return name
        fragment = Fragment.get(recording.run(block), self)
        circuit = Circuit(fragment, ports, recording, self._async_reset)
        clocking = [port.name for port in circuit.ports[: len(circuit.ports) - len(ports)]]
        children = [part.kind for part in circuit.parts if isinstance(part, Submodule)]
        written = write_module(name, circuit, _about(block), block.attributes)
        shape = _ram_shape(circuit)
        self.modules[name] = _Module(written, clocking, children, block.role, shape, block.squares)
        return name

    def elaborate_block(self, block: Block) -> Instance:
        name, ports = self.add(block), _ports(block)
        clocking = {"clk": ClockSignal(), "rst": ResetSignal()}
        return Instance(
            name,
            *(("i", port, clocking[port]) for port in self.modules[name].clocking),
            *(("i" if is_input else "o", port, signal) for port, signal, is_input in ports),
        )


def convert(block: Block, prefix: str = DEFAULT_PREFIX, *, async_reset: bool = False) -> Rtl:
    """Convert a block and all within it. Its clock is `clk` and its reset `rst`, active high."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _DEEPEST_EXPRESSION))
    library = _Library(prefix, async_reset)
    block._MustUse__used = True
    top = library.add(block)
    needed = {top}
    for name, module in reversed(library.modules.items()):
        needed.update(module.children if name in needed else ())
    used = {name: module for name, module in library.modules.items() if name in needed}
    return Rtl(
        top,
        {name: module.written.text for name, module in used.items()},
        {name: module.role for name, module in used.items()},
        {name: module.shape for name, module in used.items() if module.role == Role.DATA},
        {name: module.written.unused for name, module in used.items()},
        [[f"u_{name}" for name in square] for each in used.values() for square in each.squares],
    )
