"""Every pair of values of a design's settings, on toy curves: the core is right and lints clean,
or it is refused with its cause. A new setting joins in by itself."""

import itertools
import shutil
from random import Random

import pytest

from curvesmith.arith.toy import (
    toy_binary_curve,
    toy_edwards_curve,
    toy_koblitz_curve,
    toy_prime_curve,
)
from curvesmith.designs import registry
from curvesmith.designs.packaging import Packaging, choose_packaging
from curvesmith.designs.settings import Choice, Number, PublicKey, Subset
from curvesmith.designs.shapes import EDWARDS_OPS
from curvesmith.device import self_check
from curvesmith.errors import InputError
from curvesmith.export.bundle import Bundle
from curvesmith.formats.catalogue import find_curve
from curvesmith.formats.encoding import encode_point

CURVES = {
    "prime": [toy_prime_curve(251), toy_prime_curve(61), toy_prime_curve(13, seed=1)],
    "binary": [toy_binary_curve(7), toy_binary_curve(8, 4), toy_binary_curve(7, 6)],
    "koblitz": [toy_koblitz_curve(7, 1), toy_koblitz_curve(7, 0)],
    "genus-2": [find_curve("g89-a")],
}
# The curves that replace the prime ones for operations that need another kind.
STAND_INS = dict.fromkeys(EDWARDS_OPS, [toy_edwards_curve(p) for p in (32749, 251, 109)])
STAND_INS |= dict.fromkeys(("recover", "schnorr_verify"), list(map(toy_prime_curve, (251, 59, 19))))
QUICK_ROWS = 1


def values_of(setting):
    match setting:
        case Choice():
            return list(setting.values)
        case Number():
            return sorted(
                {setting.default, max(setting.low, setting.default // 2 - 1), setting.high}
            )
        case Subset():  # `verify_signer` comes with the setting `signer`.
            values = [each for each in setting.values if each != "verify_signer"]
            return [*values, "all", *([] if setting.default else ["none"])]
        case PublicKey():
            return [False, True]
    return [setting.default]


def covering_rows(columns, rng):
    """Greedy: each row starts from a pair that is missing, and is the best of a few draws."""

    def pairs(row):
        return set(itertools.combinations(enumerate(row), 2))

    sized = [[(i, v) for v in range(len(column))] for i, column in enumerate(columns)]
    missing = {
        pair for a, b in itertools.combinations(sized, 2) for pair in itertools.product(a, b)
    }
    while missing:
        fixed = dict(rng.choice(sorted(missing)))
        draws = [[fixed.get(i, rng.choice(c)[1]) for i, c in enumerate(sized)] for _ in range(30)]
        row = max(draws, key=lambda draw: len(pairs(draw) & missing))
        missing -= pairs(row)
        yield [column[v] for column, v in zip(columns, row, strict=True)]


def cases():
    for design in registry.all_designs():
        curves = CURVES.get(design.name) or CURVES[design.family]
        settings = registry.settings_of(design, curves[0])
        rows = covering_rows([curves, *map(values_of, settings)], Random(design.name))
        for index, (curve, *values) in enumerate(rows):
            chosen = {setting.name: value for setting, value in zip(settings, values, strict=True)}
            if chosen["ops"] in STAND_INS:
                curve = STAND_INS[chosen["ops"]][curves.index(curve)]
            # A refused row builds none of its pairs, so these go only with what they allow.
            if chosen.get("contexts") == "auto":
                chosen |= {"countermeasures": "none", "hash": "none", "keys": 0}
            if chosen.get("keys") == 0:
                chosen |= {"key_port": "off", "derivation": "off"}
            if chosen.get("contexts") == 1:
                chosen["engines"] = 1
            if "signer" in chosen:
                key = encode_point(curve, curve.multiply(3, curve.base)).hex()
                chosen["signer"] = key if chosen["signer"] and not curve.edwards else ""
            name = " ".join([design.name, curve.name, *(f"{k}={v}" for k, v in chosen.items())])
            marks = [pytest.mark.full] * (index >= QUICK_ROWS)
            yield pytest.param(design.name, curve, chosen, marks=marks, id=name)


def assert_right(spec, tool, folder):
    bundle = Bundle(spec, choose_packaging("axis") if spec.has_contexts else Packaging())
    manifest = self_check.write(bundle, folder)
    assert self_check.confirm(bundle, folder) == []
    if shutil.which("verilator"):
        lint = ["--lint-only", "-Wall", manifest["waivers"], *manifest["rtl"]]
        assert "%Warning" not in tool("verilator", *lint, cwd=folder)


@pytest.mark.parametrize(("design", "curve", "settings"), list(cases()))
def test_right_or_refused(design, curve, settings, tool, tmp_path):
    try:
        spec = registry.resolve(design, curve, settings)
        registry.build(spec)
    except InputError as refusal:
        causes = [curve.name, *settings]
        assert any(cause in str(refusal) for cause in causes)
    else:
        assert_right(spec, tool, tmp_path)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"key_port": "on"}, "needs key slots"),
        ({"derivation": "on"}, "needs key slots"),
        ({"engines": 2}, "needs contexts"),
        ({"contexts": "auto", "countermeasures": "checks"}, "with countermeasures"),
        ({"contexts": "auto", "hash": "sha256"}, "with hash"),
        ({"contexts": "auto", "keys": 1}, "with keys"),
    ],
)
def test_the_pairs_that_the_rows_leave_out_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        registry.resolve("pipelined", None, settings)


def test_every_row_compiles_or_is_refused():
    """The rows that `make test` does not simulate."""
    built = 0
    for case in Random(0).sample(list(cases()), 60):
        try:
            built += bool(registry.build(registry.resolve(*case.values)))
        except InputError:
            pass
    assert built > 40


@pytest.mark.parametrize(
    ("design", "curve", "settings"),
    [
        ("tiny", CURVES["prime"][0], {"ops": "mul", "countermeasures": "checks"}),
        ("compact", CURVES["prime"][0], {"ops": "validate", "countermeasures": "checks"}),
        ("fast", CURVES["binary"][0], {"ops": "validate", "curves": "runtime"}),
    ],
)
def test_cores_with_one_operation(design, curve, settings, tool, tmp_path):
    """The watchdog must outlast the only command, and no unit may be built for nothing."""
    assert_right(registry.resolve(design, curve, settings), tool, tmp_path)
