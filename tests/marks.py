"""Marks that many tests share."""

import pytest


def full(*values):
    """A case that is left to `make test-full`."""
    return pytest.param(*values, marks=pytest.mark.full)
