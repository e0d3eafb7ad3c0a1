"""A floorplan for `pipelined` on the LFE5U-85F, written into Yosys's netlist as `BEL` attributes.

Left alone, nextpnr mixes the multipliers up along its rows and packs the wide adders so tightly
that routing takes hours. So the squares of multipliers are stacked, and where the logic would be
crowded, alternate rows of it stay empty.

A bundle has a copy, which needs only Python: give it the netlist to read, and the file to write.
With contexts, add each square as the names of its instances, joined by commas.
"""

import json
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

Cell = dict[str, Any]

_DSP_ROWS = (34, 58, 10)
_DSP_SITES = [
    (column + offset, offset)
    for column in (*range(4, 59, 9), *range(69, 115, 9))
    for offset in (0, 1, 4, 5)
]
_DSP_SPACING = 1.5
_STACK_PITCH = 18  # In sites: a square, and a gap
# Each of these tiles has four slices of two LUTs and two flip-flops.
_EMPTY_TILES = list(product(range(3, 94, 2), range(2, 125)))
# The other rows hold some 38,000 of each, and the placer fills three quarters at most.
_MOST_OF_A_KIND = 27_000
# With short carry chains, as many route around each stack of multipliers with no empty row.
_MOST_TO_A_STACK = 22_000
_LUTS_IN = {"LUT4": 1, "CCU2C": 2, "TRELLIS_DPR16X4": 6}


@dataclass(frozen=True)
class Floorplan:
    """`fillers` is the number of LUTs, and of flip-flops, that only keep their place empty."""

    netlist: str
    fillers: int


def _factors(multiplier: Cell) -> list[int]:
    """The lowest bit of each."""
    return [multiplier["connections"][port][0] for port in ("A0", "B0")]


def _squares(multipliers: list[Cell]) -> list[list[Cell]]:
    """The groups of multipliers that share factors."""
    squares: list[list[Cell]] = []
    for multiplier in multipliers:
        own = set(_factors(multiplier))
        joined = [s for s in squares if any(own & set(_factors(each)) for each in s)]
        squares = [s for s in squares if not any(s is each for each in joined)]
        squares.append([*(each for square in joined for each in square), multiplier])
    return squares


def _fix(multiplier: Cell, site: int, y: int) -> None:
    x, offset = _DSP_SITES[site]
    multiplier["attributes"]["BEL"] = f"X{x}/Y{y}/MULT18_{offset}"


def _place_multipliers(module: dict[str, Any]) -> None:
    """A square to each row in turn, its products in order of weight, as the adders lie."""
    positions: dict[int, int] = {}
    for net in sorted(module["netnames"].values(), key=lambda net: -len(net["bits"])):
        for position, bit in enumerate(net["bits"] if not net["hide_name"] else ()):
            positions.setdefault(bit, position)
    squares = _squares([c for c in module["cells"].values() if c["type"] == "MULT18X18D"])
    for square in squares:
        square.sort(key=lambda each: sum(positions.get(bit, 0) for bit in _factors(each)))
    rows = [[each for square in squares[::-1][n::3] for each in square] for n in range(3)]
    if max(map(len, rows)) > len(_DSP_SITES):
        return
    for y, row in zip(_DSP_ROWS, rows, strict=True):
        for index, multiplier in enumerate(row):
            spacing = min(_DSP_SPACING, len(_DSP_SITES) / len(row))
            _fix(multiplier, int(len(_DSP_SITES) / 2 + (index - len(row) / 2) * spacing), y)


def _last_in_the_middle(places: Sequence[int]) -> list[int]:
    return [*places[::2], *places[1::2]]


def _stack_squares(module: dict[str, Any], names: Sequence[Sequence[str]]) -> int:
    """Three squares to a stack, and up to three stacks abreast: returns how many. The product of
    Karatsuba's differences comes last, and lies between the two whose factors it needs."""
    engines: dict[str, dict[str, Cell]] = {}
    ours = {name for square in names for name in square}  # A larger design may have others.
    for path, cell in sorted(module["cells"].items()):
        engine, _, instance = path.removesuffix(".u_dsp").rpartition(".")
        if cell["type"] == "MULT18X18D" and instance in ours:
            engines.setdefault(engine, {})[instance] = cell
    squares = [(cells, square) for cells in engines.values() for square in names]
    stacks = [squares[at : at + 3] for at in range(0, len(squares), 3)]
    if len(stacks) > 3:
        return len(stacks)
    starts = [_STACK_PITCH * (2 * n + 3 - len(stacks)) // 2 for n in range(len(stacks))]
    for start, stack in zip(_last_in_the_middle(starts), stacks, strict=True):
        rows = _last_in_the_middle(sorted(_DSP_ROWS[: len(stack)]))
        for y, (cells, square) in zip(rows, stack, strict=True):
            # Synthesis drops a product that nothing reads.
            for site, cell in enumerate(filter(None, map(cells.get, square)), start):
                _fix(cell, site, y)
    return len(stacks)


def _fillers() -> dict[str, Cell]:
    lut: Cell = {"type": "LUT4", "parameters": {"INIT": "0" * 16}}
    kinds: dict[str, Cell] = {"K": lut, "FF": {"type": "TRELLIS_FF"}}
    return {
        f"$filler/{site}": {**cell, "attributes": {"BEL": site}, "connections": {}}
        for (y, x), part, half, (kind, cell) in product(_EMPTY_TILES, "ABCD", "01", kinds.items())
        for site in [f"X{x}/Y{y}/SLICE{part}.{kind}{half}"]
    }


def floorplan(netlist: str, squares: Sequence[Sequence[str]] = ()) -> Floorplan:
    """A core that needs most of the device gets no empty rows."""
    design = json.loads(netlist)
    (module,) = (each for each in design["modules"].values() if "top" in each["attributes"])
    counts = Counter(cell["type"] for cell in module["cells"].values())
    luts = sum(counts[kind] * size for kind, size in _LUTS_IN.items())
    if squares:
        uncrowded = _MOST_TO_A_STACK * _stack_squares(module, squares)
    else:
        uncrowded = -1
        _place_multipliers(module)
    fillers = _fillers() if uncrowded < max(luts, counts["TRELLIS_FF"]) <= _MOST_OF_A_KIND else {}
    module["cells"] |= fillers
    return Floorplan(json.dumps(design), len(fillers) // 2)


if __name__ == "__main__":
    source, target = map(Path, sys.argv[1:3])
    named = [square.split(",") for square in sys.argv[3:]]
    target.write_text(floorplan(source.read_text(), named).netlist)
