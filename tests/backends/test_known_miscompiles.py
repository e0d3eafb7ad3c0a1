"""Small programs that an engine once got wrong, or could not compile."""

import pytest

from curvesmith.arith.toy import toy_binary_curve, toy_prime_curve
from curvesmith.device.coprocessor import simulating
from curvesmith.errors import CompileError
from curvesmith.interface.commands import Slot


def element(t, slot):
    return t.to_field(t.operand(slot))


def negated_bit(t):
    (nonzero,) = t.variables("nonzero", [~t.is_zero(element(t, Slot.X))])
    t.finish(t.select(nonzero, t.operand(Slot.X), t.operand(Slot.Y)))


def bit_and(t):
    both = t.is_zero(element(t, Slot.X) - 5) & t.is_zero(element(t, Slot.K))
    t.finish(t.select(both, t.operand(Slot.X), t.operand(Slot.Y)))


def bit_xor_itself(t):
    bit = ~t.is_zero(element(t, Slot.X))
    t.finish(t.select(bit ^ bit, t.operand(Slot.X), t.operand(Slot.Y)))


def bit_and_itself(t):
    bit = ~t.is_zero(element(t, Slot.X))
    t.finish(t.select(bit & bit, t.operand(Slot.X), t.operand(Slot.Y)))


def counted_loop(t):
    (total,) = t.variables("total", [t.operand(Slot.X)])
    with t.repeat(3):
        t.assign([total], [total + total])
    t.finish(total)


def residue_square(t):
    t.finish(t.to_integer(t.to_residue(t.operand(Slot.K)).square()))


def integer_sum(t):
    t.finish(t.operand(Slot.X) + t.operand(Slot.Y))


def cancelling_sum(t):
    product = t.to_integer(element(t, Slot.X) * element(t, Slot.Y))
    is_zero = t.is_zero(t.operand(Slot.X) - t.operand(Slot.X))
    t.finish(t.select(is_zero, product, t.operand(Slot.K)))


def randomness(t):
    t.finish(t.to_integer(t.random("scale")))


def first_results(core, operations):
    operands = {
        s: n for s, n in {Slot.K: 3, Slot.X: 5, Slot.Y: 7}.items() if s in core.layout.inputs
    }
    with simulating(core) as device:
        return [
            device.execute(op, operands, results=[Slot.RESULT0]).results[0] for op in operations
        ]


def test_the_montgomery_engine(core_of):
    programs = {negated_bit: 5, bit_and: 7, counted_loop: 40, residue_square: 9, integer_sum: 12}
    built = core_of("compact", toy_prime_curve(251), programs, word=8)
    assert first_results(*built) == list(programs.values())


@pytest.mark.parametrize("settings", [{}, {"contexts": "auto"}])
def test_the_pipelined_engine(core_of, settings):
    built = core_of("pipelined", toy_prime_curve(127), [cancelling_sum], **settings)
    assert first_results(*built) == [35]


def test_the_tiny_engine(core_of):
    programs = {bit_xor_itself: 7, bit_and_itself: 5}
    built = core_of("tiny", toy_binary_curve(13), programs)
    assert first_results(*built) == list(programs.values())


def test_the_wide_engine(core_of):
    core, (square, draw) = core_of(
        "digit-serial", toy_binary_curve(13), [residue_square, randomness]
    )
    nine, *drawn = first_results(core, [square, *[draw] * 4])
    assert nine == 9 and len(set(drawn)) > 1


def test_the_wide_engine_refuses_a_sum_of_integers(core_of):
    with pytest.raises(CompileError, match="wide engine has no Add II>I"):
        core_of("digit-serial", toy_binary_curve(13), [integer_sum])
