"""Register allocation by colouring, for any machine that can say when it reads and writes."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

from curvesmith.compiler.ir import Domain, Program, Value
from curvesmith.compiler.liveness import live_out
from curvesmith.compiler.ops import Move

# What one cycle or instruction reads, and then what it writes.
Access = tuple[Sequence[Value], Sequence[Value]]


def _by_name(values: Iterable[Value]) -> list[Value]:
    return sorted(values, key=lambda value: value.name)


@dataclass
class Interference:
    """Which values cannot share a register, and which would save a move if they did."""

    conflicts: dict[Value, set[Value]] = field(default_factory=lambda: defaultdict(set))
    copies: dict[Value, list[Value]] = field(default_factory=lambda: defaultdict(list))

    def add_clique(self, values: Iterable[Value]) -> None:
        members = _by_name(values)
        for value in members:
            self.conflicts[value].update(other for other in members if other is not value)

    def add_block(self, accesses: Sequence[Access], live_after: set[Value]) -> set[Value]:
        """Adds straight-line code, and returns what is live before it."""
        live = set(live_after)
        for reads, writes in reversed(accesses):
            live.update(writes)
            for written in writes:
                self.conflicts[written].update(live - {written})
                for other in live - {written}:
                    self.conflicts[other].add(written)
            live.difference_update(writes)
            for read in reads:
                if read.constant is None:
                    live.add(read)
                    self.conflicts.setdefault(read, set())
        return live

    def add_copy(self, target: Value, source: Value) -> None:
        self.copies[target].append(source)
        self.copies[source].append(target)


def sequential_interference(program: Program) -> Interference:
    """For a machine that runs one instruction at a time."""
    graph = Interference()
    for block, live in live_out(program).items():
        accesses: list[Access] = []
        for step in block.instructions:
            writes = [] if step.result is None else [step.result]
            accesses.append((step.args, writes))
            if step.op == Move():
                graph.add_copy(writes[0], step.args[0])
        before = graph.add_block(accesses, live)
        if block in program.entries.values():
            graph.add_clique(before)
    return graph


def colour(
    graph: Interference,
    fixed: Mapping[Value, int] | None = None,
    cost: Callable[[Value, int, dict[Value, int]], float] | None = None,
) -> dict[Value, int]:
    """Gives each value a register. Bits are numbered apart from all other values.

    Values of one slot share a register, and a kept value shares with no other slot. `cost` may
    rank the free registers for a value, given the choices so far.
    """
    values = _by_name(graph.conflicts)
    chosen = dict(fixed or {})

    def group(value: Value) -> list[Value]:
        return [value] if value.slot is None else [v for v in values if v.slot == value.slot]

    def rivals(value: Value) -> set[Value]:
        if value.kept:
            found = set(values)
        else:
            found = {v for v in values if v.kept}.union(*(graph.conflicts[v] for v in group(value)))
        is_bit = value.domain is Domain.BIT
        return {v for v in found if (v.domain is Domain.BIT) == is_bit} - set(group(value))

    neighbours = {value: rivals(value) for value in values}
    taken = {v: {chosen[o] for o in neighbours[v] if o in chosen} for v in values}
    pending = {value: None for value in values if value not in chosen}
    while pending:
        # The most constrained value first (Brélaz's DSATUR).
        value = max(pending, key=lambda v: (len(taken[v]), len(neighbours[v])))
        is_bit = value.domain is Domain.BIT
        in_use = {r for v, r in chosen.items() if (v.domain is Domain.BIT) == is_bit}
        free = sorted(in_use - taken[value]) or [next(r for r in count() if r not in in_use)]
        partners = [chosen.get(v) for member in group(value) for v in graph.copies[member]]
        register = min(
            free, key=lambda r: (-partners.count(r), cost(value, r, chosen) if cost else 0)
        )
        for member in group(value):
            chosen[member] = register
            pending.pop(member, None)
            for other in neighbours[member]:
                taken[other].add(register)
    return chosen
