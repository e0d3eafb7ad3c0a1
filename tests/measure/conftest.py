import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from curvesmith.arith.toy import toy_binary_curve
from curvesmith.designs.files import choose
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


@pytest.fixture(scope="session")
def small_core():
    """A digit-serial core on a 13-bit curve, which every tool gets through in seconds."""
    spec, _ = choose("digit-serial", toy_binary_curve(13), {"digit": 4, "ops": "mul"})
    return spec


@pytest.fixture(scope="session")
def small_curve_file(small_core, tmp_path_factory):
    path = tmp_path_factory.mktemp("curve") / "small.json"
    path.write_text(json.dumps(small_core.curve.to_record()))
    return str(path)


@pytest.fixture(scope="session")
def small_core_arguments(small_curve_file):
    return ["digit-serial", "--curve", small_curve_file, "--set=digit=4", "--set=ops=mul"]


@pytest.fixture
def browse(tmp_path):
    """Open a page in Chromium with no network, and return what a script on it returns."""
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")

    def run(page, script):
        text = page.read_text()
        assert not re.search(r'<[^<>]* (src|href)="(?!#|data:)', text), "it needs another file"
        probe = f"<script>document.title = JSON.stringify((() => {{{script}}})())</script>"
        (tmp_path / "page.html").write_text(text + probe)
        command = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"]
        command += ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking"]
        command += [f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "page.html").as_uri()]
        dom = subprocess.run(command, capture_output=True, text=True, timeout=300).stdout
        return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))

    return run
