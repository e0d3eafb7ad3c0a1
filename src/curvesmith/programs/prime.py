"""Programs for curves of prime order over GF(p), for any engine.

An engine supplies the abstract methods of `PrimeTracer`. Bits are only negated, declassified,
selected on and branched on, and never assigned to a variable.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial

from curvesmith.compiler.ir import Domain, Value
from curvesmith.formulas import prime, prime_ladders
from curvesmith.formulas.prime_ladders import Ladder, State
from curvesmith.programs.protocols import Affine, CurveTracer
from curvesmith.protocol import Slot, Status


class PrimeTracer(CurveTracer):
    """Validation, the ladder, joint multiplication and inversion.

    `method` names the ladder: `hamburg` or `xonly`, unless a subclass extends `ladder`.
    """

    def __init__(self, method: str) -> None:
        super().__init__()
        self.method = method
        self._sum = tuple(self.variable(name) for name in ("sum.x", "sum.y", "sum.z"))
        self._addend = (self.variable("addend.x"), self.variable("addend.y"))
        self._sum_a = self.variable("sum.a")

    # What an engine supplies, beside `base_point`, `to_integer` and `to_residue`

    @abstractmethod
    def coefficient(self, name: str) -> Value:
        """The curve's `a` or `b`."""

    @abstractmethod
    def modulus(self, domain: Domain) -> Value:
        """p for `Domain.FIELD` or n for `Domain.ORDER`, as an integer."""

    @abstractmethod
    def to_field(self, number: Value) -> Value:
        """An integer below p as a field element."""

    @abstractmethod
    def is_less(self, left: Value, right: Value) -> Value:
        """Compares two integers that are not negative."""

    @abstractmethod
    def each_bit(
        self, numbers: Sequence[Value], domain: Domain, label: str
    ) -> AbstractContextManager[Sequence[Value]]:
        """A loop over as many bits as the modulus has, from the top. It yields one of each."""

    @abstractmethod
    def ladder_loop(self, scalar: Value, step: Callable[[Value], None]) -> Value:
        """Pads the scalar to whichever of k + n and k + 2n is one bit longer than n. Runs `step`
        on each bit below the leading one, XORed with the bit above it. Returns the last bit."""

    def when_exponent_bit(self, bit: Value, domain: Domain) -> AbstractContextManager[object]:
        """A branch that depends on the curve alone, for an engine that counts its cycles."""
        return self.when(bit)

    # Checks

    def is_scalar(self, number: Value) -> Value:
        order = self.modulus(Domain.ORDER)
        is_zero = self.is_less(number, self.constant(1, Domain.INTEGER))
        return self.is_less(self.select(is_zero, order, number), order)

    def is_on_curve(self, point: Affine) -> Value:
        def residual(x: Value, y: Value) -> list[Value]:
            return [prime.curve_residual((x, y), self.coefficient("a"), self.coefficient("b"))]

        return self.is_zero(self.function("residual", residual, *point)[0])

    def checked_point(self) -> Affine:
        def check() -> Affine:
            for slot in (Slot.X, Slot.Y):
                in_range = self.is_less(self.operand(slot), self.modulus(Domain.FIELD))
                self.require(in_range, Status.BAD_POINT)
            point = self.to_field(self.operand(Slot.X)), self.to_field(self.operand(Slot.Y))
            self.require(self.is_on_curve(point), Status.BAD_POINT)
            return point

        x, y = self.function("check_point", check)
        return x, y

    # Inversion

    def invert(self, value: Value) -> Value:
        """By Fermat's little theorem. The exponent is public, so it may steer branches."""
        domain = value.domain

        def power(base: Value) -> Sequence[Value]:
            result = self.variables("power", [self.constant(1, domain)])
            with self.each_bit([self.modulus(domain) - 2], domain, "power") as (bit,):
                self.assign(result, [result[0].square()])
                with self.when_exponent_bit(bit, domain):
                    self.assign(result, [result[0] * base])
            return result

        return self.function(f"invert_{domain.value}", power, value)[0]

    # Multiplication by a secret

    def ladder(self, point: Affine) -> Ladder:
        a = self.coefficient("a")
        if self.method == "xonly":
            return prime_ladders.XOnly(point, a, self.coefficient("b"))
        return prime_ladders.Hamburg(point, a, partial(self.select, self.is_zero(point[0])))

    def multiply(self, scalar: Value, point: Affine) -> Affine:
        x, y = self.function("multiply", self._multiply, scalar, *point)
        return x, y

    def multiply_x(self, scalar: Value, point: Affine, by_cofactor: bool = False) -> Value:
        return self.multiply(scalar, point)[0]

    def _multiply(self, scalar: Value, x: Value, y: Value) -> Affine:
        """The ladders fail for 1, n - 2 and n - 1. Taking the smaller of k and n - k leaves only
        1, whose answer is at hand."""
        opposite = self.modulus(Domain.ORDER) - scalar
        is_high = self.is_less(opposite, scalar)
        minus_y = -y
        scalar, y = self.select(is_high, opposite, scalar), self.select(is_high, minus_y, y)
        is_one = self.is_less(scalar, self.constant(2, Domain.INTEGER))
        result_x, result_y = self.run_ladder(self.ladder((x, y)), scalar)
        return self.select(is_one, x, result_x), self.select(is_one, y, result_y)

    def run_ladder(self, ladder: Ladder, scalar: Value) -> Affine:
        """The slots are kept as the last double and the last sum, so that a step chooses once."""
        slot0, slot1, carried = ladder.start()
        names = " ".join(["double.0 double.1 sum.0 sum.1", *("carried" for _ in carried)])
        held = self.variables(names, [*slot1, *slot0, *carried])
        state: State = ((held[0], held[1]), (held[2], held[3]), held[4:])

        def step(changed: Value) -> None:
            double, total, carried = ladder.step(state, lambda u, v: self.select(changed, v, u))
            self.assign(held, [*double, *total, *carried])

        last = self.ladder_loop(scalar, step)
        x0, y0, x1, y1 = (self.select(last, held[i ^ 2], held[i]) for i in range(4))
        return ladder.recover(((x0, y0), (x1, y1), held[4:]))

    # Joint multiplication of public scalars

    def _double_sum(self) -> None:
        x, y, z = self._sum
        self.call("double", lambda: self.assign(self._sum, prime.double((x, y, z), self._sum_a)))

    def _add_to_sum(self, point: Affine) -> None:
        """Adds an affine point to any point."""

        def add() -> None:
            x, y, z = self._sum
            (old_z,) = self.variables("old.z", [z])
            total, rise = prime.add_affine((x, y, z), self._addend)
            self.assign(self._sum, total)
            with self.when(self.is_zero(z)), self.when(self.is_zero(old_z)) as otherwise:
                self.assign(self._sum, [*self._addend, self.constant(1)])
                otherwise()
                with self.when(self.is_zero(rise)):
                    self.assign(self._sum, [*self._addend, self.constant(1)])
                    self._double_sum()

        self.assign(self._addend, point)
        self.call("add", add)

    def joint_x(self, base_scalar: Value, scalar: Value, point: Affine) -> Value:
        return self.function("joint", self._joint, base_scalar, scalar, *point)[0]

    def _joint(self, base_scalar: Value, scalar: Value, x: Value, y: Value) -> list[Value]:
        """Shamir's trick. G and Q take the denominator of G + Q, which saves inverting it."""
        one, a = self.constant(1), self.coefficient("a")
        sum_x, _, sum_z = self._sum
        self.assign([*self._sum, self._sum_a], [*self.base_point(), one, a])
        self._add_to_sum((x, y))
        cancels = self.is_zero(sum_z)
        common_z = self.select(cancels, one, sum_z)
        both_x, both_y = self.variables("both.x both.y", self._sum[:2])
        (base, other), scaled_a = prime.rescale([self.base_point(), (x, y)], a, common_z)
        self.assign([sum_z, self._sum_a], [self.constant(0), scaled_a])

        with self.each_bit([base_scalar, scalar], Domain.ORDER, "joint") as (base_bit, bit):
            self._double_sum()
            with self.when(base_bit) as without_base:
                with self.when(bit) as base_alone:
                    with self.when(~cancels):
                        self._add_to_sum((both_x, both_y))
                    base_alone()
                    self._add_to_sum(base)
                without_base()
                with self.when(bit):
                    self._add_to_sum(other)
        self.require_nonzero(sum_z, Status.BAD_SIGNATURE)
        return [(sum_z * common_z).inverse().square() * sum_x]
