"""Records a program while Python runs it on traced values."""

import sys
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from curvesmith.arith.curves import AnyCurve, Curve
from curvesmith.compiler import ir, ops
from curvesmith.compiler.ir import BasicBlock, Count, Domain, Instruction, Op, Program, Value
from curvesmith.compiler.lowering import Lowering
from curvesmith.compiler.traced import Traced, folded
from curvesmith.compiler.units import Act, Unit
from curvesmith.compiler.verifier import check_secrecy, verify
from curvesmith.errors import CompileError
from curvesmith.interface.commands import PLUGIN_CODES, RESULT_SLOTS, Operation, Slot, Status

SECRET_SLOTS = (Slot.K, Slot.D)


def _users_line() -> str:
    for frame, line in traceback.walk_stack(sys._getframe()):
        module = frame.f_globals.get("__name__", "")
        if module.partition(".")[0] != "contextlib" and not module.startswith(
            "curvesmith.compiler"
        ):
            return f"{Path(frame.f_code.co_filename).name}:{line}"
    return ""


class Tracer:
    """Builds a `Program`. Each operation is checked against its domains, and then goes to the
    `lowering` of a back end. With none it stays as it is, for the verifier and the interpreter."""

    def __init__(
        self, curve: AnyCurve, defences: Iterable[str] = (), lowering: Lowering | None = None
    ) -> None:
        self.curve, self.defences = curve, frozenset(defences)
        # Those of the curves that the core takes.
        self.shapes = {curve.shape} if isinstance(curve, Curve) else set[str]()
        self.lowering = lowering or Lowering()
        self.lowering.t = self
        # What this stretch of program does, for a machine that gives each task units of its own.
        self.work: str | None = None
        # What `load_curve` must do once it has accepted a curve, such as building a table.
        self.on_load: list[Callable[[], None]] = []
        self.block = BasicBlock("unreachable")
        self._program = Program([], {})
        self._routines: dict[str, BasicBlock] = {}
        self._functions: dict[str, tuple[list[Traced], list[Traced]]] = {}
        self._refusals: dict[Status, BasicBlock] = {}
        self._shared: dict[tuple[Any, ...], Traced] = {}
        self._names: Counter[str] = Counter()
        self._scope = "start"

    # Values

    def unique(self, name: str) -> str:
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name}.{self._names[name]}"

    def _once(self, name: str, domain: Domain, **kind: Any) -> Traced:
        new = Traced(self, Value(name, domain, **kind))
        return self._shared.setdefault((name, domain, new.constant), new)

    def constant(self, number: int, domain: Domain = Domain.FIELD) -> Traced:
        number = self.lowering.reduced(number, domain)
        if (domain is Domain.INTEGER and number < 0) or (domain is Domain.BIT and number >> 1):
            raise CompileError(f"{number} is no {domain.name.lower()}")
        return self._once(f"{number:#x}"[:10], domain, constant=number)

    def integer(self, number: int) -> Traced:
        return self.constant(number, Domain.INTEGER)

    def bit(self, bit: int) -> Traced:
        return self.constant(bit, Domain.BIT)

    def parameter(self, name: str) -> Traced:
        """A constant of the curve, by its name in `environment.parameters`."""
        return self.lowering.parameter(name)

    def operand(self, slot: Slot) -> Traced:
        """An operand register as the host wrote it."""
        found = self._once(slot.name, Domain.INTEGER, slot=slot, secret=slot in SECRET_SLOTS)
        if found.value not in self._program.operands:
            self._program.operands.append(found.value)
        return found

    @property
    def operands(self) -> list[Value]:
        return self._program.operands

    def _spare(self, name: str) -> Traced:
        taken = len(self._program.randomness) + len(self._program.copies)
        if (name, Domain.INTEGER, None) in self._shared:
            return self._once(name, Domain.INTEGER)
        if taken == len(self.lowering.spare_slots):
            raise CompileError(f"randomness and copies need more than {taken} slots")
        return self._once(name, Domain.INTEGER, slot=self.lowering.spare_slots[taken], secret=True)

    def randomness(self, purpose: str) -> Traced:
        """A slot of random bits for `Draw`, `Blind` or a walk's mask. It is fresh in each
        command, and there is one for each purpose."""
        found = self._spare(f"random_{purpose}")
        if found.value not in self._program.randomness:
            self._program.randomness.append(found.value)
        return found

    def random(self, purpose: str, domain: Domain = Domain.FIELD) -> Traced:
        return self.emit(ops.Draw(), self.randomness(purpose), domain=domain)

    def copy_of(self, slot: Slot) -> Traced:
        """A second register that took the same words from the host."""
        found = self._spare(f"{slot.name}_copy")
        self._program.copies[slot] = found.value
        return found

    def results(self, count: int) -> list[Traced]:
        slots = RESULT_SLOTS[:count]
        return [self._once(slot.name, Domain.INTEGER, slot=slot, variable=True) for slot in slots]

    def kept(self, name: str, domain: Domain, slot: int | None = None, **kind: bool) -> Traced:
        """A register that outlives the command. One with a `slot` is the host's to write, and any
        other the program's. It is a secret if declared `secret`, or if a command puts one there."""
        if domain is Domain.BIT:
            raise CompileError(f"{name} is a bit, and no machine keeps those")
        return self._once(name, domain, slot=slot, kept=True, **{"variable": slot is None} | kind)

    def variable(self, name: str, domain: Domain = Domain.FIELD) -> Traced:
        """A value that `assign` may write any number of times."""
        return Traced(self, Value(self.unique(name), domain, variable=True))

    def variables(self, names: str, initial: Sequence[Traced]) -> tuple[Traced, ...]:
        """One name serves for any number of them."""
        listed = names.split() if " " in names else [names] * len(initial)
        created = tuple(self.variable(n, v.domain) for n, v in zip(listed, initial, strict=True))
        self.assign(created, initial)
        return created

    # Instructions

    def append(self, op: Op, result: Domain | Traced | None, *args: Traced) -> Traced:
        """Adds an instruction as it is: for back ends. `result` is a register or a new one's
        domain."""
        values = tuple(self.lowering.readable(arg).value for arg in args)
        if isinstance(result, Domain):
            self._names["t"] += 1
            result = Traced(self, Value(f"t{self._names['t']}", result))
        written = None if result is None else result.value
        self.block.instructions.append(Instruction(op, written, values))
        return self.bit(0) if result is None else result

    def emit(self, op: Op, *args: Traced, domain: Domain | None = None) -> Traced:
        """`domain` is that of the result, where the arguments leave it open."""
        wanted = ir.signature([arg.value for arg in args], domain)
        found = next((each for each in op.signatures() if each.startswith(wanted)), None)
        if found is None:
            given = " and ".join(arg.domain.name.lower() for arg in args)
            raise CompileError(f"{op} takes {' or '.join(op.signatures())}, and not {given}")
        result = folded(op, *args)
        if result is None:
            result = self.lowering.lower(op, found, *args)
        return self.snapshot(result) if any(result.value is arg.value for arg in args) else result

    def snapshot(self, value: Traced) -> Traced:
        """The value as it is now, whatever is assigned later."""
        return self.append(ops.Move(), value.domain, value) if value.value.variable else value

    def assign(self, targets: Sequence[Traced], sources: Sequence[Traced]) -> None:
        """Writes all targets at once, so a source may also be a target."""
        for target, source in zip(targets, sources, strict=True):
            if not target.value.variable:
                raise CompileError(f"{target.value.name} is no variable, so it cannot be assigned")
            if target.domain is not source.domain:
                kinds = f"{target.domain.name} and {source.domain.name}".lower()
                raise CompileError(f"assigning to {target.value.name} mixes {kinds}")
        moves = [(t, s) for t, s in zip(targets, sources, strict=True) if t.value is not s.value]
        written = {target.value for target, _ in moves}
        saved = {s.value: self.snapshot(s) for _, s in moves if s.value in written}
        for target, source in moves:
            self.append(ops.Move(), target, saved.get(source.value, source))

    def ask(self, unit: Unit, action: str, *args: Traced) -> Traced:
        return self.emit(Act(unit, action), *args)

    def select(self, bit: Traced, if_set: Traced, if_clear: Traced) -> Traced:
        return self.emit(ops.Select(), bit, if_set, if_clear)

    def is_zero(self, value: Traced) -> Traced:
        return self.emit(ops.IsZero(), value)

    def is_less(self, left: Traced, right: Traced) -> Traced:
        return self.emit(ops.Less(), left, right)

    def to_field(self, number: Traced) -> Traced:
        return self.emit(ops.ToField(), number)

    def to_residue(self, number: Traced, is_reduced: bool = False) -> Traced:
        return self.emit(ops.ToResidue(is_reduced), number)

    def to_integer(self, value: Traced) -> Traced:
        return self.emit(ops.ToInteger(), value)

    def classify(self, value: Traced) -> Traced:
        """Marks as secret an operand whose slot is public in other commands."""
        secret = Traced(self, Value(self.unique("secret"), value.domain, secret=True))
        return self.append(ops.Move(), secret, value)

    def declassify(self, value: Traced) -> Traced:
        """Makes public a value that the host learns anyway, such as a verdict."""
        return self.append(ops.Declassify(), value.domain, value)

    # Control flow

    def _new_block(self, label: str = "") -> BasicBlock:
        return BasicBlock(self.unique(label or self._scope))

    def _enter(self, block: BasicBlock) -> None:
        self._program.blocks.append(block)
        self.block = block

    def _leave(self, exit: ir.Exit, following: BasicBlock) -> None:
        if isinstance(exit, ir.Branch):
            exit.origin = _users_line()
        self.block.exit = exit
        self._enter(following)

    def _condition(self, bit: Traced) -> Value:
        if bit.domain is not Domain.BIT:
            raise CompileError(f"a branch needs a bit, and {bit.value.name} is none")
        return (bit if bit.constant is None else self.append(ops.Move(), Domain.BIT, bit)).value

    def command(self, *operations: Operation) -> None:
        """Starts the program of one or more commands. `finish` ends it."""
        # A plug-in's name could be a label of a back end's own.
        self._scope = "plugin." * (operations[0] in PLUGIN_CODES) + operations[0].name.lower()
        self._enter(self._new_block())
        self._program.entries |= dict.fromkeys(operations, self.block)
        self.lowering.start_command(operations[0])

    def finish(self, *results: Traced, status: Status = Status.OK) -> None:
        registers = self.results(len(results))
        self.assign(registers, results)
        self._leave(ir.Finish(status, tuple(each.value for each in registers)), self._new_block())

    def require(self, condition: Traced, status: Status) -> None:
        """Ends the command with `status` unless the bit is set."""
        if condition.domain is Domain.BIT and condition.constant == 1:
            return
        refusal = BasicBlock(status.name.lower(), exit=ir.Finish(status))
        refusal, passed = self._refusals.setdefault(status, refusal), self._new_block()
        self._leave(ir.Branch(self._condition(condition), passed, refusal, is_check=True), passed)

    @contextmanager
    def when(
        self, condition: Traced, times: str | None = None, on_own_curve: bool | None = None
    ) -> Iterator[Callable[[], None]]:
        """Runs the body if the bit is set. Calling what it yields starts the other arm."""
        then, after = self._new_block(), self._new_block()
        branch = ir.Branch(
            self._condition(condition), then, after, times=times, on_own_curve=on_own_curve
        )
        self._leave(branch, then)

        def otherwise() -> None:
            branch.otherwise = self._new_block()
            self._leave(ir.Jump(after), branch.otherwise)

        yield otherwise
        self._leave(ir.Jump(after), after)

    def repeat(self, count: Count, label: str = "") -> AbstractContextManager[object]:
        """Runs the body `count` times, at least once."""
        return self.each_bit([], count, label)

    def each_bit(
        self, numbers: Sequence[Traced], count: Count, label: str = ""
    ) -> AbstractContextManager[Sequence[Traced]]:
        """A loop over the `count` low bits of each number, from the top. It yields one of each."""
        if isinstance(count, int) and count < 1:
            raise CompileError(f"a loop cannot run {count} times")
        return self.lowering.each_bit([self.snapshot(each) for each in numbers], count, label)

    @contextmanager
    def loop(
        self, count: Count, label: str, until: Callable[[], Traced] | None = None
    ) -> Iterator[None]:
        """Adds a loop as it is: for back ends. `until` ends each pass, and tells the last."""
        loop = ir.Loop(count, self._new_block(label))
        self._leave(loop, loop.body)
        yield
        is_last, after = until().value if until else None, self._new_block()
        self._leave(ir.Repeat(loop, after, is_last), after)

    def do_while(
        self, body: Callable[[], Traced], label: str = "", most_passes: int | None = None
    ) -> None:
        """Runs `body` again for as long as it returns a set bit. A machine that works out its own
        longest time needs the `most_passes` in one command."""
        start = self._new_block(label)
        self._leave(ir.Jump(start), start)
        again, after = self._condition(body()), self._new_block()
        self._leave(ir.Branch(again, start, after, most_passes=most_passes), after)

    def call(self, name: str, body: Callable[[], None]) -> None:
        """Calls a subroutine, traced at its first call. It passes data through variables."""
        if name not in self._routines:
            caller, scope = self.block, self._scope
            self._scope = name
            self._enter(self._new_block())
            self._routines[name] = self.block
            body()
            self.block.exit = ir.Return(self._routines[name])
            self.block, self._scope = caller, scope
        after = self._new_block()
        self._leave(ir.Call(self._routines[name], after), after)

    def function(
        self, name: str, body: Callable[..., Sequence[Traced]], *args: Traced
    ) -> tuple[Traced, ...]:
        """Calls `body(*args)` as a subroutine, and returns copies of its results."""
        fresh = [Traced(self, Value(f"{name}.in{i}", arg.domain)) for i, arg in enumerate(args)]
        parameters, results = self._functions.setdefault(name, (fresh, []))
        if [each.domain for each in parameters] != [each.domain for each in args]:
            raise CompileError(f"{name} was first called with other domains")
        for parameter, arg in zip(parameters, args, strict=True):
            self.append(ops.Move(), parameter, arg)

        def trace() -> None:
            for i, result in enumerate(body(*parameters)):
                results.extend(self.variables(f"{name}.out{i}", [result]))

        self.call(name, trace)
        return tuple(map(self.snapshot, results))

    def program(self) -> Program:
        """The blocks that a command can reach, verified."""
        self.lowering.add_commands()
        program = self._program
        reached = ir.reachable(*program.entries.values())
        program.blocks = [b for b in (*program.blocks, *self._refusals.values()) if b in reached]
        verify(program, as_words=type(self.lowering) is not Lowering)
        check_secrecy(program)
        return program


def trace(
    write: Callable[[Tracer], object],
    curve: AnyCurve,
    defences: Iterable[str] = (),
    lowering: Lowering | None = None,
) -> Program:
    """Runs `write` to have its program verified as written, and again through any `lowering`."""
    for each in (None, lowering) if lowering else (None,):
        t = Tracer(curve, defences, each)
        write(t)
        program = t.program()
    return program
