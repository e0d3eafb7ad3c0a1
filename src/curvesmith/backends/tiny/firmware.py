"""The whole program of a core: the wipe, the commands, and the routines that they call."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from curvesmith.arith.curves import Curve
from curvesmith.backends.tiny.allocation import allocate
from curvesmith.backends.tiny.assembler import Assembly
from curvesmith.backends.tiny.emitter import emit
from curvesmith.backends.tiny.isa import BYTE_PAIRS, SAVED_FLAGS, WORD_BITS, Flow, Image, Use
from curvesmith.backends.tiny.linker import link, words_of
from curvesmith.backends.tiny.ops import Parity, Routine
from curvesmith.backends.tiny.routines.bytewise import order_product
from curvesmith.backends.tiny.routines.fields import FieldCode
from curvesmith.backends.tiny.routines.hashes import hash_code
from curvesmith.backends.tiny.routines.vectors import (
    binary_reduction,
    modular_add,
    plain_routines,
)
from curvesmith.backends.tiny.timing import Timing
from curvesmith.compiler import ir
from curvesmith.compiler.ir import Domain, Program, Value
from curvesmith.compiler.simplify import simplify
from curvesmith.compiler.timing import nesting
from curvesmith.compiler.verifier import verify
from curvesmith.errors import CompileError, InputError
from curvesmith.interface.commands import RESULT_SLOTS, Operation, Slot, Status

USER_OPERANDS = (Slot.K, Slot.X, Slot.Y)
USER_TEMPORARIES = 4
DIGEST_SLOT = Slot.RESULT2

# The results start as zero, since their slots may hold an operand of another command.
_USER_COMMAND = f"""
user:
    call move result0, zero, -
    call move result1, zero, -
    clear; call main
    i = 0
    j = {{last}}
    count = {Status.OK:d}; clear; jump wipe2
"""


@dataclass(frozen=True)
class Firmware:
    """`inputs` and `results` give the length of each of the host's slots, in 32-bit words."""

    image: Image
    inputs: dict[int, int]
    results: dict[int, int]
    refusals: frozenset[int]

    def timing(self) -> Timing:
        return Timing(self.image, self.refusals)


