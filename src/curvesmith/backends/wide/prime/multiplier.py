"""The circuit of a full-width signed multiplier: two levels of Karatsuba over squares of DSPs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations

from curvesmith.backends.wide.prime.circuit import Gate, Rhythm, Wire, choose, multiply
from curvesmith.backends.wide.prime.reduction import Reduction, special_reduction
from curvesmith.backends.wide.prime.sums import Term, split, total

# The signed factors of one DSP block.
Tile = tuple[int, int]
# With the bits that two levels of differences add, a word just fits a square of 16 blocks.
WORD_LIMIT = 66
SQUARE_BLOCKS = 16

Multiply = Callable[[Wire, Wire], Wire]


def _parts(number: Wire, size: int, count: int) -> list[Wire]:
    low = [number.above(size * index).below(size) for index in range(count - 1)]
    return [*low, number.above(size * (count - 1))]


def _exact(product: Wire, x: Wire, y: Wire) -> Wire:
    """Adding up ranges does not see what cancels."""
    ends = [u * v for u in (x.least, x.most) for v in (y.least, y.most)]
    return product.bits(0, min(ends), max(ends))


def _square(tile: Tile, squares: list[list[Wire]], x: Wire, y: Wire) -> Wire:
    x, y, sizes = x.settled, y.settled, [bits - 1 for bits in tile]
    xs, ys = (
        _parts(n, size, max(1, -(-(n.width - n.is_signed) // size)))
        for n, size in zip((x, y), sizes, strict=True)
    )
    terms = [
        Term(multiply(u, v, "partial"), sizes[0] * i + sizes[1] * j)
        for i, u in enumerate(xs)
        for j, v in enumerate(ys)
    ]
    squares.append([term.wire for term in sorted(terms, key=lambda term: term.shift)])
    return _exact(total(terms, "word_product"), x, y)


def _shared(pairs: list[tuple[Wire, Wire]], unit: Multiply, step: int, name: str) -> list[Wire]:
    """Products on one unit, which takes a pair every `step` cycles."""
    if len(pairs) == 1:
        return [unit(*pairs[0]).settled]
    start = max(wire.cycle - turn * step for turn, pair in enumerate(pairs) for wire in pair)
    timed = [[wire.at(start + turn * step) for wire in pair] for turn, pair in enumerate(pairs)]
    x, y = (choose(side, step, f"{name}_factor") for side in zip(*timed, strict=True))
    stream = unit(x, y).settled
    return [
        _exact(stream, x, y).delayed(turn * step, x.rhythm) for turn, (x, y) in enumerate(pairs)
    ]


def _karatsuba(
    x: Wire, y: Wire, size: int, ways: int, unit: Multiply, units: int, step: int, name: str
) -> list[Term]:
    """With X = 2^`size`, x*y is the sum of x_i*y_i*X^(i+j) over all i and j, and of
    (x_i - x_j)*(y_j - y_i)*X^(i+j) over i < j."""
    xs, ys = _parts(x, size, ways), _parts(y, size, ways)
    crossings = list(combinations(range(ways), 2))

    def difference(left: Wire, right: Wire) -> Wire:
        return total([Term(left), Term(right, sign=-1)], f"{name}_difference").settled

    pairs = list(zip(xs, ys, strict=True))
    pairs += [(difference(xs[i], xs[j]), difference(ys[j], ys[i])) for i, j in crossings]
    products = dict.fromkeys(range(len(pairs)), x)
    for first in range(units):
        results = _shared(pairs[first::units], unit, step, name)
        products |= zip(range(first, len(pairs), units), results, strict=True)
    terms = [Term(products[i], size * (i + j)) for i in range(ways) for j in range(ways)]
    return terms + [Term(products[ways + n], size * (i + j)) for n, (i, j) in enumerate(crossings)]


@dataclass(frozen=True)
class PrimeMultiplier:
    """Multiplies signed numbers of `bits` bits on at most `blocks` DSP blocks: 16, 48 or 144.

    With R = 2^`bits`, a*b is `high`*R + `low` mod R. Given a `prime` of special form, `reduced`
    is a*b/`reduction.radix` modulo that prime. One that `is_cut` has no carry chain longer than a
    word, and registers in each DSP block: its clock is faster, and its latency twice as long.
    """

    bits: int
    blocks: int
    prime: int | None = None
    tile: Tile = (18, 18)
    is_cut: bool = False

    @property
    def _ways(self) -> int:
        return max(2, -(-self.bits // (2 * WORD_LIMIT)))

    @property
    def word(self) -> int:
        return -(-self.bits // (2 * self._ways))

    @property
    def _units(self) -> tuple[int, int]:
        """The multipliers of two words, and the squares in each."""
        squares = self.blocks // SQUARE_BLOCKS
        return max(1, squares // 3), min(squares, 3)

    @property
    def interval(self) -> int:
        """The least number of cycles from one start to the next."""
        outer, inner = self._units
        return -(-self._ways * (self._ways + 1) // (2 * outer)) * (3 // inner)

    @property
    def latency(self) -> int:
        """That of the last output."""
        return max(wire.cycle for wire in self.outputs.values())

    @cached_property
    def operands(self) -> tuple[Wire, Wire]:
        half, rhythm = 1 << self.bits - 1, Rhythm((0,), self.interval, self.word * self.is_cut)
        a, b = (Wire(Gate.INPUT, (), -half, half - 1, rhythm, name=name) for name in "ab")
        return a, b

    @property
    def reduction(self) -> Reduction | None:
        return special_reduction(self.prime, self.bits) if self.prime else None

    @property
    def outputs(self) -> dict[str, Wire]:
        """Each is valid in the `cycle` of its wire, counted from the one that had the operands."""
        return self._circuit[0]

    @property
    def squares(self) -> list[list[Wire]]:
        """The products of each square, by weight. At both levels, that of differences is last."""
        return self._circuit[1]

    @cached_property
    def _circuit(self) -> tuple[dict[str, Wire], list[list[Wire]]]:
        (outer, inner), word = self._units, self.word
        squares: list[list[Wire]] = []
        square = partial(_square, self.tile, squares)

        def two_words(x: Wire, y: Wire) -> Wire:
            terms = _karatsuba(x, y, word, 2, square, inner, 1, "word")
            return _exact(total(terms, "limb_product"), x, y)

        terms = _karatsuba(
            *self.operands, 2 * word, self._ways, two_words, outer, 3 // inner, "limb"
        )
        # The last term of the low half stays whole, so that its top takes the carry with it.
        last = max((each for each in terms if each.shift < self.bits), key=lambda t: t.wire.cycle)
        below, above = split((each for each in terms if each is not last), self.bits)
        low = total([*below, last], "low").settled
        high = total([*above, Term(low.above(self.bits))], "high")
        high = high.bits(0, -(1 << self.bits - 2), 1 << self.bits - 2).settled
        outputs = {"low": low.below(self.bits, is_signed=True), "high": high}
        if self.reduction:
            outputs["reduced"] = self.reduction.circuit(low.below(self.bits), high).settled
        return {name: wire.at(wire.cycle) for name, wire in outputs.items()}, squares
