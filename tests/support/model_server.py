"""A scripted, strict model server on loopback that speaks all three protocols, chosen by path."""

import asyncio
import collections
import contextlib
import functools
import json
import socket
import socketserver
import threading
import time
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

from tests.support import model_rules, model_streams
from tests.support.model_script import Call, Drop, Fail, Hold, Raw, Say, Think

__all__ = ["Call", "Drop", "Fail", "Hold", "ModelServer", "Raw", "Say", "Think"]

_PROTOCOLS = {"/v1/chat/completions": "chat", "/v1/responses": "responses", "/v1/messages": "anthropic"}
_OVERFLOW = {
    "chat": {"code": "context_length_exceeded", "message": "Too many tokens."},
    "responses": {"code": "context_length_exceeded", "message": "Your input exceeds the context window."},
    "anthropic": {"type": "invalid_request_error", "message": "prompt is too long"},
}


def _texts(content):
    return [content] if isinstance(content, str) else [part["text"] for part in content or () if "text" in part]


class Recorded:
    """One request. `headers` has lower-case names, and `connection` differs for each TCP connection."""

    def __init__(self, protocol, raw, headers, connection, service):
        self.arrived = time.perf_counter()
        self.protocol, self.raw, self.headers = protocol, raw, headers
        self.connection, self.service = connection, service
        self.body = json.loads(raw)
        self.size = len(raw)
        self.model = self.body["model"]
        self.tools = [tool.get("function", tool)["name"] for tool in self.body.get("tools", ())]
        self.messages = self.body["input" if protocol == "responses" else "messages"]

    @property
    def system(self):
        inline = [message["content"] for message in self.messages if message.get("role") == "system"]
        return "".join(_texts(inline[0] if inline else self.body.get("system") or self.body.get("instructions")))

    @functools.cached_property
    def turns(self):
        """(role, text) for each user text block, assistant message (even one of calls alone) and tool result."""
        turns = []
        for message in self.messages:
            role, content = message.get("role") or message["type"], message.get("content")
            if role == "user":
                for block in [{"text": content}] if isinstance(content, str) else content:
                    if "tool_use_id" in block:
                        turns.append(("tool", "".join(_texts(block.get("content")))))
                    elif "text" in block:
                        turns.append(("user", block["text"]))
            elif role in ("tool", "function_call_output"):
                turns.append(("tool", "".join(_texts(message.get("output", content)))))
            elif role in ("assistant", "function_call"):
                earlier = turns.pop()[1] if turns and turns[-1][0] == "assistant" else ""
                turns.append(("assistant", earlier + "".join(_texts(content))))
        return turns

    @property
    def user_texts(self):
        return [text for role, text in self.turns if role == "user"]


