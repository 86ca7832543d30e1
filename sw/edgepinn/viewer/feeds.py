"""The two things that the page can show: a recording at any moment, and a board at the latest."""

import threading
from bisect import bisect_left
from collections import deque
from collections.abc import Iterable
from typing import Any

from edgepinn.sensors.messages import Channels, Message
from edgepinn.sensors.recording import Recording
from edgepinn.sensors.samples import MICROSECOND, CaptureSet, ImuSamples
from edgepinn.sensors.survey import Survey
from edgepinn.viewer.frames import Frames, mark, window_span

_MARKS = 2_000  # places in a recording that are remembered, whatever its length


class Replay:
    def __init__(self, recording: Recording, frames: Frames) -> None:
        self._recording, self._frames = recording, frames
        size = recording.path.stat().st_size
        self._step = size // _MARKS + 1
        self._positions: list[int] = []
        self._stamps: list[int] = []  # the latest up to each position's block
        whole, timeline = Survey(recording.setup), []
        for position, block in recording.blocks_from(recording.start, self._step):
            whole.add(block)
            self._positions.append(position)
            self._stamps.append(whole.span[1])
            timeline.append(mark(Survey(recording.setup, [block]), frames.seconds(whole.span[1])))
        self._positions.append(size)
        first, self._last = whole.span
        self._span = window_span(whole.image_period)
        # Before two periods have passed, a camera may have no whole image.
        self._first = min(first + round(2 * whole.image_period), self._last)
        self.description = frames.description(recording.path.name, recording.warnings) | {
            "span": [frames.seconds(self._first), frames.seconds(self._last)],
            "timeline": timeline,
        }

    def frame(self, seconds: float) -> dict[str, Any]:
        stamp = round(min(max(seconds / MICROSECOND + self._frames.setup.origin, self._first), self._last))
        # A sample is written up to a set later than its stamp.
        start, end = (
            self._positions[bisect_left(self._stamps, at)]
            for at in (stamp - self._span, stamp + self._span // 2)
        )
        window = self._recording.block_at(start, end - start + self._step)
        return self._frames.frame(window.between(stamp - self._span, stamp), stamp)


class Live:
    """`follow` runs in one thread, and `frame` in any other."""

    def __init__(self, name: str, frames: Frames) -> None:
        self.description = frames.description(name, [])
        self.failure: Exception | None = None
        self._frames, self._channels = frames, Channels(frames.setup)
        self._messages: deque[Message] = deque()
        self._whole = Survey(frames.setup)
        self._lock = threading.Lock()

    def follow(self, items: Iterable[CaptureSet | ImuSamples], stop: threading.Event) -> None:
        try:
            for item in items:
                with self._lock:
                    self._keep(item)
                if stop.is_set():
                    return
        except Exception as error:  # The page shows it, and `Viewer.wait` raises it.
            self.failure = error

    def _keep(self, item: CaptureSet | ImuSamples) -> None:
        self._whole.add_live(item)
        self._messages += self._channels.encode([item])
        oldest = self._whole.span[1] - window_span(self._whole.image_period)
        while self._messages and self._messages[0][0] < oldest:
            self._messages.popleft()

    def frame(self, seconds: float) -> dict[str, Any]:
        with self._lock:
            records = b"".join(record for _, _, record in self._messages)
            stamp, lost = self._whole.span[1], self._whole.lost
        frame = self._frames.frame(self._channels.decode(records), stamp)
        return frame | {"lost": lost, "failure": self.failure and str(self.failure)}
