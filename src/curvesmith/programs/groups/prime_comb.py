"""A prime curve with a fixed-base table: quick keys, signatures and verification."""

from collections.abc import Callable
from functools import partial

from curvesmith.arith.endomorphism import Endomorphism
from curvesmith.compiler import ops
from curvesmith.compiler.environment import number_bits
from curvesmith.compiler.ir import Domain
from curvesmith.compiler.tables import CombTable
from curvesmith.compiler.traced import Traced
from curvesmith.compiler.tracer import Tracer
from curvesmith.formulas import prime
from curvesmith.interface.commands import WEIERSTRASS, Status
from curvesmith.programs.countermeasures import require_nonzero
from curvesmith.programs.groups.base import Affine
from curvesmith.programs.groups.comb import Comb, CompleteLaw, Law, Point
from curvesmith.programs.groups.prime import PrimeGroup
from curvesmith.programs.groups.projective import complete_sum, from_jacobian, to_affine
from curvesmith.programs.groups.scalars import choose
from curvesmith.programs.groups.shapes import on_load_of


class Jacobian(Law):
    """Fewer products than the complete law, but it cannot add equal or opposite points."""

    def __init__(self, t: Tracer) -> None:
        self._t = t

    def lift(self, entry: Point) -> Point:
        return [*entry, self._t.constant(1)]

    def add(self, first: Point, second: Point) -> Point:
        """The second is a lifted entry."""
        return prime.add_affine((first[0], first[1], first[2]), (second[0], second[1]))[0]

    def double(self, point: Point) -> Point:
        return prime.double((point[0], point[1], point[2]), self._t.parameter("a"))


class Projective(CompleteLaw):
    """The complete law, as one subroutine. On a curve of odd order no point has
    y = 0, so if entries `may_vanish` that stands for the identity."""

    def __init__(self, t: Tracer, may_vanish: bool = True) -> None:
        self._t, self._may_vanish = t, may_vanish

    def identity(self) -> Point:
        return [self._t.constant(number) for number in (0, 1, 0)]

    def lift(self, entry: Point) -> Point:
        t, point = self._t, [*entry, self._t.constant(1)]
        return choose(t, t.is_zero(entry[1]), self.identity(), point) if self._may_vanish else point

    def entry(self, point: Point) -> Point:
        t = self._t
        return choose(t, t.is_zero(point[2]), [t.constant(0)] * 2, to_affine(t, point))

    def add(self, first: Point, second: Point) -> Point:
        return complete_sum(self._t, first, second)


