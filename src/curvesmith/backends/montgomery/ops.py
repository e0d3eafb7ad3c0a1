"""The montgomery engine's own operations. It also has `Move`, `Mul` and `Toggle`."""

from dataclasses import dataclass

from curvesmith.backends.montgomery.isa import Port, Test
from curvesmith.compiler.ir import Domain, Op


@dataclass(frozen=True)
class Convert(Op):
    """A product by an integer, modulo p or n."""

    modulus: Domain


class Lower(Op):
    """Subtracts its second argument, the modulus, often enough to leave less than that."""


class LoadModulus(Op):
    state = "modulus"


class ForgetModulus(Op):
    """Has the next product load its modulus, even if that one is loaded."""

    state = "modulus"


@dataclass(frozen=True)
class Read(Op):
    """How a register gives a bit. The register must hold for as long as the bit is in use."""

    test: Test = Test.SIGN
    inverted: bool = False


@dataclass(frozen=True)
class Choose(Op):
    """`Select`, by a test of its first argument."""

    test: Test


@dataclass(frozen=True)
class _OnUnit(Op):
    unit: str
    port: Port

    @property
    def state(self) -> str:
        return self.unit


@dataclass(frozen=True)
class Put(_OnUnit):
    """Gives a unit its argument, if it has one. The unit is next used `delay` cycles later."""

    delay: int = 1


class Get(_OnUnit):
    """An element that comes from a unit is reduced."""


@dataclass(frozen=True)
class WordProduct(Op):
    """Its argument times one `entry` of the divider's matrix, over 2^word, modulo p or n."""

    modulus: Domain
    entry: int
    state = "divider"
