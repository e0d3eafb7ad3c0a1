"""The complete genus-2 group law with no branch, for divisors that depend on a key.

Every case is worked out, and the one that applies is kept by a choice. The cases of a subroutine
share one division, so a doubling takes one and an addition four.
"""

from curvesmith.compiler.ir import Domain
from curvesmith.compiler.traced import Traced
from curvesmith.compiler.tracer import Tracer
from curvesmith.formulas import genus2 as formulas
from curvesmith.formulas.genus2 import Mumford, Point
from curvesmith.programs.groups import scalars
from curvesmith.programs.groups.genus2_law import GroupLaw, TracedDivisor


def choose(t: Tracer, bit: Traced, if_set: TracedDivisor, if_clear: TracedDivisor) -> TracedDivisor:
    return TracedDivisor(*scalars.choose(t, bit, if_set, if_clear))


def signed(t: Tracer, is_positive: Traced, divisor: TracedDivisor) -> TracedDivisor:
    """The divisor or its negative, whose v is v + x modulo u."""
    is_full, u1, u0, v1, v0 = divisor
    v1 = t.select(is_positive | ~is_full, v1, v1 + 1)
    return TracedDivisor(is_full, u1, u0, v1, t.select(is_positive | is_full, v0, u1 * u0 + v0))


