"""Runs a program on numbers. Every back end must give the same statuses and results."""

from collections.abc import Mapping
from random import Random
from typing import Any

from curvesmith.arith.curves import AnyCurve, Curve
from curvesmith.compiler import ir, ops
from curvesmith.compiler.environment import Environment, number_bits, parameters
from curvesmith.compiler.ir import BasicBlock, Domain, Instruction, Program, Value
from curvesmith.compiler.tables import CombTable
from curvesmith.compiler.units import Columns, Unit
from curvesmith.errors import CompileError
from curvesmith.interface.commands import Operation, Status


class UndefinedError(CompileError):
    """A branch or a result depends on an operation whose precondition was broken."""


class Interpreter:
    """Kept storage lasts from one `run` to the next. Integers have `bits` bits: by default those
    of a coordinate or scalar, which every machine holds. `random` gives the randomness."""

    def __init__(self, program: Program, curve: AnyCurve, bits: int = 0) -> None:
        self._program, self._env = program, Environment(curve, bits or number_bits(curve))
        self._values: dict[Value, int | None] = {}
        self.random = Random(0)
        self.forget()

    def forget(self) -> None:
        """Leaves nothing kept but the curve, as after a reset."""
        named = parameters(self._env.curve) if isinstance(self._env.curve, Curve) else {}
        self._kept: dict[str, int | None] = {name: number for name, (_, number) in named.items()}
        self._env.units.clear()

    def state_of(self, unit: Unit) -> Any:
        return self._env.units[type(unit).__name__]

    def _read(self, value: Value) -> int | None:
        if value.constant is not None:
            return self._env.reduced(value.constant, value.domain)
        return self._kept.get(value.name) if value.kept else self._values.get(value)

    def _fitting(self, number: int | None) -> int | None:
        return None if number is None or number >> self._env.bits else int(number)

    def _needed(self, value: Value, block: BasicBlock) -> int:
        if (number := self._read(value)) is None:
            raise UndefinedError(f"{block.label} depends on {value.name}, which has no meaning")
        return number

    def _execute(self, step: Instruction) -> None:
        op, env, result = step.op, self._env, step.result
        args = [self._read(arg) for arg in step.args]
        if not isinstance(op, ops.RangeTest) and op.state != Columns.__name__:
            args = list(map(self._fitting, args))
        number = None
        if op.is_lenient or None not in args:
            ring = env.ring(step.args[0].domain if args else Domain.BIT)
            number = self._fitting(op.meaning(env, ring, *args))
        if number is None and op == ops.Invert(public=True):
            raise UndefinedError(f"{step} has no meaning, and might never end")
        if result is None:
            return
        if isinstance(op, ops.Draw) and number is not None:
            is_bit = result.domain is Domain.BIT
            number = number & 1 if is_bit else env.reduced(number, result.domain)
        if result.kept:
            self._kept[result.name] = number
        else:
            self._values[result] = number

    def run(
        self, operation: Operation, operands: Mapping[int, int]
    ) -> tuple[Status, tuple[int, ...]]:
        program, passes = self._program, self._env.passes
        self._values = {v: operands.get(v.slot or 0, 0) for v in program.operands}
        self._values |= {v: operands.get(slot, 0) for slot, v in program.copies.items()}
        self._values |= {v: self.random.getrandbits(self._env.bits) for v in program.randomness}
        block, returns = program.entries[operation], []
        while True:
            for step in block.instructions:
                self._execute(step)
            match block.exit:
                case ir.Jump(target):
                    block = target
                case ir.Branch(condition, then, otherwise):
                    block = then if self._needed(condition, block) else otherwise
                case ir.Loop(count, block):
                    passes.append(self._env.count(count) - 1)
                case ir.Repeat(loop, after):
                    left = passes.pop()
                    passes += [left - 1] if left else []
                    block = loop.body if left else after
                case ir.Call(block, after):
                    returns.append(after)
                case ir.Return():
                    block = returns.pop()
                case ir.Finish(status, results):
                    return status, tuple(self._needed(value, block) for value in results)


def table_rows(program: Program, curve: Curve, table: CombTable) -> tuple[int, ...]:
    """The two elements of each entry in turn, if the program builds them on loading a curve."""
    if Operation.LOAD_CURVE not in program.entries:
        return ()
    interpreter = Interpreter(program, curve)
    interpreter.run(Operation.LOAD_CURVE, {})
    built = vars(interpreter.state_of(table))
    return tuple(built[f"{name}{entry}"] for entry in range(table.entries) for name in "xy")
