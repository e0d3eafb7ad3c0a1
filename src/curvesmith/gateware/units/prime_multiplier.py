"""The pipelined multiplier of the prime-field wide engine, built from its circuit."""

from collections import Counter

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed, unsigned

from curvesmith.backends.wide.prime.circuit import Gate, Rhythm, Wire
from curvesmith.backends.wide.prime.multiplier import PrimeMultiplier, Tile
from curvesmith.gateware.block import Block, In, Out, comment


def _fitted(value: Value, start: int, width: int) -> Value:
    """Bits of a number, which goes on for ever above its sign."""
    bits = value[min(start, len(value)) : min(start + width, len(value))]
    fill = value[-1] if value.shape().signed else Const(0, 1)
    return Cat(bits, fill.replicate(width - len(bits))) if len(bits) < width else bits


def _sum(wire: Wire, x: Value, y: Value) -> Value:
    """The bits of the first source that lie below the second pass by the adder."""
    gap = wire.shift
    if wire.gate is Gate.JOIN:
        return Cat(_fitted(x, 0, gap), _fitted(y, 0, wire.width - gap))
    left, right = _fitted(x, gap, wire.width - gap), _fitted(y, 0, wire.width - gap)
    return Cat(_fitted(x, 0, gap), left + right if wire.gate is Gate.ADD else left - right)


def _piece(wire: Wire, x: Value, y: Value, carry: Value | None = None) -> Value:
    """A carry enters below the lowest bit, so that it needs no adder of its own."""
    left, right = _fitted(x, 0, wire.shift), _fitted(y, 0, wire.shift)
    if carry is None:
        return left + right if wire.gate is Gate.ADD_PIECE else left - right
    if wire.gate is Gate.ADD_PIECE:
        return (Cat(1, left) + Cat(carry, right))[1:]
    return (Cat(0, left) - Cat(carry, right))[1:]


class DspProduct(Block):
    """`product` is that of the signed `a` and `b` of two cycles ago. It is one DSP block, with that
    block's own input and output registers. flows/ has it as a vendor's primitive, for a tool that
    leaves those registers out."""

    def __init__(self, tile: Tile) -> None:
        self.a, self.b, self.product = In(tile[0]), In(tile[1]), Out(sum(tile))
        super().__init__("dsp{}x{}".format(*tile))

    def build(self) -> Module:
        m = Module()
        held_a = Signal(len(self.a), reset_less=True)
        held_b = Signal(len(self.b), reset_less=True)
        held_product = Signal(len(self.product), reset_less=True)
        m.d.sync += [held_a.eq(self.a), held_b.eq(self.b)]
        m.d.sync += held_product.eq(held_a.as_signed() * held_b.as_signed())
        m.d.comb += self.product.eq(held_product)
        return m


# What each step of the multiplier makes, by the name that its wires have.
_STEPS = {
    "limb_difference": "Differences of the limbs of a and of b, for Karatsuba's outer level.",
    "limb_factor": "The pairs of limbs take turns on one multiplier of limbs.",
    "word_difference": "Differences of the two words of a limb, for Karatsuba's inner level.",
    "word_factor": "The pairs of words take turns on one square of DSP blocks.",
    "partial": "The products of a square: one DSP block for each piece of one word and the other.",
    "word_product": "Their sum, which is the product of two words.",
    "limb_product": "The product of two limbs, from three products of words.",
    "low": "The low half of a*b, from the products of limbs.",
    "high": "The high half of a*b.",
    "excess": "What lies above the prime's length.",
    "folded": "That excess, folded back in by the signed digits of the prime.",
    "quotient": "Montgomery's quotient q, by the signed digits of 1/p.",
    "reduced": "(a*b - q*p)/R, by the signed digits of p.",
}


