"""The shared curve programs on the tiny engine: each abstract step as calls of its routines."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any

from curvesmith.arith.curves import Curve
from curvesmith.arith.fields import BinaryField
from curvesmith.compiler.ir import Domain, Value
from curvesmith.gateware.engines.tiny import modular
from curvesmith.gateware.engines.tiny.isa import WORD_BITS
from curvesmith.gateware.engines.tiny.routines.fields import FieldCode
from curvesmith.programs.binary_curve import BinaryCurveTracer
from curvesmith.programs.prime import PrimeTracer
from curvesmith.programs.protocols import Affine, CurveTracer
from curvesmith.protocol import Slot, Status

_MOST_SUBTRACTIONS = 4


class TinyTracer(modular.IntegerTracer, CurveTracer):
    """What both fields share: the checks of ranges, and arithmetic modulo n."""

    def use_code(self, curve: Curve, code: FieldCode) -> None:
        self.target, self.code = curve, code
        self.width = WORD_BITS * code.machine.words
        self.order = self.integer(curve.n)
        self._number_bits = max(curve.bits, curve.n.bit_length())
        self._in_range: set[Value] = set()

    def emit(
        self, op: str, domain: Domain, *args: Value, detail: Any = None, state: str | None = None
    ) -> Value:
        if op not in ("add", "sub", "mul", "square"):
            return super().emit(op, domain, *args, detail=detail, state=state)
        left, right, always = args[0], args[-1], self.bit_constant(1)
        if domain is Domain.FIELD:
            return super().emit(f"field_{op}", domain, *args)
        if domain is Domain.INTEGER:
            if left.constant is not None and right.constant is not None:
                return self.integer(left.constant + right.constant * {"add": 1, "sub": -1}[op])
            return super().emit(f"{op}_if", domain, always, left, right)
        if op == "add":
            return super().emit("order_add_if", domain, always, left, right)
        if op == "sub":
            return self.difference_modulo(left, right, self.order)
        return self._product(left, right)

    def _product(self, factor: Value, multiplier: Value) -> Value:
        def body(x: Value, y: Value) -> list[Value]:
            return [modular.product(self, x, y, self._number_bits)]

        return self.function("product", body, factor, multiplier)[0]

    def is_below_power(self, number: Value, bits: int) -> Value:
        if bits >= self.width:
            return self.bit_constant(1)
        return self.is_less(number, self.integer(1 << bits))

    def require(self, condition: Value, status: Status) -> None:
        if condition.constant != 1:
            super().require(condition, status)

    def is_scalar(self, number: Value) -> Value:
        self._in_range.add(number)
        return ~self.is_zero(number) & self.is_less(number, self.order)

    def digest(self) -> Value:
        digest = self.operand(Slot.E)
        self.require(self.is_below_power(digest, self._number_bits), Status.BAD_SCALAR)
        return digest

    def to_residue(self, number: Value) -> Value:
        residue = self.emit("move", Domain.ORDER, number)
        if number in self._in_range:
            return residue
        subtractions = ((1 << self._number_bits) - 1) // self.target.n
        if subtractions > _MOST_SUBTRACTIONS:
            return self._product(self.constant(1, Domain.ORDER), residue)
        for _ in range(subtractions):
            residue = self.emit("order_add_if", Domain.ORDER, self.bit_constant(0), *[residue] * 2)
        return residue

    def divide(self, numerator: Value, denominator: Value) -> Value:
        def body(x: Value, y: Value) -> list[Value]:
            return [modular.quotient(self, x, y, self.target.n)]

        return self.function("divide", body, numerator, denominator)[0]

    def _public_inverse(self, value: Value, modulus: int) -> Value:
        body = partial(modular.half_inverse, self)
        (half,) = self.function("kaliski", body, self._as_integer(value), self.integer(modulus))
        half = self.emit("move", value.domain, half)
        return half + half

    def _as_integer(self, value: Value) -> Value:
        return self.emit("move", Domain.INTEGER, value)

    def divide_public(self, numerators: Iterable[Value], denominator: Value) -> list[Value]:
        inverse = self._public_inverse(denominator, self.target.n)
        return [inverse * numerator for numerator in numerators]


class TinyPrimeTracer(TinyTracer, PrimeTracer):
    def __init__(self, curve: Curve, code: FieldCode, method: str) -> None:
        PrimeTracer.__init__(self, method)
        self.use_code(curve, code)
        self._p = curve.field.modulus
        self._inverts_public = False

    def coefficient(self, name: str) -> Value:
        return self.constant(getattr(self.target, name))

    def base_point(self) -> Affine:
        return self.constant(self.target.gx), self.constant(self.target.gy)

    def modulus(self, domain: Domain) -> Value:
        return self.integer(self._p) if domain is Domain.FIELD else self.order

    def _times_radix(self, value: Value, domain: Domain, power: int) -> Value:
        """Changes the representation: the number held is multiplied by radix^power."""
        if self.code.radix == 1:
            return self.emit("move", domain, value)
        factor = self.integer(pow(self.code.radix, power + 1, self._p))
        return self.emit("field_mul", domain, value, factor)

    def to_field(self, number: Value) -> Value:
        return self._times_radix(number, Domain.FIELD, 1)

    def to_integer(self, value: Value) -> Value:
        if value.domain is Domain.FIELD:
            return self._times_radix(value, Domain.INTEGER, -1)
        return self._as_integer(value)

    def scale(self, value: Value, factor: int) -> Value:
        if factor < 2:
            return value if factor else self.constant(0, value.domain)
        if factor > 2 and value.domain is Domain.FIELD and self.code.reduction == "folding":
            return self.emit("field_scale", Domain.FIELD, value, self.integer(factor))
        half = self.scale(value, factor // 2)
        return half + half + value if factor % 2 else half + half

    def each_bit(
        self, numbers: Sequence[Value], domain: Domain, label: str
    ) -> AbstractContextManager[Sequence[Value]]:
        modulus = self._p if domain is Domain.FIELD else self.target.n
        return self.bits_of(numbers, modulus.bit_length(), label)

    def ladder_loop(self, scalar: Value, step: Callable[[Value], None]) -> Value:
        """Below its leading one, the padded scalar is k - (2^bits - n) modulo n."""
        bits = self.target.n.bit_length()
        gap = self.integer((1 << bits) - self.target.n)
        padded = self.difference_modulo(scalar, gap, self.order)
        (last,) = self.variables("last", [self.bit_constant(1)])
        with self.bits_of([padded], bits, "ladder") as (bit,):
            changed = bit ^ last
            self.update(last, "xor", changed, last)
            step(changed)
        return last

    def invert(self, value: Value) -> Value:
        if not self._inverts_public:
            return super().invert(value)
        return self._times_radix(self._public_inverse(value, self._p), Domain.FIELD, 2)

    def joint_x(self, base_scalar: Value, scalar: Value, point: Affine) -> Value:
        self._inverts_public = True
        x = super().joint_x(base_scalar, scalar, point)
        self._inverts_public = False
        return x


class TinyBinaryTracer(TinyTracer, BinaryCurveTracer):
    def __init__(self, curve: Curve, code: FieldCode) -> None:
        assert isinstance(curve.field, BinaryField)
        BinaryCurveTracer.__init__(self, curve.field)
        self.use_code(curve, code)
        self.use_curve(curve)
        self._spare_bits = self.width - curve.bits
        self._in_loop = False

    def fits(self, operand: Value) -> Value:
        return self.is_below_power(operand, self.field.bits)

    def _aligned(self, value: Value) -> Value:
        """The reduced polynomial, moved to the top of its slot."""
        if not self._spare_bits:
            return value
        return self.emit("field_mul", Domain.INTEGER, value, self.integer(1 << self._spare_bits))

    def is_zero(self, value: Value) -> Value:
        return super().is_zero(self._aligned(value) if value.domain is Domain.FIELD else value)

    def to_integer(self, value: Value) -> Value:
        if value.domain is not Domain.FIELD or not self._spare_bits:
            return self._as_integer(value)
        if self._spare_bits == 1:
            return self.emit("shift_right", Domain.INTEGER, self._aligned(value))
        (number,) = self.variables("aligned", [self._aligned(value)])
        with self.repeat(self._spare_bits, "align"):
            self.update(number, "shift_right", number)
        return number

    def trace(self, value: Value) -> Value:
        field = self.field
        bits = tuple(at for at in range(self.width) if field.trace(field.reduce(1 << at)))
        return self.emit("parity", Domain.BIT, value, detail=bits)

    def square_times(self, value: Value, count: int) -> Value:
        """A square cannot overwrite its operand, so a pass squares twice."""
        if count < 6:
            return self.square_times(value.square(), count - 1) if count else value
        first = 2 - count % 2
        (power,) = self.variables("power", [self.square_times(value, first)])
        with self.repeat((count - first) // 2, "squares"):
            self.update(power, "field_square", power.square())
        return power

    @contextmanager
    def repeat(self, count: int | str, label: str = "") -> Iterator[None]:
        with super().repeat(count, label):
            self._in_loop = True
            yield
            self._in_loop = False

    def load_scalar(self, number: Value) -> None:
        self._scalar = number
        (self._last,) = self.variables("last", [self.bit_constant(0)])

    def next_bit_differs(self) -> Value:
        if not self._in_loop:
            return self._last
        changed = self.emit("bit", Domain.BIT, self._scalar) ^ self._last
        self.update(self._last, "xor", changed, self._last)
        return changed
