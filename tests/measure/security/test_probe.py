import json

import numpy as np
import pytest

from curvesmith.export.store import compiled, native_rtl
from curvesmith.measure.security.probe import ProbedDevice
from curvesmith.measure.security.state import state_signals
from curvesmith.tools.yosys import cached_yosys


def test_every_bit_that_yosys_finds_is_listed(small_core):
    rtl = native_rtl(small_core)
    script = f"""read_verilog {" ".join(rtl.files)}; hierarchy -top {rtl.top}
        proc; flatten; memory_collect; write_json all.json"""
    found = json.loads((cached_yosys(script, rtl.files) / "all.json").read_text())
    module = found["modules"][rtl.top]
    named = {bit for n, net in module["netnames"].items() if "$" not in n for bit in net["bits"]}
    bits = 0
    for cell in module["cells"].values():
        number = {k: int(v, 2) for k, v in cell["parameters"].items() if set(v) <= {"0", "1"} and v}
        if cell["type"] == "$dff":
            bits += len(named & set(cell["connections"]["Q"]))
        elif cell["type"] == "$mem_v2" and number["WR_PORTS"]:
            bits += number["SIZE"] * number["WIDTH"]
    assert sum(signal.bits for signal in state_signals(rtl)) == bits


@pytest.mark.parametrize("simulator", [None, pytest.param("cxxrtl", marks=pytest.mark.full)])
def test_toggles_are_the_differences_between_saved_states(small_core, simulator):
    rtl = native_rtl(small_core)
    with ProbedDevice(compiled(small_core), rtl, simulator) as device:
        assert device.signals == state_signals(rtl)
        device.begin(device.rehearse("mul"), 0)
        device.advance(100)
        states = [device.save()]
        for _ in range(50):
            device.advance(1)
            states.append(device.save())
        device.restore(states[0])
        sums = np.zeros((50, len(device.signals) + 1, 2), np.uint64)
        device.record(sums)
        device.restore(states[0])
        device.record(totals := np.zeros((50, 1, 2), np.uint64))
    numbers = [int.from_bytes(state) for state in states]
    distances = [(a ^ b).bit_count() for a, b in zip(numbers, numbers[1:], strict=False)]
    assert sums[:, -1].tolist() == totals[:, 0].tolist() == [[d, d * d] for d in distances]
    assert sums[:, :-1, 0].sum(axis=1).tolist() == distances
