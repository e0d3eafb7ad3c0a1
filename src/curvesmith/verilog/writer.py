"""Writes one module as Verilog-2001, in the order of its source and with its comments."""

import sys
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from curvesmith.verilog import text
from curvesmith.verilog.circuit import Circuit, Driver, Memory, Part, Register, Submodule, inputs_of
from curvesmith.verilog.expressions import Expressions, literal, selection, spans
from curvesmith.verilog.identifiers import Namespace, identifier
from curvesmith.verilog.memories import memory_lines
from curvesmith.verilog.nodes import Node, Wire, ones
from curvesmith.verilog.plan import UNSIZED, Use, plan_wires
from curvesmith.verilog.statements import Choice, Store, Tree, outline, steps

Item = Node | Part | list[Register]
Column = list[tuple[str, Any]]
"""Targets, each with its tree or with one step of it. The trees have one outline."""


@dataclass(frozen=True)
class Written:
    """`unused` gives, for each signal that has bits which nothing reads, the reason."""

    text: str
    unused: dict[str, str]


def _wires_of(part: Part) -> list[Wire]:
    if isinstance(part, Submodule):
        return [pin for pin in part.pins.values() if isinstance(pin, Wire)]
    if isinstance(part, Memory):
        return [port.data for port in part.reads if port.data]
    return [part.wire]


def _roots(part: Part) -> Iterator[tuple[Node, Use]]:
    if isinstance(part, Submodule):
        for name, pin in part.pins.items():
            if isinstance(pin, Node):
                yield pin, Use(0, pin.width, UNSIZED, f"{part.name}_{name}")
        return
    trees = [tree for _, _, tree in part.segments] if isinstance(part, Register) else []
    tests = {step.test for tree in trees for step in steps(tree) if isinstance(step, Choice)}
    for node in inputs_of(part):
        if isinstance(part, Memory):
            yield node, Use(0, node.width, 1, part.name)
        elif isinstance(part, Driver):
            yield node, Use(0, node.width, 0, part.wire.name)
        elif node not in tests:
            yield node, Use(0, node.width, 0, f"next_{part.wire.name}")
        else:
            yield node, Use(0, node.width, 1, part.wire.name)


def _ticks(item: Item) -> Sequence[int]:
    if isinstance(item, list):
        return [tick for register in item for tick in register.wire.ticks]
    return item.wire.ticks if isinstance(item, Node | Driver) and item.wire else ()


