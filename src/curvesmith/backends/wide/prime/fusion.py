"""Proves the range of every number, and rewrites sums and products as work for the lane."""

from dataclasses import replace
from fractions import Fraction
from math import gcd
from typing import Any, NamedTuple

from curvesmith.backends.signed import MAX_FACTOR
from curvesmith.backends.wide import fusion
from curvesmith.backends.wide.fusion import Args, Fuser
from curvesmith.backends.wide.machine import LaneWork, Request, Term
from curvesmith.backends.wide.prime.machine import Modular, Part, PrimeMachine, Test
from curvesmith.backends.wide.prime.reduction import Folding
from curvesmith.compiler import ops
from curvesmith.compiler.bounds import Interval, TimesOne, keep_in_range, product
from curvesmith.compiler.ir import Domain, Instruction, Op, Program, Value
from curvesmith.compiler.linear import Linear, fuse_linear
from curvesmith.compiler.simplify import simplify
from curvesmith.errors import CompileError

# Toy sizes have more room, where a sum that grows in a loop would take long to fill it.
_MOST = Fraction(128)
_BALANCED = (Fraction(-1), Fraction(1))


def _keep_in_range(program: Program, machine: PrimeMachine, times_one: TimesOne) -> None:
    """Below the limit, a product by a reduced constant is less than the modulus in size."""
    ratio, reduction = (
        Fraction(1, 1 << machine.bits - machine.capacity),
        machine.multiplier.reduction,
    )

    def rule(step: Instruction, args: list[Interval]) -> Interval:
        match step.op:
            case Modular() if len(args) == 2 and isinstance(reduction, Folding):
                wire = machine.multiplier.outputs["reduced"]
                return Fraction(wire.least, reduction.prime), Fraction(wire.most, reduction.prime)
            case Modular(converts=False):
                # The product is (a*b - q*m)/R, with q at most R/2 in size.
                low, high = product(args[0], args[1])
                return low * ratio - Fraction(1, 2), high * ratio + Fraction(1, 2)
            case Request("divider"):
                least, most = machine.quotient_range
                return Fraction(least), Fraction(most)
            case Modular() | Request():
                return _BALANCED
        raise CompileError(f"the wide engine has no instruction {step.op}")

    keep_in_range(program, rule, min(1 / (2 * ratio), _MOST) - 1, times_one)


def _as_parts(step: Instruction, shares_products: bool) -> list[Instruction]:
    """Montgomery's product takes three passes: T = a*b, q = T/m modulo R, and q*m. The low halves
    of T and q*m are equal, so the result is the difference of their high halves."""
    if not isinstance(step.op, Modular) or step.result is None:
        return [step]
    x, y, *modulus = step.args
    if not modulus:
        return [Instruction(Part("reduced"), step.result, (x, y))]
    low, high, quotient, multiple = (
        Value(f"{step.result.name}.{name}", Domain.INTEGER) for name in ("low", "high", "q", "qm")
    )
    shared = low.name * shares_products
    return [
        Instruction(Part("low", shared), low, (x, y)),
        Instruction(Part("high", shared), high, (x, y)),
        Instruction(Part("low"), quotient, (low, modulus[0])),
        Instruction(Part("high"), multiple, (quotient, modulus[1])),
        Instruction(Linear((1, -1)), step.result, (high, multiple)),
    ]


class _Scaled(NamedTuple):
    value: Value
    factor: int


