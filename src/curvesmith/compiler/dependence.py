"""The timing constraints between tasks, from what each reads and writes and when."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from curvesmith.compiler.schedule import Edge


@dataclass(frozen=True)
class Footprint:
    """Reads are (holder, cycle). Writes are (holder, cycle, cycles until it can be used again).
    Within one cycle, reads see the old contents."""

    reads: Sequence[tuple[Hashable, int]]
    writes: Sequence[tuple[Hashable, int, int]]


def dependences(footprints: Sequence[Footprint], in_loop: bool = False) -> list[Edge]:
    """Edges that keep the meaning of running the tasks in order. In a loop they also tie each
    iteration to the next, so that no value needs a second register."""
    count = len(footprints)
    writer: dict[Hashable, tuple[int, int]] = {}
    readers: dict[Hashable, list[tuple[int, int]]] = defaultdict(list)
    delays: dict[tuple[int, int], int] = {}

    def order(before: int, after: int, delay: int) -> None:
        if before != after and before < count:
            delays[before, after] = max(delay, delays.get((before, after), delay))

    for index in range(count * (2 if in_loop else 1)):
        task = footprints[index % count]
        for holder, cycle in task.reads:
            if holder in writer:
                order(writer[holder][0], index, writer[holder][1] - cycle)
            readers[holder].append((index, cycle))
        for holder, cycle, latency in task.writes:
            for reader, read_cycle in readers.pop(holder, []):
                order(reader, index, read_cycle - cycle)
            if holder in writer:
                order(writer[holder][0], index, writer[holder][1] - cycle)
            writer[holder] = index, cycle + latency
    return [
        Edge(before, after % count, delay, after // count)
        for (before, after), delay in delays.items()
    ]