class _Writer:
    def __init__(self, circuit: Circuit) -> None:
        self._circuit, self._names = circuit, Namespace()
        self._write = Expressions(self._names)
        self._defined: set[Wire] = set()
        self._declared_in_place: set[Wire] = set()
        self._origins: dict[Wire, str] = {}
        for port in circuit.ports:
            port.name = self._names.claim(port.name)
        self._wires = [w for part in circuit.parts for w in _wires_of(part) if not w.direction]
        self._wires.sort(key=lambda wire: (min(wire.ticks, default=sys.maxsize), wire.name))
        for wire in self._wires:
            wire.name = self._names.claim(wire.name)
        for part in circuit.parts:
            if isinstance(part, Memory):
                part.name = self._names.claim(part.name)
        roots = [root for part in circuit.parts for root in _roots(part)]
        plan_wires(circuit.nodes, roots, self._names)
        self._wires += [n.wire for n in circuit.nodes if n.wire and not n.wire.direction]

    def _items(self) -> list[Item]:
        """Registers that are written together, under the same conditions, share a block."""
        circuit = self._circuit
        starts = sorted(heading.start for heading in circuit.recording.headings.values())
        items: list[Item] = [node for node in circuit.nodes if node.wire and node.wire.ticks]
        blocks: dict[tuple[Any, ...], list[Register]] = {}
        for part in circuit.parts:
            if isinstance(part, Register):
                paragraph = bisect_right(starts, min(part.wire.ticks, default=0))
                outlines = (outline(tree) for _, _, tree in part.segments)
                blocks.setdefault((paragraph, part.asynchronous_reset, *outlines), []).append(part)
            elif not isinstance(part, Driver) or part.value.wire is not part.wire:
                items.append(part)
            elif not part.wire.ticks:
                items.append(part.value)
        for block in blocks.values():
            items.append(sorted(block, key=lambda register: min(register.wire.ticks, default=0)))

        def place(item: Item) -> tuple[int, str]:
            return min(_ticks(item), default=sys.maxsize), getattr(item, "name", "")

        return sorted(items, key=place)

    def _headings(self, items: list[Item]) -> dict[int, list[str]]:
        """A comment goes above the first item that begins under it, or else is changed under it."""
        found: dict[int, list[str]] = {}
        ticks = [_ticks(item) for item in items]
        for heading in self._circuit.recording.headings.values():
            scope = range(heading.start, heading.end + 1)
            begun = (i for i, each in enumerate(ticks) if each and min(each) in scope)
            changed = (i for i, each in enumerate(ticks) if any(tick in scope for tick in each))
            if (index := next(begun, next(changed, None))) is not None:
                found.setdefault(index, []).extend(text.comment(heading.text))
        return found

    def _case(self, test: str, arms: list[tuple[Sequence[Node], list[str]]]) -> list[str]:
        heads = [f"{', '.join(map(self._write.of, labels)) or 'default'}:" for labels, _ in arms]
        width = min(max(map(len, heads)), 32)
        bodies = (
            text.under(h.ljust(width), a[1] or [";"]) for h, a in zip(heads, arms, strict=True)
        )
        return [f"case ({test})", *text.indented(sum(bodies, [])), "endcase"]

    def _tree(self, trees: Sequence[tuple[str, Tree]]) -> list[str]:
        lines: list[str] = []
        for index, step in enumerate(trees[0][1]):
            column: Column = [(target, tree[index]) for target, tree in trees]
            if isinstance(step, Store):
                for target, store in column:
                    line = f"{target} <= {self._write.of(store.value)};"
                    lines.append(text.remarked(line, store.remark))
                continue
            test = self._write.of(step.test)
            bodies = [
                self._tree([(target, choice.bodies[arm]) for target, choice in column])
                for arm in range(len(step.bodies))
            ]
            if step.labels:
                lines += self._case(test, [*zip([*step.labels, ()], bodies, strict=True)])
                continue
            lines += text.under(f"if ({test})", bodies[0])
            if other := bodies[1]:
                is_chain = len(step.bodies[1]) == 1 and other[0].startswith("if ")
                other = [f"else {other[0]}", *other[1:]] if is_chain else text.under("else", other)
                lines += [f"{lines.pop()} {other[0]}", *other[1:]] if lines[-1] == "end" else other
        return lines

    def _always(self, reset: Node | None = None) -> str:
        also = f" or posedge {self._write.of(reset)}" if reset else ""
        return f"always @(posedge {self._write.of(self._circuit.clock)}{also})"

    def _registers(self, block: list[Register]) -> list[str]:
        columns = zip(*(register.segments for register in block), strict=True)
        bodies = []
        for column in columns:
            targets = zip((register.wire for register in block), column, strict=True)
            trees = [(w.name + selection(lo, hi, w.width), tree) for w, (lo, hi, tree) in targets]
            bodies.append(self._tree(trees))
        reset = block[0].asynchronous_reset
        # A block with an asynchronous reset may hold only the one `if`. A constant has none, and
        # synthesis would then take the reset for a second clock.
        groups = bodies if reset else [sum(bodies, [])]
        heads = (self._always(reset if body[0].startswith("if ") else None) for body in groups)
        return [line for pair in zip(heads, groups, strict=True) for line in text.under(*pair)]

    def _definition(self, node: Node) -> list[str]:
        wire, write = node.wire, self._write
        assert wire
        self._defined.add(wire)
        if node.kind == "case":
            wire.is_reg, bits = True, (wire.low, wire.low + wire.width)
            stores = [[f"{wire.name} = {write.of(arg, *bits)};"] for arg in node.args[1:]]
            arms = [*zip([*node.detail, ()], stores, strict=True)]
            is_full = sum(map(len, node.detail)) == 1 << node.args[0].width
            arms = arms[:-1] if is_full and node.args[-1].value is not None else arms
            return text.under("always @*", self._case(write.of(node.args[0]), arms))
        if wire.direction or (wire.used and wire.ticks):
            return [f"assign {wire.name} = {write.definition(node)};"]
        self._declared_in_place.add(wire)
        return [text.remarked(f"{text.declaration(wire)} = {write.definition(node)};", wire.remark)]

    def _instance(self, part: Submodule) -> list[str]:
        name, pins = self._names.claim(f"u_{part.name}"), []
        for pin, end in part.pins.items():
            if isinstance(end, Wire):
                self._origins[end] = f"the output {pin} of {name}"
            connected = end.name if isinstance(end, Wire) else self._write.of(end)
            pins.append(f".{identifier(pin)}({connected}),")
        pins[-1] = pins[-1].removesuffix(",")
        return [f"{part.kind} {name} (", *text.indented(pins), ");"]

    def _item(self, item: Item) -> list[list[str]]:
        """The paragraphs of the helper wires that an item is the first to read, and its own."""
        self._write.read = read = list[Node]()
        match item:
            case Node():
                lines = self._definition(item)
            case Driver():
                lines = [f"assign {item.wire.name} = {self._write.of(item.value)};"]
            case Submodule():
                lines = self._instance(item)
            case Memory():
                is_rom = not item.writes and not any(w.is_reg for w in _wires_of(item))
                lines = memory_lines(item, self._write, "" if is_rom else self._always())
            case _:
                lines = self._registers(item if isinstance(item, list) else [item])
        paragraphs = []
        for node in read:
            if node.wire and not (node.wire.ticks or node.wire.direction):
                paragraphs += [] if node.wire in self._defined else self._item(node)
        return [*paragraphs, lines]

    def body(self) -> list[str]:
        items, lines, is_spaced = self._items(), list[str](), True
        headings = self._headings(items)
        for index, item in enumerate(items):
            heading = headings.get(index, [])
            for paragraph in self._item(item):
                is_block = len(paragraph) > 1
                lines += [""] * bool(heading or is_block or is_spaced) + heading + paragraph
                heading, is_spaced = [], is_block
        constants = sorted(
            self._write.constants.items(), key=lambda c: (c[0][0].split("_")[0], c[0][1])
        )
        head = [
            [
                # As in the data sheet, a long code is in hexadecimal.
                f"localparam [{width - 1}:0] {name} = "
                f"{literal(value, width, 16 if width >= 16 else 1 << 16)};"
                for (_, value, width), name in constants
            ]
        ]
        ahead = [wire for wire in self._wires if wire not in self._declared_in_place]
        for _, wires in groupby(sorted(ahead, key=lambda w: not w.is_reg), lambda w: w.is_reg):
            head.append([text.remarked(f"{text.declaration(w)};", w.remark) for w in wires])
        return [line for part in head if part for line in ("", *part)] + lines

    def unused(self) -> dict[str, str]:
        reasons = {}
        for wire in (*self._circuit.ports, *self._wires):
            mask = ones(wire.width) & ~wire.used
            if not mask or wire.direction == "output":
                continue
            listed = ", ".join(str(a) if a == b else f"{b}:{a}" for a, b in reversed(spans(mask)))
            bits = f"bit{'s' * (mask.bit_count() > 1)} {listed} of " * bool(wire.used)
            if wire.direction:
                what = "this input, which all configurations have"
            elif wire.is_reg and wire.ticks:
                what = "this register, so synthesis builds no flip-flop for them"
            else:
                what = self._origins.get(wire, "this value, which Verilog must name to take a part")
            reasons[wire.name] = f"Nothing in this core needs {bits}{what}."
        return reasons


def write_module(name: str, circuit: Circuit, about: str, attributes: dict[str, Any]) -> Written:
    writer = _Writer(circuit)
    body = text.indented(writer.body())
    ports, last = [], None
    for port in circuit.ports:
        comma = "," * (port is not circuit.ports[-1])
        remark, last = port.remark * (port.remark != last), port.remark
        ports.append(text.remarked(f"  {text.declaration(port)}{comma}", remark))
    marks = [text.attributes(attributes).strip()] * bool(attributes)
    lines = [*text.docstring(about), *marks, f"module {name} (", *ports, ");"]
    return Written("\n".join([*lines, *map(text.wrapped, body), "endmodule\n"]), writer.unused())