def slot_words(curve: Curve) -> int:
    """Whole words of the host, which also pairs the columns of a product."""
    return 2 * -(-curve.number_bits // (2 * WORD_BITS))


def _wipe(slots: int, words: int, flags: list[int]) -> str:
    """Reset, abort and refusals start at `reset`. A success skips the slots of its results."""
    lines = ["reset:", "i = 0", f"j = {words - 1}", "clear"]
    lines += [f"wipe{slot}: store r{slot}[i]; f = 0; loop 1" for slot in range(slots)]
    lines += [f"g{flag} = f" for flag in flags]
    # The load replaces whatever the RAM's output still holds.
    return "\n".join([*lines, f"load r{slots - 1}[0]; clear; done", "ready: idle"])


class _Constants:
    """Names each number once. Only those that the program loads are built."""

    def __init__(self, curve: Curve, code: FieldCode) -> None:
        self._radix, self._modulus = code.radix, curve.field.modulus
        self.numbers = {"zero": 0, "one": 1, "order": curve.n}
        if curve.family == "prime":
            self.numbers |= {"modulus": self._modulus, "radix_squared": self._element(code.radix)}
        named = {"curve_a": curve.a, "curve_b": curve.b, "gx": curve.gx, "gy": curve.gy}
        self.numbers |= {name: self._element(number) for name, number in named.items()}

    def _element(self, number: int) -> int:
        return number if self._radix == 1 else number * self._radix % self._modulus

    def name(self, value: Value) -> str:
        number = value.constant or 0
        number = self._element(number) if value.domain is Domain.FIELD else number
        for name, known in self.numbers.items():
            if known == number:
                return name
        name = f"constant{len(self.numbers)}" if number >> WORD_BITS else f"number{number}"
        self.numbers[name] = number
        return name


def _user_names(places: dict[Value, int], words: int, used: Iterable[object]) -> dict[str, int]:
    slots = {"result0": 0, "result1": 1}
    slots |= {v.name.lower(): at for v, at in places.items() if v.slot in USER_OPERANDS}
    spare = (slot for slot in range(len(slots) + USER_TEMPORARIES) if slot not in slots.values())
    temporaries = [name for n in range(USER_TEMPORARIES) if (name := f"t{n}") in used]
    slots |= dict(zip(temporaries, list(spare), strict=False))
    return {name: slot * words for name, slot in slots.items()}


def _user_assembly(routine: str) -> Assembly:
    """Refuses the ways in which a routine could end a command without the whole wipe."""
    user = Assembly()
    user.add(routine, "routine")
    if routine and "main" not in user.labels:
        raise InputError("the routine has no label main, where it starts")
    for at, (step, place) in enumerate(zip(user.code, user.places, strict=True)):
        if step.flow in (Flow.DONE, Flow.IDLE):
            raise InputError(f"{place}: done and idle belong to the wipe; end with return")
        if re.fullmatch(r"wipe[0-9]+|ready", str(step.target)):
            raise InputError(f"{place}: only a return may end a command with results")
        if (step.length or 0) > at + 1:
            raise InputError(f"{place}: a loop cannot begin before its routine")
    return user


def _check(program: Program) -> None:
    """Refuses what the processor's one loop counter and its wipe rule out."""
    loops = [block.exit for block in program.blocks if isinstance(block.exit, ir.Loop)]
    looped = {
        s.op for loop in loops for b in ir.reachable(loop.body, end=loop) for s in b.instructions
    }
    if nesting(program)[0] > 1 or any(
        isinstance(op, Parity) or op == Routine("order_mul") for op in looped
    ):
        raise CompileError(
            "the tiny engine has one loop counter, which a loop within one needs too"
        )
    if any(v and v.kept for step in program.instructions() for v in (step.result, *step.args)):
        raise CompileError("the tiny engine keeps nothing from one command to the next")


def build_firmware(
    program: Program, curve: Curve, code: FieldCode, hash_name: str = "none", routine: str = ""
) -> Firmware:
    """`routine` is a user's assembly. It starts at `main`, and the program has its operands."""
    machine, words = code.machine, code.machine.words
    simplify(program)
    _check(program)
    result_count, inputs = max(2 * bool(routine), program.result_count), program.inputs
    for_user = [value for value in inputs if routine and value.slot in USER_OPERANDS]
    user_results = [Value("result", Domain.INTEGER, slot=s) for s in RESULT_SLOTS[:2]]
    places = allocate(program, [inputs, for_user + user_results * bool(routine)])
    verify(program, as_words=True)
    if any(value.domain is Domain.BIT and at >= SAVED_FLAGS for value, at in places.items()):
        raise CompileError(f"the tiny engine holds at most {SAVED_FLAGS} bits at once")
    constants = _Constants(curve, code)
    text, labels = emit(program, places, constants.name)
    entries = {operation: labels[block] for operation, block in program.entries.items()}

    user = _user_assembly(routine)
    used = {name for step in user.code for name in (step.slot, step.d, step.a, step.b)}
    ram = _user_names(places, words, used) if routine else {}
    slots = [at * words for value, at in places.items() if value.domain is not Domain.BIT]
    ram["scratch"] = max([*slots, *ram.values()]) + words
    # A success enters the wipe at the slot after its results, so there must be one.
    ram_words = max(ram["scratch"] + code.scratch_words, (result_count + 1) * words)

    host_slots = {value.slot: places[value] for value in inputs if value.slot is not None}
    lengths = dict.fromkeys(sorted(value.slot or 0 for value in program.operands), words // 2)
    results: dict[int, int] = dict.fromkeys(RESULT_SLOTS[:result_count], words // 2)
    host_slots |= {slot: RESULT_SLOTS.index(slot) for slot in results}
    library = [code.text, plain_routines(machine)]
    if routine and machine.carryless:
        spare_bits = WORD_BITS * words - curve.bits
        constants.numbers["aligner"] = 1 << spare_bits
        library.append(binary_reduction(machine, spare_bits))
    tables = {name: words_of(number, words) for name, number in constants.numbers.items()}
    library.append(modular_add("order_add_if", "order", "if f"))
    if machine.carryless:
        library.append(order_product(machine))
        tables["order_inverse"] = [-pow(curve.n, -1, 1 << WORD_BITS) % (1 << WORD_BITS)]
    if hash_name != "none":
        # The host reads the digest and a third result at one address, so they share their RAM.
        digest_at = host_slots.setdefault(DIGEST_SLOT, 0)
        hashing = hash_code(hash_name, machine, digest_at)
        if Slot.RESULT3 in results and hashing.digest_words > words // 2:
            raise CompileError(f"the tiny engine has no room for {hash_name} and a fourth result")
        library.append(hashing.text)
        ram, tables = ram | hashing.ram, tables | hashing.tables
        ram_words = max(ram_words, hashing.ram_words)
        entries[Operation.HASH] = "hash"
        results[DIGEST_SLOT] = max(hashing.digest_words, results.get(DIGEST_SLOT, 0))

    commands = Assembly()
    commands.add(text, "program")
    flags = sorted({s.saved for s in (*commands.code, *user.code) if s.saved is not None})
    assembly = Assembly()
    assembly.add(_wipe(-(-ram_words // words), words, flags))
    for part in library:
        assembly.add(part)
    assembly.add(text, "program")
    if routine:
        for status in (Status.BAD_SCALAR, Status.BAD_POINT, Status.BAD_SIGNATURE):
            if status.name.lower() not in assembly.labels:
                assembly.add(f"{status.name}: count = {status:d}; jump reset")
        assembly.add(_USER_COMMAND.format(last=words - 1), "routine")
        assembly.add(routine, "routine")
        entries[Operation.USER] = "user"

    host_words = max([*lengths.values(), *results.values()])
    image = link(assembly, machine, entries, ram, ram_words, tables, host_slots, host_words)
    if machine.carryless and not routine:
        image = replace(image, machine=replace(machine, carry_bits=_carry_bits(image)))
    refusals = [b.label for b in program.blocks if isinstance(b.exit, ir.Finish)]
    refused = frozenset(image.labels[s.name.lower()] for s in Status if s.name.lower() in refusals)
    return Firmware(image, lengths, results, refused)


def _carry_bits(image: Image) -> int:
    """A core that only compares integers needs an adder of one word and its carry."""
    sums = [step for step in image.code if step.use is Use.ADD]
    is_short = "hash" not in image.labels and all(step.factor == 1 for step in sums)
    is_short &= not any(step.use in BYTE_PAIRS for step in image.code)
    return WORD_BITS + 2 if is_short else image.machine.carry_bits
