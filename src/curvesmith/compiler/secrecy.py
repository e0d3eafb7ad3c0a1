"""Follows secrets through a program, and refuses a branch on one."""

from curvesmith.compiler.ir import BasicBlock, Branch, Call, Program, Return, Value
from curvesmith.errors import CompileError

# A value, or the name of a unit's internal state.
Holder = Value | str


def _after(block: BasicBlock, before: set[Holder]) -> set[Holder]:
    secret = set(before)
    for step in block.instructions:
        tainted = step.op != "declassify" and (
            step.state in secret or any(arg.secret or arg in secret for arg in step.args)
        )
        if tainted and step.state is not None:
            secret.add(step.state)
        if step.result is not None:
            (secret.add if tainted else secret.discard)(step.result)
    return secret


def check_branches(program: Program) -> None:
    """Raises `CompileError` if a secret that was not declassified can reach a branch.

    Each command is followed on its own, so a routine may see secrets in one and not in another.
    """
    for entry in dict.fromkeys(program.entries.values()):
        before: dict[tuple[BasicBlock, tuple[BasicBlock, ...]], set[Holder]] = {(entry, ()): set()}
        pending = list(before)
        while pending:
            block, stack = pending.pop()
            secret = _after(block, before[block, stack])
            following = [(successor, stack) for successor in block.successors()]
            match block.exit:
                case Branch(condition) if condition.secret or condition in secret:
                    raise CompileError(f"{block.label} branches on the secret {condition.name}")
                case Call(routine, after):
                    following = [(routine, (*stack, after))]
                case Return():
                    following = [(stack[-1], stack[:-1])]
            for place in following:
                if place not in before or not secret <= before[place]:
                    before[place] = before.get(place, set()) | secret
                    pending.append(place)
