"""List and modulo scheduling of tasks, for any machine described by its resources."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import ceil
from random import Random

# A resource and the cycle, counted from the task's start, in which it is held.
Reservation = tuple[Hashable, int]


@dataclass(frozen=True)
class Task:
    """Work that runs in one of several ways. It is over `length` cycles after its start."""

    options: tuple[tuple[Reservation, ...], ...]
    length: int = 1


@dataclass(frozen=True)
class Edge:
    """Task `after`, `distance` iterations later, starts at least `delay` cycles after `before`."""

    before: int
    after: int
    delay: int
    distance: int = 0


@dataclass(frozen=True)
class Schedule:
    """Each task's start and option. A loop starts a new iteration every `period` cycles."""

    starts: tuple[int, ...]
    options: tuple[int, ...]
    length: int
    period: int
    lower_bound: int


def resource_bound(tasks: Sequence[Task]) -> int:
    """The cycles that the busiest resource, or set of interchangeable ones, must be held."""
    demand: dict[frozenset[Hashable], int] = {}
    for task in tasks:
        if len({len(option) for option in task.options}) == 1:
            for alternatives in zip(*task.options, strict=True):
                pool = frozenset(resource for resource, _ in alternatives)
                demand[pool] = demand.get(pool, 0) + 1
    return max(
        (ceil(sum(n for p, n in demand.items() if p <= pool) / len(pool)) for pool in demand),
        default=1,
    )


def _heights(tasks: Sequence[Task], edges: Sequence[Edge], period: int) -> list[int] | None:
    """The longest path from each task to the end, or None if a recurrence exceeds the period."""
    heights = [task.length for task in tasks]
    backwards = sorted(edges, key=lambda edge: -edge.before)
    for _ in range(len(tasks) + 1):
        changed = False
        for edge in backwards:
            height = heights[edge.after] + edge.delay - edge.distance * period
            if height > heights[edge.before]:
                heights[edge.before], changed = height, True
        if not changed:
            return heights
    return None


def _attempt(
    tasks: Sequence[Task], edges: Sequence[Edge], ranks: Sequence[float], period: int | None
) -> tuple[list[int], list[int]] | None:
    """Places tasks, highest rank first, each as early as it fits. Within an iteration every edge
    runs from an earlier task to a later one."""
    into: list[list[Edge]] = [[] for _ in tasks]
    out_of: list[list[Edge]] = [[] for _ in tasks]
    for edge in edges:
        into[edge.after].append(edge)
        out_of[edge.before].append(edge)
    waiting = [sum(edge.distance == 0 for edge in incoming) for incoming in into]
    ready = [index for index, count in enumerate(waiting) if count == 0]
    starts: dict[int, int] = {}
    options = [0] * len(tasks)
    held: set[Reservation] = set()
    span = period or 1 << 30

    def fit(task: Task, earliest: int, latest: int) -> tuple[int, int] | None:
        for start in range(earliest, min(latest, earliest + span - 1) + 1):
            for number, option in enumerate(task.options):
                if not any((r, (start + offset) % span) in held for r, offset in option):
                    wanted = {(r, (start + offset) % span) for r, offset in option}
                    if len(wanted) == len(option):
                        held.update(wanted)
                        return start, number
        return None

    while ready:
        index = max(ready, key=ranks.__getitem__)
        ready.remove(index)
        lows = [
            starts[e.before] + e.delay - e.distance * span
            for e in into[index]
            if e.before in starts
        ]
        highs = [
            starts[e.after] - e.delay + e.distance * span
            for e in out_of[index]
            if e.after in starts
        ]
        place = fit(tasks[index], max([0, *lows]), min(highs, default=1 << 30))
        if place is None:
            return None
        starts[index], options[index] = place
        for edge in out_of[index]:
            if edge.distance == 0:
                waiting[edge.after] -= 1
                if waiting[edge.after] == 0:
                    ready.append(edge.after)
    return [starts[index] for index in range(len(tasks))], options


def _search(
    tasks: Sequence[Task],
    edges: Sequence[Edge],
    heights: Sequence[int],
    period: int | None,
    bound: int,
    attempts: int,
) -> Schedule | None:
    """The shortest of many attempts with perturbed ranks. The seed makes it repeatable."""
    random = Random(0)
    best: Schedule | None = None
    for attempt in range(attempts):
        noise = max(heights) * (attempt % 8) / 8
        ranks = [height + noise * random.random() for height in heights]
        placed = _attempt(tasks, edges, ranks, period)
        if placed is None:
            continue
        starts, options = placed
        length = max(start + task.length for start, task in zip(starts, tasks, strict=True))
        if best is None or length < best.length:
            best = Schedule(tuple(starts), tuple(options), length, period or length, bound)
        if best.length <= max(bound, *heights):
            break
    return best


def schedule_block(tasks: Sequence[Task], edges: Sequence[Edge], attempts: int = 16) -> Schedule:
    """Schedules straight-line code. Edges between iterations are ignored."""
    if not tasks:
        return Schedule((), (), 0, 0, 0)
    edges = [edge for edge in edges if edge.distance == 0]
    heights = _heights(tasks, edges, 0)
    assert heights is not None
    best = _search(tasks, edges, heights, None, max(resource_bound(tasks), *heights), attempts)
    assert best is not None
    return best


def schedule_loop(
    tasks: Sequence[Task], edges: Sequence[Edge], stages: int, attempts: int = 200
) -> Schedule:
    """Schedules a loop body at the shortest period found, with up to `stages` iterations in
    flight. If overlap gains nothing, the period is the length."""
    plain = schedule_block(tasks, edges, attempts)
    bound = resource_bound(tasks)
    # Bisection skips the periods that a recurrence rules out.
    low, high = bound, plain.length
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if _heights(tasks, edges, middle) is None else (low, middle)
    period = bound = low
    while period < plain.length:
        heights = _heights(tasks, edges, period)
        assert heights is not None
        found = _search(tasks, edges, heights, period, bound, attempts)
        if found is not None and found.length <= stages * period:
            return found
        period += 1 + (period - bound) // 4
    return Schedule(plain.starts, plain.options, plain.length, plain.length, bound)
