"""Small modules that synthesis must leave whole, so that it cannot see through a defence."""

from amaranth import Module, Value

from curvesmith.gateware.block import Block, In, Out, Role

# Yosys and Vivado read the first two, Synplify those with `syn_`, and Quartus the others.
KEPT_WHOLE: dict[str, str | int] = {
    "keep_hierarchy": "yes",
    "dont_touch": "true",
    "syn_hier": "hard",
}
_UNMERGED = {"dont_touch": "true", "syn_preserve": 1, "preserve": 1, "dont_merge": 1}


class RedundantRegister(Block):
    """A register that repeats what another holds, so that a flipped bit can be noticed.

    Keep this module's boundary in synthesis, or the two will be merged and their comparison lost.
    """

    role = Role.CONTROL
    attributes = KEPT_WHOLE

    def __init__(self, width: int, init: int) -> None:
        self.write, self.d, self.q = In(), In(width), Out(width, init)
        super().__init__(f"redundant{width}_{init:x}")
        self.q.attrs.update(_UNMERGED)

    def store(self, m: Module, value: Value | int) -> None:
        """Like `m.d.sync += q.eq(value)`, in the module `m` that holds this one."""
        m.d.comb += [self.write.eq(1), self.d.eq(value)]

    def build(self) -> Module:
        m = Module()
        with m.If(self.write):
            m.d.sync += self.q.eq(self.d)
        return m


class _Barrier(Block):
    """A wire. Keep this module's boundary in synthesis, or the check behind it may be proved
    never to fire, and removed."""

    role = Role.CONTROL
    attributes = KEPT_WHOLE

    def __init__(self) -> None:
        self.a, self.y = In(), Out()
        super().__init__("redundant_wire")
        self.y.attrs.update(keep="true", syn_keep=1)

    def build(self) -> Module:
        m = Module()
        m.d.comb += self.y.eq(self.a)
        return m


def redundant(m: Module, name: str, width: int = 1, init: int = 0) -> RedundantRegister:
    m.submodules[name] = register = RedundantRegister(width, init)
    return register


def checked_parity(m: Module, name: str, word: Value) -> Value:
    """The parity of a word that has a parity bit. Call it outside any condition."""
    m.submodules[name] = barrier = _Barrier()
    m.d.comb += barrier.a.eq(word[-1])
    return word[:-1].xor() ^ barrier.y
