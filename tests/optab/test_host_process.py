"""Library calls leave the caller's process as they found it."""

import gc
import os

import numpy as np
import pytest

import optab
from common.files_read import was_read


@pytest.mark.parametrize("control", ["disable", "enable", "freeze", "set_threshold"])
def test_the_garbage_collector_is_left_alone(monkeypatch, control):
    calls = []
    monkeypatch.setattr(gc, control, lambda *arguments: calls.append(arguments))
    optab.assemble("TEXT f(SB), $0\nRET")
    assert str(optab.Machine(optab.assemble("f: ret")).call("f").profile)
    optab.lower("a + a", inputs={"a": "4xf32"}).run(a=np.ones(4, np.float32))
    assert calls == []


def test_no_record_is_kept_of_the_files_that_were_read(tmp_path):
    (tmp_path / "a.s").write_text("nop")
    optab.load(tmp_path / "a.s")
    assert not was_read(os.stat(tmp_path / "a.s"))
