"""What a `ModelServer` can be told to answer."""

import json
import select
import socket
import threading


class Hold:
    """Pauses the stream until `release()`. `dropped` is set if the client hangs up meanwhile."""

    def __init__(self):
        self.reached = threading.Event()
        self.dropped = threading.Event()
        self._released = False
        self._wakers = []
        self._lock = threading.Lock()

    def release(self):
        with self._lock:
            self._released = True
            for waker in self._wakers:
                waker.send(b".")

    def pause(self, client):
        waker, woken = socket.socketpair()
        with waker, woken:
            with self._lock:
                self._wakers.append(waker)
                if self._released:
                    waker.send(b".")
            self.reached.set()
            readable, _, _ = select.select([client, woken], [], [])
            with self._lock:
                self._wakers.remove(waker)
        if woken not in readable:
            self.dropped.set()
            raise ConnectionAbortedError


class Drop:
    """Cuts the connection."""


class Think:
    def __init__(self, text, hold=None):
        self.text, self.hold = text, hold


class Call:
    """A tool call. `raw` gives the arguments as text, and `hold` (a `Hold` or `Drop`) falls midway through them."""

    def __init__(self, name, /, *, raw=None, hold=None, **arguments):
        self.name, self.hold = name, hold
        self.arguments = json.dumps(arguments) if raw is None else raw


class Say:
    """An answer. `stop` is "length" or "refusal" to end it so; `tokens` overrides the estimated input tokens."""

    def __init__(self, *pieces, stop=None, tokens=None):
        self.pieces, self.stop, self.tokens = pieces, stop, tokens


class Fail:
    """An HTTP error. `body` is a message, an object to send as JSON, or bytes."""

    def __init__(self, status, body="scripted failure", headers=None):
        self.status, self.body, self.headers = status, body, headers or {}


class Raw:
    """A 200 answer of exactly these chunks of bytes, with any `Hold` or `Drop` between them."""

    def __init__(self, *chunks, headers=None):
        self.chunks, self.headers = chunks, headers or {}
