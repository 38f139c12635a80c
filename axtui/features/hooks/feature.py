"""The user's hooks, at the moments of a session.

- The hooks of one event run one after another, the user's before the project's.
- A guard (`prompt_submit`, `before_tool`) lets something through only by exiting with 0 in time.
- Any other hook that fails is reported, and the session goes on.
- A child session runs the guards and the tool and compaction hooks, but its start, stop and end are not events.
"""

import asyncio
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec

from axtui.config.extensions import Hook, HookSettings, ToolHook
from axtui.events import Notice
from axtui.messages import ToolCall, ToolResult
from axtui.runtime.features import Feature
from axtui.runtime.tasks import settled, spawn
from axtui.tools.base import Tool
from axtui.tools.jobs import Jobs

if TYPE_CHECKING:
    from axtui.features.hooks.running import Reply
    from axtui.runtime.generation import Generation
    from axtui.runtime.session import Session

MOST_RETURNS = 3
"""How often stop hooks may send one generation back to work."""


def _matching(hooks: Sequence[ToolHook], call: ToolCall) -> list[ToolHook]:
    return [hook for hook in hooks if any(fnmatchcase(call.name, pattern) for pattern in hook.tools)]


def _about(call: ToolCall) -> dict[str, Any]:
    return {"tool": call.name, "callID": call.call_id, "arguments": msgspec.json.decode(call.arguments.strip() or "{}")}


class Hooks(Feature):
    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        # Their own, so that neither an interrupt nor the sandbox reaches the user's hooks.
        self._jobs = Jobs(session.directory, session.workspace.scratch, session.runtime.key_variables)
        self._admission = asyncio.Lock()
        self._started: list[Hook] = []
        self._starting: list[asyncio.Task[list[Reply]]] = []
        self._context: list[str] = []
        self._returns = 0

    @property
    def _hooks(self) -> HookSettings:
        return self.session.settings.hooks

    @cached_property
    def _parent(self) -> str | None:
        return self.session.info.parent_id

    def apply_settings(self) -> None:
        """Each start hook runs once, a project's as soon as the folder is trusted."""
        new = [hook for hook in self._hooks.session_start if hook not in self._started]
        if new and not self._parent:
            self._started += new
            resumed = next(self.session.history.log.backwards(), None) is not None
            self._starting.append(spawn(self._run_all("session_start", new, resumed=resumed)))

    async def before_generation(self, generation: "Generation") -> None:
        self._returns = 0
        while self._starting:
            replies = await asyncio.shield(self._starting[0])
            del self._starting[0]
            self._context += [reply.output for reply in replies if reply.output]
            self._warn(replies, objections=True)

    def instructions(self) -> str:
        return "\n\n".join(self._context)

    async def admit(self, text: str, correction: bool) -> str | None:
        if not (hooks := self._hooks.prompt_submit):
            return None
        async with self._admission:  # A hook that is quicker on one text must not let it overtake another.
            return await self._guard("prompt_submit", hooks, text=text, correction=correction)

    async def before_call(self, call: ToolCall, tool: Tool[Any]) -> str | None:
        hooks = _matching(self._hooks.before_tool, call)
        reason = await self._guard("before_tool", hooks, **_about(call)) if hooks else None
        return reason and f"Refused by a hook: {reason}"

    async def after_call(self, call: ToolCall, result: ToolResult) -> None:
        if hooks := _matching(self._hooks.after_tool, call):
            replies = await self._run_all(
                "after_tool", hooks, **_about(call), status=result.status, output=result.output
            )
            self._warn(replies)
            for reply in replies:
                if reply.objection:
                    result.output += f"\n\n[A hook that ran after this call says:]\n{reply.objection}"
                    result.data = (result.data or {}) | {"hookObjected": True}

    async def before_compaction(self) -> None:
        self._warn(await self._run_all("before_compaction", self._hooks.before_compaction), objections=True)

    async def at_finish(self, generation: "Generation") -> str | None:
        if not self._hooks.stop or self._parent:
            return None
        answer = self.session.history.context()[-1].text
        replies = await self._run_all("stop", self._hooks.stop, answer=answer, returns=self._returns)
        self._warn(replies)
        if not (objections := "\n\n".join(reply.objection for reply in replies if reply.objection)):
            return None
        if self._returns == MOST_RETURNS:
            self.session.history.note(
                f"A stop hook still objects after {MOST_RETURNS} more tries: {objections}", "warning"
            )
            return None
        self._returns += 1
        return f"The user's stop hook says that the work is not finished:\n{objections}"

    async def aclose(self) -> None:
        try:
            for task in self._starting:
                task.cancel()
            await settled(self._starting)
            if self._hooks.session_end and not self._parent:
                self._warn(await self._run_all("session_end", self._hooks.session_end), objections=True)
        finally:
            await self._jobs.aclose()

    async def _run(self, event: str, hook: Hook, details: dict[str, Any]) -> "Reply":
        from axtui.features.hooks.running import run_hook

        session = self.session
        common = {
            "event": event,
            "sessionID": session.id,
            "parentID": self._parent,
            "directory": str(session.directory),
        }
        return await run_hook(self._jobs, hook, common | details)

    async def _run_all(self, event: str, hooks: Sequence[Hook], **details: Any) -> "list[Reply]":
        return [await self._run(event, hook, details) for hook in hooks]

    async def _guard(self, event: str, hooks: Sequence[Hook], **details: Any) -> str | None:
        for hook in hooks:
            reply = await self._run(event, hook, details)
            if reason := reply.objection or reply.failure:
                return reason
        return None

    def _warn(self, replies: "Sequence[Reply]", objections: bool = False) -> None:
        """With `objections`, the event is one that no hook can stop, so a no is for the user to read."""
        for reply in replies:
            if text := reply.failure or (objections and reply.objection):
                self.session.emit(Notice(text, "warning"))
