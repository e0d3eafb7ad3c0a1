"""The register map: the one source for the gateware, the drivers and the data sheet."""

from dataclasses import dataclass

from curvesmith.interface.commands import Operation

MAGIC = 0x43534D31  # "CSM1"
WORD_BITS = 32
ADDRESS_BITS = 14
OPERAND_BASE = 0x2000
SLOT_BYTES = 0x80
SLOT_COUNT = 64
END_OF_MESSAGE = 0x100  # HASH takes one byte in each STREAM word, and then this word.


@dataclass(frozen=True)
class Field:
    name: str
    position: int
    width: int
    meaning: str

    @property
    def mask(self) -> int:
        return ((1 << self.width) - 1) << self.position

    def extract(self, word: int) -> int:
        return (word & self.mask) >> self.position


@dataclass(frozen=True)
class Register:
    name: str
    address: int
    readable: bool
    writable: bool
    meaning: str
    fields: tuple[Field, ...] = ()


OPERATION = Field("operation", 0, 16, "The command code.")
ABORT = Field("abort", 0, 1, "Stop any command and wipe operands and results.")
ACKNOWLEDGE = Field("acknowledge", 1, 1, "Clear `done`, and with it the interrupt.")
BUSY = Field("busy", 0, 1, "A command or a wipe is running.")
DONE = Field("done", 1, 1, "A command or an abort has ended, and the wipe with it.")
HUNGRY = Field("hungry", 2, 1, "The core is waiting for a word at STREAM.")
CODE = Field("code", 4, 4, "How the last command ended; valid once `busy` is clear.")
ENABLE = Field("enable", 0, 1, "Drive the interrupt line from `done`.")

ID = Register("id", 0x00, True, False, 'Always 0x43534d31, "CSM1".')
BUILD = Register("build", 0x04, True, False, "A hash of the design, curve and settings.")
STATUS = Register("status", 0x08, True, False, "State of the core.", (BUSY, DONE, HUNGRY, CODE))
CYCLES = Register("cycles", 0x0C, True, False, "Clock cycles taken by the last command.")
COMMAND = Register("command", 0x10, False, True, "Starts a command.", (OPERATION,))
CONTROL = Register("control", 0x14, False, True, "Always accepted.", (ABORT, ACKNOWLEDGE))
INTERRUPT = Register("interrupt", 0x18, False, True, "Interrupt mask.", (ENABLE,))
STREAM = Register("stream", 0x1C, False, True, "Message or random words, taken while `hungry`.")

REGISTERS = (ID, BUILD, STATUS, CYCLES, COMMAND, CONTROL, INTERRUPT, STREAM)


def word_count(bits: int) -> int:
    return -(-bits // WORD_BITS)


def words_of(number: int, count: int) -> list[int]:
    """The least significant first."""
    return [number >> WORD_BITS * at & (1 << WORD_BITS) - 1 for at in range(count)]


def number_of(words: list[int]) -> int:
    return sum(word << WORD_BITS * at for at, word in enumerate(words))


def operand_address(slot: int, word: int = 0) -> int:
    """The byte address of one word of a slot. Word 0 is the least significant."""
    return OPERAND_BASE + slot * SLOT_BYTES + 4 * word


@dataclass(frozen=True)
class CurveLegend:
    """For the data sheet: a formula for each curve slot, and a text that defines their symbols."""

    formulas: dict[int, str]
    symbols: str


@dataclass(frozen=True)
class PortLayout:
    """The parts of the register map that one core has.

    `inputs` and `results` give the length of each slot in 32-bit words. A host writes every word
    of each operand before each command. Results can be read from the end of a successful command
    until the next operand write, command or abort. If `hardened`, a flipped bit in the port's
    state wipes the core and answers `FAULT`. A core that detects faults in any way `has_alarm`.
    """

    build: int
    operations: tuple[Operation, ...]
    inputs: dict[int, int]
    results: dict[int, int]
    counter_bits: int = 32
    has_stream: bool = False
    hardened: bool = False
    has_alarm: bool = False
