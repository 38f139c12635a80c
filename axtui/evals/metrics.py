"""Counts tokens and tool calls in the output of `axtui run --format json`, as it arrives."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct

from axtui.evals.records import Count, Metrics, MetricsStatus

MAX_LINE_BYTES = 64 * 2**20


class _Event(Struct):
    type: str
    part: msgspec.Raw = msgspec.Raw(b"null")


class _Cache(Struct, frozen=True):
    read: Count | None = None


class _Tokens(Struct, frozen=True):
    input: Count | None = None
    output: Count | None = None
    reasoning: Count | None = None
    cache: _Cache | None = None


class _Step(Struct):
    id: str
    tokens: _Tokens | None = None


class _State(Struct):
    status: str


class _Call(Struct):
    id: str
    state: _State


class _Error(Struct):
    message: object = ""


class StreamCounter:
    """A stream is whole when every line is an event and the last one is `result`. Only then are there totals."""

    def __init__(self) -> None:
        self.error = ""
        """The latest `error` event's message. For the operator's eyes, never for a record."""
        self._tokens: dict[str, _Tokens] = {}
        self._statuses: dict[str, str] = {}
        self._unfinished_line = bytearray()
        self._last_type = ""
        self._malformed = False

    def feed(self, chunk: bytes) -> None:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            self._unfinished_line += end
            self._take_line()
        self._unfinished_line += rest
        if len(self._unfinished_line) > MAX_LINE_BYTES:
            self._malformed = True
            self._unfinished_line.clear()

    def _take_line(self) -> None:
        line, self._unfinished_line = self._unfinished_line, bytearray()
        try:
            if line.strip():
                self._count(msgspec.json.decode(line, type=_Event))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            self._malformed = True

    def _count(self, event: _Event) -> None:
        self._last_type = event.type
        if event.type == "step_finish":
            step = msgspec.json.decode(event.part, type=_Step)
            self._tokens[step.id] = step.tokens or _Tokens()
        elif event.type == "tool_use":
            call = msgspec.json.decode(event.part, type=_Call)
            if call.state.status in ("completed", "error"):
                self._statuses[call.id] = call.state.status
        elif event.type == "error":
            error = msgspec.json.decode(event.part, type=_Error | None)
            self.error = str(error.message) if error else ""

    def totals(self, interrupted: bool) -> tuple[MetricsStatus, Metrics]:
        self._take_line()
        if not self._last_type:
            return "unavailable", Metrics()
        if interrupted or self._malformed or self._last_type != "result":
            return "partial", Metrics()
        steps, statuses = self._tokens.values(), list(self._statuses.values())
        metrics = Metrics(
            input_tokens=_total(step.input for step in steps),
            output_tokens=_total(step.output for step in steps),
            reasoning_tokens=_total(step.reasoning for step in steps),
            cache_read_tokens=_total(step.cache.read if step.cache else None for step in steps),
            completed_tool_calls=statuses.count("completed"),
            tool_errors=statuses.count("error"),
        )
        return "partial" if None in msgspec.structs.astuple(metrics) else "observed", metrics


def _total(counts: Iterable[int | None]) -> int | None:
    """Missing unless there are steps and each has the count: a part of the sum would pass for a saving."""
    listed = list(counts)
    return sum(filter(None, listed)) if listed and None not in listed else None
