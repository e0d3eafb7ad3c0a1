"""The example plug-ins work on the Verilog, and wrong ones are stopped before it."""

import json
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

import curvesmith
from curvesmith import plugins
from curvesmith.arith.references import REFERENCES
from curvesmith.arith.toy import toy_prime_curve
from curvesmith.designs import plugin_sources, registry
from curvesmith.gateware.units.networks import NETWORKS, SPLITS
from curvesmith.interface.commands import COMMANDS, PLUGIN_CODES
from curvesmith.programs.groups.prime import METHODS
from curvesmith.programs.protocols import PROGRAMS

EXAMPLES = Path(__file__).parents[1] / "examples/plugins"
TOY = toy_prime_curve(251)


@pytest.fixture(autouse=True)
def forget_plugins():
    tables = [
        plugin_sources.ADDITIONS,
        plugin_sources._RUN,
        NETWORKS,
        SPLITS,
        METHODS,
        PROGRAMS,
        REFERENCES,
    ]
    saved, commands = [table.copy() for table in tables], list(COMMANDS)
    yield
    COMMANDS[:] = commands
    for table, before in zip(tables, saved, strict=True):
        table.clear()
        table.update(before)


@pytest.fixture
def edited(tmp_path):
    """Write an example with one change into the test's folder, beside a toy curve."""
    (tmp_path / "toy.json").write_text(json.dumps(TOY.to_record()))

    def write(name, old="", new=""):
        text = (EXAMPLES / name).read_text()
        assert old in text
        (tmp_path / name).write_text(text.replace(old, new, 1))
        return name

    return write


def test_the_examples_are_short():
    assert [len(path.read_text().splitlines()) < 80 for path in EXAMPLES.glob("*.py")] == [True] * 3


@pytest.mark.parametrize(
    ("design", "settings"),
    [("tiny", {}), ("fast", {}), ("pipelined", {"reduction": "generic"})],
)
def test_complete_formulas(design, settings):
    plugins.load(EXAMPLES / "complete_formulas.py")
    with curvesmith.simulate(design, TOY, method="complete", ops="mul", **settings) as core:
        # Without the point, a core with a table would not use the method.
        outcomes = {k: core.mul(k, TOY.base) for k in (*range(1, 20), TOY.n - 2, TOY.n - 1)}
    assert all(each.results == TOY.multiply(k, TOY.base) for k, each in outcomes.items())
    assert len({each.cycles for each in outcomes.values()}) == 1


def test_a_multiplier():
    plugins.load(EXAMPLES / "three_way.py")
    settings = {"multiplier": "three_way", "ops": "mul", "segments": 8}
    with curvesmith.simulate("karatsuba", "B-163", **settings) as core:
        outcome, curve = core.mul(12345), core.curve
    assert outcome.results == curve.multiply(12345, curve.base)
    figures = curvesmith.report("karatsuba", "B-163", target=None, **settings)
    assert figures["cycles"]["mul"] == outcome.cycles


def test_a_command_takes_turns_with_others():
    plugins.load(EXAMPLES / "pedersen.py")
    toy = toy_prime_curve(127)
    h = toy.multiply(7, toy.base)
    commit = {"op": "commit", "blinding": "5", "hx": f"{h[0]:x}", "hy": f"{h[1]:x}"}
    asked = [
        each for k in range(36) for each in (commit | {"value": f"{k:x}"}, {"op": "mul", "k": "1"})
    ]
    with curvesmith.simulate("pipelined", toy, contexts="auto", ops="commit,mul") as core:
        zero, *good, equal = list(core.requests(asked))[::2]
    assert (zero["status"], equal["status"]) == ("bad_scalar", "retry")
    points = [(int(each["cx"], 16), int(each["cy"], 16)) for each in good]
    assert points == [toy.multiply(k + 35, toy.base) for k in range(1, 35)]