class ModelServer:
    """Answers each request with the next scripted step, and "ok" when there is none left.

    `key` makes it demand that key. `context_window` makes it refuse larger requests, at four bytes a token,
    without using up a step. `service` ("deepseek", "gemini", "groq", "mistral") adds that service's rules.
    `pages` maps the path of a GET to its JSON, or to any other step. `tls` is a server-side SSL context.
    """

    def __init__(self, *, key=None, context_window=None, service=None, tls=None):
        self.key, self.context_window, self.service = key, context_window, service
        self.requests, self.violations, self.fetched = [], [], []
        self.pages = {"/v1/models": {"data": [{"id": "m", "context_length": context_window}]}}
        self._steps = collections.deque()
        self._changed = threading.Condition()
        self._clients = set()
        self._closed = False
        self._listener = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler)
        self._listener.socket.listen(128)
        self._listener.daemon_threads = True
        self._listener.model = self
        if tls:
            self._listener.socket = tls.wrap_socket(self._listener.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self._listener.server_address[1]}/v1"
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def script(self, *steps):
        self._steps.extend(steps)
        return self

    def wait(self, count, timeout=20):
        """Block until there are `count` requests, and return the last of those."""
        with self._changed:
            self._changed.wait_for(lambda: len(self.requests) >= count or self._closed, timeout)
        assert len(self.requests) >= count, f"expected {count} model requests, got {len(self.requests)}"
        return self.requests[count - 1]

    async def request(self, count, timeout=20):
        return await asyncio.to_thread(self.wait, count, timeout)

    def close(self):
        with self._changed:
            if self._closed:
                return
            self._closed = True
            self._changed.notify_all()
        socket.create_connection(self._listener.server_address).close()
        self._thread.join()
        self._listener.server_close()
        for client in list(self._clients):
            with contextlib.suppress(OSError):
                client.shutdown(socket.SHUT_RDWR)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()
        assert not self.violations, f"a real service would have refused: {self.violations}"

    def _accept(self):
        while not self._closed:
            self._listener.handle_request()

    def _answer(self, request):
        faults = list(getattr(model_rules, request.protocol)(request))
        with self._changed:
            self.requests.append(request)
            self.violations += faults
            self._changed.notify_all()
            if faults:
                return Fail(400, "; ".join(faults))
            if refusal := self._check_key(request.headers):
                return refusal
            if self.context_window and request.size // 4 > self.context_window:
                return Fail(400, {"error": _OVERFLOW[request.protocol]})
            step = self._steps.popleft() if self._steps else Say("ok")
        try:
            return step(request) if callable(step) else step
        except Exception as error:
            self.violations.append(f"the scripted step raised {error!r}")
            return Fail(400, repr(error))

    def _check_key(self, headers):
        given = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        return Fail(401, f"Incorrect API key provided: {given}") if self.key and given != self.key else None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        self.model = self.server.model
        self.model._clients.add(self.connection)
        with contextlib.suppress(OSError):
            super().handle()
        self.model._clients.discard(self.connection)

    def do_GET(self):
        path, headers = urlsplit(self.path).path, self._headers()
        self.model.fetched.append((path, headers))
        page = self.model._check_key(headers) or self.model.pages.get(path, Fail(404, "Not Found"))
        if isinstance(page, dict | list):
            page = Raw(json.dumps(page).encode(), headers={"content-type": "application/json"})
        self._send(page)

    def do_POST(self):
        size = int(self.headers["content-length"])
        raw = self.rfile.read(size)
        if len(raw) < size:
            raise ConnectionAbortedError
        path = urlsplit(self.path).path  # As a proxy, it is given the whole URL.
        if path not in _PROTOCOLS:
            self._send(Fail(404, "Not Found"))
            return
        request = Recorded(_PROTOCOLS[path], raw, self._headers(), self.client_address, self.model.service)
        step = self.model._answer(request)
        if isinstance(step, Say):
            self._stream(tuple(getattr(model_streams, request.protocol)(step, request)), {})
        else:
            self._send(step)

    def _headers(self):
        return {name.lower(): value for name, value in self.headers.items()}

    def _send(self, step):
        if isinstance(step, Drop):
            raise ConnectionAbortedError
        if isinstance(step, Raw):
            self._stream(step.chunks, step.headers)
            return
        body = {"error": {"message": step.body}} if isinstance(step.body, str) else step.body
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self._head(step.status, {"content-type": "application/json", "content-length": len(body), **step.headers})
        self.wfile.write(body)

    def _head(self, status, headers):
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _stream(self, chunks, headers):
        self._head(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked", **headers})
        for position, chunk in enumerate(chunks):
            if isinstance(chunk, Drop):
                raise ConnectionAbortedError
            if isinstance(chunk, Hold):
                chunk.pause(self.connection)
            elif chunk:
                try:
                    self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
                except OSError:
                    # A client that hangs up just before a hold has dropped it too.
                    if hold := next((later for later in chunks[position:] if isinstance(later, Hold)), None):
                        hold.reached.set()
                        hold.dropped.set()
                    raise
        self.wfile.write(b"0\r\n\r\n")
