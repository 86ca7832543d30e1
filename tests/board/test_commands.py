"""The commands as a user runs them, in whichever environment runs the tests."""

import resource
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import urlopen

import pytest

from edgepinn.api.boards import open_board
from edgepinn.errors import BoardError
from edgepinn.sensors.recording import Recording
from edgepinn.sensors.survey import Survey

COMMAND = sys.executable, "-u", "-m", "edgepinn"
RECORD = "record", "take.mcap", "--board", "sim", "--emissivity", "0.95"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def edgepinn(*arguments, **options):
    done = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, timeout=120, **options)
    assert "Traceback" not in done.stderr
    return done


@pytest.fixture
def start():
    started = []

    def launch(*arguments, hangup=signal.SIG_DFL):
        def listen():
            """A test run in the background would hand down its deafness."""
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.signal(signal.SIGHUP, hangup)

        started.append(
            subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, text=True, preexec_fn=listen)
        )
        return started[-1]

    yield launch
    for process in started:
        process.kill()
        process.communicate()


def kept():
    """The recording's seconds, and whether it was closed."""
    recording = Recording("take.mcap")
    return Survey(recording.setup, recording.blocks()).sets.seconds, not recording.warnings


def test_record_then_convert(tmp_path):
    done = edgepinn(*RECORD, "--seconds", "1")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.index("Self-test of the simulated board") < done.stdout.index("17 sets, 0 lost")
    before = (tmp_path / "take.mcap").read_bytes()
    again = edgepinn(*RECORD, "--seconds", "1")
    assert (again.returncode, (tmp_path / "take.mcap").read_bytes()) == (1, before)
    assert edgepinn("convert", "take.mcap", "--out", "converted").returncode == 0


def await_bytes(process, count):
    path = Path("take.mcap")
    for _ in range(1200):
        assert process.poll() is None
        if path.exists() and path.stat().st_size > count:
            return
        time.sleep(0.05)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGHUP, signal.SIGKILL])
def test_a_recording_without_an_end_survives_a_signal(start, ending):
    process, killed = start(*RECORD), ending == signal.SIGKILL
    await_bytes(process, 200_000)
    process.send_signal(ending)
    output = process.communicate(timeout=60)[0]
    assert (process.returncode, "Wrote take.mcap" in output) == (-ending * killed, not killed)
    seconds, closed = kept()
    assert (seconds > 0.5, closed) == (True, not killed)


def test_under_nohup_a_recording_outlives_its_terminal_and_sigterm_closes_it(start):
    process = start(*RECORD, hangup=signal.SIG_IGN)
    await_bytes(process, 0)
    process.send_signal(signal.SIGHUP)
    await_bytes(process, Path("take.mcap").stat().st_size + 200_000)
    process.terminate()
    assert (process.wait(60), kept()[1]) == (0, True)


def test_a_full_disk_is_an_error_and_the_file_opens():
    done = edgepinn(
        *RECORD,
        "--seconds",
        "600",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6,) * 2),
    )
    assert done.returncode == 1
    assert "cannot be written further" in done.stderr
    assert kept()[0] > 10**6 / 290_000 - 1


def test_view_serves_the_live_board(start):
    process = start("view", "--board", "sim", "--emissivity", "0.95", "--port", "0")
    address = next(word for line in process.stdout for word in line.split() if word.startswith("http://127."))
    with urlopen(address, timeout=60) as page:
        assert b"<html" in page.read()


def test_infer_needs_nothing_that_the_board_lacks(compiled_run, tmp_path):
    (tmp_path / "in.csv").write_text("phi,phi_dot,dt\n0.1,0,0.05\n9,0,0.05\n")
    done = edgepinn(
        "infer", compiled_run, "in.csv", "--out", "out.csv", "--backend", "board", "--board", "sim"
    )
    assert (done.returncode, done.stdout) == (0, "Wrote 2 rows to out.csv\n")
    assert "1 rows were outside" in done.stderr


def test_the_self_test_exits_by_its_result():
    assert edgepinn("selftest", "--board", "sim").returncode == 0
    done = edgepinn("selftest", "--board", "sim", "--rate", "64")
    assert (done.returncode, "torn" in done.stdout) == (1, True)


@pytest.mark.parametrize(("board", "message"), [("simm", "no folder"), (".", "holds 0 .bit files")])
def test_what_is_no_overlay_is_refused(board, message):
    with pytest.raises(BoardError, match=message):
        open_board(board)
