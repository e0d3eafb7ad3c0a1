"""SHA-1 and SHA-256 (FIPS 180-4) of a message that arrives a byte at a time.

The block is one big-endian number, so its first word is at the top. Each round moves the block and
the working variables along by one word, which needs less ROM than computing their addresses.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count, islice
from math import isqrt

from curvesmith.backends.tiny.isa import WORD_BITS, Machine
from curvesmith.backends.tiny.linker import words_of
from curvesmith.backends.tiny.routines.writer import Writer

HALVES = (0, 1)
_BLOCK_WORDS = 32

# A 32-bit word: the name of its area, and the offset of its lower half.
Word = tuple[str, int]
_NEXT, _SUM = ("hash.next", 0), ("hash.sum", 0)
_SPARE = [("hash.spare", 2 * index) for index in range(3)]

_MESSAGE = """
hash.receive:
    receive hash.byte[0]
    add 1*0xff00; load hash.byte[0]
    add m; shift
    f = carry; clear; jump hash.pad if f
    add 1*8; j = 3
    load hash.length[i]
    add m; store hash.length[i]; shift; loop 2
    clear; call hash.absorb
    jump hash.receive
hash.pad:
    add 1*0x80
hash.zeros:
    store hash.byte[0]; clear; call hash.absorb
    add 1*0x2000; load hash.words[0]
    add m; store hash.byte[0]; clear
    load hash.bytes[0]
    f = any; load hash.byte[0]
    f |= any; jump hash.zeros if f
    load hash.length[2]
    add m; store hash.next[0]; shift
    load hash.length[3]
    add m; store hash.next[1]; shift; call hash.advance
    load hash.length[0]
    add m; store hash.next[0]; shift
    load hash.length[1]
    add m; store hash.next[1]; shift; call hash.advance
    call hash.compress
    count = 1; jump {finish}

hash.absorb:    # The counters overflow at 4 bytes and at 16 words.
    load hash.byte[0]
    add m; load hash.next[0]
    add m*256; store hash.next[0]; shift
    load hash.next[1]
    add m*256; store hash.next[1]; clear
    add 1*0x4000; load hash.bytes[0]
    add m; store hash.bytes[0]; shift
    f = carry; clear; jump hash.word if f
    return
hash.word:
    add 1*0x1000; load hash.words[0]
    add m; store hash.words[0]; shift
    f = carry; clear; jump hash.advance unless f
    call hash.advance
    jump hash.compress

hash.advance:   # Moves `next` into the block.
    j = 31
    load hash.next[j]
    add m; store hash.block[j]; shift; loop 2; return
