"""Microcode for contexts. Taking a request and giving a reply are words of it too."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from curvesmith.backends.wide.assembler import Microcode
from curvesmith.backends.wide.binding import Binding, is_rider
from curvesmith.backends.wide.fields import Word
from curvesmith.backends.wide.interleaved.lowering import CLAIM
from curvesmith.backends.wide.interleaved.machine import InterleavedMachine, Wait
from curvesmith.backends.wide.machine import PLAIN_READ, LaneWork, Request
from curvesmith.backends.wide.prime.assembler import ZERO, PrimeAssembler
from curvesmith.compiler import ir
from curvesmith.compiler.ir import BasicBlock, Instruction, Program
from curvesmith.errors import CompileError
from curvesmith.interface.commands import Operation, Status

MOST_ROWS = 32


def _isolate_claims(program: Program) -> set[BasicBlock]:
    """Gives each claim an empty block of its own, so that nothing is under way while it waits."""
    claims = set()
    for block in program.blocks:
        if step := next((step for step in block.instructions if step.op == CLAIM), None):
            at = block.instructions.index(step)
            rest = BasicBlock(f"{block.label}.divide", block.instructions[at + 1 :], block.exit)
            claim = BasicBlock(f"{block.label}.claim", [], ir.Jump(rest))
            block.instructions, block.exit = block.instructions[:at], ir.Jump(claim)
            program.blocks += [claim, rest]  # The loop goes on to the rest.
            claims.add(claim)
    return claims


def _test_while_storing(block: BasicBlock) -> None:
    """Saves the lane a word: a test of a row joins the sum that was stored there, as one that has
    no terms. It stays where it is if its flag is in use between the two."""
    steps = block.instructions
    for step in list(steps):
        if isinstance(step.op, LaneWork) and step.op.test and step.op.terms == (PLAIN_READ,):
            at = steps.index(step)
            made = max((n for n in range(at) if steps[n].result is step.args[0]), default=None)
            if made is None or not isinstance(steps[made].op, LaneWork):
                continue
            is_in_use = any(step.result in (each.result, *each.args) for each in steps[made:at])
            if not is_in_use and not is_rider(steps[made + 1]):
                step.op, step.args = replace(step.op, terms=()), ()
                steps.insert(made + 1, steps.pop(at))


class InterleavedAssembler(PrimeAssembler):
    """`requests` has the operand slots of each command, in the order of its packet."""

    machine: InterleavedMachine

    def __init__(
        self,
        program: Program,
        machine: InterleavedMachine,
        requests: Mapping[Operation, Sequence[int]],
    ) -> None:
        self._claims, self._requests = _isolate_claims(program), requests
        for block in program.blocks:
            _test_while_storing(block)
        super().__init__(program, machine, {value.slot or 0: {} for value in program.inputs})
        if self.rows > MOST_ROWS:
            raise CompileError(f"a context has {MOST_ROWS} rows, and this needs {self.rows}")

    def bindings(self, group: list[Instruction], in_loop: bool) -> list[Binding]:
        (binding,), op = super().bindings(group, in_loop), group[0].op
        if isinstance(op, Request) and op.command == "release":
            # In the phase of the claims, so that they are then tried from the next context on.
            late = self.machine.grid - 1
            settings = [(offset + late, name, value) for offset, name, value in binding.settings]
            return [Binding(settings, grid=self.machine.grid, unit_offset=late)]
        return [binding]

    def _emit_words(self, label: Hashable, heading: str, words: list[Word], **last: object) -> None:
        """Off the grid, and with none held."""
        self.labels[label], self.headings[len(self.words)] = len(self.words), heading
        self.words += [*map(dict, words[:-1]), words[-1] | last]

    def emit_idle(self) -> None:
        self._emit_words("idle", "idle", [{"wait": Wait.REQUEST, "next": "dispatch"}])

    def emit_block(self, block: BasicBlock, following: BasicBlock | None) -> None:
        if block not in self._claims:
            return super().emit_block(block, following)
        self.costs[block], leaving = self.machine.grid, self._exit_fields(block, following)
        return self._emit_words(block, block.label, [{"wait": Wait.DIVIDER}], **leaving)

    def emit_wipe(self) -> dict[int, int]:
        """The working rows are wiped before the reply, and those of its results after it.
        Returns the words up to its header."""
        results, working = self.wiped_rows()

        def zeros(rows: list[int]) -> list[Word]:
            return [ZERO | {"lane0_target": row} for row in rows] or [ZERO]

        wiping: Word = {"next": "call", "target": "wipe"}
        for count in range(len(results) + 1):
            words = [wiping, {"wait": Wait.REPLY}]
            words += [{"wait": Wait.RESULT, **self.host_read(row)[0]} for row in results[:count]]
            ending = {"ends_reply": True, "next": "jump", "target": "free"}
            self._emit_words(("wipe", count), f"reply with {count} results", words, **ending)
        self._emit_words("wipe", "wipe", zeros(working), next="return")
        self._emit_words("reset", "reset", [wiping])
        self._emit_words("free", "free", zeros(results), done=True, next="jump", target="idle")
        return dict.fromkeys(range(len(results) + 1), 1 + len(zeros(working)))

    def emit_host_access(self, results: list[int]) -> None:
        """At its end a request of the wrong length goes to `malformed`, whatever the word says."""
        for operation, slots in self._requests.items():
            stores = (
                self.host_write(self.slot_rows[s]) if s in self.slot_rows else {} for s in slots
            )
            words = [*({"wait": Wait.OPERAND} | store for store in stores), {"wait": Wait.END}]
            heading, entry = f"take {operation.name.lower()}", self.program.entries[operation]
            self._emit_words(("request", operation), heading, words, next="jump", target=entry)
        self._emit_words("unknown", "take an unknown command", [{"wait": Wait.END}])
        refusal: Word = {"status": Status.UNSUPPORTED, "next": "jump", "target": ("wipe", 0)}
        self._emit_words("malformed", "malformed", [refusal])

    def slot_entries(self, results: list[int]) -> dict[int, int]:
        return {}

    def assemble(
        self, counts: Mapping[str, int] | None = None, longest: Mapping[str, int] | None = None
    ) -> Microcode:
        """Its `cycles` are words, from the end of a request to the header of its reply."""
        code, labels = super().assemble(counts, longest), self.labels
        return replace(
            code,
            entries={operation: labels["request", operation] for operation in self._requests},
            wipe_entry=labels["reset"],
            call_depth=max(code.call_depth, 1),
            refusals=(labels["unknown"], labels["malformed"]),
        )