class PipelinedMultiplier(Block):
    """Multiplies signed numbers by two levels of Karatsuba's method. It reads `a` and `b` only in
    the cycle of `start`. A register that is called `_atN` has its number N cycles after that, and
    `startedN` says that a product is that far on. One product of zeros wipes every register."""

    def __init__(self, plan: PrimeMultiplier, due: int | None = None) -> None:
        """With `due`, every output is held back to that cycle."""
        self._plan, self._due = plan, due
        self.a, self.b, self.start = In(plan.bits), In(plan.bits), In()
        super().__init__("pipelined_multiplier", {name: Out(plan.bits) for name in plan.outputs})

    def _started(self, m: Module, cycles: int) -> Value:
        """Whether a product started that many cycles ago."""
        while len(self._history) <= cycles:
            self._history.append(Signal(name=f"started{len(self._history)}"))
            m.d.sync += self._history[-1].eq(self._history[-2])
        return self._history[cycles]

    def _passes(self, m: Module, rhythm: Rhythm, cycle: int) -> Value:
        """Whether hardware of that rhythm has a number in that cycle of its own."""
        ages = tuple(sorted(cycle + beat for beat in rhythm.beats))
        if len(ages) == 1:
            return self._started(m, ages[0])
        if ages not in self._enables:
            self._enables[ages] = enable = Signal(name=f"busy{ages[0]}_to_{ages[-1]}")
            if ages[0] == 0:
                m.d.comb += enable.eq(Cat(self._started(m, age) for age in ages).any())
            else:
                m.d.sync += enable.eq(Cat(self._started(m, age - 1) for age in ages).any())
        return self._enables[ages]

    def _value(self, m: Module, wire: Wire, sources: list[Value]) -> Value:
        shape = (signed if wire.is_signed else unsigned)(wire.width)
        match wire.gate:
            case Gate.INPUT:
                return getattr(self, wire.name).as_signed()
            case Gate.CONSTANT:
                return Const(wire.least, shape)
            case Gate.BITS | Gate.JOIN:
                is_join = wire.gate is Gate.JOIN
                bits = (
                    _sum(wire, *sources) if is_join else _fitted(sources[0], wire.shift, wire.width)
                )
                return bits.as_signed() if wire.is_signed else bits
        is_register = wire.gate is Gate.REGISTER
        name = f"{wire.name}_at{wire.cycle}" if is_register else wire.name
        self._names[name] += 1
        signal = Signal(shape, name=f"{name}_{self._names[name] - 1}", reset_less=is_register)
        match wire.gate:
            case Gate.REGISTER if wire.rhythm.cut and wire.rhythm.life == 1:
                m.d.sync += signal.eq(sources[0])
            case Gate.REGISTER:
                enable = self._passes(m, wire.rhythm, wire.cycle - 1)
                with m.If(enable):
                    m.d.sync += signal.eq(sources[0])
            case Gate.DSP:
                m.submodules[signal.name] = dsp = DspProduct(self._plan.tile)
                self._dsp_names[wire] = signal.name
                m.d.comb += [dsp.a.eq(sources[0]), dsp.b.eq(sources[1]), signal.eq(dsp.product)]
            case Gate.ADD_PIECE | Gate.SUBTRACT_PIECE:
                m.d.comb += signal.eq(_piece(wire, *sources))
            case Gate.MULTIPLY:
                m.d.comb += signal.eq(sources[0] * sources[1])
            case Gate.CHOOSE:
                chosen = _fitted(sources[0], 0, wire.width)
                for turn, source in enumerate(sources[1:], 1):
                    is_due = self._passes(m, wire.sources[0].rhythm, wire.cycle + turn * wire.shift)
                    chosen = Mux(is_due, _fitted(source, 0, wire.width), chosen)
                m.d.comb += signal.eq(chosen)
            case _:
                m.d.comb += signal.eq(_sum(wire, *sources))
        return signal

    def build(self) -> Module:
        m = Module()
        self._history: list[Value] = [self.start]
        self._enables: dict[tuple[int, ...], Value] = {}
        self._names: Counter[str] = Counter()
        self._dsp_names: dict[Wire, str] = {}
        values: dict[Wire, Value] = {}
        outputs = {name: x.at(self._due or x.cycle) for name, x in self._plan.outputs.items()}
        wires = dict.fromkeys(wire for output in outputs.values() for wire in output.ancestry())

        def value(wire: Wire) -> Value:
            if wire not in values:
                values[wire] = self._value(m, wire, list(map(value, wire.sources)))
            return values[wire]

        for step, text in _STEPS.items():
            if found := [wire for wire in wires if wire.name == step]:
                comment(text)
                for wire in found:
                    value(wire)
        m.d.comb += [getattr(self, name).eq(value(output)) for name, output in outputs.items()]
        if names := self._dsp_names:
            self.squares = [[names[wire] for wire in square] for square in self._plan.squares]
        return m
