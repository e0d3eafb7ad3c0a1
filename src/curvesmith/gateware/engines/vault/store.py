"""The key slots: their words, uses and locks, the key port and the erasure."""

from amaranth import Cat, Const, Module, Mux, Signal, Value

from curvesmith.backends.vault.isa import KeyPlan
from curvesmith.gateware.block import Block, Group, In, Out, Role, named
from curvesmith.gateware.engines.base import KeyPort
from curvesmith.gateware.units.parity import ParityWatch
from curvesmith.gateware.units.ram import SinglePortRam
from curvesmith.gateware.units.tables import lookup
from curvesmith.interface.keys import use_bits

_EMPTY = named("EMPTY", 0)  # The use of a slot that has no key


def key_port(plan: KeyPlan | None) -> KeyPort:
    if not plan or not plan.has_port:
        return KeyPort()
    return KeyPort(plan.slot_bits, use_bits(plan.uses), 32 * plan.words)


class KeyStore(Block):
    """The key slots. Their words are in a RAM, and each has a use and a lock in registers.

    The RAM has one user at a time: a sweep that zeroes the empty slots, any key port, or the vault.
    A slot is empty from the cycle after `erase` or `zeroize`, and its words are zero when the store
    is next quiet. Nothing but another `zeroize` delays that. Only reset clears the locks.
    """

    role = Role.CONTROL

    def __init__(self, plan: KeyPlan, checked: bool) -> None:
        self._plan, self._checked = plan, checked
        self.select, self.slot = In(), In(plan.slot_bits)  # Takes hold of a slot, if is_quiet
        self.release_key = In()  # Lets go. Until then, any key port waits.
        self.word = In(range(max(plan.slot_words, 2)))
        self.read, self.read_data = In(), Out(32 + checked)  # The data follow a cycle later
        self.write, self.write_data = In(), In(32)
        self.commit, self.new_use = In(), In(use_bits(plan.uses))  # Ends the writing of a key
        self.new_flags = In(2 * plan.has_derivation)  # Whether it is sealed, and portable
        self.lock, self.erase = In(), In()
        self.zeroize = In()  # Erases every slot
        self.selected_use, self.is_locked = Out(use_bits(plan.uses)), Out()
        self.flags = Out(2 * plan.has_derivation)
        self.is_quiet = Out()  # No sweep or key from the port is under way
        self.alarm = Out(int(checked))  # A bit of the state has flipped
        self.key = Group(key_port(plan))
        super().__init__("key_store")

    def _port_word(self, m: Module, index: Value) -> Value:
        """A key from the port, word by word. The rest of its slot is zero, except that a second
        share of a scalar is a factor, and so is 1. A use of 0 writes only zeros."""
        plan, port = self._plan, self.key
        if not plan.has_port:
            return Const(0)
        words = {at: port.data.word_select(at, 32) for at in range(plan.words)}
        if plan.shares > 1:
            words[plan.words] = port.use.matches(*(use for use in plan.uses if use.is_scalar))
        return Mux(port.use == _EMPTY, 0, lookup(m, "key_word", index, words))

    def build(self) -> Module:
        m, plan, port = Module(), self._plan, self.key
        watch = ParityWatch(m, self._checked)
        depth = max(plan.slots, 2) << len(self.word)
        m.submodules.ram = ram = SinglePortRam(len(self.read_data), depth, can_rest=True)
        new_use = Cat(self.new_use, self.new_flags)  # Any flags lie above a use, and change with it
        uses = [Signal(len(new_use), name=f"use{n}") for n in range(plan.slots)]
        locks = Signal(plan.slots)
        selected = Signal(plan.slot_bits)
        holding = Signal()  # The vault has selected a slot
        filling = Signal()  # A key is coming in from the port
        sweeping = Signal(init=1)  # The empty slots are being zeroed, as after reset
        count = Signal(range(2 * depth))  # The cycles of a sweep, or the words of a filling
        fills = filling if plan.has_port else Const(0)

        # What the vault sees of the selected slot.
        selected_use = lookup(m, "selected_use", selected, dict(enumerate(uses)))
        m.d.comb += [
            Cat(self.selected_use, self.flags).eq(selected_use),
            self.is_locked.eq(locks.bit_select(selected, 1)),
            self.is_quiet.eq(~sweeping & ~fills & (holding | ~port.valid.any())),
            self.read_data.eq(ram.read_data),
        ]

        # A sweep writes each word of an empty slot and then reads it, to flush the RAM's output.
        swept_address, flushes = count[1:], count[0]
        swept_slot = swept_address[len(self.word) :]
        is_spare = lookup(m, "is_spare", swept_slot, {n: u == _EMPTY for n, u in enumerate(uses)})
        sweep_ends = count == (2 * plan.slots << len(self.word)) - 1

        # A filling ends with a read, or the RAM's output would keep a word of the key before.
        filled_word = count[: len(self.word)]
        port_word = self._port_word(m, filled_word)
        filling_ends = count == plan.slot_words
        has_gap = plan.slots < 1 << plan.slot_bits
        slot_exists = port.slot < plan.slots if has_gap else Const(1)

        # Who has the RAM. A sweep comes first, and the key port waits for the vault to let go.
        port_writes = ~sweeping & fills
        vault_has_ram = ~sweeping & ~fills & holding
        stored = Mux(port_writes, port_word, Mux(vault_has_ram, self.write_data, 0))
        m.d.comb += ram.write_data.eq(Cat(stored, stored.xor()))
        with m.If(sweeping):
            m.d.comb += ram.address.eq(swept_address)
            m.d.comb += [ram.write.eq(is_spare & ~flushes), ram.read.eq(is_spare & flushes)]
            watch.store(sweeping, ~sweep_ends)
        with m.Elif(fills):
            m.d.comb += ram.address.eq(Cat(filled_word, port.slot))
            m.d.comb += ram.write.eq(slot_exists & ~filling_ends)
            m.d.comb += ram.read.eq(slot_exists & filling_ends)
            watch.store(filling, ~filling_ends)
        with m.Elif(holding):
            m.d.comb += ram.address.eq(Cat(self.word, selected))
            # A derived key may replace its parent, so its writing too ends with a read.
            reads = self.read | self.commit if plan.has_derivation else self.read
            m.d.comb += [ram.read.eq(reads & ~self.write), ram.write.eq(self.write)]
            watch.store(sweeping, self.erase)
        with m.Elif(port.valid.any()):
            watch.store(filling, 1)
        count_ends = Mux(port_writes, filling_ends, sweep_ends)
        next_count = Mux(count_ends, 0, count + 1)
        with m.If(sweeping | fills):
            watch.store(count, next_count)

        # A slot takes its use only after its last word, so no key is ever half valid.
        m.d.comb += port.ready.eq(port_writes & filling_ends & ~self.zeroize)
        changed_slot = Mux(fills, port.slot, selected)
        port_use = Cat(port.use, port.use != _EMPTY) if plan.has_derivation else port.use  # Sealed
        next_use = Mux(fills, port_use, Mux(self.erase, _EMPTY, new_use))
        sets_use = port.ready | vault_has_ram & (self.commit | self.erase)
        for number, use in enumerate(uses):
            with m.If(sets_use & (changed_slot == number)):
                watch.store(use, next_use)

        # A lock is never cleared. The vault's program obeys it, and the key port overrides it.
        sets_lock = port.ready & port.lock | vault_has_ram & self.lock
        with m.If(sets_lock):
            watch.store(locks, locks | Cat(changed_slot == n for n in range(plan.slots)))
        with m.If(watch.is_upset(locks)):
            watch.store(locks, (1 << plan.slots) - 1)  # Which were set is no longer known.

        # The vault holds one slot, from `select` to the end of its command.
        with m.If(self.select & self.is_quiet):
            watch.store(selected, self.slot)
            watch.store(holding, 1)
        with m.If(self.release_key):
            watch.store(holding, 0)

        with m.If(self.zeroize):
            for register in (*uses, holding, filling, count, selected):
                watch.store(register, 0)
            watch.store(sweeping, 1)
        state = (*uses, locks, selected, holding, *[filling] * plan.has_port, sweeping, count)
        m.d.comb += self.alarm.eq(watch.is_upset(*state))
        return m
