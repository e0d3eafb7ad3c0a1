import numpy as np
import pytest

from curvesmith.errors import InputError
from curvesmith.measure.security.windows import Window, choose_windows


def counter(passes, bits_a_pass=1):
    """A start of 100 cycles, a loop of 10 a bit that calls one routine twice, and an inversion."""
    one_pass = [10, 50, 51, 11, 11, 11, 50, 51, 12, 13] + [14] * 10 * (bits_a_pass - 1)
    return np.array([1] * 100 + one_pass * passes + [20, 50, 51] * 64 + [0])


def test_the_middle_and_the_end_of_a_ladder():
    middle, last = choose_windows(("last", "middle"), counter(64), 64, 1000)
    assert last == Window("last", 699, 739)  # The loop's last address is reached in cycle 739.
    assert (middle.start + middle.end) // 2 == pytest.approx(100 + 32 * 10, abs=10)


@pytest.mark.parametrize("bits_a_pass", [1, 2])
def test_the_middle_is_that_of_the_key_and_not_of_the_blind(bits_a_pass):
    trace = counter((32 + 64) // bits_a_pass, bits_a_pass)
    (middle,) = choose_windows(("middle",), trace, 64, 1000)
    assert (middle.start + middle.end) // 2 == pytest.approx(100 + (32 + 32) * 10, abs=10)


def test_no_cycle_is_taken_twice():
    windows = choose_windows(("20:40", " 0 : 30", "5:6"), counter(64), 64, 1000)
    assert [(w.start, w.end) for w in windows] == [(0, 30), (30, 40)]


@pytest.mark.parametrize(
    ("name", "message"),
    [("5:5", "is empty"), ("0:9999", "ends after"), ("mid", "is not first"), ("all", "limit is")],
)
def test_bad_windows(name, message):
    with pytest.raises(InputError, match=message):
        choose_windows((name,), counter(64), 64, 500)


def test_a_program_with_no_loop():
    with pytest.raises(InputError, match="no loop"):
        choose_windows(("middle",), np.arange(100), 64, 500)
