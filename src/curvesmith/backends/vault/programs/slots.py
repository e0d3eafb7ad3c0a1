"""What every command on a key slot needs: its checks, its key, and fresh randomness."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate, count

from curvesmith.arith.curves import Curve
from curvesmith.arith.sha2 import Sha2
from curvesmith.backends.vault.isa import Alu, Condition, KeyPlan, Place, Sink, Source
from curvesmith.backends.vault.programs.hashing import Hashing
from curvesmith.backends.vault.writer import FLAGS, RANDOM, USE, Writer, declassify
from curvesmith.interface.commands import Operation, Slot, Status
from curvesmith.interface.keys import KeyUse, Option
from curvesmith.interface.registers import PortLayout, word_count, words_of

# Rows with this prefix outlive a command, and tell nothing of a key.
KEPT = "kept_"
# Each try at a scalar succeeds at least half the time.
TRY_LIMIT = 128
# What the commands are there to make public.
PUBLIC_KEY, SIGNATURE, SHARED_SECRET = "a public key", "a signature", "a shared secret"


@dataclass(frozen=True)
class Plan:
    """`layout` is what the host sees, and `engine` what the vault does. An engine that takes
    curves at run time must hold `image` whenever a key is used."""

    curve: Curve
    sha: Sha2
    layout: PortLayout
    engine: PortLayout
    image: dict[int, int]
    keys: KeyPlan | None
    checked: bool
    message_bytes: int

    @property
    def uses(self) -> tuple[KeyUse, ...]:
        return self.keys.uses if self.keys else ()


def entropy_words(curve: Curve) -> int:
    """One and a half times the security strength, which is at least 128 bits, and a word more."""
    return word_count(3 * max(min(curve.n.bit_length(), 512), 256) // 4) + 1


class Slots:
    def __init__(self, w: Writer, plan: Plan) -> None:
        self.w, self.plan, self.curve = w, plan, plan.curve
        self.hashing = Hashing(w, plan.sha, plan.checked)
        self.scalar_words = word_count(plan.curve.n.bit_length())
        self.key_words = word_count(plan.curve.number_bits)
        self.is_shared = bool(plan.keys and plan.keys.shares > 1)
        self.has_derivation = bool(plan.keys and plan.keys.has_derivation)
        # The host's writes to the engine's curve go to these rows too.
        self.shadows = {
            slot: w.row(f"{KEPT}curve{slot}", plan.engine.inputs[slot], secret=False)
            for slot in (plan.image if plan.keys else ())
        }
        # It is no word of the curve, so it can stand for one whose value in the engine is unknown.
        words = {
            word
            for slot, row in self.shadows.items()
            for word in words_of(plan.image[slot], row.words)
        }
        self.unknown = next(word for word in count(1) if word not in words)

    def host(self, slot: Slot) -> Place:
        """The row of an operand or a result."""
        return self.w.rows[slot.name.lower()]

    def release(self, reason: str, *slots: Slot) -> None:
        """Gives the host these results of the engine, each in the slot that it came from."""
        self.w.collect({slot: declassify(self.host(slot), reason) for slot in slots})

    def key(self, share: int = 0) -> Place:
        """The row that holds a key, or a share of one, during a command."""
        return self.whole_key(share).cut(0, self.key_words)

    def whole_key(self, share: int = 0) -> Place:
        """The same, with room for a symmetric key on a curve that is shorter."""
        return self.w.row(f"key{share}", self.plan.keys.words if self.plan.keys else self.key_words)

    def flags(self) -> Place:
        """The row of each `KeyFlag` that a new key is to have."""
        return self.w.row("flags", secret=False)

    def public(self) -> Place:
        """The row of an EdDSA public key, which is zero until the core has derived it."""
        return self.w.row("public_key", self.key_words, secret=False)

    def state(self) -> Place:
        """The row of what a hardened slot keeps beside its shares. A new key's is zero."""
        assert self.plan.keys
        return self.w.row("state", self.plan.keys.state)

    def contents(self) -> list[tuple[Place, Place]]:
        """Each part of a slot, and its row."""
        keys = self.plan.keys
        assert keys
        rows = [self.whole_key(share) for share in range(keys.shares)]
        rows += [self.public()] if keys.public else []
        rows += [self.state()] if keys.state else []
        starts = accumulate((row.words for row in rows[:-1]), initial=0)
        return [
            (self.w.declare(replace(row, source=Source.KEY, address=at)), row)
            for at, row in zip(starts, rows, strict=True)
        ]

    # Checks

    def select(self, operand: Slot = Slot.KEY_SLOT) -> None:
        def body() -> None:
            assert self.plan.keys
            w.refuse(Status.UNSUPPORTED, w.is_at_least(number, self.plan.keys.slots))
            w.load(number)
            w.act(Sink.SELECT)

        w, number = self.w, self.host(operand)
        w.call(f"select_{number.name}", body)

    def select_full(self, use: Place | None, operand: Slot = Slot.KEY_SLOT) -> None:
        """Selects a slot that has a key, for this use if one is given."""
        w = self.w
        self.select(operand)
        w.test(USE)
        w.refuse(Status.NO_KEY, Condition.NONZERO, is_met=False)
        if use:
            w.compare(USE, use)
            w.refuse(Status.DENIED, Condition.NONZERO)

    def _whole_shadow(self) -> Place:
        rows = list(self.shadows.values())
        return replace(rows[0], words=sum(row.words for row in rows))

    def forget_curve(self) -> None:
        """For a reset, which the engine's RAM outlasts. Zero would pass for a word of the curve."""
        if self.shadows:
            held = self._whole_shadow()
            self.w.load(self.w.constant(self.unknown))
            with self.w.loop(held.words):
                self.w.store(held)

    def check_curve(self) -> None:
        """Every word of the curve, with its derived constants. The engine builds any table from
        these, and takes no command between a write to one and a successful `load_curve`."""

        def body() -> None:
            held = self._whole_shadow()
            image = (
                self.plan.image[slot] << 32 * (row.address - held.address)
                for slot, row in self.shadows.items()
            )
            w.compare(held, w.constant(sum(image), held.words))
            w.refuse(Status.DENIED, Condition.NONZERO)

        w = self.w
        if self.shadows:
            w.call("check_curve", body)

    def open(self, use: Place | None) -> None:
        """Selects a slot that is full and has this use, and reads its key or shares."""

        def read() -> None:
            self.check_curve()
            for stored, row in self.contents():
                w.copy(row if row.secret else declassify(row, PUBLIC_KEY), stored)

        w = self.w
        self.select_full(use)
        w.call("read_key", read)

    def open_or_take(self, use: KeyUse, sign_in_shares: Callable[[], None]) -> None:
        """Takes the key from the operand if the options say so, and otherwise from a slot. One
        that is in shares has its own way to the end of the command."""
        with self.w.either(self.has_option(Option.GIVEN_KEY)) as otherwise:
            self.w.copy(self.key(), self.host(Slot.INPUT0))
            otherwise()
            if use in self.plan.uses:
                self.open(self.w.constant(use))
                if self.is_shared:
                    sign_in_shares()
                    self.w.jump("succeed")
            else:
                self.w.refuse(Status.UNSUPPORTED)

    @contextmanager
    def when_among(self, use: Place, uses: Iterable[KeyUse]) -> Iterator[None]:
        w = self.w
        body, after = w.new_label("use"), w.new_label("past")
        for each in uses:
            w.compare(use, w.constant(each))
            w.jump(body, Condition.NONZERO, is_met=False)
        w.jump(after)
        w.label(body)
        yield
        w.label(after)

    def has_option(self, option: Option) -> Condition:
        return self.w.has_bits(self.host(Slot.OPTIONS), option)

    # Changes

    def commit(self, use: Place, flags: Place | None = None) -> None:
        w = self.w
        w.act(Sink.BEGIN)
        for stored, row in self.contents():
            w.copy(stored, row)
        w.load(use)
        if self.has_derivation:
            w.load(flags or self.flags(), Alu.XOR)
        w.act(Sink.COMMIT)

    def save(self) -> None:
        """Writes back the key that `open` read."""
        self.w.call("save", lambda: self.commit(USE, FLAGS))

    def refactor(self) -> None:
        """Draws two other factors of a scalar."""

        def body() -> None:
            self.w.start(Operation.RESHARE, {Slot.K: self.key(0), Slot.D: self.key(1)})
            self.w.collect({Slot.RESULT0: self.key(0), Slot.RESULT1: self.key(1)})

        self.w.call("refactor", body)

    def draw(self) -> Place:
        w, entropy = self.w, self.w.row("entropy", entropy_words(self.curve))
        with w.loop(entropy.words):
            w.store(entropy, RANDOM, Alu.COPY)
        return entropy

    def draw_tested(self) -> Place:
        """A source that is stuck, or that cycles within the seed, repeats its last word. One that
        starts again repeats the last seed, of which 64 bits of a hash are kept. A perfect source
        fails this now and then, so the keys that are in the slots stay."""
        w, entropy = self.w, self.draw()
        reason = "whether the random source repeats itself"

        def refuse_if_same() -> None:
            w.refuse(Status.FAULT, Condition.NONZERO, False, spares_keys=True, reveals=reason)

        mark = w.row("fingerprint", self.hashing.words)
        for earlier in range(entropy.words - 1):
            w.compare(entropy.cut(entropy.words - 1), entropy.cut(earlier))
            refuse_if_same()
        self.hashing.hash(mark, lambda: self.hashing.absorb(entropy))
        last = w.row(f"{KEPT}fingerprint", 2)
        w.compare(last, mark)
        refuse_if_same()
        w.copy(last, mark)
        return entropy

    def spend(self, cost: int, status: Status) -> None:
        """Counts failed tries, and ends with `status` at the limit."""
        w, tries = self.w, self.w.row("tries", secret=False)
        w.combine(tries, tries, Alu.ADD, w.constant(cost))
        w.refuse(status, w.is_at_least(tries, TRY_LIMIT))
