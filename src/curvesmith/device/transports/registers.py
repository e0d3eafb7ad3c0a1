"""Commands through a core's register map, one at a time, as firmware would give them."""

import random
import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from curvesmith.designs.core import Core
from curvesmith.device.device import Outcome, Transport
from curvesmith.device.transports.waveform import Waveform
from curvesmith.errors import InputError, ToolError
from curvesmith.interface import registers as reg
from curvesmith.interface.commands import Status

_SPARE_ANSWERS = 64


class Response(NamedTuple):
    """The end of one transfer: the data read, and whether the port refused it."""

    data: int
    error: bool


class Port(ABC):
    """Words to and from a core's addresses."""

    answer_cycles = 32  # The most that the host takes to feed a word, through a parallel bus.
    waveform: Waveform | None = None

    @property
    @abstractmethod
    def time(self) -> int:
        """The fewest clock cycles that can have passed since power-up."""

    @abstractmethod
    def transfer(self, write: bool, address: int, words: Sequence[int]) -> tuple[list[int], bool]:
        """Transfer words at rising addresses. Returns those read, and whether one was refused."""

    @abstractmethod
    def poll(self, address: int, mask: int, value: int, limit: int) -> int | None:
        """Read until the bits under `mask` are not `value`. None if `limit` cycles pass first."""

    @abstractmethod
    def pulse_reset(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    def read(self, address: int) -> Response:
        words, error = self.transfer(False, address, [0])
        return Response(words[0], error)

    def write(self, address: int, data: int) -> Response:
        return Response(0, self.transfer(True, address, [data])[1])


def random_words(seed: int | None = None) -> Iterator[int]:
    """Words for a core that asks for randomness: from the system, or repeatable with a seed."""
    source = secrets.SystemRandom() if seed is None else random.Random(seed)
    while True:
        yield source.getrandbits(32)


class Registers(Transport):
    """The `Transport` of a core that has a register map."""

    def __init__(self, core: Core, port: Port) -> None:
        self.core, self.port, self.waveform = core, port, port.waveform
        self.randomness = random_words()

    def execute(
        self, code: int, operands: Mapping[int, int], results: Sequence[int], stream: Iterable[int]
    ) -> Outcome:
        self.start(code, operands)
        status = self.wait(stream)
        values = tuple(map(self.read_result, results)) if status == Status.OK else ()
        cycles = self.port.read(reg.CYCLES.address).data
        if self.waveform:
            self.waveform.flush()
        return Outcome(status, values, cycles)

    def write_operand(self, slot: int, value: int) -> None:
        length = self.core.layout.inputs.get(slot)
        if length is None or not 0 <= value < 1 << 32 * length:
            raise InputError(f"this core has no slot {slot:d} that can hold the operand")
        if self.port.transfer(True, reg.operand_address(slot), reg.words_of(value, length))[1]:
            raise ToolError(f"the core refused a write to slot {slot:d}")

    def read_result(self, slot: int) -> int:
        length = self.core.layout.results[slot]
        words, error = self.port.transfer(False, reg.operand_address(slot), [0] * length)
        if error:
            raise ToolError(f"the core refused a read of slot {slot:d}")
        return reg.number_of(words)

    def start(self, operation: int, operands: Mapping[int, int] | None = None) -> None:
        """Write the operands and the command, and return while the core works."""
        for slot, value in (operands or {}).items():
            self.write_operand(slot, value)
        if self.port.write(reg.COMMAND.address, operation).error:
            raise ToolError("the core refused a command because it is busy")

    def wait(self, stream: Iterable[int] = ()) -> Status:
        """Wait until the core is idle. It is fed from `stream`, and then from `randomness`."""
        port, words = self.port, iter(stream)
        answers = self.core.random_words + _SPARE_ANSWERS
        limit = self.core.cycle_limit + port.answer_cycles * answers
        deadline = port.time + limit
        mask = reg.BUSY.mask | reg.HUNGRY.mask
        while status := port.poll(reg.STATUS.address, mask, reg.BUSY.mask, deadline - port.time):
            if not status & reg.BUSY.mask:
                break
            try:
                word = next(words, None)
            except BaseException:  # The core would wait for the rest of the message for ever.
                self.abort()
                raise
            if word is None:
                word = next(self.randomness)
            else:  # A message may have any length, so each of its words restarts the limit.
                deadline = port.time + limit
            port.write(reg.STREAM.address, word)
            if port.time > deadline:
                status = None
                break
        if status is None:
            raise ToolError(f"the core did not finish within {self.core.cycle_limit:,} cycles")
        try:
            return Status(reg.CODE.extract(status))
        except ValueError:
            raise ToolError(f"the core ended with the unknown status {status:#x}") from None

    def abort(self) -> None:
        """Stop any command, and wait for the wipe."""
        self.port.write(reg.CONTROL.address, reg.ABORT.mask)
        self.wait()

    def reset(self) -> None:
        self.port.pulse_reset()
        self.wait()

    def close(self) -> None:
        self.port.close()
