"""The one path of every tool call: validate, gate, hooks, permission, run, record.

- Permission is judged once the call holds the gate, so it is about the files as earlier calls left them.
- Every call gets exactly one result, and results are recorded in call order.
- A call that is stopped before it starts never runs. A failure stops no other call.
- A call's children take this same path. They are ordered by a gate of their own, since their parent holds the
  session's. A stop or a hurry goes straight through to them, and the parent reports once they have settled.
"""

import asyncio
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from axtui.errors import AxtuiError
from axtui.events import Approval, CallChanged, CallFinished, CallOutput, CallState
from axtui.ids import new_id, now_ms
from axtui.messages import ChildCall, Lane, ResultStatus, ToolCall, ToolResult
from axtui.permissions.access import Access, ReadPath, RunCommand, UseTool, WritePath
from axtui.runtime.faults import explain
from axtui.runtime.gate import Gate
from axtui.runtime.tasks import settled, spawn
from axtui.tools.base import Context, Output, Tool, ToolError

if TYPE_CHECKING:
    from axtui.runtime.session import Session

A = TypeVar("A")
Tools = Mapping[str, Tool[Any]]

INTERRUPTED = "the user interrupted"
HURRIED = "the user has a correction that comes first"


class _Refused(AxtuiError):
    pass


class Stopped(Output):
    """What a parent has to show for work that was cut short."""


class Delegate(Protocol):
    """Whatever does a running parent's work."""

    def stop(self, because: str) -> None: ...

    def hurry(self) -> None: ...


class Parsed(NamedTuple):
    tool: Tool[Any]
    arguments: Any
    lane: Lane


class ParentTool(Tool[A]):
    """A tool whose work is other calls. It needs no permission of its own, since each of those is judged."""

    def accesses(self, arguments: A, context: Context) -> Sequence[Access]:
        return [UseTool(asks=False, changes=False)]

    def for_call(self, arguments: A, tools: Tools) -> Parsed:
        return Parsed(self, arguments, "shared" if self.read_only else "exclusive")

    async def run(self, arguments: A, context: Context) -> Output:
        return await self.lead(arguments, CallRun.of(context))

    @abstractmethod
    async def lead(self, arguments: A, run: "CallRun") -> Output:
        """Is not cancelled while `run.delegate` is set."""


def parse_call(call: ToolCall, tools: Tools) -> Parsed | ToolError:
    if (tool := tools.get(call.name)) is None:
        return ToolError(f'There is no tool "{call.name}". The tools are: {", ".join(tools)}.')
    try:
        arguments = tool.parse(call.arguments)
    except ToolError as error:
        return error
    if isinstance(tool, ParentTool):
        return tool.for_call(arguments, tools)
    return Parsed(tool, arguments, "shared" if tool.read_only else "exclusive")


def lane_of(parsed: Parsed | ToolError) -> Lane:
    return parsed.lane if isinstance(parsed, Parsed) else "shared"


def _subject(access: Access) -> str:
    if isinstance(access, RunCommand):
        return access.command
    return str(access.path) if isinstance(access, ReadPath | WritePath) else access.detail or access.subject


class _RunContext(Context):
    run: "CallRun"


