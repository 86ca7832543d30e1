"""A page that is being served."""

import threading
from collections.abc import Iterable
from contextlib import ExitStack

from edgepinn.sensors.samples import CaptureSet, ImuSamples
from edgepinn.viewer.feeds import Live, Replay
from edgepinn.viewer.server import Server

_PATIENCE = 0.1  # s between looks at whether to stop


class Viewer:
    """Serves at `url` in the background until it is closed, and then closes `held`."""

    def __init__(
        self, feed: Replay | Live, port: int, held: ExitStack, items: Iterable[CaptureSet | ImuSamples] = ()
    ) -> None:
        server = held.enter_context(Server(feed, port))
        self.url, self._feed, self._stop = server.url, feed, threading.Event()
        threading.Thread(target=server.serve_forever, args=[_PATIENCE], daemon=True).start()
        held.callback(server.shutdown)
        if isinstance(feed, Live):
            following = threading.Thread(target=feed.follow, args=[items, self._stop], daemon=True)
            following.start()
            held.callback(following.join)
        held.callback(self._stop.set)
        self._held = held.pop_all()

    def wait(self) -> None:
        """Until Ctrl-C, `close`, or a live board's failure, which is raised."""
        while not self._stop.wait(5 * _PATIENCE):
            if isinstance(self._feed, Live) and self._feed.failure:
                raise self._feed.failure

    def close(self) -> None:
        self._held.close()

    def __enter__(self) -> "Viewer":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Viewer({self.url})"