"""


@dataclass(frozen=True)
class HashCode:
    """The command starts at `hash`, and its digest ends within the first `kept_slots` slots."""

    text: str
    ram: dict[str, int]
    ram_words: int
    tables: dict[str, list[int]]
    digest_words: int
    kept_slots: int


def _half(word: Word, half: int) -> str:
    return f"{word[0]}[{word[1] + half % 2}]"


def _message(index: int) -> Word:
    return "hash.block", _BLOCK_WORDS - 2 - 2 * index


def _variables(number: int) -> list[Word]:
    """a, b, c and so on. `sum`, the next a, lies above them."""
    return [("hash.variables", 2 * index) for index in reversed(range(number))]


class _HashWriter(Writer):
    def logic(self, terms: Sequence[tuple[Word, str]], half: int) -> None:
        """Folds words together with & and ^, from the left."""
        for word, operator in terms[:-1]:
            self.load(_half(word, half), f"p = m{operator}p" if operator else "")
        word, operator = terms[-1]
        self.load(_half(word, half), f"add m{operator}p" if operator else "add m")

    def total(self, target: Word, *addends: Sequence[tuple[Word, str]]) -> None:
        """A sum modulo 2^32 of logic terms."""
        for half in HALVES:
            for terms in addends:
                self.logic(terms, half)
            self.line(f"store {_half(target, half)}", "clear" if half else "shift")

    def rotate(self, target: Word, word: Word, left: int, wraps: bool = True) -> None:
        """Without `wraps`, a shift to the right by 32 - left, of fewer than 16 bits."""
        first, factor = left // WORD_BITS, 1 << left % WORD_BITS
        self.load(_half(word, first + 1), f"add m*{factor}")
        self.line("shift", f"load {_half(word, first)}", then=f"add m*{factor}")
        if wraps:  # Both halves are read before either is written.
            self.load(_half(word, first + 1), f"add m*{factor} high")
        self.store(_half(target, 0))
        self.line(f"store {_half(target, 1)}", "clear")

    def close_round(self, variables: int) -> None:
        self.span(j=2 * variables - 1)
        self.load("hash.variables[i+2]", "add m")
        self.store("hash.variables[i]", "loop 2")
        self.line("jump hash.advance")


def _plain(*words: Word) -> list[list[tuple[Word, str]]]:
    return [[(word, "")] for word in words]


def _parity(*words: Word) -> list[tuple[Word, str]]:
    return [(words[0], ""), *((word, "^") for word in words[1:])]


def _choice(x: Word, y: Word, z: Word) -> list[tuple[Word, str]]:
    return [*_parity(y, z), (x, "&"), (z, "^")]


def _majority(x: Word, y: Word, z: Word) -> list[list[tuple[Word, str]]]:
    """Two terms that share no bit, so that their sum is their union."""
    return [[(x, ""), (y, "&")], [*_parity(x, y), (z, "&")]]


def _sha1_rounds(code: _HashWriter) -> dict[str, list[int]]:
    a, b, c, d, e = _variables(5)
    mixes = [[_choice(b, c, d)], [_parity(b, c, d)], _majority(b, c, d), [_parity(b, c, d)]]
    for stage, (mix, radicand) in enumerate(zip(mixes, (2, 3, 5, 10), strict=True)):
        low, high = words_of(isqrt(radicand << 60), 2)
        code.line("count = 19")
        code.label(f"hash.stage{stage}")
        for half, constant in enumerate((low, high)):
            code.line(f"add 1*{constant}", f"load {_half(mix[0][0][0], half)}")
            code.logic(mix[0][1:], half)
            for terms in mix[1:]:
                code.logic(terms, half)
            ending = ("clear", "call hash.round") if half else ("shift",)
            code.line(f"store {_half(_SUM, half)}", *ending)
        code.line(f"repeat hash.stage{stage}")
    code.line("jump hash.add")
    code.label("hash.round")
    code.rotate(_NEXT, a, 5)
    code.total(_SUM, *_plain(_SUM, _NEXT, e, _message(0)))
    code.rotate(b, b, 30)
    code.total(_NEXT, _parity(*map(_message, (13, 8, 2, 0))))
    code.rotate(_NEXT, _NEXT, 1)
    code.close_round(5)
    return {}


def _primes(number: int) -> list[int]:
    return list(islice((n for n in count(2) if all(n % d for d in range(2, n))), number))


def _cube_root(number: int) -> int:
    root = 0
    for bit in reversed(range(number.bit_length() // 3 + 1)):
        root |= ((root | 1 << bit) ** 3 <= number) << bit
    return root


def _sha256_rounds(code: _HashWriter) -> dict[str, list[int]]:
    a, b, c, d, e, f, g, h = _variables(8)

    def sigma(word: Word, rights: tuple[int, ...], shifts: bool = False) -> list[tuple[Word, str]]:
        for spare, right in zip(_SPARE, rights, strict=True):
            code.rotate(spare, word, 32 - right, wraps=not (shifts and spare is _SPARE[-1]))
        return _parity(*_SPARE)

    code.line("count = 63")
    code.label("hash.rounds")
    code.line("call hash.round")
    code.line("repeat hash.rounds")
    code.line("jump hash.add")
    code.label("hash.round")
    code.load("hash.low[count]", "add m")
    code.load("hash.high[count]", "add m high")
    code.total(_SUM, *_plain(h, _message(0)), _choice(e, f, g))
    code.total(_SUM, *_plain(_SUM), sigma(e, (6, 11, 25)))
    code.total(d, *_plain(d, _SUM))
    code.total(_SUM, *_plain(_SUM), sigma(a, (2, 13, 22)), *_majority(a, b, c))
    code.total(_NEXT, *_plain(_message(0), _message(9)), sigma(_message(1), (7, 18, 3), True))
    code.total(_NEXT, *_plain(_NEXT), sigma(_message(14), (17, 19, 10), True))
    code.close_round(8)
    constants = [words_of(_cube_root(prime << 96), 2) for prime in reversed(_primes(64))]
    return {"hash.low": [k[0] for k in constants], "hash.high": [k[1] for k in constants]}


_HASHES: dict[str, tuple[list[int], Callable[[_HashWriter], dict[str, list[int]]]]] = {
    "sha1": ([0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0], _sha1_rounds),
    "sha256": ([isqrt(prime << 64) for prime in _primes(8)], _sha256_rounds),
}


def hash_code(name: str, machine: Machine, first_slot: int = 0) -> HashCode:
    """The digest starts at `first_slot`, and the slots below it are left zero."""
    initial, rounds = _HASHES[name]
    size = 2 * len(initial)
    state_slots = -(-size // machine.words)
    kept_slots = first_slot + state_slots
    # The counters follow the state, so that one loop clears them and whatever the host left there.
    areas = {"state": state_slots * machine.words, "length": 4, "bytes": 1, "words": 1, "byte": 1}
    areas |= {"variables": size, "sum": 2, "next": 2, "block": _BLOCK_WORDS}
    areas |= {"spare": 2 * len(_SPARE) * (name == "sha256")}
    ram, free = {}, first_slot * machine.words
    for area, words in areas.items():
        ram[f"hash.{area}"], free = free, free + words

    code = _HashWriter(machine)
    code.label("hash")
    code.span(j=ram["hash.byte"] - 1)
    code.store("r0[i]", "loop 1")
    code.span(j=size - 1)
    code.load("hash.initial[i]", "add m")
    code.store("hash.state[i]", "loop 2")
    start = code.text()

    code = _HashWriter(machine)
    code.label("hash.compress")
    code.span(j=size - 1)
    code.load("hash.state[i]", "add m")
    code.store("hash.variables[i]", "loop 2")
    tables = rounds(code)
    code.label("hash.add")
    # The flag marks the lower halves, which alone hand on their carry.
    code.line("f = 0", f"j = {size - 1}")
    code.line("load hash.state[i]", "f ^= 1", then="add m")
    code.load("hash.variables[i]", "add m")
    code.store("hash.state[i]", "jump hash.carried if f")
    code.line("clear")
    code.label("hash.carried")
    code.line("loop 5", "return")
    tables["hash.initial"] = [half for word in reversed(initial) for half in words_of(word, 2)]
    text = start + _MESSAGE.format(finish=f"wipe{kept_slots}") + code.text()
    return HashCode(text, ram, free, tables, len(initial), kept_slots)
