"""Binary and prime fields on plain integers, and an element type for running formulas."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property


def carryless_product(x: int, y: int) -> int:
    """Multiply two polynomials over GF(2), bit i being the coefficient of t^i."""
    table = [0, x]
    for index in range(2, 16):
        table.append(table[index - 1] ^ x if index & 1 else table[index >> 1] << 1)
    product = 0
    for byte in y.to_bytes((y.bit_length() + 7) // 8, "big"):
        product = (product << 8) ^ (table[byte >> 4] << 4) ^ table[byte & 15]
    return product


def _polynomial_gcd(x: int, y: int) -> int:
    while y:
        shift = x.bit_length() - y.bit_length()
        x, y = (y, x) if shift < 0 else (x ^ (y << shift), y)
    return x


@dataclass(frozen=True)
class BinaryField:
    """GF(2^m) in a polynomial basis. `poly` lists the modulus's exponents, descending."""

    poly: tuple[int, ...]

    @property
    def bits(self) -> int:
        return self.poly[0]

    @property
    def size(self) -> int:
        return 1 << self.poly[0]

    @cached_property
    def modulus(self) -> int:
        return sum(1 << exponent for exponent in self.poly)

    def __call__(self, value: int) -> Element:
        # -x = x here, so the sign of a constant in a formula is of no account.
        return Element(self, self.reduce(abs(value)))

    def reduce(self, x: int) -> int:
        m, lower = self.poly[0], self.poly[1:]
        while high := x >> m:
            x ^= high << m
            for exponent in lower:
                x ^= high << exponent
        return x

    def add(self, x: int, y: int) -> int:
        return x ^ y

    def sub(self, x: int, y: int) -> int:
        return x ^ y

    def neg(self, x: int) -> int:
        return x

    def mul(self, x: int, y: int) -> int:
        return self.reduce(carryless_product(x, y))

    def square(self, x: int) -> int:
        # Reading binary digits in base 4 puts a zero between each two of them.
        return self.reduce(int(f"{x:b}", 4))

    def invert(self, x: int) -> int:
        """Return 1/x by the extended Euclidean algorithm."""
        u, v, g, h = self.reduce(x), self.modulus, 1, 0
        while u > 1:
            shift = u.bit_length() - v.bit_length()
            if shift < 0:
                u, v, g, h, shift = v, u, h, g, -shift
            u ^= v << shift
            g ^= h << shift
        if u == 0:
            raise ZeroDivisionError("this field element has no inverse")
        return g

    def power(self, x: int, exponent: int) -> int:
        if exponent < 0:
            x, exponent = self.invert(x), -exponent
        result = 1
        for bit in f"{exponent:b}":
            result = self.square(result)
            if bit == "1":
                result = self.mul(result, x)
        return result

    def sqrt(self, x: int) -> int:
        for _ in range(self.bits - 1):
            x = self.square(x)
        return x

    @cached_property
    def trace_mask(self) -> int:
        """Bit i is the trace of t^i: the power sums of the modulus's roots (Newton)."""
        m = self.bits
        gaps = [m - exponent for exponent in self.poly[1:]]
        mask = m & 1
        for i in range(1, m):
            bit = i & 1 if i in gaps else 0
            for gap in gaps:
                if gap < i:
                    bit ^= (mask >> (i - gap)) & 1
            mask |= bit << i
        return mask

    def trace(self, x: int) -> int:
        return (x & self.trace_mask).bit_count() & 1

    def solve_quadratic(self, c: int) -> int | None:
        """Return a z with z^2 + z = c (the other is z + 1), or None if there is none."""
        if self.trace(c):
            return None
        if self.bits & 1:
            z = c
            for _ in range(self.bits // 2):
                z = self.square(self.square(z)) ^ c
            return z
        # Even degrees have no half-trace: IEEE 1363 A.4.7, with an element of trace one.
        tau = self.trace_mask & -self.trace_mask
        z, w = 0, c
        for _ in range(self.bits - 1):
            w = self.square(w)
            z = self.square(z) ^ self.mul(w, tau)
            w ^= c
        return z

    def is_irreducible(self) -> bool:
        """Rabin's test of the modulus."""
        t = power = self.reduce(2)
        for degree in range(1, self.bits):
            power = self.square(power)
            if self.bits % degree == 0 and _polynomial_gcd(self.modulus, power ^ t) != 1:
                return False
        return self.square(power) == t


@dataclass(frozen=True)
class PrimeField:
    """GF(p) for an odd prime p."""

    p: int

    @property
    def bits(self) -> int:
        return self.p.bit_length()

    @property
    def size(self) -> int:
        return self.p

    @property
    def modulus(self) -> int:
        return self.p

    def __call__(self, value: int) -> Element:
        return Element(self, value % self.p)

    def add(self, x: int, y: int) -> int:
        return (x + y) % self.p

    def sub(self, x: int, y: int) -> int:
        return (x - y) % self.p

    def neg(self, x: int) -> int:
        return -x % self.p

    def mul(self, x: int, y: int) -> int:
        return x * y % self.p

    def square(self, x: int) -> int:
        return x * x % self.p

    def invert(self, x: int) -> int:
        if x % self.p == 0:
            raise ZeroDivisionError("this field element has no inverse")
        return pow(x, -1, self.p)

    def power(self, x: int, exponent: int) -> int:
        return pow(x, exponent, self.p)

    def sqrt(self, x: int) -> int | None:
        """Return a square root by Tonelli and Shanks's method, or None for a non-square."""
        p = self.p
        x %= p
        if x == 0:
            return 0
        if pow(x, p >> 1, p) != 1:
            return None
        twos = ((p - 1) & (1 - p)).bit_length() - 1
        odd = p >> twos
        non_square = next(z for z in range(2, p) if pow(z, p >> 1, p) == p - 1)
        root, error, fix = pow(x, (odd + 1) // 2, p), pow(x, odd, p), pow(non_square, odd, p)
        for step in reversed(range(twos - 1)):
            if pow(error, 1 << step, p) != 1:
                root, error = root * fix % p, error * fix * fix % p
            fix = fix * fix % p
        return root


Field = BinaryField | PrimeField


class Element:
    """A field element with operators. An int operand is an element too (a bit pattern)."""

    __slots__ = ("field", "value")

    def __init__(self, field: Field, value: int) -> None:
        self.field = field
        self.value = value

    def _value_of(self, other: Element | int) -> int:
        if isinstance(other, int):
            return self.field(other).value
        if other.field is not self.field and other.field != self.field:
            raise ValueError("elements of different fields cannot be combined")
        return other.value

    def __add__(self, other: Element | int) -> Element:
        return Element(self.field, self.field.add(self.value, self._value_of(other)))

    def __sub__(self, other: Element | int) -> Element:
        return Element(self.field, self.field.sub(self.value, self._value_of(other)))

    def __rsub__(self, other: int) -> Element:
        return self.field(other) - self

    def __mul__(self, other: Element | int) -> Element:
        return Element(self.field, self.field.mul(self.value, self._value_of(other)))

    __radd__ = __add__
    __rmul__ = __mul__

    def __truediv__(self, other: Element) -> Element:
        return self * other.inverse()

    def __neg__(self) -> Element:
        return Element(self.field, self.field.neg(self.value))

    def square(self) -> Element:
        return Element(self.field, self.field.square(self.value))

    def inverse(self) -> Element:
        return Element(self.field, self.field.invert(self.value))

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Element):
            return self.value == other.value and self.field == other.field
        if isinstance(other, int):
            return self.value == self.field(other).value
        return NotImplemented

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return f"Element({self.value:#x})"
