"""A file's name stays text, in make and on the terminal."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ODD = "$(shell touch ran) `touch ran`; 'a' \"b\" $x"


@pytest.fixture
def make(tmp_path):
    """`make train-quant`, with an edgepinn that prints its arguments."""
    (tmp_path / "edgepinn").write_text("#!/bin/sh\nprintf '%s\\n' \"$@\"\n")
    (tmp_path / "edgepinn").chmod(0o755)
    line = ["make", "--silent", "--file", ROOT / "Makefile", "train-quant", "SETUP=", "BIN=."]
    yield lambda *settings: subprocess.run(
        [*line, *settings], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert not (tmp_path / "ran").exists()


def test_make_passes_names_on_as_they_are(make, tmp_path):
    (tmp_path / ODD).touch()
    printed = make(f"MODEL={ODD}", f"DATA={ODD}", f"RUN={ODD}").stdout.splitlines()
    assert printed == ["fit", ODD, ODD, "--out", ODD, "quantize", ODD]


def test_a_list_of_logs_has_quotes_and_wildcards_but_no_commands(make, tmp_path):
    (tmp_path / "c1.csv").touch()
    assert make("DATA='a b.csv' c*.csv").stdout.splitlines()[2:4] == ["a b.csv", "c1.csv"]
    for data in (ODD, "a.csv\ntouch ran"):
        assert "there is no file" in make(f"DATA={data}").stderr


def test_a_name_that_the_terminal_cannot_show_is_escaped(tmp_path):
    model = shutil.copy(ROOT / "sw/edgepinn/model/bundled/cooling.nt", tmp_path / "caf\xe9.nt")
    line, narrow = (
        [sys.executable, "-m", "edgepinn", "check", model],
        os.environ | {"PYTHONIOENCODING": "ascii"},
    )
    assert rb"caf\xe9.nt: dimensions agree" in subprocess.check_output(line, env=narrow)
