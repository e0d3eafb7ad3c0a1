"""`run` on key slots, which a file of batch requests fills first."""

import json

import pytest

from curvesmith.arith.toy import toy_prime_curve

CORE = "--curve toy.json --set keys=3 --set key_port=on --set derivation=on --json"
FUSES = [
    {"op": "key_port", "slot": 0, "use": "derive", "key": "5a" * 32},
    {"op": "key_derive", "slot": 1, "parent": 0, "use": "wrap", "msg": ""},
]


@pytest.fixture
def run(cli, tmp_path):
    (tmp_path / "toy.json").write_text(json.dumps(toy_prime_curve(251).to_record()))

    def run(line, *before):
        lines = "\ufeff" + "".join(f"{json.dumps(each)}\r\n" for each in (*FUSES, *before))
        (tmp_path / "before.jsonl").write_text(lines, encoding="utf-8")
        return cli(f"run fast {line} {CORE} --before before.jsonl")

    return run


def test_a_key_is_derived_wrapped_unwrapped_and_used(run, tmp_path):
    (tmp_path / "image").write_bytes(b"\1")
    derived = run("key_derive image --slot 2 --parent 0 --use sign").json
    deriving = {"op": "key_derive", "slot": 2, "parent": 0, "use": "sign", "msg": "01"}
    signed = run("sign image --slot 2", deriving).json
    assert run("sign image --slot 2", deriving).json["r"] == signed["r"]
    hedged = [run("sign image --slot 2 --hedged", deriving).json["r"] for _ in range(4)]
    assert set(hedged) != {signed["r"]}
    point = f"--x {derived['qx']} --y {derived['qy']}"
    assert run("key_info --slot 2", deriving).json["sealed"] is True
    assert run("key_wrap --slot 2 --wrapper 1", deriving).json["status"] == "denied"
    assert run(f"ecdh --slot 2 {point}", deriving).json["status"] == "denied"
    given = {"op": "verify", "msg": "01", "hash": "sha256"} | derived | signed
    assert run("key_lock --slot 2", given).status == 0

    public = run("key_import --slot 2 --use ecdh --d 07").json
    importing = {"op": "key_import", "slot": 2, "use": "ecdh", "d": "07"}
    assert run("key_wrap --slot 2 --wrapper 1 -o blob", importing).status == 0
    assert run("key_unwrap blob --slot 2 --wrapper 1").json["qx"] == public["qx"]


@pytest.mark.full
def test_a_slot_signs_on_a_core_whose_ops_only_verify(cli, tmp_path):
    (tmp_path / "image").write_bytes(b"\1")
    (tmp_path / "before").write_text('{"op": "key_generate", "slot": 0, "use": "eddsa_sign"}')
    core = "--curve Curve25519 --set ops=eddsa_verify --set keys=1 --json"
    assert cli(f"run fast sign image --slot 0 --before before {core}").json["status"] == "ok"


def test_refusals(run):
    assert "needs --slot" in run("sign --d 5 --digest 01 --hedged").error
    assert "needs --parent" in run("key_derive --slot 2 --use sign").error
    assert "not both" in run("sign --slot 2 --d 5 --digest 01").error
    assert "no public key" in run("key_generate --slot 2 --use wrap -o public.pem").error
    failing = {"op": "key_public", "slot": 2}
    assert "line 3: the core answered no_key" in run("key_info --slot 0", failing).error
