"""Writing a recording so that a kill, a full disk or a power cut leaves it readable."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path
from typing import IO, cast

from edgepinn.errors import DataError
from edgepinn.sensors import appender, mcap
from edgepinn.sensors.messages import SETUP, Channels, encode_setup, nanoseconds
from edgepinn.sensors.samples import CaptureSet, ImuSamples
from edgepinn.sensors.setup import Setup

_MESSAGES_A_CHUNK = 128  # under a second of five cameras, which is all that a cut or a flipped bit can cost


class RecordingWriter:
    """Appends to a new file. What `write` was given reaches it even if this process is then killed."""

    def __init__(self, path: str | os.PathLike[str], setup: Setup) -> None:
        self.path = Path(path)
        self._channels = Channels(setup)
        self._counts = dict.fromkeys(self._channels.numbers, 0)
        self._first = self._last = nanoseconds(setup.origin)
        opening = self._channels.declarations() + encode_setup(setup)
        try:
            file = self.path.open("xb", buffering=0)
        except FileExistsError:
            raise DataError(
                f"{path} exists, and a recording is never overwritten; choose another name"
            ) from None
        except OSError as error:
            raise DataError(f"{path} cannot be created: {error.strerror}; choose another place") from None
        head = mcap.OPENING + mcap.chunk(opening, self._first, self._last)
        try:
            with file:
                appender.append(file.fileno(), head)
                # In a session of its own, which no signal to the terminal's programs reaches.
                self._appender = subprocess.Popen(
                    [sys.executable, "-I", "-S", appender.__file__],
                    stdin=subprocess.PIPE,
                    stdout=file,
                    start_new_session=True,
                )
        except OSError as error:
            self.path.unlink()
            raise DataError(f"{path} cannot be written: {error.strerror}; choose another place") from None
        self._pipe = cast(IO[bytes], self._appender.stdin)
        self._size = len(head)
        self._counts[SETUP] = self._chunks = 1

    def write(self, *items: CaptureSet | ImuSamples) -> None:
        messages = self._channels.encode(items)
        for start in range(0, len(messages), _MESSAGES_A_CHUNK):
            stamps, numbers, records = zip(*messages[start : start + _MESSAGES_A_CHUNK], strict=True)
            first, last = nanoseconds(min(stamps)), nanoseconds(max(stamps))
            self._send(mcap.chunk(b"".join(records), first, last))
            self._first, self._last = min(self._first, first), max(self._last, last)
            self._chunks += 1
            for number in numbers:
                self._counts[number] += 1

    def close(self) -> None:
        if not self._pipe.closed:
            declarations, times = self._channels.declarations(), (self._first, self._last)
            self._send(mcap.ending(self._size, declarations, self._counts, self._chunks, times))
            self._finish()

    def __enter__(self) -> "RecordingWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _send(self, content: bytes) -> None:
        try:
            self._pipe.write(appender.LENGTH.pack(len(content)) + content)
            self._pipe.flush()
        except BrokenPipeError:
            self._finish()
        self._size += len(content)

    def _finish(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            self._pipe.close()
        if status := self._appender.wait():
            cause = os.strerror(status) if status > 0 else "the process that wrote it was killed"
            raise DataError(
                f"{self.path} cannot be written further: {cause}. What it holds is kept and can be read; free some "
                "space, or record to another disk"
            )
