"""The packets of a core with contexts: a tagged request, and one reply to each, in any order."""

from collections.abc import Iterable

from curvesmith.interface.registers import WORD_BITS, number_of, words_of
from curvesmith.interface.statuses import Status

CODE_BITS = 16  # Of the first word: a request's command, or a reply's status.
TAG_BITS = WORD_BITS - CODE_BITS  # The rest of it.
REPLY_STATUSES = (
    Status.OK,
    Status.BAD_SCALAR,
    Status.BAD_POINT,
    Status.BAD_SIGNATURE,
    Status.RETRY,
    Status.UNSUPPORTED,
)


def pack(tag: int, code: int, numbers: Iterable[int], words: int) -> list[int]:
    """Each number takes so many `words`, the least significant first."""
    return [tag << CODE_BITS | code, *(each for n in numbers for each in words_of(n, words))]


def unpack(packet: list[int], words: int) -> tuple[int, int, tuple[int, ...]]:
    """The tag, the code and the numbers."""
    numbers = (number_of(packet[at : at + words]) for at in range(1, len(packet), words))
    return *divmod(packet[0], 1 << CODE_BITS), tuple(numbers)
