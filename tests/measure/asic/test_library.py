import gzip

import pytest

from curvesmith.errors import InputError
from curvesmith.measure.asic.liberty import truth_table, variable_tables
from curvesmith.measure.asic.library import read_library
from curvesmith.measure.asic.sources import find_library


@pytest.mark.parametrize(
    ("expression", "table"),
    [("A B", 0x88), ("A+B*C", 0xEA), ("(A|B)'&C", 0x10), ("A^B C", 0x60), ("!A !B + 0", 0x11)],
)
def test_expressions(expression, table):
    assert truth_table(expression, variable_tables(["A", "B", "C"]), 0xFF) == table


@pytest.mark.parametrize(
    ("good", "bad", "message"),
    [
        ("area : 2;", "area 2;", "line 20: cannot make sense of 'area 2;'"),
        ("area : 2;", "area : two;", r"line 19: in cell \(INV\), area is not a number"),
        ('"10, 20", "30, 40"', '"10, 20", "30"', "line 33: .* has 3 values and needs 4"),
        ("cell_fall (by_load)", "cell_fall (other)", "line 33: .* template is not defined"),
        ('"!(A B)"', '"!(A Z)"', "function of cell NAND: 'Z' is not a pin"),
        ('"!(A B)"', '"A B"', "no usable two-input NAND"),
        ('"CLK"; next', '"!CLK"; next', "no usable rising-edge flip-flop"),
        ("table_lookup", "generic_cmos", "only delay_model table_lookup"),
        ('"1ps"', '"1 fortnight"', "time_unit"),
        ("cell (INV)", 'cell ("INV; shell")', "not a plain name"),
        ("  }\n}", "  }\n", "ends before the closing brace"),
        ("library (", "design (", "not a Liberty file"),
    ],
)
def test_damage_is_placed(round_numbers, good, bad, message):
    assert good in round_numbers.text
    with pytest.raises(InputError, match=f"^cells.lib, .*{message}"):
        read_library(round_numbers.text.replace(good, bad), "cells.lib")


def test_files_as_they_are_shipped(round_numbers, tmp_path):
    windows = round_numbers.text.replace("\n", "\r\n").encode("utf-8-sig")
    for data in (windows, gzip.compress(windows)):
        (tmp_path / "cells").write_bytes(data)
        assert find_library(tmp_path / "cells").library == round_numbers.library


def test_the_typical_corner_is_found_under_pdk_root(tmp_path, monkeypatch):
    assert find_library().is_generic
    for name in ("stdcell_slow_1p08V", "stdcell_typ_1p20V_25C", "io_typ_1p20V_25C"):
        folder = tmp_path / "ihp-sg13g2" / "libs.ref" / name[:2] / "lib"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"sg13g2_{name}.lib").write_text(name)
    monkeypatch.setenv("PDK_ROOT", str(tmp_path))
    assert find_library().text == "stdcell_typ_1p20V_25C"
    assert find_library("generic").is_generic


def test_real_libraries(sg13g2, osu018):
    assert (sg13g2.library.nand2.area, sg13g2.library.voltage) == (7.2576, 1.2)
    assert sg13g2.library.clock_gate.name == "sg13g2_lgcp_1"
    assert (osu018.library.nand2.name, osu018.library.clock_gate) == ("NAND2X1", None)
