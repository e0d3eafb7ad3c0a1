"""The passes between lowering and assembly: bits into registers, sums, and the modulus."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from curvesmith.backends.montgomery.ops import (
    Choose,
    Convert,
    ForgetModulus,
    LoadModulus,
    Read,
    WordProduct,
)
from curvesmith.compiler import ir, ops
from curvesmith.compiler.ir import BasicBlock, Call, Domain, Instruction, Program, Return, Value
from curvesmith.compiler.linear import Linear


def hold_bits_in_registers(program: Program, unit: Value) -> None:
    """Makes each bit a whole register and a way to `Read` it, so that a negation costs nothing.
    A bit that is written twice, or chosen, is first made the sign of its register."""
    writes = Counter(step.result for step in program.instructions())
    held: dict[Value, tuple[Value, Read]] = {}
    steps: list[Instruction] = []

    def reading(bit: Value) -> tuple[Value, Read]:
        return held.get(bit, (bit, Read()))

    def choose(result: Value, register: Value, read: Read, *arms: Value) -> Value:
        chosen = arms[:: -1 if read.inverted else 1]
        steps.append(Instruction(Choose(read.test), result, (register, *chosen)))
        return result

    def as_sign(register: Value, read: Read) -> Value:
        if read == Read():
            return register
        yes, no, sign = (Value(f"{register.name}.{len(steps)}{n}", Domain.INTEGER) for n in "yns")
        steps.extend([Instruction(Linear((-1,)), yes, (unit,)), Instruction(Linear(()), no, ())])
        return choose(sign, register, read, yes, no)

    bits = {value for value in writes if value is not None and value.domain is Domain.BIT}
    for block in program.blocks:
        steps = []
        for step in block.instructions:
            result, args = step.result, step.args
            if result is not None and isinstance(step.op, Read):
                held[result] = args[0], step.op
            elif result is not None and step.op == ops.Select():
                arms = [as_sign(*reading(arm)) if arm in bits else arm for arm in args[1:]]
                choose(result, *reading(args[0]), *arms)
            elif result in bits:
                register, read = reading(args[0])
                read = replace(read, inverted=read.inverted ^ (step.op == ops.Not()))
                if writes[result] > 1:
                    register, read = as_sign(register, read), Read()
                steps.append(Instruction(ops.Move(), result, (register,)))
                held[result] = result, read
            else:
                steps.append(step)
        block.instructions = steps
        if isinstance(block.exit, ir.Branch):
            block.exit.condition, block.exit.reading = reading(block.exit.condition)
        elif isinstance(block.exit, ir.Repeat) and block.exit.until:
            block.exit.until, block.exit.reading = reading(block.exit.until)
    for bit in bits:
        bit.domain = Domain.INTEGER


def _modulus_of(step: Instruction) -> Domain | None:
    if step.op == ops.Mul():
        return step.args[0].domain
    return step.op.modulus if isinstance(step.op, Convert | WordProduct) else None


def _loaded_after(step: Instruction, before: set[Domain | None]) -> set[Domain | None]:
    if step.op == ForgetModulus():
        return {None}
    return {domain} if (domain := _modulus_of(step)) else before


def load_moduli(program: Program, operands: Callable[[Domain], tuple[Value, ...]]) -> None:
    """Adds a `modulus` instruction before each product that may find another one loaded."""
    resumes = [block.exit for block in program.blocks if isinstance(block.exit, Call)]
    loaded: dict[BasicBlock, set[Domain | None]] = {block: set() for block in program.blocks}
    pending = list(program.entries.values())
    for entry in pending:
        loaded[entry].add(None)
    while pending:
        block = pending.pop()
        after = loaded[block]
        for step in block.instructions:
            after = _loaded_after(step, after)
        following = block.successors()
        if isinstance(block.exit, Call):
            following = (block.exit.routine,)
        elif isinstance(block.exit, Return):
            following = tuple(call.after for call in resumes if call.routine is block.exit.routine)
        for successor in following:
            if not after <= loaded[successor]:
                loaded[successor] |= after
                pending.append(successor)
    for block, possible in loaded.items():
        steps = []
        for step in block.instructions:
            if (domain := _modulus_of(step)) and possible != {domain}:
                steps.append(Instruction(LoadModulus(), None, operands(domain)))
            possible = _loaded_after(step, possible)
            if step.op != ForgetModulus():
                steps.append(step)
        block.instructions = steps
