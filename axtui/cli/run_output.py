"""What `axtui run` prints in either format, and the plain-text format."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from axtui.cli.output import complain, printable, report
from axtui.events import CallFinished, Event, MessageAdded, Notice, Streamed
from axtui.runtime.features import Feature
from axtui.runtime.session import Session

if TYPE_CHECKING:
    from axtui.verify.verdict import Verdict

Status = Literal["finished", "error", "not_accepted", "blocked", "timeout", "interrupted", "broken_pipe"]
EXIT_CODES: dict[Status, int] = {
    "finished": 0,
    "error": 1,
    "not_accepted": 1,
    "blocked": 3,
    "timeout": 124,
    "interrupted": 130,
    "broken_pipe": 141,
}


@dataclass
class Ending:
    status: Status
    error: str | None = None
    verdict: "Verdict | None" = None


class Printer:
    """Follows which calls are the model's, and sends remarks to stderr."""

    shows_verdict = False

    def __init__(self) -> None:
        self.refused = False
        """Whether one of the model's calls was."""
        self.on_reader_gone: Callable[[], None] = lambda: None
        self.session: Session | None = None
        self._open_calls: set[str] = set()
        self._last_note = ""

    def follow(self, session: Session) -> None:
        self.session = session
        session.subscribe(self.hear)
        session.runtime.features.append(self._follow_subagent)

    def _follow_subagent(self, subagent: Session) -> Feature:
        subagent.subscribe(self._hear_subagent)
        return Feature(subagent)

    def _hear_subagent(self, event: Event) -> None:
        if isinstance(event, CallFinished) and event.result.status == "refused":
            self.refused = True
            report(f"[{event.call.name}, in a subagent] {event.call.arguments[:200]} -> {event.result.output}")

    def hear(self, event: Event) -> None:
        if isinstance(event, MessageAdded) and event.message.role == "assistant":
            self._open_calls = {call.call_id for call in event.message.calls}
        elif isinstance(event, MessageAdded) and event.message.role == "note":
            self._last_note = event.message.text
            report(self._last_note)
        elif isinstance(event, Notice):
            report(event.text)
        elif isinstance(event, CallFinished) and self.calls_are_open:
            self.refused |= event.result.status == "refused"
            self._open_calls.discard(event.call.call_id)

    @property
    def calls_are_open(self) -> bool:
        """A call that ends meanwhile is the model's, or a child of one. Automatic checks run between steps."""
        return bool(self._open_calls)

    def end(self, ending: Ending) -> None:
        if ending.error and ending.error != self._last_note:
            complain(ending.error)

    def write(self, data: bytes) -> None:
        try:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            self.on_reader_gone()


class TextPrinter(Printer):
    """The answer goes to stdout as it arrives, and what the tools do to stderr."""

    def __init__(self) -> None:
        super().__init__()
        self._on_terminal = sys.stdout.isatty()
        self._mid_line = False

    def hear(self, event: Event) -> None:
        if isinstance(event, Streamed) and event.kind == "text":
            self._say(event.text)
        elif isinstance(event, MessageAdded) and self._mid_line:
            self._say("\n")
        elif isinstance(event, CallFinished):
            result = event.result
            outcome = result.summary if result.status == "ok" else result.output[-300:].strip()
            report(f"[{result.name}] {event.call.arguments[:200]} -> {outcome or result.summary or result.status}")
        super().hear(event)

    def _say(self, text: str) -> None:
        self.write((printable(text) if self._on_terminal else text).encode(errors="replace"))
        self._mid_line = not text.endswith("\n")
