"""Lutz and Hasan's variable-time multiplications, in López-Dahab coordinates.

Their time and their branches follow the scalar, so they declassify it.
"""

from collections.abc import Callable
from typing import NamedTuple

from curvesmith.compiler.ir import Domain, Value
from curvesmith.formulas import binary as formulas
from curvesmith.programs.binary_curve import BinaryCurveTracer
from curvesmith.programs.protocols import Affine

Accumulator = tuple[Value, Value, Value]


class Digit(NamedTuple):
    nonzero: Value
    negative: Value | None


class RecodingTracer(BinaryCurveTracer):
    """The methods, for an engine that supplies the recoders."""

    def load_digits(self, scalar: Value) -> None:
        raise NotImplementedError

    def next_digit(self) -> Digit:
        """The next digit from the top. `negative` is None if digits have no sign."""
        raise NotImplementedError

    def has_digits(self) -> Value:
        raise NotImplementedError

    def start_tau(self, scalar: Value, point: Affine) -> None:
        raise NotImplementedError

    def tau_flag(self, name: str) -> Value:
        """`busy` while the recoder seeks a non-zero digit; `pending` once it has one."""
        raise NotImplementedError

    def next_tau_point(self) -> Affine:
        """The pending digit u at position i, as the point u*tau^i(P)."""
        raise NotImplementedError

    def _accumulator(self, point: Affine) -> Accumulator:
        x, y, z = self.variables("acc_x acc_y acc_z", [*point, self.constant(1)])
        return x, y, z

    def double_and_add(self, scalar: Value, point: Affine) -> Accumulator:
        """From the top digit down. Each pass fetches the digit for the next."""
        curve, (x, y) = self.curve, point
        self.load_digits(scalar)
        self.do_while(lambda: ~self.next_digit().nonzero, "leading_zeros")
        total = self._accumulator(point)
        more, nonzero = self.variable("more", Domain.BIT), self.variable("nonzero", Domain.BIT)
        signed_y = self.variable("signed_y")

        def fetch() -> None:
            self.assign([more], [self.has_digits()])
            digit = self.next_digit()
            self.assign([nonzero], [digit.nonzero])
            signed = y if digit.negative is None else self.select(digit.negative, x + y, y)
            self.assign([signed_y], [signed])

        def step() -> Value:
            with self.when(nonzero) as otherwise:
                doubled = formulas.projective_double(total, curve.a, curve.root_b)
                self.assign(total, formulas.mixed_add(doubled, (x, signed_y), curve.a))
                fetch()
                otherwise()
                self.assign(total, formulas.projective_double(total, curve.a, curve.root_b))
                fetch()
            return more

        fetch()
        with self.when(more):
            self.do_while(step, "double_and_add")
        return total

    def tau_and_add(self, scalar: Value, point: Affine) -> Accumulator:
        """From the low digit up, so that the Frobenius map acts on the affine point, unseen."""
        self.start_tau(scalar, point)
        self.do_while(lambda: self.tau_flag("busy"), "reduce")
        total = self._accumulator(self.next_tau_point())

        def add() -> Value:
            self.assign(total, formulas.mixed_add(total, self.next_tau_point(), self.curve.a))
            return self.tau_flag("pending")

        def add_while_digits_come() -> Value:
            self.do_while(lambda: self.tau_flag("busy"), "zero_run")
            found = self.tau_flag("pending")
            with self.when(found):
                self.do_while(add, "tau_and_add")
            return found

        self.do_while(add_while_digits_come)
        return total

    def multiply_by(
        self, method: Callable[[Value, Affine], Accumulator], scalar: Value, point: Affine
    ) -> Affine:
        """An addition of equal or opposite points leaves Z = 0. Then the ladder starts afresh."""
        total = method(self.declassify(scalar), point)
        x, y = self.variable("result_x"), self.variable("result_y")
        with self.when(~self.is_zero(total[2])) as otherwise:
            self.assign([x, y], formulas.to_affine(total))
            otherwise()
            self.assign([x, y], self.ladder_multiply(scalar, point))
        return x, y
