"""The events of all of a runtime's sessions, for readers that must never hold a session up.

- An event is encoded once, and only while somebody reads.
- A reader starts with `Connected` and what is under way, and ends with `Disconnected`.
- A reader that falls too far behind is disconnected, and its backlog is freed.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Literal, cast

from msgspec.structs import replace

from axtui.events import ApprovalAsked, Event, QuestionAsked, Streamed
from axtui.features.toolkit.questions import Questions
from axtui.runtime.features import Feature
from axtui.server.encoding import json_line

if TYPE_CHECKING:
    from axtui.runtime.runtime import Runtime
    from axtui.runtime.session import Session

MAX_BACKLOG_BYTES = 8 << 20
# One huge message and the few events that follow it at once do not make a reader slow.
ALWAYS_KEPT_EVENTS = 16


class Connected(Event):
    """The first event. Nothing that happens after it is missed."""


class Disconnected(Event):
    """The last event."""

    reason: Literal["too_slow", "closed"]


class Reader:
    def __init__(self, session_id: str | None) -> None:
        self.session_id = session_id
        self._backlog: list[bytes] = []
        self._bytes = 0
        self._ended = False
        self._ready = asyncio.Event()

    @property
    def too_slow(self) -> bool:
        return self._bytes > MAX_BACKLOG_BYTES and len(self._backlog) > ALWAYS_KEPT_EVENTS

    def add(self, line: bytes) -> None:
        self._backlog.append(line)
        self._bytes += len(line)
        self._ready.set()

    def end(self, last_line: bytes) -> None:
        if self.too_slow:
            self._backlog = []
        self.add(last_line)
        self._ended = True

    async def take(self) -> list[bytes]:
        """All that has gathered, each as {sessionID, event}. Empty after the last event."""
        if not self._ended:
            await self._ready.wait()
        self._ready.clear()
        lines, self._backlog, self._bytes = self._backlog, [], 0
        return lines


class Feed:
    def __init__(self, runtime: "Runtime") -> None:
        self._runtime = runtime
        self._readers: list[Reader] = []
        for session in runtime.open_sessions.values():
            self._follow(session)
        runtime.features.append(self._follow)

    @contextmanager
    def reader(self, session_id: str | None = None) -> Iterator[Reader]:
        """Of one session, or of all."""
        reader = Reader(session_id)
        reader.add(self._line(None, Connected()))
        for session in self._runtime.open_sessions.values():
            if session_id in (None, session.id):
                for event in _under_way(session):
                    reader.add(self._line(session.id, event))
        self._readers.append(reader)
        try:
            yield reader
        finally:
            if reader in self._readers:
                self._readers.remove(reader)

    def close(self) -> None:
        for reader in list(self._readers):
            self._disconnect(reader, Disconnected("closed"))

    def _follow(self, session: "Session") -> Feature:
        session.subscribe(partial(self._hear, session.id))
        return Feature(session)

    def _hear(self, session_id: str, event: Event) -> None:
        line = b""
        for reader in [reader for reader in self._readers if reader.session_id in (None, session_id)]:
            line = line or self._line(session_id, event)
            reader.add(line)
            if reader.too_slow:
                self._disconnect(reader, Disconnected("too_slow"))

    def _disconnect(self, reader: Reader, last: Disconnected) -> None:
        self._readers.remove(reader)
        reader.end(self._line(None, last))

    def _line(self, session_id: str | None, event: Event) -> bytes:
        return json_line(self._runtime.database, {"sessionID": session_id, "event": event})


def _under_way(session: "Session") -> Iterator[Event]:
    """A part's text so far is one event, however many pieces it came in."""
    for part_id, events in groupby(session.live.replay(), lambda event: isinstance(event, Streamed) and event.part_id):
        if part_id:
            pieces = cast(list[Streamed], list(events))
            yield replace(pieces[0], text="".join(piece.text for piece in pieces))
        else:
            yield from events
    yield from map(ApprovalAsked, session.approvals.pending)
    yield from map(QuestionAsked, session.feature(Questions).pending)
