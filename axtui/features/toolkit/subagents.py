"""The `task` tool: a child session that does one job and reports back.

- A subagent works only during its parent's call, so it is always inside the parent's gate. It cannot start another.
- Its permission mode follows its parent's, and can only be made stricter.
- It stays in the store. The user can read it, and the parent can give it more to do.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from axtui.errors import Conflict, NotFound
from axtui.events import Event
from axtui.runtime.dispatch import CallRun, ParentTool, Parsed, Tools
from axtui.runtime.features import Feature
from axtui.runtime.session import Session
from axtui.store.records import Records
from axtui.tools.base import Arguments, Output, Tool, ToolError

if TYPE_CHECKING:
    from axtui.features.toolkit.delegation import Delegation
    from axtui.runtime.generation import Generation

ENDED = "This subagent has ended. Go back to its session, and ask there."
INSTRUCTIONS = (
    "You are a subagent. Another agent gave you this task and sees only your last message, "
    "so make that a full report, with paths."
)


class Subagent(msgspec.Struct):
    id: str
    """Of its session."""
    title: str
    state: str
    """`running`, `finished`, `stopped` or `failed`."""


class SubagentChanged(Event):
    subagent: Subagent


class TaskArguments(Arguments):
    description: Annotated[str, msgspec.Meta(description="A title of a few words.")]
    prompt: str
    read_only: bool | None = None
    task_id: Annotated[str, msgspec.Meta(description="To continue an earlier subagent.")] | None = msgspec.field(
        default=None, name="taskID"
    )


class TaskTool(ParentTool[TaskArguments]):
    name = "task"
    description = (
        "Hand a self-contained job to a subagent, which sees only your prompt and returns a report. "
        "Set readOnly for research: those run at the same time."
    )
    arguments = TaskArguments

    def __init__(self, subagents: "Subagents", read_only: bool = False) -> None:
        self._subagents, self.read_only = subagents, read_only

    def for_call(self, arguments: TaskArguments, tools: Tools) -> Parsed:
        if arguments.read_only:
            return Parsed(TaskTool(self._subagents, read_only=True), arguments, "shared")
        return Parsed(self, arguments, "exclusive")

    async def lead(self, arguments: TaskArguments, run: CallRun) -> Output:
        if not arguments.prompt.strip():
            raise ToolError("The prompt is empty. The subagent knows nothing but what it says.")
        return await self._subagents.delegate(arguments, run)


class Subagents(Feature):
    """Both sides: a parent's list of subagents, and a subagent's limits."""

    working_for: "Delegation | None" = None
    """Set in a subagent while its parent waits for it."""

    @cached_property
    def parent_id(self) -> str | None:
        return self.session.info.parent_id

    @cached_property
    def running(self) -> "dict[str, Delegation]":
        return {}

    @cached_property
    def _records(self) -> Records[Subagent]:
        return Records(self.session.database, self.session.id, "subagent", Subagent)

    @cached_property
    def _tool(self) -> TaskTool:
        return TaskTool(self)

    def tools(self) -> Sequence[Tool[Any]]:
        return [] if self.parent_id else [self._tool]

    # A parent.

    def listing(self) -> list[Subagent]:
        """The latest first."""
        return [self._current(subagent) for subagent in reversed(self._records.all())]

    def get(self, subagent_id: str) -> Subagent:
        if (subagent := self._records.get(subagent_id)) is None:
            raise NotFound(f'This session has no subagent "{subagent_id}".')
        return self._current(subagent)

    def open(self, subagent_id: str) -> Session:
        child = self.session.runtime.session(self.get(subagent_id).id)
        if subagent_id not in self.running:
            child.set_permission_mode(self.session.policy.mode)
        return child

    async def release(self, child: Session) -> None:
        """Closes a subagent, unless it is working or on the screen."""
        if child.id not in self.running and self.session.runtime.on_screen is not child:
            await self.session.runtime.close_session(child)

    async def delegate(self, arguments: TaskArguments, run: CallRun) -> Output:
        from axtui.features.toolkit.delegation import Delegation

        session, sessions = self.session, self.session.runtime.sessions
        title = " ".join((arguments.description.strip() or arguments.prompt)[:400].split())[:80]
        if arguments.task_id in self.running:
            raise ToolError(f"The subagent {arguments.task_id} is already working.")
        child_id = self.get(arguments.task_id).id if arguments.task_id else None
        child = session.runtime.session(child_id or sessions.create(session.directory, title, session.id).id)
        self.running[child.id] = delegation = Delegation(session, child, title, bool(arguments.read_only), run)
        try:
            self._store(Subagent(child.id, title, "running"))
            return await delegation.carry_out(arguments.prompt)
        finally:
            del self.running[child.id]
            await self.release(child)
            self._store(Subagent(child.id, title, delegation.state))

    def _store(self, subagent: Subagent) -> None:
        self._records.put(subagent.id, subagent)
        self.session.emit(SubagentChanged(subagent))

    def _current(self, stored: Subagent) -> Subagent:
        died = stored.state == "running" and stored.id not in self.running
        return msgspec.structs.replace(stored, state="stopped") if died else stored

    # A subagent.

    def instructions(self) -> str:
        return INSTRUCTIONS if self.parent_id else ""

    def withholds(self, tool: Tool[Any]) -> bool:
        # Reading a job's output would take it from the parent.
        changes = not tool.read_only or tool.name == "bash_output"
        return changes and self.working_for is not None and self.working_for.read_only

    async def admit(self, text: str, correction: bool) -> str | None:
        return ENDED if self.parent_id and not self.working_for else None

    async def before_generation(self, generation: "Generation") -> None:
        if self.parent_id and not self.working_for:
            raise Conflict(ENDED)

    async def aclose(self) -> None:
        if self.working_for:
            self.working_for.untie()
