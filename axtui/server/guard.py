"""Who may ask: a program on this machine that has a token, and no web page."""

import re
from collections.abc import Sequence
from secrets import compare_digest

from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

# Any port, so that a tunnel may forward from another.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_NO_TOKEN = "Send Authorization: Bearer with AXTUI_TOKEN, or with listeners/PORT.token from axtui's data folder."


class Guard:
    def __init__(self, app: ASGIApp, tokens: Sequence[bytes]) -> None:
        self._app = app
        self._tokens = tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._refusal(Headers(scope=scope)) or self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> Response | None:
        host = headers.get("host", "")
        if not _OWN_HOST.fullmatch(host):
            return JSONResponse({"error": "The Host header must be 127.0.0.1 or localhost."}, 403)
        if any(origin != f"http://{host}" for origin in headers.getlist("origin")):
            return JSONResponse({"error": "Requests from another Origin are refused."}, 403)
        scheme, _, given = headers.get("authorization", "").encode("latin-1").partition(b" ")
        if scheme.lower() != b"bearer" or not any(compare_digest(given.strip(), token) for token in self._tokens):
            return JSONResponse({"error": _NO_TOKEN}, 401, {"www-authenticate": "Bearer"})
        return None
