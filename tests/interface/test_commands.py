"""A new command takes one declaration, one program and one reference."""

import pickle

import pytest
from systemrdl import RDLCompiler

from curvesmith import InputError, Status
from curvesmith.arith.references import REFERENCES, Reference
from curvesmith.arith.toy import toy_binary_curve
from curvesmith.designs.files import choose
from curvesmith.device import batch, self_check
from curvesmith.device.coprocessor import simulating
from curvesmith.export.bundle import Bundle
from curvesmith.interface.commands import (
    COMMANDS,
    PLUGIN_CODES,
    SHORT_CODES,
    Command,
    Operation,
    Slot,
    declare,
    entry_bits,
    entry_numbers,
)
from curvesmith.interface.operands import SCALAR, Operand
from curvesmith.measure import workload
from curvesmith.programs import protocols
from curvesmith.programs.protocols.points import checked_scalar

CURVE = toy_binary_curve(7)


def product_program(t, group):
    k, d = (t.to_residue(checked_scalar(t, slot)) for slot in (Slot.K, Slot.D))
    t.finish(t.to_integer(k * d))


@pytest.fixture
def add_product(monkeypatch):
    def add(code, name):
        operands = Operand("left", SCALAR, Slot.K), Operand("right", SCALAR, Slot.D)
        result = Operand("product", SCALAR, Slot.RESULT0)
        operation = declare(Command(code, name, 'A "product" modulo n.', operands, (result,)))
        monkeypatch.setitem(protocols.PROGRAMS, operation, product_program)
        monkeypatch.setitem(REFERENCES, name, Reference(lambda curve, k, d: [k * d % curve.n]))
        return operation

    built_in = list(COMMANDS)
    yield add
    COMMANDS[:] = built_in


@pytest.mark.parametrize(
    ("design", "settings"),
    [
        ("digit-serial", {"digit": 2}),
        pytest.param("tiny", {"countermeasures": "coordinates"}, marks=pytest.mark.full),
    ],
)
def test_everything_follows_from_the_declaration(design, settings, add_product, tool, tmp_path):
    """With 16 more commands, the entry numbers need a fifth bit."""
    added = [add_product(code, f"times{i}") for i, code in enumerate(PLUGIN_CODES[:16])]
    ops = ["mul", *(operation.name for operation in added)]
    bundle = Bundle(*choose(design, CURVE, {"ops": ops} | settings))
    manifest = self_check.write(bundle, tmp_path)
    assert "[4:0] command_operation" in "".join(bundle.rtl.modules.values())
    assert {answer.operation for answer in bundle.known_answers} == {Operation.MUL, *added}
    assert self_check.confirm(bundle, tmp_path) == []

    with simulating(bundle.core, self_check.bench_rtl(tmp_path)) as device:
        reply = batch.request(device, {"op": "times15", "left": "3", "Right": "5"})
        assert reply == {"status": "ok", "product": "0f", "cycles": manifest["cycles"]["times15"]}
        assert device.run(Operation.TIMES0, 3, 0).status == Status.BAD_SCALAR
        assert workload.perform(device, workload.job(device.core, "times7"))
        for code in (0, 2, 0x10, 0x11, 0xF0, 0x8001, 0x8100, 0xFFFF):
            assert device.execute(code).status == Status.UNSUPPORTED

    assert "| 0x80f0 | `times15` | k d | result0 |" in (tmp_path / "datasheet.md").read_text()
    RDLCompiler().compile_file(str(tmp_path / manifest["systemrdl"]))
    (tmp_path / "use.c").write_text(
        '#include "curvesmith_driver.h"\n'
        "typedef char has_it[CURVESMITH_HAS_COMMAND(CURVESMITH_COMMAND_TIMES15) ? 1 : -1];\n"
    )
    tool("gcc", "-fsyntax-only", "-Werror", "-Idriver", "use.c", *manifest["driver"], cwd=tmp_path)


@pytest.mark.parametrize("design", ["compact", "karatsuba", "tiny"])
def test_a_later_command_is_built_only_when_named(add_product, design):
    before = choose(design)[0]
    times = add_product(0x8000, "times")
    for settings in ({}, {"ops": "all"}):
        assert choose(design, None, settings)[0].to_record() == before.to_record()
    assert choose(design, None, {"ops": "all,times"})[0].operations == (*before.operations, times)


@pytest.mark.parametrize(
    ("code", "name", "cause"),
    [
        (0x10, "low", "0x8000 to"),
        (0x8011, "odd", "multiple of 16"),
        (0x8000, "other", "code or name of the command times"),
        (0x8010, "mul", "code or name of the command mul"),
        (0x8010, "a b", "small letters"),
    ],
)
def test_a_declaration_that_cannot_stand(add_product, code, name, cause):
    add_product(0x8000, "times")
    with pytest.raises(InputError, match=cause):
        add_product(code, name)


def test_codes_are_as_released_or_unknown_to_released_cores():
    released = "mul ecdh ecdh_cofactor validate sign verify sm2_sign sm2_verify hash load_curve"
    released += " add double precompute secret_mul user"
    assert [Operation[name] for name in released.upper().split()] == list(SHORT_CODES)
    assert all(code % 16 == 0 and code < PLUGIN_CODES[0] for code in list(Operation)[15:])
    assert len({(c.code, c.name) for c in COMMANDS}) == len(list(Operation))


def test_an_operation_stays_one_object():
    assert pickle.loads(pickle.dumps(Operation.SIGN)) is Operation(5) is Operation["SIGN"]
    assert Operation.SIGN.name == "SIGN"


def test_long_codes_take_the_free_entries():
    assert entry_numbers([1, 3, 0x20, 0x10]) == {1: 1, 3: 3, 0x10: 2, 0x20: 4}
    assert entry_bits([*range(1, 15), 0x10]) == 4 and entry_bits([*range(1, 16), 0x10]) == 5
