"""A paper's tables, and the measurements that they ask for."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from curvesmith.errors import InputError
from curvesmith.measure.asic.sources import LibrarySource
from curvesmith.measure.remember import Figures
from curvesmith.measure.report import Options
from curvesmith.measure.subjects import Subject, pick

MISSING = math.nan
"""A figure that this run does not give. Whatever is computed from it is missing too."""


@dataclass(frozen=True)
class Column:
    """A figure is not `comparable` if the paper's depends on its process, device or tools.
    Ours `assumes_clock` if it is our cycles at the paper's clock rate, which we have not shown."""

    heading: str
    comparable: bool = True
    is_change: bool = False  # a change in per cent, so the ratio is that of 100 plus each
    assumes_clock: bool = False
    is_drawn: bool = False


@dataclass(frozen=True)
class Row:
    """The paper's figure and ours for each column; None where one of them has no such thing."""

    label: str
    paper: Sequence[float | None]
    ours: Sequence[float | None]
    note: str = ""
    comparable: bool = True


@dataclass(frozen=True)
class Table:
    number: int
    title: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    notes: Sequence[str] = ()


class Lab:
    """Tables are built twice: first to learn what they ask for, then with the results.

    Every figure of a core comes after its answers were checked by simulation.
    """

    def __init__(self, library: LibrarySource, quick: bool, pnr: bool) -> None:
        self.library, self.quick, self._pnr = library, quick, pnr
        self.asked: dict[tuple[str, Options | None], Subject] = {}
        self.results: dict[tuple[str, Options | None], Figures] = {}

    def _figure(self, subject: Subject, options: Options | None, path: str) -> float:
        key = subject.arguments, options
        self.asked.setdefault(key, subject)
        try:
            return pick(self.results.get(key, {}), path)
        except InputError:
            return MISSING

    def count(self, subject: Subject, path: str = "cycles.mul") -> float:
        """A figure that needs no synthesis."""
        return self._figure(subject, None, path)

    def fpga(self, subject: Subject, target: str, path: str = "lut") -> float:
        return MISSING if self.quick else self._figure(subject, Options(target), path)

    def routed(self, subject: Subject) -> float:
        """The clock rate on an ECP5, the largest device that has an open router."""
        options = Options("ecp5", pnr=True)
        if not self._pnr or self._figure(subject, options, "seeds_routed") != 1:
            return MISSING
        return self._figure(subject, options, "fmax_mhz")

    def asic(
        self, subject: Subject, path: str, even_if_quick: bool = False, mhz: float | None = None
    ) -> float:
        """Power and energy are at `mhz`, or else at the top clock rate."""
        if self.quick and not even_if_quick:
            return MISSING
        options = Options("asic", liberty=self.library, power=not self.quick, clock_mhz=mhz)
        return self._figure(subject, options, path)


@dataclass(frozen=True)
class Paper:
    citation: str
    platform: str
    tables: Callable[[Lab], list[Table]]


def quoted(label: str, paper: Sequence[float | None]) -> Row:
    """Someone else's work, as the paper gives it."""
    return Row(label, paper, [None] * len(paper), "quoted")


def core(design: str, curve: str, **settings: object) -> Subject:
    """A core that multiplies and nothing else, unless `ops` says otherwise."""
    return Subject(design, curve, {"ops": "mul"} | settings)


def unit(name: str, **settings: object) -> Subject:
    return Subject(name, None, settings)
