"""A comb for one fixed prime curve, in as little program and storage as it can take."""

from itertools import product

from curvesmith.compiler.tables import CombTable
from curvesmith.compiler.traced import Traced
from curvesmith.compiler.tracer import Tracer
from curvesmith.formulas import prime
from curvesmith.interface.commands import WEIERSTRASS
from curvesmith.programs.groups.base import Affine
from curvesmith.programs.groups.comb import Comb, Point
from curvesmith.programs.groups.prime import PrimeGroup
from curvesmith.programs.groups.prime_comb import Jacobian, Projective
from curvesmith.programs.groups.projective import from_jacobian, to_affine
from curvesmith.programs.groups.shapes import on_load_of


def doubling_scalars(table: CombTable, order: int) -> list[int]:
    """The odd scalars whose last addition is of two equal points, for a comb of one table.

    With e the last entry, that is k = 2e modulo n. Opposite points would need k = 0, and the
    identity k = e, but e is odd and short, so k = e + n is even.
    """
    teeth, found = range(0, table.digits, table.spacing), []
    for bits in product((0, 1), repeat=table.teeth):
        k = 2 * sum(2 * bit - 1 << at for bit, at in zip(bits, teeth, strict=True)) % order
        if k % 2 and bits == tuple(k >> at + 1 & 1 for at in teeth):
            found.append(k)
    return found


class _KnownA(Jacobian):
    def double(self, point: Point) -> Point:
        curve = self._t.curve
        if curve.a != curve.field.size - 3:
            return super().double(point)
        return prime.double_if_minus_three((point[0], point[1], point[2]))


class FixedCombGroup(PrimeGroup):
    """Only multiples of the base point take the comb. Its exceptions are known beforehand, so most
    curves need no complete law."""

    def __init__(self, t: Tracer, table: CombTable, method: str = "hamburg") -> None:
        super().__init__(t, method)
        self.table, self._comb = table, Comb(t, table, Projective(t))

    def _by_comb(self, scalar: Traced) -> Point:
        t, comb, table = self.t, self._comb, self._comb.table
        on_load_of(t, WEIERSTRASS, lambda: comb.build(self.base))
        if t.curve.n < table.least_order:
            return to_affine(t, comb.multiply(scalar))
        is_even, law = comb.start(scalar), _KnownA(t)
        if doubling_scalars(table, t.curve.n):
            last = comb.column(comb.law, from_jacobian(comb.columns(law, table.spacing - 1)))
            return comb.finish(is_even, to_affine(t, last))
        x, y, z = comb.columns(law, table.spacing)
        inverse = z.inverse()
        square = inverse.square()
        return comb.finish(is_even, [x * square, y * (square * inverse)])

    def multiply_base(self, scalar: Traced) -> Affine:
        x, y = self.t.function("comb", self._by_comb, scalar)
        return x, y

    def multiply_base_x(self, scalar: Traced) -> Traced:
        return self.multiply_base(scalar)[0]