DIVISIONS = """
from curvesmith import Status, plugins

@plugins.command("divide", code=0x8000, operands={"value": plugins.NUMBER},
                 results={"quotient": plugins.NUMBER},
                 reference=lambda curve, value: [value] if value else None)
def divide(t, group, value):
    t.require(t.declassify(~t.is_zero(value)), Status.RETRY)
    (x,) = t.variables("x", [value])
    with t.repeat(60):
        t.assign([x], [x.inverse()])
    return [x]
"""


@pytest.mark.parametrize("multipliers", [48, pytest.param(144, marks=pytest.mark.full)])
def test_no_context_starves_for_a_divider_that_is_always_wanted(multipliers, tmp_path):
    (tmp_path / "divide.py").write_text(DIVISIONS)
    plugins.load(tmp_path / "divide.py")
    settings = {"contexts": "auto", "ops": "divide", "multipliers": multipliers}
    with curvesmith.simulate("pipelined", toy_prime_curve(127), **settings) as device:
        count, values = device.core.contexts.count, range(1, 65)
        asked = [{"op": "divide", "value": f"{value:x}"} for value in values]
        lone, crowd = device.request(asked[0])["cycles"], list(device.requests(asked))
    assert [int(each["quotient"], 16) for each in crowd] == list(values)
    longest = max(each["cycles"] for each in crowd)
    assert 3 * lone < longest <= min(count * lone, device.core.cycle_limit)
    assert longest < 1.1 * min(each["cycles"] for each in crowd[: 3 * count])


def test_a_command_reaches_every_interface(cli, edited, tmp_path, tool):
    line = f"compact --curve toy.json --plugin {edited('pedersen.py')} --set ops=commit"
    assert cli(f"generate {line} -o core").status == 0
    manifest = json.loads((tmp_path / "core/manifest.json").read_text())
    assert "--plugin plugins/pedersen.py" in manifest["command"]
    assert (tmp_path / "core/plugins/pedersen.py").read_text().startswith('"""A Pedersen')
    assert "The commitment to a value" in (tmp_path / "core/datasheet.md").read_text()
    (tmp_path / "use.c").write_text(
        '#include "curvesmith_driver.h"\n'
        "int f(void *core, uint8_t *io) { return curvesmith_call_commit(core, io, 4, io, 2); }"
    )
    tool("gcc", "-Wall", "-Werror", "-Icore/driver", "-c", "use.c", cwd=tmp_path)

    h = TOY.multiply(7, TOY.base)
    request = {"op": "commit", "value": "3", "blinding": "5", "hx": f"{h[0]:x}", "hy": f"{h[1]:x}"}
    requests = [request, request | {"value": "0"}, request | {"value": f"{35:x}"}]
    answers = cli(f"batch {line}", stdin="\n".join(map(json.dumps, requests)).encode()).out
    good, zero, equal = map(json.loads, answers.splitlines())
    assert (int(good["cx"], 16), int(good["cy"], 16)) == TOY.multiply(38, TOY.base)
    assert (zero["status"], equal["status"]) == ("bad_scalar", "retry")