class UniformLaw:
    """`add` and `double` update the `total` of a `GroupLaw`."""

    def __init__(self, law: GroupLaw) -> None:
        self.t = t = law.t
        self._f, self._total, self._addend = law.f, law.total, law.divisor_variable("term")
        self.identity = TracedDivisor(t.bit(0), *map(t.constant, (0, 1, 0, 0)))
        # What is left to do: to add the addend's point at `_x`, and to double.
        self._x = t.variable("term_x")
        self._splits, self._adds_point, self._doubles = (
            t.variable(name, Domain.BIT) for name in ("splits", "adds_point", "doubles")
        )
        self._light = t.variable("light_x"), t.variable("light_y")
        self._is_light, self._vanishes = (t.variable(n, Domain.BIT) for n in ("light", "vanishes"))

    def _take(self, applies: Traced, new: Mumford, is_full: Traced) -> None:
        chosen = scalars.choose(self.t, applies, new, self._total.coordinates)
        self.t.assign(self._total, [is_full, *chosen])

    def _take_pair(self, applies: Traced, pair: Mumford) -> None:
        self._take(applies, pair, self._total.is_full | applies)

    def _take_point(self, applies: Traced, point: Point, vanishes: Traced) -> None:
        """Or the identity, if the total `vanishes`."""
        self.t.assign([self._is_light, self._vanishes, *self._light], [applies, vanishes, *point])
        self.t.call("uniform_lighten", self._trace_lighten)

    def _trace_lighten(self) -> None:
        t, (x, y) = self.t, self._light
        applies, zero, one = self._is_light | self._vanishes, t.constant(0), t.constant(1)
        u1, u0, v0 = (
            t.select(self._vanishes, *each) for each in ((zero, one), (one, x), (zero, y))
        )
        self._take(applies, (u1, u0, zero, v0), self._total.is_full & ~applies)

    def double(self) -> None:
        self.t.assign([self._doubles], [self.t.bit(1)])
        self.t.call("uniform_double", self._trace_double)

    def _trace_double(self) -> None:
        t, total, doubles = self.t, self._total, self._doubles
        pair = total.coordinates
        # The point at x = 0 has order 2, so it drops out.
        drops = doubles & total.is_full & t.is_zero(total.u0)
        self._take_point(drops, formulas.point_at(pair, total.u1), vanishes=t.bit(0))
        point, n, z = (total.u0, total.v0), total.u0.square(), total.u1.square() + self._f.f3
        denominator = t.select(
            total.is_full, formulas.doubling_denominator(pair, self._f), total.u0
        )
        quotient = t.select(total.is_full, n, formulas.tangent_rise(point, self._f)) / denominator
        is_degenerate = t.is_zero(denominator)
        of_pair, of_point = doubles & total.is_full, doubles & ~total.is_full & ~t.is_zero(total.u1)
        twice = formulas.double_from(pair, n, z, quotient, self._f)
        self._take_pair(of_pair & ~is_degenerate, twice)
        self._take_pair(of_point & ~is_degenerate, formulas.join_points(point, total.u0, quotient))
        light = formulas.light_double(pair, self._f)
        self._take_point(of_pair & is_degenerate, light, vanishes=of_point & is_degenerate)

    def add(self, divisor: TracedDivisor) -> None:
        self.t.assign(self._addend, divisor)
        self.t.call("uniform_add", self._trace_add)

    def add_apart(self, divisor: TracedDivisor) -> Traced:
        """The quick first part of `add`, on two pairs. Returns whether the total is their sum,
        as it is if they are opposite or share no abscissa."""
        self.t.assign(self._addend, divisor)
        self.t.call("uniform_add_pairs", self._trace_add_pairs)
        return ~self._splits & ~self._doubles

    def _trace_add(self) -> None:
        t, total, addend = self.t, self._total, self._addend
        keeps = total.is_full | ~addend.is_full
        ordered = [*choose(t, keeps, total, addend), *choose(t, keeps, addend, total)]
        t.assign([*total, *addend], ordered)
        t.call("uniform_add_pairs", self._trace_add_pairs)
        t.assign([self._adds_point], [self._splits])
        t.call("uniform_add_point", self._trace_add_point)
        is_point = ~addend.is_full & ~t.is_zero(addend.u1)
        other_x = t.select(self._splits, self._x + addend.u1, addend.u0)
        t.assign([self._adds_point, self._x], [self._splits | is_point, other_x])
        t.call("uniform_add_point", self._trace_add_point)
        t.call("uniform_double", self._trace_double)

    def _trace_add_pairs(self) -> None:
        """If the pairs share an abscissa, the addend splits into its points there and elsewhere,
        unless they are equal or opposite. A full addend implies a full total."""
        t, pair, applies = self.t, self._total.coordinates, self._addend.is_full
        parts = formulas.compose(self._addend.coordinates, pair)
        r_s1, same_u = parts.r * parts.s1, t.is_zero(parts.z1)
        is_generic, overlaps = ~t.is_zero(r_s1), t.is_zero(parts.r)

        def by_case(generic: Traced, light: Traced, on_same_u: Traced, other: Traced) -> Traced:
            apart = t.select(is_generic, generic, light)
            return t.select(overlaps, t.select(same_u, on_same_u, other), apart)

        numerator = by_case(t.constant(1), parts.s0, parts.w0, parts.z2)
        quotient = numerator / by_case(r_s1, parts.r, parts.w1, parts.z1)
        is_alike = applies & overlaps & same_u & t.is_zero(parts.w0)
        is_equal, is_opposite = is_alike & t.is_zero(parts.w1), is_alike & t.is_zero(parts.w1 + 1)
        splits = applies & overlaps & ~is_equal & ~is_opposite
        t.assign([self._x, self._splits, self._doubles], [quotient, splits, is_equal])
        self._take_pair(applies & is_generic, formulas.generic_sum(parts, pair, quotient))
        light = formulas.light_sum(parts, pair, quotient)
        self._take_point(applies & ~is_generic & ~overlaps, light, vanishes=is_opposite)

    def _trace_add_point(self) -> None:
        t, total, applies = self.t, self._total, self._adds_point
        pair, point = total.coordinates, formulas.point_at(self._addend.coordinates, self._x)
        (x, y), (z, q) = point, formulas.cofactor(pair, self._f)
        u = t.select(total.is_full, formulas.u_at(pair, x), x + total.u0)
        gap, shares_x = formulas.point_at(pair, x)[1] + y, t.is_zero(u)
        quotient = t.select(shares_x, q, gap) / t.select(shares_x, x, u)
        slope, cancels = t.select(shares_x, z + quotient, quotient), shares_x & t.is_zero(gap + x)
        is_identity = ~total.is_full & t.is_zero(total.u1)
        to_pair, to_identity = applies & total.is_full, applies & is_identity
        to_point = applies & ~total.is_full & ~is_identity
        t.assign([self._doubles], [self._doubles | to_point & shares_x & ~cancels])
        self._take_pair(to_pair & ~cancels, formulas.point_sum(x, pair, slope, self._f))
        self._take_pair(to_point & ~shares_x, formulas.join_points(point, total.u0, slope))
        rest = formulas.point_at(pair, x + total.u1)
        left = t.select(to_identity, x, rest[0]), t.select(to_identity, y, rest[1])
        self._take_point(to_identity | to_pair & cancels, left, vanishes=to_point & cancels)