class _PrimeFuser(Fuser):
    """A sum is added up in the order in which its terms are likely to be there."""

    _machine: PrimeMachine

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._ready: dict[Value, int] = {}

    def _append(self, op: Op, result: Value | None, args: Args) -> None:
        super()._append(op, result, args)
        if result is not None:
            terms = op.terms if isinstance(op, LaneWork) else ()
            due = max((self._machine.due(term.part) for term in terms if term.part), default=0)
            split = sum(terms[0].operand_sizes) if due else 0
            times = [self._ready.get(arg, 0) + due * (i < split) for i, arg in enumerate(args)]
            self._ready[result] = max(times, default=0) + self._machine.row_latency

    def _operand(self, value: Value) -> Args:
        """Either port can choose by a flag."""
        maker = self._current.get(value)
        return maker.args if maker and maker.work == LaneWork((Term("read", (3,)),)) else (value,)

    def _temporary(self, work: tuple[LaneWork, Args]) -> Value:
        value = Value(f"{self._label}.sum{len(self.lowered)}", Domain.INTEGER)
        self._append(work[0], value, work[1])
        return value

    def _lone_product(self, value: Value) -> tuple[Term, Args] | None:
        maker = self._product_maker(value)
        if (
            maker
            and self._is_temporary(value)
            and isinstance(maker.work.terms[0].identity, Instruction)
        ):
            return (maker.work.terms[0], maker.args) if maker.work.terms[0].factor == 1 else None
        return None

    def _pair(self, *pair: _Scaled) -> tuple[LaneWork, Args]:
        """Up to two terms, not both negative. Only the right one may be doubled, or a constant."""

        def rightness(each: _Scaled) -> tuple[bool, bool, bool, int]:
            is_read = self._lone_product(each.value) is None
            is_constant = each.value.constant is not None
            return abs(each.factor) == 2, is_constant, is_read, -self._ready.get(each.value, 0)

        terms: list[Term] = []
        args: Args = ()
        for side, (value, factor) in enumerate(sorted(pair, key=rightness)):
            is_left = side == 0 and abs(factor) == 1
            if is_left and (found := self._lone_product(value)):
                term, operands = found
            else:
                operands = self._operand(
                    self._in_register(value) if side < len(pair) - 1 else value
                )
                term = Term("read", (len(operands),))
            terms.append(replace(term, factor=factor))
            args += operands
        return LaneWork(tuple(terms)), args

    def _gathered(self, terms: list[_Scaled], may_double: bool) -> _Scaled:
        """A sum as a register times 1 or -1, or 2 or -2 if that may be."""
        sign = 1 if any(factor > 0 for _, factor in terms) else -1
        scale = sign * (2 if may_double and all(factor % 2 == 0 for _, factor in terms) else 1)
        inner = [_Scaled(value, factor // scale) for value, factor in terms]
        if len(inner) == 1 and inner[0].factor == 1:
            return _Scaled(inner[0].value, scale)
        return _Scaled(self._temporary(self._sum(inner)), scale)

    def _sum(self, terms: list[_Scaled]) -> tuple[LaneWork, Args]:
        if not terms or (len(terms) == 1 and abs(terms[0].factor) <= 2):
            return self._pair(*terms)
        common = gcd(*(factor for _, factor in terms))
        if common % 2 == 0 or all(factor < 0 for _, factor in terms):
            return self._pair(self._gathered(terms, may_double=True))
        if common > 1 and len(terms) > 1:
            inner = self._gathered([_Scaled(v, factor // common) for v, factor in terms], False)
            return self._sum([_Scaled(inner.value, inner.factor * common)])

        def lateness(index: int) -> tuple[bool, bool, int, int]:
            value, factor = terms[index]
            is_small = abs(factor) <= 2
            return is_small, is_small or factor % 2 == 1, self._ready.get(value, 0), index

        index = max(range(len(terms)), key=lateness)
        value, factor = terms[index]
        last = _Scaled(value, factor if abs(factor) <= 2 else factor // abs(factor))
        self._uses[value] += last.factor != factor
        rest = [*terms[:index], _Scaled(value, factor - last.factor), *terms[index + 1 :]]
        rest = [each for each in rest if each.factor]
        return self._pair(last, self._gathered(rest, may_double=abs(last.factor) == 1))

    def _tested(self, value: Value) -> tuple[LaneWork, Args]:
        """A test does the work that made its register once more, rather than wait for it."""
        maker = self._current.get(value)
        # A test with no terms would be taken for one of the sum before it.
        if maker and maker.work.terms and maker.work.test is None:
            identities = [term.identity for term in maker.work.terms if term.identity]
            if not identities or (
                self._is_temporary(value) and isinstance(identities[0], Instruction)
            ):
                return maker.work, maker.args
        return self._read(value)

    def lower(self, step: Instruction, in_loop: bool) -> None:
        args = step.args
        match step.op:
            case Linear(factors):
                terms = [_Scaled(*each) for each in zip(args, factors, strict=True)]
                work, args = self._sum([each for each in terms if each.factor])
            case Part(name, shared):
                x, y = (args[1], args[0]) if args[0].constant is not None else args
                left, right = self._operand(self._in_register(x)), self._operand(y)
                term = Term("product", (len(left), len(right)), shared or step, part=name)
                work, args = LaneWork((term,)), left + right
            case ops.Toggle():
                x, y = (args[1], args[0]) if args[0].constant is not None else args
                work, args = LaneWork((Term("toggle", (1, 1)),)), (self._in_register(x), y)
            case Test(name):
                work, args = self._tested(args[0])
                work = replace(work, test=name)
            case _:
                return super().lower(step, in_loop)
        return self._append(work, step.result, args)


def fuse(program: Program, machine: PrimeMachine, times_one: TimesOne) -> None:
    simplify(program, fold=False)
    _keep_in_range(program, machine, times_one)
    for block in program.blocks:
        parts = (_as_parts(step, machine.shares_products) for step in block.instructions)
        block.instructions = [part for each in parts for part in each]
    fuse_linear(program, MAX_FACTOR)
    fusion.fuse(program, machine, _PrimeFuser)
