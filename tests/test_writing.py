import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from edgepinn.errors import DataError
from edgepinn.writing import as_text, check_apart, filling, table_stream
from tests.test_folder import contents, fill_disk, inject, interrupt

KILLED = """
import os, pathlib, signal, sys
from edgepinn.writing import table_stream
with table_stream(pathlib.Path(sys.argv[1])) as file:
    print("half", file=file, flush=True)
    os.kill(os.getpid(), signal.SIGKILL)
"""


def write(path, text="new"):
    with table_stream(path) as file:
        file.write(text)


def fill(path):
    with filling(path) as draft:
        (draft / "a").write_text("new")


def visible(folder):
    return {name: text for name, text in contents(folder).items() if not name.startswith(".")}


@pytest.mark.parametrize(("fault", "raised"), [(fill_disk, DataError), (interrupt, KeyboardInterrupt)])
@pytest.mark.parametrize(("action", "name", "made"), [(write, "t.csv", "t.csv"), (fill, "out", "out/a")])
def test_a_fault_at_any_step_leaves_the_old_or_the_new(tmp_path, fault, raised, action, name, made):
    old = {"t.csv": "old"}
    for step in range(100):
        (folder := tmp_path / str(step)).mkdir()
        write(folder / "t.csv", "old")
        with pytest.MonkeyPatch.context() as patch, suppress(raised):
            calls = inject(patch.setattr, step, fault)
            action(folder / name)
        assert visible(folder) in (old, old | {made: "new"})
        if len(calls) <= step:
            break
    assert "fsync" in calls
    assert contents(folder) == old | {made: "new"}


def test_the_draft_of_a_killed_command_is_swept_and_that_of_a_live_one_is_not(tmp_path):
    write(table := tmp_path / "t.csv", "old")
    assert subprocess.run([sys.executable, "-c", KILLED, table], check=False).returncode == -signal.SIGKILL
    assert sorted(contents(tmp_path).values()) == ["half\n", "old"]
    with table_stream(table) as file:
        write(tmp_path / "other.csv")
        file.write("whole")
    assert contents(tmp_path) == {"t.csv": "whole", "other.csv": "new"}


def test_a_private_file_stays_private_and_a_read_only_one_stays(tmp_path, monkeypatch):
    write(table := tmp_path / "t.csv", "old")
    table.chmod(0o600)
    write(table)
    assert table.stat().st_mode & 0o777 == 0o600
    monkeypatch.setattr(os, "access", lambda path, mode: path != table)  # Root may write any file.
    with pytest.raises(DataError, match="read-only"):
        write(table, "newer")


def test_an_input_is_not_replaced_under_any_of_its_names(tmp_path):
    write(table := tmp_path / "t.csv")
    (link := tmp_path / "link.csv").symlink_to(table)
    with pytest.raises(DataError, match="its own input"):
        check_apart(link, str(table))


def test_formulas_gain_an_apostrophe_and_numbers_do_not():
    formulas = ["=1", " =A1", "@x", "-2+3", "+cmd|x", "-1\n=2", "\t1", "\r=1", "-e"]
    others = ["-1.5", "+1e-3", "-1,234.5", "-", "=", "", "a=b"]
    assert list(map(as_text, formulas + others)) == ["'" + cell for cell in formulas] + others
