"""Joins verification to a session. The rest is imported once there is something to verify."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any

import msgspec

from axtui.features.undo.feature import Undo
from axtui.features.verification.tool import VerifyProject
from axtui.features.verification.trail import Trail, Watcher
from axtui.messages import ToolCall
from axtui.runtime.commands import Command
from axtui.runtime.features import Feature
from axtui.store.records import Records
from axtui.tools.base import Tool

if TYPE_CHECKING:
    from axtui.features.verification.closing import Closing
    from axtui.features.verification.desk import Desk
    from axtui.runtime.generation import Generation
    from axtui.runtime.session import Session
    from axtui.verify.bench import Assessment
    from axtui.verify.contract import Contract
    from axtui.verify.verdict import Verdict

STATE = "verify.state"
GO_AHEAD = "The plan is approved. Go ahead and carry it out."


class Verification(Feature):
    _desk: "Desk | None" = None
    _closing: "Closing | None" = None
    _planned = False

    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self.trail = Trail()
        self._tools = [VerifyProject(self)]

    # For clients.

    def set_contract(self, contract: "Contract", consent: bool) -> None:
        """`consent` lets its checks, as they are defined now, run without asking."""
        self.desk.set_contract(contract, consent)

    async def verdict(self) -> "Verdict":
        """Computed afresh. It runs no check."""
        return (await self.desk.assess()).verdict

    def add_criterion(self, text: str = "") -> "Contract":
        """That text, or else the user's latest correction. It raises the contract's version."""
        return self.desk.add_criterion(text)

    def failures(self) -> str:
        """What the model could put right, in words for it. Empty if nothing, or if that may be out of date."""
        return self._desk.failures() if self._desk else ""

    def refresh_soon(self) -> None:
        """For whenever files may have changed unseen. It does nothing while there is no verdict to keep fresh."""
        if self._in_use and not self.session.busy:
            self.desk.refresh_soon()

    @property
    def latest(self) -> "Assessment | None":
        """What was last computed, at no cost."""
        return self._desk.latest if self._desk else None

    @property
    def overtaken(self) -> bool:
        """Whether files may have changed since `latest`."""
        return self._desk is not None and self._desk.overtaken

    @property
    def plan_ready(self) -> bool:
        return self._planned and self.session.policy.mode == "plan" and not self.session.busy

    def leave_plan_mode(self) -> None:
        usual = self.session.settings.permission_mode
        self.session.set_permission_mode("ask" if usual == "plan" else usual)

    @property
    def desk(self) -> "Desk":
        from axtui.features.verification.desk import Desk

        self._desk = self._desk or Desk(self)
        return self._desk

    @cached_property
    def _stored(self) -> bool:
        return Records(self.session.database, self.session.id, STATE, msgspec.Raw).get("state") is not None

    @property
    def _in_use(self) -> bool:
        return self._desk is not None or self._stored

    @property
    def contract(self) -> "Contract | None":
        return self.desk.state.contract if self._in_use else None

    @cached_property
    def _parent_id(self) -> str | None:
        return self.session.info.parent_id

    @cached_property
    def _owner(self) -> "Verification":
        """A subagent is held to its parent's contract, and its changes are the parent's turn's."""
        parent = self.session.runtime.open_sessions.get(self._parent_id or "")
        return parent.feature(Verification) if parent else self

    @cached_property
    def _watcher(self) -> Watcher:
        return Watcher(self.session, self._owner)

    # For the session.

    def apply_settings(self) -> None:
        with suppress(RuntimeError):  # no loop runs yet
            asyncio.get_running_loop().call_soon(self._refresh_if_open)

    def _refresh_if_open(self) -> None:
        if self.session.runtime.open_sessions.get(self.session.id) is self.session:
            self.refresh_soon()

    def commands(self) -> Sequence[Command]:
        return (
            Command("verify", "Run the checks and give the verdict", self._verify, "[CHECK…|iteration|release]"),
            Command("task", "Work under a contract that you approve", self._task, "[TASK|FILE.json|clear]"),
        )

    def tools(self) -> Sequence[Tool[Any]]:
        return () if self._parent_id else self._tools

    def instructions(self) -> str:
        return self._closing.brief() if self._closing else ""

    def failing_checks(self) -> Sequence[str]:
        return self._desk.failing_checks() if self._desk else ()

    async def before_generation(self, generation: "Generation") -> None:
        if self._desk:
            await self._desk.caught_up()
        self.trail, self._planned, self._closing = Trail(generation.id), False, None
        if self.contract:
            await self._close().begin()

    async def before_step(self, generation: "Generation") -> None:
        if self.contract:
            await self._close().before_step(generation)

    async def before_call(self, call: ToolCall, tool: Tool[Any]) -> str | None:
        if not tool.read_only:
            if self.trail.base is None:
                # The turn's end needs it, and Esc should not wait for an import.
                await asyncio.to_thread(import_module, "axtui.features.verification.closing")
            self._owner._files_may_change()
        return None if isinstance(tool, VerifyProject) else self._watcher.screen(call, tool)

    def _files_may_change(self) -> None:
        if self.session.turns.generation and self.trail.base is None:
            self.trail.base = self.session.feature(Undo).before
        if self._desk:
            self._desk.overtake()

    async def at_finish(self, generation: "Generation") -> str | None:
        if self._parent_id or self.session.policy.mode == "plan":
            return None
        return await self._close().at_finish() if self.contract or self.trail.base else None

    def after_generation(self, generation: "Generation") -> None:
        finished = self.session.turns.last_outcome == "finished"
        self._planned = finished and self.session.policy.mode == "plan"
        if self._closing or self.trail.base:
            self._close().end(finished)
        if self._desk:
            self._desk.turn_accounted_for = finished

    async def aclose(self) -> None:
        if self._desk:
            await self._desk.aclose()

    def _close(self) -> "Closing":
        from axtui.features.verification.closing import Closing

        self._closing = self._closing or Closing(self.desk, self.trail)
        return self._closing

    async def _verify(self, session: "Session", argument: str) -> None:
        from axtui.features.verification.checking import on_request

        await on_request(self.desk, argument.split())

    async def _task(self, session: "Session", argument: str) -> str | None:
        from axtui.features.verification.tasking import task

        return await task(self, argument, from_plan=self._planned and session.policy.mode == "plan")
