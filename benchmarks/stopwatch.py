"""Time one thing from a small, new process, and print the figures as JSON on the last line.

    stopwatch.py command PROGRAM ARGUMENT...    wall and CPU time, and peak memory
    stopwatch.py call NAME CODE PLACE...        loading edgepinn.NAME, running CODE, and the part spent in PLACEs

A child's peak memory starts from its parent's, so the benchmark itself cannot measure it.
"""

import json
import os
import signal
import subprocess
import sys
import time
from types import FrameType


def command(*arguments: str) -> dict[str, float | str]:
    start, output = time.perf_counter(), ""
    child = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    for line in child.stdout:
        output += line
        if "Ctrl-C stops" in line:
            child.send_signal(signal.SIGINT)
    _, status, used = os.wait4(child.pid, 0)
    return {
        "wall": time.perf_counter() - start,
        "cpu": used.ru_utime + used.ru_stime,
        "peak": used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
        "failure": output if status else "",
    }


def call(name: str, code: str, *places: str) -> dict[str, float]:
    start = time.perf_counter()
    import edgepinn

    getattr(edgepinn, name)
    loaded = last = time.perf_counter()
    solving = 0.0

    def sample(_: int, frame: FrameType | None) -> None:
        nonlocal last, solving
        stack = ""
        while frame:
            stack, frame = f"{stack} {frame.f_code.co_filename}:{frame.f_code.co_name}", frame.f_back
        now = time.perf_counter()
        if "<frozen importlib" not in stack and any(f"edgepinn/{place}" in stack for place in places):
            solving += now - last
        last = now

    signal.signal(signal.SIGALRM, sample)
    signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
    try:
        exec(code, {"edgepinn": edgepinn})
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return {"load": loaded - start, "call": time.perf_counter() - loaded, "solving": solving}


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job would pass on SIG_IGN.
    print(json.dumps({"command": command, "call": call}[sys.argv[1]](*sys.argv[2:])))
