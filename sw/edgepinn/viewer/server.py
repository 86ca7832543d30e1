"""Serves the page and its data, on loopback only."""

import json
import math
import re
import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

from edgepinn.errors import EdgepinnError
from edgepinn.viewer.feeds import Live, Replay

_ASSETS = Path(__file__).with_name("assets")
_FILES = {
    "/": ("page.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    **{f"/{name}.js": (f"{name}.js", "text/javascript") for name in ("page", "camera", "timeline")},
}
# Any port, for an SSH tunnel. Another name would be a foreign page that has pointed its own at loopback.
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class Server(ThreadingHTTPServer):
    def __init__(self, feed: Replay | Live, port: int) -> None:
        self.feed = feed
        self.converting = threading.Lock()
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except (OSError, OverflowError) as error:
            raise EdgepinnError(
                f"cannot serve on port {port} ({error}); --port 0 takes any free one"
            ) from None
        self.url = f"http://127.0.0.1:{self.server_port}/"


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 10

    def handle(self) -> None:
        with suppress(ConnectionError):  # The page was closed.
            super().handle()

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        if not _LOOPBACK.fullmatch(self.headers.get("Host", "")):
            self.send_error(HTTPStatus.FORBIDDEN, explain="Open this page as localhost or 127.0.0.1")
        elif path in _FILES:
            name, kind = _FILES[path]
            self._send((_ASSETS / name).read_bytes(), kind)
        elif path == "/description":
            self._send_json(self.server.feed.description)
        elif path == "/frame":
            self._send_frame(parse_qs(query).get("t", ["0"])[0])
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def _send_frame(self, time: str) -> None:
        try:
            seconds = float(time)
        except ValueError:
            seconds = math.nan
        if math.isnan(seconds):
            return self.send_error(HTTPStatus.BAD_REQUEST, explain="t is a number of seconds")
        try:
            with self.server.converting:
                frame = self.server.feed.frame(seconds)
        except EdgepinnError as error:
            frame = {"failure": str(error)}
        return self._send_json(frame)

    def _send_json(self, value: dict[str, Any]) -> None:
        self._send(json.dumps(value, separators=(",", ":")).encode(), "application/json")

    def _send(self, body: bytes, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        headers = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body)), **_HEADERS}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        """The page asks many times a second."""