@pytest.mark.parametrize(
    ("example", "old", "new", "cause"),
    [
        ("complete_formulas.py", "3 * xx", "2 * xx", "method=complete is wrong on toy"),
        ("complete_formulas.py", "a * zz", "-3 * zz", "k = 0x"),
        ("complete_formulas.py", "    return total", "    return total[0]", "2 or 3 traced values"),
        ("complete_formulas.py", "xx = x1 * x2", "xx = x1 * x3", "formulas.py:13: Unbound"),
        ("complete_formulas.py", "xx = x1 * x2", "xx = x1 *", "formulas.py:13: SyntaxError"),
        ("complete_formulas.py", '"complete"', '"hamburg"', "method=hamburg exists already"),
        (
            "complete_formulas.py",
            "        added",
            "        if bit: pass\n        added",
            ".py:35: ",
        ),
        (
            "complete_formulas.py",
            "        added",
            "        with t.when(bit): pass\n        added",
            "complete_formulas.py:35: this branches on the secret",
        ),
        ("pedersen.py", "x3) - y1", "x3) + y1", "commit is wrong on toy"),
        ("pedersen.py", "    t.require(", "    (", "it gives no value"),
        ("pedersen.py", "0x8000", "0x10", "multiple of 16"),
        ("pedersen.py", '"commit"', '"all"', "ops=all exists already"),
        ("pedersen.py", '"cx cy"', '"cx status"', "status is a field of the batch protocol"),
        ("pedersen.py", '"blinding"', '"h_x"', "hx is a field of the batch protocol"),
        ("pedersen.py", "x3, slope *", "slope *", "must return a list of 2 traced values"),
        ("pedersen.py", "curve.add(first, second)", "1", "must return a list of integers"),
        ("three_way.py", '"three_way"', '"karatsuba"', "multiplier=karatsuba exists already"),
        ("three_way.py", "a[:q]", "a[:1] + a[1:q]", "three_way.py:15: TypeError"),
        ("three_way.py", "xor(p02, low)", "xor(p02, p0)", "three_way is wrong on 9 bits for 0x"),
    ],
)
def test_a_wrong_plugin_is_refused(cli, edited, tmp_path, example, old, new, cause):
    core = {
        "complete_formulas.py": "fast --curve toy.json --set method=complete",
        "pedersen.py": "fast --curve toy.json --set ops=commit",
        "three_way.py": "karatsuba --set multiplier=three_way",
    }[example]
    assert cause in cli(f"generate {core} --plugin {edited(example, old, new)} -o core").error
    assert not (tmp_path / "core").exists()


def declare(name, kind, program, reference, code=0x8000):
    kinds = {"operands": {"v": kind}, "results": {"w": plugins.NUMBER}}
    plugins.command(name, code=code, **kinds, reference=reference)(program)


def test_a_number_takes_every_value_in_the_check():
    def reference(curve, v):
        return [pow(v, curve.field.size - 2, curve.field.size)]

    declare("invert", plugins.NUMBER, lambda t, group, v: [v.inverse()], reference)
    with pytest.raises(curvesmith.InputError, match="v = 0x0: it gives no value"):
        curvesmith.simulate("tiny", TOY, ops="invert")


def test_integers_divide_and_are_divided():
    def program(t, group, v):
        t.require(~t.is_zero(v), curvesmith.Status.RETRY)
        return [3 / v + v / 2]

    def reference(curve, v):
        p = curve.field.size
        return [(3 * pow(v, -1, p) + v * pow(2, -1, p)) % p] if v else None

    declare("mix", plugins.NUMBER, program, reference)
    with curvesmith.simulate("tiny", TOY, ops="mix") as core:
        assert [int(core.request({"op": "mix", "v": "7"})["w"], 16)] == reference(TOY, 7)


def test_a_command_whose_results_fill_the_ram_of_tiny():
    declare("echo", plugins.SCALAR, lambda t, group, k: [k], lambda curve, k: [k])
    with curvesmith.simulate("tiny", TOY, ops="echo") as core:
        assert core.request({"op": "echo", "v": "7"})["w"] == "07"


def test_an_edwards_curve_is_refused_with_its_cause():
    declare("echo", plugins.SCALAR, lambda t, group, k: [k], lambda curve, k: [k])
    with pytest.raises(curvesmith.InputError, match="echo needs a Weierstrass curve"):
        curvesmith.simulate("fast", "Ed25519", ops="echo")


def test_a_method_does_not_claim_our_ladders_defences(cli, edited):
    line = f"generate fast --plugin {edited('complete_formulas.py')} --set method=complete -o core"
    assert "blinding is in our ladders" in cli(f"{line} --set countermeasures=all").error


def test_key_slots_take_no_variable_time_method(cli, edited):
    branch = "        with t.when(t.declassify(bit)): t.assign(total, doubled)\n        added"
    plugin = edited("complete_formulas.py", "        added", branch)
    line = f"generate fast --curve toy.json --plugin {plugin} --set method=complete --set keys=1"
    assert "firmware could time the keys" in cli(f"{line} -o core").error


