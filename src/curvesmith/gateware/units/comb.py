"""A double-width scalar that is read a column at a time, and the table of a fixed-base comb."""

from collections.abc import Sequence

from amaranth import Cat, Const, Module, Mux, Signal

from curvesmith.gateware.units.register_file import WORD_BITS, WideRam, choose, word_count
from curvesmith.gateware.units.service import Service

# Cycles from `rewind` or `advance` until the new column can be read.
COLUMN_DELAY = 2
_COORDINATES = 4


class ScalarColumns(Service):
    """Holds a number of 2*`bits` bits that the host writes, as `teeth` rows of equal length.

    `advance` moves along the rows, from the top unless `low_first`, and from the end of one to the
    start of the next. `bit` is the bit there, and `nonzero` is whether its column has any set.
    """

    def __init__(
        self,
        bits: int,
        teeth: int = 1,
        low_first: bool = False,
        commands: Sequence[str] = (),
        flags: Sequence[str] = (),
        values: Sequence[str] = (),
    ) -> None:
        self._teeth, self._low_first = teeth, low_first
        super().__init__(
            "comb_unit" if teeth > 1 else "scalar_store",
            bits,
            ("write", "rewind", "advance", *commands),
            ("fits", "bit", "nonzero", *flags),
            values,
        )

    def describe(self, m: Module) -> None:
        self.read_columns(m)

    def read_columns(self, m: Module) -> Signal:
        scalar, overflowed = Signal(2 * self.bits), Signal()
        for word in range(word_count(len(scalar))):
            part = scalar[word * WORD_BITS : (word + 1) * WORD_BITS]
            with m.If(self.do_write & (self.word == word)):
                m.d.sync += part.eq(self.wdata)
                if len(part) < WORD_BITS:
                    m.d.sync += overflowed.eq(self.wdata[len(part) :].any())

        length = -(-len(scalar) // self._teeth)
        padded = [*scalar, *[Const(0, 1)] * self._teeth]
        rows = [padded[tooth * length :][:length] for tooth in range(self._teeth)]
        position, row = Signal(range(length)), Signal(range(self._teeth))
        with m.If(self.do_rewind):
            m.d.sync += [position.eq(0), row.eq(-1)]
        with m.Elif(self.do_advance & (position == length - 1)):
            m.d.sync += [position.eq(0), row.eq(row - 1)]
        with m.Elif(self.do_advance):
            m.d.sync += position.eq(position + 1)
        column = Signal(self._teeth)
        step = 1 if self._low_first else -1
        m.d.sync += column.eq(Cat(choose(position, each[::step]) for each in rows))
        m.d.comb += [
            self.fits.eq(~overflowed),
            self.bit.eq(choose(row, list(column))),
            self.nonzero.eq(column.any()),
        ]
        return column


class CombUnit(ScalarColumns):
    """Adds a table with an entry of four values for each column. A wipe leaves the table alone.

    A `seek_` command picks an entry; `seek_count` picks the one that `seek_base` and `seek_next`
    have counted to. `step` and `store` go through its values.
    """

    def __init__(self, bits: int, teeth: int) -> None:
        seeks = (f"seek_{entry}" for entry in ("base", "next", "count", "top", "rest", "column"))
        super().__init__(bits, teeth, False, (*seeks, "step", "store"), ("is_power",), ("value",))

    def describe(self, m: Module) -> None:
        column = self.read_columns(m)
        count, top, entry = (Signal.like(column, name=name) for name in ("count", "top", "entry"))
        coordinate = Signal(range(_COORDINATES))
        with m.If(self.do_seek_base):
            m.d.sync += [count.eq(1), top.eq(1)]
        with m.If(self.do_seek_next):
            m.d.sync += [count.eq(count + 1), top.eq(Mux((count + 1) & top, top, top << 1))]
        places = {"base": 1, "count": count, "top": top, "rest": count ^ top, "column": column}
        for name, place in places.items():
            with m.If(self.command(f"seek_{name}")):
                m.d.sync += [entry.eq(place), coordinate.eq(0)]
        with m.If(self.do_step | self.do_store):
            m.d.sync += coordinate.eq(coordinate + 1)

        m.submodules.table = table = WideRam(self.bits, _COORDINATES << len(column), 1)
        address, (read_row, read_data) = Cat(coordinate, entry), table.reader(0)
        m.d.comb += [
            table.write_row.eq(address),
            table.write_data.eq(self.a),
            table.write_words.eq(self.do_store.replicate(len(table.write_words))),
            read_row.eq(address),
            self.value.eq(read_data),
            self.is_power.eq(count == top),
        ]
