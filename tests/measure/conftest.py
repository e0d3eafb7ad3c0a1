from pathlib import Path

import pytest

from curvesmith.measure.asic.sources import find_library

OSU018 = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")


@pytest.fixture(autouse=True)
def no_design_kit(monkeypatch):
    monkeypatch.delenv("PDK_ROOT", raising=False)
    monkeypatch.delenv("PDK", raising=False)


@pytest.fixture(scope="session")
def sg13g2(shared):
    return find_library(next((shared / "pdk").glob("sg13g2*.lib")))


@pytest.fixture(scope="session")
def osu018():
    if not OSU018.exists():
        pytest.skip("Debian's qflow-tech-osu018 is not installed")
    return find_library(OSU018)


@pytest.fixture(scope="session")
def round_numbers():
    return find_library(Path(__file__).parent / "asic" / "round_numbers.lib")
