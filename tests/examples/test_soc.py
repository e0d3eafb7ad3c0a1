import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "examples" / "soc" / "run.py"


def test_secure_boot_runs_the_signed_image_and_no_other(tool, tmp_path):
    tool("verilator", "--version")
    tool("openssl", "version")
    genuine, tampered = tool(sys.executable, SCRIPT, tmp_path).split("one bit flipped")
    assert "signature accepted" in genuine and "application: running" in genuine
    assert "image rejected" in tampered and "application" not in tampered