class CallRun:
    """One call, from its arrival at the gate to its result."""

    def __init__(self, group: "CallGroup", call: ToolCall) -> None:
        self.call = call
        self.state: CallState = "waiting"
        self.done: asyncio.Future[ToolResult] = asyncio.get_running_loop().create_future()
        self.stopped_because: str | None = None
        self.delegate: Delegate | None = None
        self.children: list[ChildCall] = []
        self._outcome: ToolResult | None = None
        self._group = group
        self._session = group.session
        self._started: int | None = None
        self._parsed = parse_call(call, group.tools)
        self._lane = lane_of(self._parsed)
        self._ticket = group.gate.enter(self._lane)
        self._task = spawn(self._run())
        self._task.add_done_callback(self._finish)
        self._set_state("waiting")

    @staticmethod
    def of(context: Context) -> "CallRun":
        assert isinstance(context, _RunContext)
        return context.run

    def stop(self, because: str) -> None:
        first, self.stopped_because = self.stopped_because is None, self.stopped_because or because
        if self.delegate:
            self.delegate.stop(because)
        elif first:
            self._task.cancel()

    def hurry(self) -> None:
        """A tool that is running and does not simply read decides for itself how to get out of the way."""
        if self._started is None or self._lane == "shared":
            self.stop(HURRIED)
        elif self.delegate:
            self.delegate.hurry()

    def show(self, tail: str) -> None:
        self._session.emit(CallOutput(self.call.call_id, tail))

    async def run_children(self, calls: Sequence[ToolCall]) -> list[ToolResult]:
        """With the tools that this call's request offered."""
        group, results = self._group, list[ToolResult]()
        self.delegate = children = CallGroup(self._session, calls, group.tools, Gate(), group.guarded, self.call)
        await children.finish(results.append)
        self.children += map(ChildCall, calls, results)
        return results

    async def permit(self, accesses: Sequence[Access]) -> None:
        """For what a running call could not foresee. Raises unless it is allowed."""
        await self._get_permission(accesses, None)
        self._set_state(self._lane)

    async def _run(self) -> None:
        if isinstance(self._parsed, ToolError):
            raise self._parsed
        tool, arguments, _ = self._parsed
        call, session = self.call, self._session
        context = _RunContext(session.workspace, self.show, self._group.hurried)
        context.run = self
        await self._ticket.served.wait()
        if self._group.guarded:
            for feature in session.features:
                if refusal := await feature.before_call(call, tool):
                    raise _Refused(refusal)
            await self._get_permission(tool.accesses(arguments, context), lambda: tool.preview(arguments, context))
        self._started = now_ms()
        self._set_state(self._lane)
        output = await tool.run(arguments, context)
        self.delegate = None
        status: ResultStatus = "interrupted" if isinstance(output, Stopped) else "error" if output.failed else "ok"
        self._outcome = result = self._result(status, output.text, output.summary)
        result.diff, result.images, result.data = output.diff, output.images, output.data
        for feature in () if self.stopped_because else session.features:
            await feature.after_call(call, result)

    async def _get_permission(
        self, accesses: Sequence[Access], preview: Callable[[], Awaitable[str | None]] | None
    ) -> None:
        session, call = self._session, self.call
        decision = session.policy.judge(call.name, accesses)
        if decision.action == "allow":
            return
        if decision.action == "deny":
            raise _Refused(f"Not allowed: {decision.reason}")
        if not session.runtime.attended:
            raise _Refused(f"Not allowed: this needs approval, and nobody is there to give it. {decision.reason}")
        diff = await preview() if preview else None
        subject, always = "\n".join(dict.fromkeys(map(_subject, accesses))), list(decision.always)
        self._set_state("approval")
        answer = await session.approvals.ask(
            Approval(new_id("apr"), call.call_id, call.name, subject, decision.reason, diff, always)
        )
        if answer.choice == "refuse":
            raise _Refused("The user refused this call" + (f": {answer.reason}" if answer.reason else "."))
        if answer.choice == "always":
            session.runtime.allow_always(always)

    def _finish(self, task: "asyncio.Task[None]") -> None:
        error = None if task.cancelled() else task.exception()
        result = self._outcome or self._failure(error)
        self._group.gate.leave(self._ticket)
        self.done.set_result(result)
        self._session.emit(CallFinished(self.call, result, self._group.parent))

    def _failure(self, error: BaseException | None) -> ToolResult:
        if isinstance(error, _Refused):
            return self._result("refused", str(error), "refused")
        if error is not None:
            return self._result("error", explain(error), "error")
        because = self.stopped_because or INTERRUPTED
        if self._started is None:
            return self._result("not_run", f"Not run: {because}.", "not run")
        return self._result("interrupted", f"Stopped while running: {because}. It may have done a part.", "stopped")

    def _result(self, status: ResultStatus, output: str, summary: str) -> ToolResult:
        result = ToolResult(self.call.call_id, self.call.name, status, output, summary, children=self.children)
        if self._started is not None:
            result.lane, result.started, result.ended = self._lane, self._started, now_ms()
        return result

    def _set_state(self, state: CallState) -> None:
        self.state = state
        self._session.emit(CallChanged(self.call, state, self._group.parent, self._started))


class CallGroup:
    """Calls that arrive together. They start as soon as the gate lets them."""

    def __init__(
        self,
        session: "Session",
        calls: Sequence[ToolCall],
        tools: Tools,
        gate: Gate,
        guarded: bool = True,
        parent: ToolCall | None = None,
    ) -> None:
        """Only a command that the user typed is not `guarded` by hooks and permissions."""
        self.session = session
        self.tools = tools
        self.gate = gate
        self.guarded = guarded
        self.parent = parent.call_id if parent else None
        self.hurried = asyncio.Event()
        self.runs = [CallRun(self, call) for call in calls]

    def stop(self, because: str = INTERRUPTED) -> None:
        """Takes effect before any call can take another step."""
        for run in self.runs:
            run.stop(because)

    def hurry(self) -> None:
        self.hurried.set()
        for run in self.runs:
            run.hurry()

    async def finish(self, record: Callable[[ToolResult], None]) -> None:
        """Records every result, also when cancelled."""
        unrecorded = [run.done for run in self.runs]
        try:
            while unrecorded:
                await asyncio.wait(unrecorded[:1])
                record(unrecorded.pop(0).result())
        finally:
            self.stop()
            await settled(unrecorded)
            for done in unrecorded:
                record(done.result())
