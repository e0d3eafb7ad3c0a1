"""The vault, which stands between the host port and an engine, and looks like an engine itself."""

from collections.abc import Callable

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring

from curvesmith.backends.vault.isa import Firmware, Sink, Source
from curvesmith.gateware.block import named
from curvesmith.gateware.engines.base import Engine, is_starved
from curvesmith.gateware.engines.vault.datapath import Datapath
from curvesmith.gateware.engines.vault.message import swapped
from curvesmith.gateware.engines.vault.store import KeyStore, key_port
from curvesmith.gateware.units.parity import ParityWatch
from curvesmith.gateware.units.tables import is_mapped, is_slot_among, lookup, named_slot
from curvesmith.interface.commands import Slot, Status
from curvesmith.interface.keys import KeyFlag
from curvesmith.interface.operands import slot_name
from curvesmith.interface.registers import PortLayout

# No step waits longer than this for the hash or for a word of the engine.
_PATIENCE = 512
_SEALED_BIT = KeyFlag.SEALED.bit_length() - 1  # The lock's is below it, and portability's above.


class Vault(Engine):
    """The vault holds the hash and any key slots, and stands between the host port and the engine.

    It passes the engine's commands through. It runs its own as a host would, by writing the
    engine's operands and starting it. Meanwhile the real host is shut out, and afterwards it reads
    only the vault's result rows. `zeroize` erases every key, and so does any fault but a repeated
    seed.

    Its program ends microcode.lst. Each step moves one word from a source to a sink.
    """

    def __init__(
        self,
        firmware: Firmware,
        layout: PortLayout,
        inner: PortLayout,
        make_engine: Callable[[], Engine],
    ) -> None:
        self._firmware, self._inner, self._engine = firmware, inner, make_engine()
        draws = firmware.uses(source=Source.RANDOM) or len(self._engine.randomness.valid) > 0
        super().__init__(
            "vault",
            layout.operations,
            firmware.checked,
            takes_randomness=draws,
            takes_message=True,
            has_keys=firmware.keys is not None,
            seals=firmware.uses(source=Source.SEALING),
            key_port=key_port(firmware.keys),
        )

    def _dispatch(self, m: Module, path: Datapath, halted: Value, was_reset: Value) -> Value:
        """A command starts the program at its own address. One of the engine's starts the engine
        too. A reset starts the program at 0 and an abort at 1, and both lead to the wipe.

        Returns whether the command is the vault's own.
        """
        firmware, command, engine = self._firmware, self.command, self._engine
        own = {self.entries[op]: named(f"AT_{op.name}", at) for op, at in firmware.entries.items()}
        passed = {
            entry: named(f"ENGINE_{op.name}", engine.entries[op])
            for op, entry in self.entries.items()
            if entry not in own
        }
        is_own = command.operation.matches(*own)
        passing = named("AT_PASS", firmware.passing)
        first_step = lookup(m, "first_step", command.operation, own, passing)
        passed_entry = lookup(m, "passed_entry", command.operation, passed)
        inner = engine.command
        m.d.comb += [
            path.sequencer.go.eq(halted | command.start),
            path.sequencer.entry.eq(Mux(halted, ~was_reset, first_step)),
            inner.start.eq(path.gives(Sink.START) | command.start & ~is_own),
            inner.operation.eq(Mux(path.gives(Sink.START), path.now.address, passed_entry)),
            # The engine forgets what the host wrote before the vault uses it.
            inner.abort.eq(command.abort | path.gives(Sink.WIPE_ENGINE) | command.start & is_own),
        ]
        return is_own

    def _add_store(self, m: Module, path: Datapath, erases_all: Value, ends: Value) -> KeyStore:
        """A word goes to a key slot only from the accumulator, and comes back only as a source."""
        assert self._firmware.keys
        m.submodules.keys = store = KeyStore(self._firmware.keys, self._firmware.checked)
        wiring.connect(m, wiring.flipped(self.key), store.key)
        m.d.comb += [
            store.select.eq(path.gives(Sink.SELECT)),
            store.slot.eq(path.accumulator),
            store.release_key.eq(ends),
            store.word.eq(Mux(path.gives(Sink.KEY), path.now.address, path.sequencer.address)),
            store.read.eq(path.fetches(Source.KEY)),
            store.write.eq(path.gives(Sink.KEY)),
            store.write_data.eq(Mux(path.gives(Sink.KEY), path.accumulator, 0)),
            store.commit.eq(path.gives(Sink.COMMIT)),
            store.new_use.eq(path.accumulator),
            store.new_flags.eq(path.accumulator[_SEALED_BIT:]),
            store.lock.eq(path.gives(Sink.LOCK)),
            store.erase.eq(path.gives(Sink.ERASE)),
            store.zeroize.eq(erases_all),
        ]
        path.words |= {Source.KEY: store.read_data[:32], Source.USE: store.selected_use}
        path.words[Source.FLAGS] = Cat(store.is_locked, store.flags) << _SEALED_BIT - 1
        if self._firmware.keys.has_derivation:
            path.words[Source.SEALING] = self.command.has_random_port << _SEALED_BIT
        path.waits.append(path.gives(Sink.SELECT) & ~store.is_quiet)
        path.alarms += [store.alarm, path.takes(Source.KEY) & store.read_data.xor()]
        return store

    def _drive_engine(self, m: Module, path: Datapath, host_access: Value, busy: Value) -> None:
        """The engine's operands are the program's while it runs, and otherwise the host's."""
        host, inner, now = self.operand, self._engine.operand, path.now
        own_access = path.gives(Sink.ENGINE) | path.takes(Source.ENGINE) & path.gives(Sink.A)
        running = path.sequencer.running
        engine_address = Mux(running, now.address, Cat(host.word, host.slot))
        m.d.comb += [
            inner.access.eq(host_access | own_access),
            inner.write.eq(Mux(running, now.sink == Sink.ENGINE, host.write)),
            Cat(inner.word, inner.slot).eq(engine_address),
            inner.wdata.eq(Mux(path.gives(Sink.ENGINE), path.accumulator, host.wdata)),
        ]
        path.words[Source.ENGINE] = inner.rdata
        path.waits += [own_access & ~inner.ack, path.gives(Sink.WAIT) & busy]

    def _share_streams(self, m: Module, path: Datapath, busy: Value) -> None:
        """A step that takes from a stream has it. At other times a busy engine does."""
        engine, reader = self._engine, path.reader
        for source, outer, inner, ready in (
            (Source.RANDOM, self.randomness, engine.randomness, Const(1)),
            (Source.MESSAGE, self.message, engine.message, reader.stream_taken),
        ):
            m.d.comb += [
                outer.wanted.eq(path.takes(source) | inner.wanted & busy),
                outer.ready.eq(Mux(path.takes(source), ready, inner.ready & busy)),
                inner.valid.eq(outer.valid & busy & ~path.takes(source)),
                inner.payload.eq(outer.payload),
            ]
        m.d.comb += [
            reader.stream_valid.eq(self.message.valid & path.takes(Source.MESSAGE)),
            reader.count.eq(self.message.payload),
        ]
        path.words[Source.RANDOM] = self.randomness.payload
        path.words[Source.MESSAGE] = swapped(self.message.payload)
        path.waits.append(path.takes(Source.RANDOM) & ~self.randomness.valid)

    def _serve_host(self, m: Module, path: Datapath, owns_results: Value) -> Value:
        """The host's accesses, while idle. The vault's own operands and results are rows of its
        RAM. After a command of the vault, the host can read nothing of the engine.

        Returns whether this access is for the engine.
        """
        host, inner, ram, firmware = self.operand, self._engine.operand, path.ram, self._firmware
        is_in_engine = is_mapped(m, "result_words", host.slot, host.word, self._inner.results)
        has_row = is_slot_among(host.slot, firmware.rows)
        for_engine = Mux(host.write, ~has_row, ~owns_results & is_in_engine)
        has_read = Signal()
        m.d.sync += has_read.eq(host.access & ~for_engine & ~host.write & ~has_read)
        m.d.comb += [
            host.ack.eq(Mux(for_engine, inner.ack, host.access & host.write | has_read)),
            host.rdata.eq(Mux(for_engine, inner.rdata, ram.read_data[:32])),
        ]
        rows = {
            named_slot(slot): named(f"ROW_{slot_name(slot)}", row)
            for slot, row in (firmware.rows | firmware.shadows).items()
        }
        host_row = lookup(m, "host_row", host.slot, rows)
        host_word: Value = host.wdata
        is_shadowed = is_slot_among(host.slot, firmware.shadows)
        if firmware.shadows:
            # A write to the engine's curve goes to a row too, where the program checks it before
            # any key is used. One that is cut short leaves a word that is no part of the curve.
            host_word = Mux(host.ack, host.wdata, named("UNKNOWN_WORD", firmware.unknown))
        host_has_ram = host.access & (~for_engine | is_shadowed)
        with m.If(host_has_ram):
            m.d.comb += [
                ram.address.eq(host_row + host.word),
                ram.read.eq(~host.write),
                ram.write.eq(host.write),
                path.ram_data.eq(host_word),
            ]
        path.alarms.append(has_read & ram.read_data.xor())
        return host.access & for_engine

    def _is_stuck(self, m: Module, path: Datapath) -> Value:
        """A watchdog on each step. The engine has one of its own."""
        waited = Signal(range(_PATIENCE + 1))
        is_patient = path.gives(Sink.WAIT, Sink.SELECT) | is_starved(self.randomness, self.message)
        m.d.sync += waited.eq(Mux(path.has_step & ~path.completes & ~is_patient, waited + 1, 0))
        return waited[-1]

    def build(self) -> Module:
        m, firmware, command, host = Module(), self._firmware, self.command, self.operand
        m.submodules.engine = self._engine
        inner, watch = self._engine.command, ParityWatch(m, firmware.checked)
        was_reset = Signal(init=1)  # The first wipe has not ended, so kept rows may hold anything
        stopping = Signal(init=1)  # An abort or a reset is still to be obeyed
        committing = Signal()  # A key is being written to its slot
        engine_busy = Signal(init=1)
        awaited = Signal()  # The engine runs a command, and not a wipe
        owns_results = Signal()  # The last command was the vault's own, or was aborted
        host_nonce = Signal()  # The host wrote K for this command
        faulted = Signal()  # A cycle late, since the engine's `done` ends a long path

        # An abort halts the program at once, unless a key is half written.
        halted = (command.abort | stopping) & ~committing
        watch.store(stopping, command.abort | stopping & committing)
        path = Datapath(m, firmware, watch, halted)
        is_own = self._dispatch(m, path, halted, was_reset)

        # What is running, and when it ends.
        m.d.comb += command.done.eq(path.gives(Sink.DONE) & ~command.abort & ~stopping)
        with m.If(command.done):
            m.d.sync += was_reset.eq(0)
        with m.If(inner.abort | inner.start | inner.done):
            watch.store(engine_busy, inner.abort | inner.start)
            watch.store(awaited, inner.start & ~inner.abort)
        with m.If(command.start | halted):
            watch.store(owns_results, is_own | halted)

        # The status is the engine's, or else a step's. A fault that spares the keys has a fifth
        # bit, which the host does not see.
        sets_status = path.gives(Sink.STATUS) | inner.done & awaited
        new_status = Mux(path.gives(Sink.STATUS), path.now.address[:5], inner.status)
        with m.If(halted):
            watch.store(command.status, Status.NONE)
        with m.Elif(sets_status):
            watch.store(command.status, new_status)
        watch.store(faulted, ~halted & sets_status & (new_status == Status.FAULT))

        is_locked = Const(0)
        if firmware.keys:
            # Any other fault erases every key, and ends the writing of one.
            erases_all = command.zeroize | command.alarm.any() | faulted
            bounds_commit = path.gives(Sink.BEGIN, Sink.COMMIT, Sink.DONE)
            with m.If(bounds_commit | erases_all):
                watch.store(committing, (path.now.sink == Sink.BEGIN) & ~erases_all)
            store = self._add_store(m, path, erases_all, halted | command.done)
            path.waits.append(path.gives(Sink.WAIT) & (~store.is_quiet | faulted))
            is_locked = store.is_locked
            m.d.comb += command.faulted.eq(faulted)

            # The program refuses to sign by a slot if the host has offered a nonce.
            writes_nonce = host.access & host.write & (host.slot == Slot.K)
            with m.If(writes_nonce | halted | command.done):
                watch.store(host_nonce, host.access & ~halted)

        # What a jump can test. The first is always true.
        is_ok, is_retry = command.status == Status.OK, command.status == Status.RETRY
        m.d.comb += path.sequencer.conditions.eq(
            Cat(1, path.carry, path.nonzero, is_ok, is_retry, is_locked, host_nonce, path.ended)
        )

        host_access = Signal()
        self._drive_engine(m, path, host_access, engine_busy)
        self._share_streams(m, path, engine_busy)
        path.connect()
        m.d.comb += host_access.eq(self._serve_host(m, path, owns_results))
        if firmware.checked:
            is_stuck = self._is_stuck(m, path)
            with m.If(command.abort):
                watch.store(host_nonce, 0)
            # Every register has a parity bit, and so has every word of the memories. A flip in
            # `stopping` halts the vault, so a halt must not hide that one.
            state = (engine_busy, awaited, owns_results, host_nonce, faulted, command.status)
            is_upset = watch.is_upset(*state, *[committing] * bool(firmware.keys))
            is_alarmed = Cat(is_upset, inner.alarm, is_stuck, *path.alarms).any()
            is_raised = is_alarmed & ~halted | watch.is_upset(stopping)
            m.d.sync += command.alarm.eq(is_raised & ~command.abort)
        return m