class CombGroup(PrimeGroup):
    """The comb keeps to the complete law. With `jacobian`, on a curve whose n is long enough, it
    does so only in its last column. The table is built with the curve, if a command uses it,
    unless it has `base_rows`: then the group is only for the core's own curve."""

    projective = True

    def __init__(
        self,
        t: Tracer,
        table: CombTable,
        method: str = "hamburg",
        may_vanish: bool = True,
        jacobian: bool = True,
        endomorphism: Endomorphism | None = None,
    ) -> None:
        super().__init__(t, method, endomorphism)
        self.table, self._comb = table, Comb(t, table, Projective(t, may_vanish=may_vanish))
        self._jacobian = jacobian and table.least_order >> number_bits(t.curve) == 0
        self._is_short = t.kept("order_is_short", Domain.INTEGER)

    def _build_table(self) -> None:
        t = self.t
        if self._jacobian and t.lowering.at_run_time:
            (bound,) = t.variables("bound", [t.integer(1)])
            with t.repeat(self._comb.table.least_order.bit_length() - 1):
                t.assign([bound], [2 * bound])
            is_short = t.is_less(t.parameter("n"), bound)
            t.assign([self._is_short], [t.select(is_short, t.integer(1), t.integer(0))])
        self._comb.build(self.base)

    def _by_comb(self, scalar: Traced, of_signer: bool = False) -> Point:
        """A multiple of the base point, or of the built-in key."""
        bank = [self.t.integer(int(of_signer))] if self._comb.table.signer_rows else []
        return self.t.function("comb", self._run_comb, scalar, *bank)

    def _run_comb(self, scalar: Traced, *bank: Traced) -> Point:
        t, comb, table = self.t, self._comb, self._comb.table
        if not table.base_rows:
            on_load_of(t, WEIERSTRASS, self._build_table)
        if bank:
            t.ask(table, "open", *bank)
        if not self._jacobian:
            return comb.multiply(scalar)
        is_even, total = comb.start(scalar), [t.variable(f"total.{name}") for name in "xyz"]
        is_long = t.curve.n >= table.least_order

        def by_jacobian() -> Point:
            return from_jacobian(comb.columns(Jacobian(t), table.spacing - 1))

        by_complete_law = partial(comb.columns, comb.law, table.spacing - 1)
        if t.lowering.at_run_time and not table.base_rows:
            with t.when(t.is_zero(self._is_short), on_own_curve=is_long) as otherwise:
                t.assign(total, by_jacobian())
                otherwise()
                t.assign(total, by_complete_law())
        else:
            t.assign(total, by_jacobian() if is_long else by_complete_law())
        return comb.finish(is_even, comb.column(comb.law, total))

    def multiply_base(self, scalar: Traced) -> Affine:
        return to_affine(self.t, self._by_comb(scalar))

    def multiply_base_x(self, scalar: Traced) -> Traced:
        return self.multiply_base(scalar)[0]

    def multiply(self, scalar: Traced, point: Affine, by_cofactor: bool = False) -> Affine:
        return to_affine(self.t, self._by_ladder(scalar, point))

    def _gap(self, first: Point, second: Point, r: Traced) -> Traced:
        """Zero exactly when the sum's X/Z is r or r + n, and below p. It takes no inversion."""
        t = self.t
        x, _, z = map(t.declassify, self._comb.law.add(first, second))
        require_nonzero(t, z, Status.BAD_SIGNATURE)
        p, n, one = t.parameter("p"), t.parameter("n"), t.constant(1)
        in_field = t.emit(ops.InField(), r)
        gap = x - t.to_field(r) * z
        wrapped = t.select(in_field & t.is_less(n, p - r), gap - t.to_field(n) * z, one)
        return t.select(in_field, gap, one) * wrapped

    def mismatch(
        self, base_scalar: Traced, scalar: Traced, point: Affine, expected: Callable[[], Traced]
    ) -> Traced:
        t = self.t

        def joint(base_scalar: Traced, scalar: Traced, r: Traced, *point: Traced) -> Point:
            second = self._by_ladder(scalar, (point[0], point[1]))
            return [self._gap(self._by_comb(base_scalar), second, r)]

        return t.function("joint", joint, base_scalar, scalar, t.to_integer(expected()), *point)[0]

    def signer_mismatch(self, base_scalar: Traced, scalar: Traced, r: Traced) -> Traced:
        """As `mismatch`, for the built-in key and an integer r."""
        second = self._by_comb(scalar, of_signer=True)
        return self._gap(self._by_comb(base_scalar), second, r)

    def joint(self, base_scalar: Traced, scalar: Traced, point: Affine) -> Point:
        t, law = self.t, self._comb.law

        def joint(base_scalar: Traced, scalar: Traced, x: Traced, y: Traced) -> Point:
            multiple = self._by_ladder(t.select(t.is_zero(scalar), t.integer(1), scalar), (x, y))
            second = choose(t, t.is_zero(scalar), law.identity(), multiple)
            total = list(map(t.declassify, law.add(self._by_comb(base_scalar), second)))
            require_nonzero(t, total[2], Status.BAD_SIGNATURE)
            return to_affine(t, total)

        return t.function("affine_joint", joint, base_scalar, scalar, *point)
