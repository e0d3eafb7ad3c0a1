"""Fixtures that tests of every layer share."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of outside reference material beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "vectors").is_dir():
        pytest.skip("the reference folder ../shared is absent")
    return folder


@pytest.fixture(scope="session")
def vectors(shared):
    """Return the records of a vector file, given its name without .json."""
    return lambda name: json.loads((shared / "vectors" / f"{name}.json").read_text())


@pytest.fixture
def openssl(tmp_path):
    """Run an openssl command line in tmp_path and return its output."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")

    def run(arguments):
        command = ["openssl", *arguments.split()]
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True).stdout

    return run