def test_its_source_is_part_of_build(edited, tmp_path):
    released, builds = registry.resolve("fast").build, set()
    for comment in ("", "# A change\n"):
        plugins.load(tmp_path / edited("complete_formulas.py", "def add", f"{comment}def add"))
        builds.add(registry.resolve("fast", None, {"method": "complete"}).build)
    assert len(builds) == 2 and registry.resolve("fast").build == released


def test_a_file_runs_no_plugin_by_itself(cli, edited, tmp_path):
    name = edited("complete_formulas.py", "def add", "open('ran', 'w').close()\ndef add")
    core = 'design = "tiny"\ncurve = "toy.json"\nmethod = "complete"\nops = "mul"\n'
    (tmp_path / "core.toml").write_text(f'plugins = ["{name}"]\n{core}')
    (tmp_path / "sweep.toml").write_text(f'plugins = ["{name}"]\n[[sweep]]\n{core}')
    for line in ("run core.toml mul --k 5", "explore sweep.toml -o out"):
        assert f"allow it with --plugin {name}" in cli(line).error
    assert not (tmp_path / "ran").exists()
    assert cli(f"run core.toml mul --k 5 --plugin {name}").status == 0


@pytest.mark.full
def test_a_sweep_takes_a_plugin_to_its_workers(cli, edited, tmp_path):
    core = 'design = "tiny"\ncurve = "toy.json"\nmethod = ["complete", "coz"]\nops = "mul"\n'
    (tmp_path / "sweep.toml").write_text(f'target = "xc7"\n[[sweep]]\n{core}')
    assert cli(f"explore sweep.toml -o out --plugin {edited('complete_formulas.py')}").status == 0


def test_an_installed_package_needs_no_flag(edited, tmp_path):
    (tmp_path / "mine-1.0.dist-info").mkdir()
    (tmp_path / "mine-1.0.dist-info/METADATA").write_text("Name: mine\nVersion: 1.0\n")
    entry = f"[curvesmith.plugins]\nmine = {edited('three_way.py')[:-3]}\n"
    (tmp_path / "mine-1.0.dist-info/entry_points.txt").write_text(entry)
    command = [sys.executable, "-m", "curvesmith", "list", "--json"]
    assert "three_way" in subprocess.check_output(command, cwd=tmp_path, text=True)


def count_ones(t, group, k):
    (total,) = t.variables("total", [t.constant(0)])
    with t.each_bit([k], "n bits") as (bit,):
        t.assign([total], [t.select(bit, total + 1, total)])
    return [total]


LARGE = 3**100
SUMS = {
    "plus": (plugins.NUMBER, lambda t, group, v: [v + 100], lambda v: v + 100),
    "large": (plugins.NUMBER, lambda t, group, v: [v - LARGE], lambda v: v - LARGE),
    "many": (plugins.NUMBER, lambda t, group, v: [sum([v] * 99, v)], lambda v: 100 * v),
    "ones": (plugins.SCALAR, count_ones, int.bit_count),
}


@pytest.mark.parametrize(
    ("design", "settings"),
    [("compact", {}), ("fast", {}), ("pipelined", {"reduction": "generic"}), ("tiny", {})],
)
@pytest.mark.parametrize(
    "curve", [TOY, pytest.param("P-256", marks=pytest.mark.full)], ids=["toy", "P-256"]
)
def test_sums_are_reduced_where_they_need_it(design, settings, curve):
    for code, (name, (kind, program, value)) in zip(PLUGIN_CODES, SUMS.items(), strict=False):
        declare(name, kind, program, lambda curve, v, f=value: [f(v) % curve.field.size], code)
    with curvesmith.simulate(design, curve, ops=list(SUMS), **settings) as core:
        p = core.curve.field.size
        for (name, (*_, value)), v in product(SUMS.items(), (1, 2, min(p, core.curve.n) - 1)):
            assert int(core.request({"op": name, "v": f"{v:x}"})["w"], 16) == value(v) % p


