"""Long messages: their limit, their memory and their progress."""

import io
import logging
import tracemalloc
from functools import partial

import pytest

from curvesmith.arith import scheme_hashes
from curvesmith.device.schemes import hashing
from curvesmith.errors import InputError


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "large", "w+b") as file:
        file.truncate(hashing.MESSAGE_LIMIT + 1)
        with pytest.raises(InputError, match="1 GiB"):
            hashing.held(file)
        assert file.tell() == 0


def test_a_pipe_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(hashing, "MESSAGE_LIMIT", 3)
    assert hashing.held(io.BytesIO(b"abc")) == b"abc"
    with pytest.raises(InputError, match="at most"):
        hashing.held(io.BytesIO(b"abcd"))


def test_a_message_is_held_once(tmp_path):
    with open(tmp_path / "message", "w+b") as file:
        file.truncate(size := 32 << 20)
        tracemalloc.start()
        try:
            assert len(hashing.held(hashing.held(file))) == size
            assert tracemalloc.get_traced_memory()[1] < 1.3 * size
        finally:
            tracemalloc.stop()


def test_a_long_message_shows_progress(tmp_path, caplog, monkeypatch):
    caplog.set_level(logging.INFO, "curvesmith.progress")
    assert list(hashing.blocks(io.BytesIO(b"short"))) == [b"short"] and not caplog.messages
    monkeypatch.setattr(hashing, "_PROGRESS_SECONDS", -1)
    with open(tmp_path / "message", "w+b") as file:
        file.truncate(100_000)
        assert b"".join(hashing.blocks(file)) == bytes(100_000)
    assert "--digest" in caplog.messages[0]
    assert caplog.messages[1:] == ["hashed 65,536 of 100,000 bytes"]


@pytest.mark.parametrize("read", [hashing.held, partial(scheme_hashes.tagged_hash, "aux")])
def test_text_is_no_message(read):
    with pytest.raises(InputError, match="not text"):
        read("abc")
