"""Rewrites field operations as lane instructions, so that most additions, squarings and secret
choices ride on a move that had to happen anyway."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from curvesmith.backends.wide.machine import (
    COPY,
    PLAIN_READ,
    FlagWork,
    LaneWork,
    Machine,
    Product,
    Request,
    Term,
)
from curvesmith.compiler import ops
from curvesmith.compiler.ir import BasicBlock, Domain, Instruction, Op, Program, Value
from curvesmith.compiler.simplify import fold_moves, remove_dead_code
from curvesmith.compiler.verifier import verify

Args = tuple[Value, ...]
_CHOSEN_READ = Term("read", (3,))


class _Made(NamedTuple):
    work: LaneWork
    result: Value
    args: Args
    position: int


class Fuser:
    """Lowers one block. Whatever it absorbs is left in place, for dead-code removal to take."""

    def __init__(
        self, label: str, machine: Machine, uses: Counter[Value], writes: Counter[Value]
    ) -> None:
        self._label, self._machine, self._uses, self._writes = label, machine, uses, writes
        self.lowered: list[Instruction] = []
        # Lane instructions that would give the same result if they ran again here.
        self._current: dict[Value, _Made] = {}

    def _append(self, op: Op, result: Value | None, args: Args) -> None:
        self.lowered.append(Instruction(op, result, args))
        self._current = {
            value: maker
            for value, maker in self._current.items()
            if value is not result and result not in maker.args
        }
        if isinstance(op, LaneWork) and result is not None and result not in args:
            self._current[result] = _Made(op, result, args, len(self.lowered))

    def _is_temporary(self, value: Value) -> bool:
        return self._uses[value] == 1 and self._writes[value] == 1

    def _operand(self, value: Value) -> Args:
        maker = self._current.get(value)
        is_choice = maker is not None and maker.work == LaneWork((_CHOSEN_READ,))
        is_choice &= not self._machine.saves_rows  # A late choice keeps both of its rows live.
        if maker and is_choice and (self._machine.own_ports or self._is_temporary(value)):
            return maker.args
        return (value,)

    def _read(self, value: Value) -> tuple[LaneWork, Args]:
        args = self._operand(value)
        return LaneWork((Term("read", (len(args),)),)), args

    def _absorb(self, value: Value, spare_squarings: int) -> tuple[LaneWork, Args]:
        """The work that makes `value` if it can be extended, or else a read of it."""
        maker = self._current.get(value)
        if maker and self._is_temporary(value) and maker.work.squarings <= spare_squarings:
            return maker.work, maker.args
        return self._read(value)

    def _product_maker(self, value: Value) -> _Made | None:
        maker = self._current.get(value)
        if maker is None or maker.work.squarings or len(maker.work.terms) != 1:
            return None
        return maker if maker.work.terms[0].kind == "product" else None

    def _add(self, x: Value, y: Value, in_loop: bool) -> tuple[LaneWork, Args]:
        makers = [maker for value in (x, y) if (maker := self._product_maker(value))]
        makers.sort(key=lambda maker: maker.position)
        machine = self._machine
        if len(makers) == 2 and in_loop and machine.own_ports and machine.multipliers > 1:
            first, second = makers
            are_neighbours = second.position == first.position + 1
            # A product that is also needed alone takes a lane of its own.
            fits = machine.lanes > 2 or (self._is_temporary(x) and self._is_temporary(y))
            if are_neighbours and fits and first.result not in second.args:
                return LaneWork(first.work.terms + second.work.terms), first.args + second.args
        for maker in reversed(makers):
            if self._is_temporary(maker.result):
                other, args = self._read(y if maker.result is x else x)
                return LaneWork(maker.work.terms + other.terms), maker.args + args
        x, y = _constant_last(x, y)
        (left, left_args), (right, right_args) = self._read(x), self._read(y)
        return LaneWork(left.terms + right.terms), left_args + right_args

    def _square_times(self, result: Value, value: Value, count: int) -> None:
        chain, multi = self._machine.squarers, self._machine.multi_squarer
        repeats, rest = divmod(count, multi + chain)
        sizes = []
        while rest:
            sizes.append(rest if rest >= multi > 0 else min(rest, chain))
            rest -= sizes[-1]
        runs = [(size, 1) for size in sizes] + [(multi + chain, repeats)] * (repeats > 0)
        if not sizes and repeats > 1:  # A repeated step must work in place.
            runs = [(multi + chain, 1), (multi + chain, repeats - 1)]
        for size, times in runs:
            if size > chain:
                work = LaneWork((Term("multi_square", (1,)),), size - multi, times)
            else:
                work = LaneWork((PLAIN_READ,), size, times)
            self._append(work, result, (value,))
            value = result

    def _in_register(self, value: Value) -> Value:
        if value.constant is None:
            return value
        copy = Value(f"{self._label}.constant{len(self.lowered)}", value.domain)
        self._append(COPY, copy, (value,))
        return copy

    def _negate(self, result: Value, bit: Value) -> None:
        maker = next((step for step in self.lowered if step.result is bit), None)
        if maker and self._is_temporary(bit) and self._writes[result] == 1:
            assert isinstance(maker.op, LaneWork | FlagWork | Request)
            maker.result, maker.op = result, replace(maker.op, negated=not maker.op.negated)
        else:
            self._append(FlagWork("copy", negated=True), result, (bit,))

    def lower(self, step: Instruction, in_loop: bool) -> None:
        op, result, args = step.op, step.result, step.args
        if result is None or isinstance(op, Request):
            return self._append(op, result, args)
        match op:
            case ops.Not():
                return self._negate(result, args[0])
            case ops.And() | ops.Or() | ops.Xor():
                op = FlagWork(str(op).lower())
            case ops.Move() if result.domain is Domain.BIT:
                op = FlagWork("copy")
            case ops.Select():
                op, args = LaneWork((_CHOSEN_READ,)), (args[0], *map(self._in_register, args[1:]))
            case ops.Add():
                op, args = self._add(args[0], args[1], in_loop)
            case Product(units):
                left, right = map(self._operand, _constant_last(*args))
                op = LaneWork((Term("product", (len(left), len(right)), step, units),))
                args = left + right
            case ops.Square(1):
                work, args = self._absorb(args[0], self._machine.squarers - 1)
                op = replace(work, squarings=work.squarings + 1)
            case ops.Square(times):
                return self._square_times(result, args[0], times)
            case ops.IsZero() | ops.Trace():
                work, args = self._absorb(args[0], 0)
                op = replace(work, test="zero" if op == ops.IsZero() else "trace")
        return self._append(op, result, args)


def _constant_last(x: Value, y: Value) -> tuple[Value, Value]:
    """Constants enter by second ports only, so that first ports need no logic for them."""
    return (y, x) if x.constant is not None else (x, y)


def is_loop(block: BasicBlock) -> bool:
    return block in block.successors()


def fuse(program: Program, machine: Machine, kind: type[Fuser] = Fuser) -> None:
    """Leaves only `LaneWork`, `FlagWork` and `Request`."""
    uses = Counter(arg for step in program.instructions() for arg in step.args)
    uses.update(value for block in program.blocks for value in block.exit_reads())
    writes = Counter(step.result for step in program.instructions() if step.result is not None)
    for block in program.blocks:
        fuser = kind(block.label, machine, uses, writes)
        for step in block.instructions:
            fuser.lower(step, is_loop(block))
        block.instructions = fuser.lowered
    remove_dead_code(program)
    fold_moves(program)
    for step in program.instructions():
        if step.op == ops.Move():
            step.op = COPY
    verify(program, as_words=True)
