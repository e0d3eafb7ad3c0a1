import json

import pytest

from curvesmith.cli import main
from curvesmith.designs import registry
from curvesmith.export.store import compiled, native_rtl
from curvesmith.measure.security.faults import CLASSES, Fault, inject, run_reference
from curvesmith.measure.security.probe import ProbedDevice


@pytest.fixture(scope="module")
def bench(small_core):
    with ProbedDevice(compiled(small_core), native_rtl(small_core)) as device:
        yield device, run_reference(device, "mul", 0)


def classes(bench, name, cycle):
    """What comes of flipping each bit of the signals with `name` in their path."""
    device, reference = bench
    return [
        inject(device, reference, Fault(cycle % reference.cycles, index, bit))[0]
        for index, signal in enumerate(device.signals)
        if name in signal.path
        for bit in range(signal.bits)
    ]


def test_known_faults_get_their_class(bench):
    assert set(classes(bench, "irq_enable", 100)) == {"harmless"}
    assert set(classes(bench, "accumulator", 150)) == {"wrong"}
    assert "detected" in classes(bench, "u_storage", 0)  # The point is then off the curve.
    at_the_end = classes(bench, "u_storage", -1)
    assert set(at_the_end) == {"harmless", "output"}
    assert at_the_end.count("output") >= 2 * 13


def test_a_core_that_never_finishes_is_hung(bench):
    # In the idle loop, it never reports that it is done.
    assert any("hung" in classes(bench, "u_sequencer", cycle) for cycle in range(8))


def test_a_campaign_repeats_from_its_seed(small_core_arguments, capsys):
    def campaign(*options):
        assert main(["faults", *small_core_arguments, "--faults=200", "--json", *options]) == 1
        return json.loads(capsys.readouterr().out)

    figures = campaign()
    assert sum(figures[kind] for kind in CLASSES) == 200
    assert figures["wrong"] > 20 < figures["harmless"]
    assert figures == campaign()
    assert figures["cases"] != campaign("--seed=1")["cases"]
    assert len(campaign("--by-signal")["signals"]) > len(figures["signals"])


def test_faults_that_do_no_harm_pass(small_core_arguments, capsys):
    assert main(["faults", *small_core_arguments, "--faults=9", "--within=IRQ_enable"]) == 0
    assert "9 flips" in capsys.readouterr().out
    assert main(["faults", *small_core_arguments, "--within=nothing"]) == 2


@pytest.mark.parametrize("op", ["sign", "mul"])
def test_a_hardened_core_notices_a_flip_in_a_result_during_its_checks(small_core, op):
    settings = {"digit": 2, "ops": "mul,sign", "countermeasures": "all"}
    spec = registry.resolve("digit-serial", small_core.curve, settings)
    with ProbedDevice(compiled(spec), native_rtl(spec)) as device:
        reference = run_reference(device, op, 0)
        late = range(reference.cycles - 600, reference.cycles, 7)
        found = {
            inject(device, reference, Fault(cycle, index, bit))[0]
            for index, signal in enumerate(device.signals)
            if "u_storage" in signal.path
            for bit in range(0, signal.bits, signal.width)
            for cycle in late
        }
    assert found == {"harmless", "detected", "output"}
