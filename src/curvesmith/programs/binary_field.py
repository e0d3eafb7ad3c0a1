"""Programs over GF(2^m) that know no curve."""

from itertools import pairwise

from curvesmith.arith.chains import star_chain
from curvesmith.arith.fields import BinaryField
from curvesmith.compiler.ir import Domain, Value
from curvesmith.programs.countermeasures import DefendedTracer


class BinaryFieldTracer(DefendedTracer):
    """Adds the instructions `square_times` and `trace`, and folds constants."""

    def __init__(self, field: BinaryField) -> None:
        super().__init__()
        self.field = field

    def fits(self, operand: Value) -> Value:
        """Whether an operand register holds a number below 2^m."""
        raise NotImplementedError

    def confirm_same(self, left: Value, right: Value) -> None:
        self.confirm(self.is_zero(self.as_element(left) + self.as_element(right)))

    def as_element(self, operand: Value) -> Value:
        return self.emit("move", Domain.FIELD, operand)

    def arithmetic(self, op: str, left: Value, right: Value | int) -> Value:
        if left.domain is not Domain.FIELD:
            return super().arithmetic(op, left, right)
        known = right if isinstance(right, int) else right.constant
        if left.constant is not None and known is not None:
            return self.constant(getattr(self.field, op)(left.constant, known))
        return super().arithmetic("add" if op == "sub" else op, left, right)

    def square(self, value: Value) -> Value:
        if value.domain is Domain.FIELD and value.constant is not None:
            return self.constant(self.field.square(value.constant))
        return super().square(value)

    def square_times(self, value: Value, count: int) -> Value:
        if count == 1:
            return value.square()
        return self.emit("square_times", Domain.FIELD, value, detail=count)

    def trace(self, value: Value) -> Value:
        return self.emit("trace", Domain.BIT, value)

    def invert(self, value: Value) -> Value:
        return self.function("invert", lambda element: [self._itoh_tsujii(element)], value)[0]

    def _itoh_tsujii(self, value: Value) -> Value:
        """With B(i) = a^(2^i - 1), B(i + j) = B(i)^(2^j) * B(j) and 1/a = B(m - 1)^2."""
        powers = {1: value}
        for last, reached in pairwise(star_chain(self.field.bits - 1)):
            step = reached - last
            powers[reached] = self.square_times(powers[last], step) * powers[step]
        return powers[self.field.bits - 1].square()

    def solve_quadratic(self, value: Value) -> Value:
        """A root of z^2 + z = value, which must have trace 0 (IEEE 1363, A.4.7)."""
        bits = self.field.bits
        if bits % 2:  # The half-trace.
            (root,) = self.variables("half_trace", [value])
            with self.repeat(bits // 2, "half_trace"):
                self.assign([root], [root.square().square() + value])
            return root
        mask = self.field.trace_mask
        trace_one = self.constant(mask & -mask)
        root, partial = self.variables("root partial", [self.constant(0), value])
        with self.repeat(bits - 1, "solve_quadratic"):
            square = partial.square()
            self.assign([root, partial], [root.square() + square * trace_one, square + value])
        return root
