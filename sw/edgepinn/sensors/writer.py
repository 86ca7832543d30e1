"""Writing a recording so that a kill, a full disk or a power cut leaves it readable."""

import contextlib
import os
import threading
from pathlib import Path

from edgepinn.errors import DataError
from edgepinn.sensors import mcap
from edgepinn.sensors.messages import SETUP, Channels, encode_setup, nanoseconds
from edgepinn.sensors.samples import CaptureSet, ImuSamples
from edgepinn.sensors.setup import Setup

_SYNC_SECONDS = 0.5
_MESSAGES_A_CHUNK = 128  # under a second of five cameras, which is all that a cut or a flipped bit can cost


class RecordingWriter:
    """Appends to a new file. Nothing is buffered: what `write` was given is with the system when it returns."""

    def __init__(self, path: str | os.PathLike[str], setup: Setup) -> None:
        self.path = Path(path)
        self._channels = Channels(setup)
        self._counts = dict.fromkeys(self._channels.numbers, 0)
        self._first = self._last = nanoseconds(setup.origin)
        opening = self._channels.declarations() + encode_setup(setup)
        try:
            self._file = self.path.open("xb", buffering=0)
        except FileExistsError:
            raise DataError(
                f"{path} exists, and a recording is never overwritten; choose another name"
            ) from None
        except OSError as error:
            raise DataError(f"{path} cannot be created: {error.strerror}; choose another place") from None
        self._size = 0
        try:
            self._append(mcap.OPENING + mcap.chunk(opening, self._first, self._last))
        except OSError as error:
            self._file.close()
            self.path.unlink()
            raise DataError(f"{path} cannot be written: {error.strerror}; choose another place") from None
        self._counts[SETUP] = self._chunks = 1
        self._closing = threading.Event()
        self._sync_error: OSError | None = None
        # An SD card can take longer over a sync than the double buffer can wait.
        self._syncing = threading.Thread(target=self._sync, daemon=True)
        self._syncing.start()

    def write(self, *items: CaptureSet | ImuSamples) -> None:
        messages = self._channels.encode(items)
        for start in range(0, len(messages), _MESSAGES_A_CHUNK):
            stamps, numbers, records = zip(*messages[start : start + _MESSAGES_A_CHUNK], strict=True)
            first, last = nanoseconds(min(stamps)), nanoseconds(max(stamps))
            try:
                self._append(mcap.chunk(b"".join(records), first, last))
            except OSError as error:
                raise self._failure(error) from None
            self._first, self._last = min(self._first, first), max(self._last, last)
            self._chunks += 1
            for number in numbers:
                self._counts[number] += 1
        if self._sync_error:
            raise self._failure(self._sync_error)

    def close(self) -> None:
        if self._file.closed:
            return
        self._closing.set()
        self._syncing.join()
        declarations, times = self._channels.declarations(), (self._first, self._last)
        try:
            with self._file:
                self._append(mcap.ending(self._size, declarations, self._counts, self._chunks, times))
                os.fsync(self._file.fileno())
        except OSError as error:
            raise self._failure(error) from None

    def __enter__(self) -> "RecordingWriter":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _append(self, content: bytes) -> None:
        """All of `content`, or none of it."""
        try:
            rest = memoryview(content)
            while rest:
                rest = rest[self._file.write(rest) :]
        except BaseException:
            with contextlib.suppress(OSError):
                self._file.truncate(self._file.seek(self._size))
            raise
        self._size += len(content)

    def _sync(self) -> None:
        try:
            while not self._closing.wait(_SYNC_SECONDS):
                os.fsync(self._file.fileno())
        except OSError as error:
            self._sync_error = error

    def _failure(self, error: OSError) -> DataError:
        seconds = (self._last - self._first) / 1e9
        return DataError(
            f"{self.path} cannot be written further: {error.strerror}. Its first {seconds:.1f} s are kept and can be "
            "read; free some space, or record to another disk"
        )
