"""What goes into the model requests of one generation."""

import asyncio
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from axtui.events import Notice
from axtui.messages import Message
from axtui.providers.base import Request, ToolSpec
from axtui.runtime import capability
from axtui.runtime.context_pack import ContextPack
from axtui.runtime.prompt import PLAN_MODE, system_prompt
from axtui.runtime.request_log import RequestLog
from axtui.tools.base import Tool

if TYPE_CHECKING:
    from axtui.runtime.generation import Generation
    from axtui.runtime.session import Session

# Each new pack stays in the history, which keeps the prefix of later requests unchanged.
STEPS_BETWEEN_PACKS = 10


def reminders(session: "Session") -> list[str]:
    """axtui's own notes on the present turn."""
    notes = [PLAN_MODE if session.policy.mode == "plan" else "", *(each.reminder() for each in session.features)]
    return [f"<reminder>{note}</reminder>" for note in notes if note]


class Requests:
    def __init__(self, session: "Session", generation: "Generation") -> None:
        self._session = session
        self._generation = generation
        self._log = RequestLog(session.database, session.id)
        self._system: str | None = None
        self._began = self._last_request = time.monotonic()
        self._in_tail = session.settings.experimental.tail_reminders
        self._reminders = reminders(session) if self._in_tail else []
        self._pack: ContextPack | None = None
        self._pack_text = ""
        self._steps_since_pack = STEPS_BETWEEN_PACKS
        self.tools: dict[str, Tool[Any]] = {}
        """Those offered in the latest request. No others can be called."""

    def notice(self, message: Message) -> None:
        if self._pack:
            self._pack.notice(message)

    async def prepare(self) -> None:
        """Everything before a step that may take time."""
        session = self._session
        for feature in session.features:
            await feature.before_step(self._generation)
        # Most first requests need not wait to learn about the model.
        if session.autonomous or self._failures() >= capability.FAILURES_FOR_DEEPER_REASONING:
            await session.model.described()
        if await session.compaction.before_step(self._generation.id):
            self._pack_text, self._steps_since_pack = "", STEPS_BETWEEN_PACKS
        if session.autonomous and capability.admits_context_pack(session.model.info):
            self._update_pack()
        if self._super_long:
            await self._pace()

    def build(self) -> Request:
        session, info = self._session, self._session.model.info
        if self._system is None:
            extras = [session.sandbox.description, *(feature.instructions() for feature in session.features)]
            self._system = "\n\n".join(filter(None, [system_prompt(session.directory), *extras]))
        self.tools = session.tools()
        messages: Sequence[Message] = session.history.context()
        for feature in session.features:
            messages = feature.for_request(messages)
        failures = self._failures()
        reasoning = capability.choose_reasoning(session.settings.effort, failures, info)
        specs = [ToolSpec(tool.name, tool.description, tool.parameters) for tool in self.tools.values()]
        tail = "\n\n".join(filter(None, [*self._reminders, self._pack_text])) if self._in_tail else ""
        request = Request(self._system, messages, specs, reasoning.effort, tail)
        resolution = {
            "protocol": session.model.provider.protocol,
            "contextWindow": info.context_window if info else None,
            "contextPack": self._pack is not None,
            "superLong": self._super_long,
            "consecutiveToolFailures": failures,
            "reasoning": {"effort": reasoning.effort, "reason": reasoning.reason},
        }
        self._log.record(request, self._generation.id, session.model.provider.name, resolution)
        session.compaction.sending(request)
        self._last_request = time.monotonic()
        return request

    def _failures(self) -> int:
        return capability.consecutive_tool_failures(self._session.history.context())

    @property
    def _super_long(self) -> bool:
        return self._session.settings.super_long and not self._session.runtime.attended

    def _update_pack(self) -> None:
        session = self._session
        self._pack = self._pack or ContextPack(session.history.log)
        self._steps_since_pack += 1
        text = self._pack.text([check for feature in session.features for check in feature.failing_checks()])
        if self._in_tail:
            self._pack_text = text
        elif text != self._pack_text and self._steps_since_pack > STEPS_BETWEEN_PACKS:
            self._pack_text, self._steps_since_pack = text, 0
            self._generation.tell_model(text)

    async def _pace(self) -> None:
        now, info = time.monotonic(), await self._session.model.described()
        if delay := capability.pacing_delay(now - self._began, now - self._last_request, info.remote):
            self._session.emit(Notice(f"Pacing: the next request goes in {delay:.0f} s."))
            await asyncio.sleep(delay)
