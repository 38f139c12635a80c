"""`axtui run --format json`: one event a line, as {type, timestamp, sessionID, part}."""

import json
from typing import Any

import msgspec

from axtui.cli.run_output import EXIT_CODES, Ending, Printer
from axtui.events import CallFinished, Event, MessageAdded, StepStarted, TurnEnded
from axtui.ids import new_id, now_ms
from axtui.messages import Message, Reasoning, Text, ToolCall, ToolResult, Usage
from axtui.server.encoding import json_line


def _tokens(usage: Usage) -> dict[str, Any]:
    cache = {"read": usage.cache_read, "write": usage.cache_write}
    return {"input": usage.input, "output": usage.output, "reasoning": usage.reasoning, "cache": cache}


def _call_state(call: ToolCall, result: ToolResult) -> dict[str, Any]:
    try:
        arguments = msgspec.json.decode(call.arguments, type=dict[str, Any])
    except (ValueError, RecursionError, msgspec.DecodeError):
        arguments = {"raw": call.arguments}
    ended = result.ended or now_ms()
    state = {"input": arguments, "time": {"start": result.started or ended, "end": ended}}
    if result.status == "ok":
        return {"status": "completed", "output": result.output} | state
    return {"status": "error", "error": result.output, "reason": result.status} | state


class JsonPrinter(Printer):
    shows_verdict = True

    def __init__(self) -> None:
        super().__init__()
        self._step: Message | None = None
        """The open step's answer: an empty one until the model has given it."""
        self._answer = ""

    def hear(self, event: Event) -> None:
        if isinstance(event, StepStarted):
            self._finish_step("error")  # the request before overflowed the window
            self._step = Message("assistant", [], event.message_id)
            self._print_part("step_start", new_id("prt"))
        elif isinstance(event, MessageAdded) and event.message.role == "assistant":
            self._step, self._answer = event.message, event.message.text
            for part in event.message.parts:
                if isinstance(part, Text | Reasoning) and part.text:
                    self._print_part("text" if isinstance(part, Text) else "reasoning", part.id, text=part.text)
        elif isinstance(event, CallFinished) and self.calls_are_open:
            call = event.call
            self._print_part(
                "tool_use",
                call.id,
                callID=call.call_id,
                parentCallID=event.parent,
                tool=call.name,
                state=_call_state(call, event.result),
            )
        elif isinstance(event, TurnEnded):
            self._finish_step(event.outcome)
        super().hear(event)
        if self._step and self._step.stop and not self.calls_are_open:
            self._finish_step(self._step.stop)

    def end(self, ending: Ending) -> None:
        super().end(ending)
        if ending.error:
            self._print("error", {"message": ending.error})
        status = ending.status
        self._print(
            "result",
            {"status": status, "exitCode": EXIT_CODES[status], "text": self._answer, "verdict": ending.verdict},
        )

    def _finish_step(self, reason: str) -> None:
        if step := self._step:
            self._print_part("step_finish", new_id("prt"), reason=reason, tokens=step.usage and _tokens(step.usage))
            self._step = None

    def _print_part(self, kind: str, part_id: str, **fields: object) -> None:
        self._print(kind, {"id": part_id, "messageID": self._step and self._step.id, **fields})

    def _print(self, kind: str, part: dict[str, object]) -> None:
        session = self.session
        event = {"type": kind, "timestamp": now_ms(), "sessionID": session and session.id, "part": part}
        self.write((json_line(session.database, event) if session else json.dumps(event).encode()) + b"\n")
