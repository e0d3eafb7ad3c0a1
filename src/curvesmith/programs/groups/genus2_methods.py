"""The papers' ways to multiply a divisor by any k below 2^(2m). Their time reveals k.

Each method runs on the generic formulae, and ends the command if no step was exceptional.
Otherwise the multiplication starts again, bit by bit, on the complete law.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from functools import partial

from curvesmith.compiler.traced import Traced
from curvesmith.compiler.tracer import Tracer
from curvesmith.compiler.units import Columns, ColumnTable, Validity
from curvesmith.formulas.genus2 import Coefficients, Mumford
from curvesmith.interface.commands import DIVISOR_A, Slot, Status
from curvesmith.programs.countermeasures import Defence, confirm
from curvesmith.programs.groups.genus2_coordinates import Affine, Coordinates, Element
from curvesmith.programs.groups.genus2_law import GroupLaw, TracedDivisor
from curvesmith.programs.groups.scalars import choose

COMB_TEETH = 4


class Method(StrEnum):
    REGULAR = "regular"
    BINARY = "binary"
    PARALLEL = "parallel binary"
    COMB = "comb"


class Work(StrEnum):
    """What a stretch of program does, so that an engine can give it units of its own."""

    ADDING = "adding"
    DOUBLING = "doubling"
    EITHER = "either"


class Jacobian(GroupLaw):
    """The scalar is read as `teeth` rows of `columns` bits: from the top, or from the bottom for
    the parallel method. Only the comb has more than one row."""

    def __init__(
        self, t: Tracer, method: Method, coordinates: Callable[[Tracer, Coefficients], Coordinates]
    ) -> None:
        super().__init__(t)
        self.method, self._group = method, coordinates(t, self.f)
        self.teeth = COMB_TEETH if method is Method.COMB else 1
        self.columns = -(-2 * t.curve.bits // self.teeth)
        self._scalar = partial(t.ask, Columns(self.teeth, low_first=method is Method.PARALLEL))
        self._table, self._validity = partial(t.ask, ColumnTable()), partial(t.ask, Validity())

    @contextmanager
    def doing(self, work: Work) -> Iterator[None]:
        self.t.work = work
        yield
        self.t.work = None

    def _read_table(self, entry: str) -> Mumford:
        self._table(f"seek_{entry}")
        u1, u0, v1, v0 = (self._table("value") for _ in range(4))
        return u1, u0, v1, v0

    def _write_table(self, divisor: Mumford) -> None:
        self._table("seek_count")
        for coordinate in divisor:
            self._table("store", coordinate)

    def finish_with(self, divisor: TracedDivisor) -> None:
        if Defence.DUPLICATION in self.t.defences:
            confirm(self.t, self._scalar("intact"))
        super().finish_with(divisor)

    def _accumulator(self, name: str, divisor: Mumford) -> Element:
        names = " ".join(f"{name}_{part}" for part in ("u1", "u0", "v1", "v0", "z"))
        return self.t.variables(names, self._group.start(divisor))

    def _finish_if_generic(self, element: Element, is_started: Traced) -> None:
        with self.t.when(is_started & self.t.declassify(self._group.is_generic(element))):
            self.finish_with(TracedDivisor(self.yes, *self._group.to_affine(element)))

    def _scanner(self) -> tuple[Traced, Traced, Callable[[], None]]:
        """Two flags: whether the column is non-zero, and whether an earlier one was. Then the
        function that moves on a column."""
        is_nonzero, is_started = self.t.variables(
            "is_nonzero is_started", [self.t.declassify(self._scalar("nonzero")), self.no]
        )

        def move_on() -> None:
            self._scalar("advance")
            self.t.assign([is_nonzero], [self.t.declassify(self._scalar("nonzero"))])

        return is_nonzero, is_started, move_on

    def _left_to_right(self, term: Callable[[], Mumford]) -> None:
        """Double, and add the column's `term` unless the column is zero."""
        group = self._group
        is_nonzero, is_started, move_on = self._scanner()
        multiple = self._accumulator("multiple", self.total.coordinates)
        with self.t.repeat(self.columns, "left_to_right"), self.doing(Work.EITHER):
            with self.t.when(is_started) as otherwise:
                with self.t.when(is_nonzero) as unless_nonzero:
                    addend = group.lift(term())
                    self.t.assign(multiple, group.add(addend, group.double(multiple)))
                    move_on()
                    unless_nonzero()
                    self.t.assign(multiple, group.double(multiple))
                    move_on()
                otherwise()
                self.t.assign([*multiple, is_started], [*group.start(term()), is_nonzero])
                move_on()
        self._finish_if_generic(multiple, is_started)

    def _parallel(self, base: TracedDivisor) -> None:
        """From the low bit up, so that a power is added and doubled at the same time."""
        group = self._group
        is_nonzero, is_started, move_on = self._scanner()
        power = self._accumulator("power", base.coordinates)
        multiple = self._accumulator("multiple", base.coordinates)

        # Deciding the next branch during the doubling keeps the multipliers busy, at the price of
        # more connections. An affine core waits for its inverters in any case.
        looks_ahead = not isinstance(group, Affine)
        adds = self.t.variables("adds", [self.no]) if looks_ahead else ()

        def double_power() -> None:
            with self.doing(Work.DOUBLING):
                self.t.assign(power, group.double(power))
            move_on()
            if looks_ahead:
                self.t.assign(adds, [is_started & is_nonzero])

        with self.t.repeat(self.columns, "right_to_left"):
            with self.t.when(adds[0] if looks_ahead else is_started & is_nonzero) as otherwise:
                with self.doing(Work.ADDING):
                    self.t.assign(multiple, group.add(power, multiple))
                double_power()
                otherwise()
                if looks_ahead:
                    self.t.assign(multiple, choose(self.t, is_started, multiple, power))
                    self.t.assign([is_started], [is_started | is_nonzero])
                else:
                    with self.t.when(is_nonzero):
                        self.t.assign([*multiple, is_started], [*power, self.yes])
                double_power()
        self._finish_if_generic(multiple, is_started)

    def ensure_table(self, base: TracedDivisor) -> None:
        """Entry j is the sum of 2^(i*columns) times the base, over the bits i of j. A table with
        an entry that is not of weight 2 stays invalid. The base must be in `total`."""
        is_current = self.t.variables("is_current", [self._validity("is_valid")])[0]
        with self.t.when(is_current):
            same = is_current
            for kept, given in zip(self._read_table("base"), base.coordinates, strict=True):
                same &= self.t.is_zero(kept + given)
            self.t.assign([is_current], [same])
        with self.t.when(~is_current):
            self.t.call("build_table", self._build_table)

    def _build_table(self) -> None:
        self._validity("reject")
        self._table("seek_base")
        self._write_table(self.total.coordinates)
        all_full = self.t.variables("all_full", [self.yes])[0]
        with self.t.repeat((1 << self.teeth) - 2, "table"):
            self.set_total(self._read_table("top"))
            self._table("seek_next")
            with self.t.when(self._table("is_power")) as otherwise:
                with self.t.repeat(self.columns, "tooth"):
                    self.double_total()
                otherwise()
                self.add_to_total(TracedDivisor(self.yes, *self._read_table("rest")))
            self._write_table(self.total.coordinates)
            self.t.assign([all_full], [all_full & self.total.is_full])
        with self.t.when(all_full):
            self._validity("accept")

    def _complete(self, base: TracedDivisor) -> None:
        self._scalar("rewind", self.t.operand(Slot.K))
        self.clear_total()
        if self.method is not Method.PARALLEL:
            with self.t.repeat(self.teeth * self.columns, "complete"):
                self.double_total()
                with self.t.when(self.t.declassify(self._scalar("bit"))):
                    self.add_to_total(base)
            return
        power = self.divisor_variable("power")
        self.t.assign(power, base)
        with self.t.repeat(self.columns, "complete"):
            with self.t.when(self.t.declassify(self._scalar("bit"))):
                self.add_to_total(power)
            self.t.assign([*self.total, *power], [*power, *self.total])
            self.double_total()
            self.t.assign([*self.total, *power], [*power, *self.total])

    def multiply_operands(self) -> None:
        """The whole of `mul`, since each method finishes by itself."""
        self.t.require(
            self.t.declassify(self._scalar("fits", self.t.operand(Slot.K))), Status.BAD_SCALAR
        )
        self._scalar("rewind", self.t.operand(Slot.K))
        self._multiply(self.checked_divisor(DIVISOR_A))

    def _multiply(self, base: TracedDivisor) -> None:
        with self.t.when(base.is_full):
            match self.method:
                case Method.BINARY:
                    self._left_to_right(lambda: base.coordinates)
                case Method.PARALLEL:
                    self._parallel(base)
                case Method.COMB:
                    self.ensure_table(base)
                    with self.t.when(self._validity("is_valid")):
                        self._left_to_right(lambda: self._read_table("column"))
        self._complete(base)
        self.finish_with(self.total)
