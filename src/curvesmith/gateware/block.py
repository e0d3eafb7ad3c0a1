"""The base of every component that becomes a Verilog module of its own."""

from enum import IntEnum, StrEnum
from typing import Any, Protocol, TypeVar, cast, runtime_checkable

from amaranth import Module, Shape, Signal, Value
from amaranth.lib import wiring

T = TypeVar("T")
Members = dict[str, Any]  # Declarations of ports, by name


class Role(StrEnum):
    """The heading under which a module's area and power are reported."""

    DATAPATH = "datapath"
    CONTROL = "control"
    PROGRAM = "program memory"
    DATA = "data memory"


@runtime_checkable
class ModuleLibrary(Protocol):
    """A platform that converts each distinct block once and instantiates it by name."""

    def elaborate_block(self, block: "Block") -> Any: ...


def In(shape: Shape | int | range = 1) -> Signal:
    """Declares a port. `Block.__init__` puts the signal in its place."""
    return cast(Signal, wiring.In(shape, src_loc_at=1))


def Out(shape: Shape | int | range = 1, init: int = 0) -> Signal:
    return cast(Signal, wiring.Out(shape, init=init, src_loc_at=1))


def Group(declarations: T) -> T:
    """Declares the attributes of an object as one signature, for `wiring.connect`. In the Verilog,
    the name of the group comes before that of each port."""
    return cast(T, wiring.Out(wiring.Signature(vars(declarations))))


def declared_ports(block: object) -> Members:
    """Those that are declared so far, before `Block.__init__`."""
    return {name: each for name, each in vars(block).items() if isinstance(each, wiring.Member)}


def forward(m: Module, outer: object, inner: object, ports: Members, prefix: str = "") -> None:
    """Joins ports of a submodule to the signals of `outer` that have their names after `prefix`."""
    for name, member in ports.items():
        inside, outside = getattr(inner, name), getattr(outer, prefix + name)
        if member.is_signature:
            wiring.connect(m, wiring.flipped(outside), inside)
        else:
            m.d.comb += inside.eq(outside) if member.flow == wiring.In else outside.eq(inside)


def named(name: str, value: int) -> int:
    """A constant that the Verilog calls `name`, as it does the members of an enumeration."""
    return cast(Any, IntEnum)("_", {name: int(value)})[name]


def called(name: str, value: Value) -> Value:
    """Names a value in the Verilog, as binding it to a variable does."""
    return value


def comment(text: str) -> None:
    """Heads what is built next in the Verilog, as a comment in the source does."""


class Block(wiring.Component):
    """A component with a module name. Blocks of one name must be the same circuit.

    A subclass declares its ports as attributes, `self.start = In()`, before it calls `__init__`,
    which takes those whose names are computed. A port of no bits is left out of the Verilog.
    It writes `build` in place of `elaborate`. A block whose role is `Role.DATA` is a RAM that an
    ASIC may replace with a macro; its contents start undefined.

    Docstrings, comments and the names of variables go into the Verilog: write them for its reader.
    """

    role = Role.DATAPATH
    attributes: dict[str, str | int] = {}  # Those of the Verilog module
    squares: list[list[str]] = []  # For a floorplan: the names of its DSP blocks, as they belong

    def __init__(self, module_name: str, ports: Members | None = None) -> None:
        self.module_name = module_name
        declared = {name: vars(self).pop(name) for name in declared_ports(self)}
        super().__init__(declared | (ports or {}))

    def build(self) -> Module:
        raise NotImplementedError

    def elaborate(self, platform: Any) -> Any:
        if isinstance(platform, ModuleLibrary):
            return platform.elaborate_block(self)
        return self.build()
