"""The shape and timing of the comb's table."""

from itertools import product

from curvesmith.backends.wide.prime.machine import PrimeMachine
from curvesmith.compiler.tables import CombTable

# Block RAM is 512 rows deep at its widest, and an entry takes two.
MOST_ENTRIES = 256
_PRODUCTS_IN_AN_ADDITION = 13


def best_table(machine: PrimeMachine) -> CombTable:
    """A scan hides under an addition, unless it is the longer. A toy curve gets a toy table."""
    multiplier, bits = machine.multiplier, machine.capacity
    passes = 1 if multiplier.reduction else 3
    latency = max(map(machine.due, multiplier.outputs))
    addition = max(_PRODUCTS_IN_AN_ADDITION * passes * multiplier.interval, 4 * latency)

    def cycles(table: CombTable) -> tuple[int, int]:
        """A doubling is not overlapped, and neither is the first addition after it."""
        additions = table.tables * table.spacing * max(addition, machine.scan_delay(table))
        return additions + (table.spacing - 1) * addition * 7 // 4, table.entries

    shapes = [
        CombTable(teeth, tables, max(2, -(-bits // (teeth * tables))))
        for teeth, tables in product(range(2, 9), range(1, 33))
        if tables << teeth - 1 <= min(MOST_ENTRIES, max(bits, 2))
    ]
    return min(shapes, key=cycles)
