"""Serves a run's timeline to a browser on this machine, a window at a time.

It only reads. It answers only at an address with a secret, and only its own page's requests.
"""

from __future__ import annotations

import json
import math
import secrets
import socketserver
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qsl

from edgelark.analysis.trace.conditions import whole_number
from edgelark.analysis.trace.scene import Scenes
from edgelark.analysis.trace.store import Trace
from edgelark.analysis.trace.timeline import served_page, window_data
from edgelark.analysis.trace.windows import Window, around_event, choose_window
from edgelark.simcore.errors import InputError

HOST = "127.0.0.1"
EVENTS = 3_000  # of a window, which is what keeps a jump quick
_SHARES_BEFORE = {"ahead": 0.05, "around": 0.5, "behind": 0.95}  # of a window, before its event
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Answers:
    """What the page may ask of a trace."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.scenes = Scenes(trace)
        self.misses = sorted(trace.misses())

    def opening(self, task: int | None) -> Window:
        if task is not None:
            return choose_window(self.trace, None, None, EVENTS, task)
        first = self.trace.at_time(self.trace.tasks.warmup_s)
        return around_event(self.trace, first, EVENTS, _SHARES_BEFORE["ahead"])

    def answer(self, question: str, asked: dict[str, str]) -> dict[str, Any]:
        """Raise InputError for a question that has no answer."""
        trace = self.trace
        if question == "why":
            return {"why": trace.why(whole_number(asked.get("task", ""), "task id"))}
        return window_data(trace, self.scenes, self._window(asked), explained=0)

    def _window(self, asked: dict[str, str]) -> Window:
        trace = self.trace
        if "task" in asked:
            return self.opening(whole_number(asked["task"], "task id"))
        if "miss_from" in asked:
            least = whole_number(asked["miss_from"], "task id")
            if not self.misses:
                raise InputError("No task missed.")
            return self.opening(next((t for t in self.misses if t >= least), self.misses[0]))
        if (share := _SHARES_BEFORE.get(asked.get("side", "around"))) is None:
            raise InputError(f"The side is one of {', '.join(_SHARES_BEFORE)}.")
        if "event" in asked:
            event = trace.checked(whole_number(asked["event"], "event"))
        else:
            event = trace.at_time(_seconds(asked.get("time", "")))
        return around_event(trace, event, EVENTS, share)


def _seconds(text: str) -> float:
    try:
        time_s = float(text)
    except ValueError:
        time_s = math.nan
    if not math.isfinite(time_s):
        raise InputError("Ask for a task, an event, or a time in seconds.")
    return time_s


class Viewer(socketserver.ThreadingTCPServer):
    """Listens from when it is made. `serve_forever` answers at `url`; port 0 takes a free one."""

    daemon_threads = True  # a browser keeps connections open that it may never use

    def __init__(self, trace: Trace, port: int = 0, task: int | None = None) -> None:
        self.answers = answers = Answers(trace)
        self.secret, self.nonce = secrets.token_urlsafe(24), secrets.token_urlsafe(16)
        self.page = served_page(trace, answers.scenes, answers.opening(task), self.nonce)
        self.turn = threading.Lock()  # a trace has one reader of its file
        try:
            super().__init__((HOST, port), _Request)
        except OSError as error:
            raise InputError(
                f"Port {port} cannot be used: {error.strerror}. Leave out --port to get a free one."
            ) from None
        self.port = int(self.server_address[1])
        self.url = f"http://{HOST}:{self.port}/{self.secret}/"


class _Request(BaseHTTPRequestHandler):
    server: Viewer
    timeout = 60

    def handle(self) -> None:
        try:
            super().handle()
        except ConnectionError:  # the page was closed meanwhile
            return

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        secret, slash, question = path.removeprefix("/").partition("/")
        knows_secret = secrets.compare_digest(secret.encode(), self.server.secret.encode())
        if not (knows_secret and slash and self._is_from_own_page(question)):
            self._send(HTTPStatus.FORBIDDEN, "text/plain", "Open the address that was printed.")
        elif not question:
            self._send(HTTPStatus.OK, "text/html", self.server.page)
        elif question not in ("window", "why"):
            self._send(HTTPStatus.NOT_FOUND, "text/plain", "There is no such page.")
        else:
            status = HTTPStatus.OK
            try:
                with self.server.turn:
                    answer = self.server.answers.answer(question, dict(parse_qsl(query)))
            except InputError as error:
                status, answer = HTTPStatus.BAD_REQUEST, {"error": str(error)}
            self._send(status, "application/json", json.dumps(answer, separators=(",", ":")))

    def _is_from_own_page(self, question: str) -> bool:
        """Another site's name may lead to this address, but the browser then sends that name."""
        host, port = self.headers.get("Host", ""), self.server.port
        hosts = [f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")]
        site = self.headers.get("Sec-Fetch-Site", "none")
        return (
            host in hosts
            and self.headers.get("Origin", f"http://{host}") == f"http://{host}"
            and (not question or site in ("none", "same-origin"))  # a link may lead to the page
        )

    def _send(self, status: HTTPStatus, kind: str, text: str) -> None:
        body, nonce = text.encode(errors="replace"), f"'nonce-{self.server.nonce}'"
        policy = (
            f"default-src 'none'; script-src {nonce}; style-src {nonce}; connect-src 'self'; "
            "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
        )
        self.send_response(status)
        own = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (_HEADERS | own | {"Content-Security-Policy": policy}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Keep the terminal quiet."""
