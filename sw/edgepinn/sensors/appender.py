"""A program that appends the chunks on its input to the file that is its output, and ends with 0 or an errno.

What waits for a stalled card waits here, so it outlives a kill of the recorder. With the standard library alone, it
starts at once and takes little of the board's memory.
"""

import contextlib
import os
import queue
import signal
import struct
import threading
import time

LENGTH = struct.Struct("<I")
"""Goes before each chunk."""
WAITING = 120  # chunks: 30 s of a recording, and some 20 MB
_INPUT, _OUTPUT = 0, 1
_SYNC_SECONDS = 0.5


def append(descriptor: int, content: bytes) -> None:
    """All of `content`, or none of it."""
    rest = memoryview(content)
    try:
        while rest:
            rest = rest[os.write(descriptor, rest) :]
    except OSError:
        with contextlib.suppress(OSError):
            os.ftruncate(descriptor, os.fstat(descriptor).st_size - len(content) + len(rest))
        raise


def _receive(chunks: "queue.Queue[bytes]") -> None:
    """Until the input ends, which a kill of the sender may make it do within a chunk."""
    with open(_INPUT, "rb") as source:
        while len(head := source.read(LENGTH.size)) == LENGTH.size:
            (length,) = LENGTH.unpack(head)
            if len(chunk := source.read(length)) == length:
                chunks.put(chunk)
    chunks.put(b"")


def _sync() -> None:
    try:
        while True:
            time.sleep(_SYNC_SECONDS)
            os.fsync(_OUTPUT)
    except OSError as error:
        os._exit(error.errno or 1)


def _serve() -> int:
    # A shutdown sends it to all, and the recorder ends the input.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    chunks: queue.Queue[bytes] = queue.Queue(WAITING)
    threading.Thread(target=_receive, args=(chunks,), daemon=True).start()
    threading.Thread(target=_sync, daemon=True).start()
    try:
        for chunk in iter(chunks.get, b""):
            append(_OUTPUT, chunk)
        os.fsync(_OUTPUT)
    except OSError as error:
        return error.errno or 1
    return 0


if __name__ == "__main__":
    os._exit(_serve())
