"""Curves of prime order over GF(p): the checks of a point, and the ladder."""

from collections.abc import Callable, Sequence
from functools import partial

from curvesmith.arith.endomorphism import Endomorphism
from curvesmith.compiler import ops
from curvesmith.compiler.traced import Traced
from curvesmith.compiler.tracer import Tracer
from curvesmith.formulas import prime, prime_ladders
from curvesmith.formulas.prime_ladders import Ladder
from curvesmith.interface.commands import Slot, Status
from curvesmith.programs.countermeasures import Defence, confirm
from curvesmith.programs.groups.base import Affine, Group
from curvesmith.programs.groups.glv import multiply_by_halves
from curvesmith.programs.groups.ladder import climb_padded, confirm_shadow, shadow_weight
from curvesmith.programs.groups.prime_joint import shamir
from curvesmith.programs.groups.projective import to_affine
from curvesmith.programs.groups.scalars import Blinded, Values, choose


def is_on_curve(t: Tracer, x: Traced, y: Traced) -> Traced:
    def residual(x: Traced, y: Traced) -> list[Traced]:
        return [prime.curve_residual((x, y), t.parameter("a"), t.parameter("b"))]

    return t.is_zero(t.function("residual", residual, x, y)[0])


class PrimeGroup(Group):
    """`method` names one of `METHODS`. An `endomorphism` takes its place, with no defences."""

    # Whether the ladder leaves (X : Y : Z), and so its inversion to the caller.
    projective = False

    def __init__(
        self, t: Tracer, method: str = "hamburg", endomorphism: Endomorphism | None = None
    ) -> None:
        super().__init__(t)
        self._method, self._endomorphism = method, endomorphism

    def checked_point(self) -> Affine:
        t = self.t

        def check() -> Sequence[Traced]:
            operands = t.operand(Slot.X), t.operand(Slot.Y)
            for operand in operands:
                t.require(t.emit(ops.InField(), operand), Status.BAD_POINT)
            point = list(map(t.to_field, operands))
            t.require(is_on_curve(t, *point), Status.BAD_POINT)
            return point

        x, y = t.function("check_point", check)
        return x, y

    def confirm_point(self, x: Traced, y: Traced) -> None:
        t = self.t

        def check(*point: Traced) -> list[Traced]:
            for coordinate in point:
                confirm(t, t.emit(ops.InField(), coordinate))
            confirm(t, is_on_curve(t, *map(t.to_field, point)))
            # A damaged constant could make every value look like zero.
            confirm(t, ~t.is_zero(t.constant(1)))
            return []

        t.function("confirm_point", check, x, y)

    def joint_x(self, base_scalar: Traced, scalar: Traced, point: Affine) -> Traced:
        return self.joint(base_scalar, scalar, point)[0]

    def joint(self, base_scalar: Traced, scalar: Traced, point: Affine) -> Values:
        """As `joint_x`, with y too. Either scalar may be zero."""
        joint = partial(shamir, self.t, self.base)
        return self.t.function("shamir", joint, base_scalar, scalar, *point)

    def multiply(self, scalar: Traced, point: Affine, by_cofactor: bool = False) -> Affine:
        x, y = self._by_ladder(scalar, point)
        return x, y

    def _by_ladder(self, scalar: Traced, point: Affine) -> Values:
        t, split = self.t, self._endomorphism
        if split is None:
            return METHODS[self._method](self, scalar, point)
        multiple = t.function("multiply", partial(multiply_by_halves, t, split), scalar, *point)
        return multiple if self.projective else to_affine(t, multiple)

    def _by_own_ladder(self, scalar: Traced, point: Affine) -> Values:
        results = self.t.function("multiply", self._multiply, scalar, *point)
        if Defence.CHECKS not in self.t.defences:
            return results
        confirm_shadow(self.t, scalar, *results[-2:])
        return results[:-2]

    def _multiply(self, scalar: Traced, x: Traced, y: Traced) -> list[Traced]:
        """The ladders fail for 1, n - 2 and n - 1. Taking the smaller of k and n - k leaves only
        1, whose answer is at hand."""
        t = self.t
        weight = shadow_weight(t)
        opposite = t.parameter("n") - scalar
        is_high = t.is_less(opposite, scalar)
        negated = [opposite, -y, *(-each for each in weight)]
        scalar, y, *unit = choose(t, is_high, negated, [scalar, y, *weight])
        shadow = list(map(t.to_integer, unit))
        start = [x, y, *[t.constant(1)] * self.projective, *shadow]
        is_one = t.is_less(scalar, t.integer(2))
        ladder = self._ladder((x, y))
        state, shadowed = climb_padded(t, ladder, scalar, shadow)
        return [*choose(t, is_one, start, [*self._end(ladder, state), *shadowed]), *weight]

    def _end(self, ladder: Ladder, state: prime_ladders.State) -> Values:
        return ladder.projective(state) if self.projective else ladder.recover(state)

    def multiply_base_blinded(self, scalar: Blinded) -> tuple[Values, Values]:
        """The point, and any shadow with its weight. Nothing can tell here that the scalar meets
        an exception of the ladder, so it must be random, and n long."""
        t = self.t

        def multiply(high: Traced, low: Traced, x: Traced, y: Traced) -> list[Traced]:
            weight, ladder = shadow_weight(t), self._ladder((x, y))
            state, shadow = climb_padded(
                t, ladder, Blinded(high, low), [*map(t.to_integer, weight)]
            )
            return [*self._end(ladder, state), *shadow, *weight]

        results = t.function("multiply_blinded", multiply, scalar.high, scalar.low, *self.base)
        if self.projective:
            return to_affine(t, results[:3]), results[3:]
        return results[:2], results[2:]

    def _ladder(self, point: Affine) -> Ladder:
        t, a = self.t, self.t.parameter("a")
        if self._method == "hamburg":
            return prime_ladders.Hamburg(point, a, partial(t.select, t.is_zero(point[0])))
        kind = prime_ladders.XOnly if self._method == "xonly" else prime_ladders.CoZ
        return kind(point, a, t.parameter("b"))


# The values of the setting `method`. Each gives (X : Y : Z) if the group is `projective`.
METHODS: dict[str, Callable[[PrimeGroup, Traced, Affine], Values]] = dict.fromkeys(
    ("hamburg", "xonly", "coz"), PrimeGroup._by_own_ladder
)