@pytest.mark.parametrize("design", ["compact", "fast", "pipelined", "tiny"])
def test_a_command_needs_no_operand(design, tmp_path):
    kinds = {"operands": {}, "results": {"gx gy": plugins.POINT}}
    add = plugins.command("base", code=0x8000, **kinds, reference=lambda curve: curve.base)
    add(lambda t, group: [t.parameter("gx"), t.parameter("gy")])
    curvesmith.generate(design, TOY, ops="base", output=tmp_path / "core", check=False)
    with curvesmith.simulate(design, TOY, ops="base") as core:
        answer = core.request({"op": "base"})
    assert (int(answer["gx"], 16), int(answer["gy"], 16)) == TOY.base


@pytest.mark.parametrize(
    ("design", "name"),
    [("compact", "reset"), ("compact", "keygen"), ("fast", "unloaded"), ("tiny", "field_add")],
)
def test_a_command_may_have_a_name_that_we_use_within(design, name):
    kinds = {"operands": {"u": plugins.NUMBER}, "results": {"w": plugins.NUMBER}}
    plugins.command(name, code=0x8000, **kinds, reference=lambda curve, u: [u])(lambda t, _, u: [u])
    with curvesmith.simulate(design, TOY, ops=name) as core:
        answer = core.request({"op": name, "u": "2"})
    assert int(answer["w"], 16) == 2
    measured = curvesmith.report(design, TOY, ops=name, target=None)
    assert measured["cycles"] == {name: answer["cycles"]}


def write_echo(path, name, code, comment=""):
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        f"from curvesmith.plugins import *  # {comment}\n"
        f"command({name!r}, code={code}, operands={{'u': NUMBER}}, results={{'w': NUMBER}},\n"
        "        reference=lambda curve, u: [u])(lambda t, group, u: [u])\n",
        encoding="utf-8",
    )
    return path


@pytest.mark.parametrize("second", ["b/my_own.py", "b/My_own.py", "a/my own.py"])
def test_a_bundle_keeps_plugins_that_share_a_name(tmp_path, second):
    paths = [tmp_path / "a/my_own.py", tmp_path / second]
    for path, name, code in zip(paths, ("one", "two"), PLUGIN_CODES, strict=False):
        plugins.load(write_echo(path, name, code))
    curvesmith.generate("tiny", TOY, ops=["one", "two"], output=tmp_path / "core", check=False)
    kept = {each.name.lower(): each.read_text() for each in (tmp_path / "core/plugins").iterdir()}
    assert sorted(kept.values()) == sorted(path.read_text() for path in paths)


def test_a_file_of_the_same_name_replaces_nothing(tmp_path):
    plugins.load(write_echo(tmp_path / "a/own.py", "one", 0x8000))
    with pytest.raises(curvesmith.InputError, match="ops=one exists already"):
        plugins.load(write_echo(tmp_path / "b/own.py", "one", 0x8010))


@pytest.mark.parametrize("mark", "\u2028\u2029\x85\f\v\x1c")
def test_a_line_ends_only_where_python_ends_it(tmp_path, mark):
    path = write_echo(tmp_path / "own.py", "one", 0x8000, f"from a PDF:{mark}see page 3")
    plugins.load(path)
    (source,) = registry.resolve("tiny", TOY, {"ops": "one"}).plugins
    assert source.text == path.read_text("utf-8")


def test_a_refused_command_changes_nothing(tmp_path):
    plugins.load(write_echo(tmp_path / "own.py", "one", 0x8000))
    before = list(COMMANDS), dict(plugin_sources.ADDITIONS)
    for name, code in (("one", 0x10), ("two", 0x10), ("two", 0x8000)):
        with pytest.raises(curvesmith.InputError, match="code"):
            plugins.load(write_echo(tmp_path / "own.py", name, code))
        assert before == (COMMANDS, plugin_sources.ADDITIONS)


def test_the_package_has_its_plugins_module():
    subprocess.run([sys.executable, "-c", "import curvesmith; curvesmith.plugins.load"], check=True)
