"""Joins undo to a session. The rest of the package is imported when a tool first may change something."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from axtui.errors import Invalid
from axtui.messages import Text, ToolCall
from axtui.runtime.commands import Command, split_command
from axtui.runtime.features import Feature
from axtui.store.records import Records
from axtui.tools.base import Tool

if TYPE_CHECKING:
    from axtui.features.undo.plan import Plan
    from axtui.features.undo.timeline import Timeline
    from axtui.features.undo.tracking import Tracker
    from axtui.runtime.generation import Generation
    from axtui.runtime.session import Session
    from axtui.worktree import Snapshot, Worktree

UNDO = "Take back the last turn and its file changes"
REDO = "Bring back what was undone"
DIFF = "Show what this session changed"
NO_CHANGES = "This session has changed no files."


class Undo(Feature):
    _tracker: "Tracker | None" = None
    _timeline: "Timeline | None" = None

    @property
    def tracker(self) -> "Tracker":
        from axtui.features.undo.tracking import Tracker

        self._tracker = self._tracker or Tracker(self.session)
        return self._tracker

    @property
    def timeline(self) -> "Timeline":
        from axtui.features.undo.timeline import Timeline

        if self.session.info.parent_id:
            raise Invalid("A subagent's changes belong to the turn that started it. Go /back to that session first.")
        self._timeline = self._timeline or Timeline(self.session, self.tracker, self._reminders)
        return self._timeline

    @property
    def worktree(self) -> "Worktree":
        """The session's one, which this feature closes."""
        return self.tracker.worktree

    @property
    def before(self) -> "Snapshot | None":
        """The folder before the current generation could change it. None if it could not yet, or see `problem`."""
        return self._tracker.before if self._tracker else None

    @property
    def problem(self) -> str | None:
        """Why the current generation has no `before`, although it may have changed something."""
        return self._tracker.problem if self._tracker else None

    @cached_property
    def _reminders(self) -> Records[str]:
        """One for each turn that was undone since the last prompt."""
        return Records(self.session.database, self.session.id, "undo.reminder", str)

    def commands(self) -> Sequence[Command]:
        return (
            Command("undo", UNDO, self._undo, "[yes]"),
            Command("redo", REDO, self._redo, "[yes]"),
            Command("diff", DIFF, self._diff, immediate=True),
        )

    def reminder(self) -> str:
        return "\n".join(self._reminders.all())

    async def admit(self, text: str, correction: bool) -> str | None:
        if self._timeline:
            async with self._timeline.applying:
                pass
        # A command typed behind the prompt that an undo returned would run that turn again, and end redo.
        for prompt in self.timeline.undone_prompts() if "/" in text and self.reminder() else ():
            added = text.rpartition(prompt)[2] if prompt in text else ""
            if added.startswith("/") and (name := split_command(added)[0]) in self.session.commands():
                return f"/{name} came after the prompt that the undo returned. Clear that text first."
        return None

    async def before_generation(self, generation: "Generation") -> None:
        if not (reminder := self.reminder()):
            return
        latest = self.session.history.context()[-1:]
        told = any(isinstance(part, Text) and reminder in part.text for message in latest for part in message.parts)
        if not (told or self.session.settings.experimental.tail_reminders):  # /retry has no prompt to carry it
            generation.tell_model(f"<reminder>{reminder}</reminder>")
        self.timeline.end_redo()

    async def before_step(self, generation: "Generation") -> None:
        if self._tracker:
            self._tracker.ends_with(None)

    async def before_call(self, call: ToolCall, tool: Tool[Any]) -> None:
        if tool.read_only:
            return
        # What a subagent changes is undone with its parent's turn.
        owner = self.session.runtime.open_sessions.get(self.session.info.parent_id or self.session.id)
        if owner and (generation := owner.turns.generation):
            await owner.feature(Undo).tracker.before_call(self.session, call, tool, generation.id)

    def after_generation(self, generation: "Generation") -> None:
        if self._tracker:
            self._tracker.generation_ended()

    async def aclose(self) -> None:
        if self._tracker:
            await self._tracker.aclose()

    async def _undo(self, session: "Session", argument: str) -> str:
        return await self._carry_out(await self.timeline.plan_undo(), argument)

    async def _redo(self, session: "Session", argument: str) -> str:
        return await self._carry_out(await self.timeline.plan_redo(), argument)

    async def _carry_out(self, plan: "Plan", argument: str) -> str:
        if not is_confirmed(plan.kind, argument) and plan.needs_confirmation:
            self.session.queue.pause_all()
            return plan.question()
        return (await self.timeline.apply(plan)).report()

    async def _diff(self, session: "Session", argument: str) -> str:
        diffs = await self.timeline.diffs()
        texts = (f"{diff.change.label}: {diff.remark}\n" * bool(diff.remark) + diff.text for diff in diffs)
        return "".join(texts) or NO_CHANGES


def is_confirmed(command: str, argument: str) -> bool:
    if argument not in ("", "yes"):
        raise Invalid(f"/{command} goes one turn at a time. Its only argument is yes, which skips the question.")
    return bool(argument)
