"""The one path of every tool call: validate, gate, hooks, permission, run, record.

- Permission is judged once the call holds the gate, so it is about the files as earlier calls left them.
- Every call gets exactly one result, and results are recorded in call order.
- A call that is stopped before it starts never runs. A failure stops no other call.
"""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from axtui.errors import AxtuiError
from axtui.events import Approval, CallChanged, CallFinished, CallOutput, CallState
from axtui.ids import new_id, now_ms
from axtui.messages import Lane, ResultStatus, ToolCall, ToolResult
from axtui.permissions.access import Access, ReadPath, RunCommand, WritePath
from axtui.runtime.faults import explain
from axtui.runtime.gate import Gate
from axtui.runtime.tasks import settled, spawn
from axtui.tools.base import Context, Tool, ToolError

if TYPE_CHECKING:
    from axtui.runtime.session import Session

INTERRUPTED = "the user interrupted"
HURRIED = "the user has a correction that comes first"


class _Refused(AxtuiError):
    pass


def _subject(access: Access) -> str:
    if isinstance(access, RunCommand):
        return access.command
    return str(access.path) if isinstance(access, ReadPath | WritePath) else access.subject


class CallRun:
    """One call, from its arrival at the gate to its result."""

    def __init__(self, group: "CallGroup", call: ToolCall) -> None:
        self.call = call
        self.state: CallState = "waiting"
        self.done: asyncio.Future[ToolResult] = asyncio.get_running_loop().create_future()
        self._outcome: ToolResult | None = None
        self._group = group
        self._session = group.session
        self._started: int | None = None
        self._stopped_because: str | None = None
        self._parsed: tuple[Tool[Any], Any] | ToolError
        try:
            tool = group.find(call.name)
            self._parsed = tool, tool.parse(call.arguments)
        except ToolError as error:
            self._parsed = error
        exclusive = isinstance(self._parsed, tuple) and not self._parsed[0].read_only
        self._lane: Lane = "exclusive" if exclusive else "shared"
        self._ticket = group.gate.enter(self._lane)
        self._task = spawn(self._run())
        self._task.add_done_callback(self._finish)
        self._set_state("waiting")

    def stop(self, because: str) -> None:
        if self._stopped_because is None:
            self._stopped_because = because
            self._task.cancel()

    def hurry(self) -> None:
        """A tool that is running and does not simply read decides for itself how to get out of the way."""
        if self._started is None or (isinstance(self._parsed, tuple) and self._parsed[0].read_only):
            self.stop(HURRIED)

    async def _run(self) -> None:
        if isinstance(self._parsed, ToolError):
            raise self._parsed
        tool, arguments = self._parsed
        call, session = self.call, self._session
        context = Context(
            session.workspace, lambda tail: session.emit(CallOutput(call.call_id, tail)), self._group.hurried
        )
        await self._ticket.served.wait()
        if self._group.guarded:
            for feature in session.features:
                if refusal := await feature.before_call(call, tool):
                    raise _Refused(refusal)
            await self._get_permission(tool, arguments, context)
        self._started = now_ms()
        self._set_state(self._lane)
        output = await tool.run(arguments, context)
        self._outcome = result = self._result("error" if output.failed else "ok", output.text, output.summary)
        result.diff, result.images, result.data = output.diff, output.images, output.data
        for feature in session.features:
            await feature.after_call(call, result)

    async def _get_permission(self, tool: Tool[Any], arguments: Any, context: Context) -> None:
        session, accesses = self._session, tool.accesses(arguments, context)
        decision = session.policy.judge(tool.name, accesses)
        if decision.action == "allow":
            return
        if decision.action == "deny":
            raise _Refused(f"Not allowed: {decision.reason}")
        if not session.runtime.attended:
            raise _Refused(f"Not allowed: this needs approval, and nobody is there to give it. {decision.reason}")
        diff = await tool.preview(arguments, context)
        subject, always = "\n".join(dict.fromkeys(map(_subject, accesses))), list(decision.always)
        self._set_state("approval")
        answer = await session.approvals.ask(
            Approval(new_id("apr"), self.call.call_id, tool.name, subject, decision.reason, diff, always)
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
        self._session.emit(CallFinished(self.call, result))

    def _failure(self, error: BaseException | None) -> ToolResult:
        if isinstance(error, _Refused):
            return self._result("refused", str(error), "refused")
        if error is not None:
            return self._result("error", explain(error), "error")
        because = self._stopped_because or INTERRUPTED
        if self._started is None:
            return self._result("not_run", f"Not run: {because}.", "not run")
        return self._result("interrupted", f"Stopped while running: {because}. It may have done a part.", "stopped")

    def _result(self, status: ResultStatus, output: str, summary: str) -> ToolResult:
        result = ToolResult(self.call.call_id, self.call.name, status, output, summary)
        if self._started is not None:
            result.lane, result.started, result.ended = self._lane, self._started, now_ms()
        return result

    def _set_state(self, state: CallState) -> None:
        self.state = state
        self._session.emit(CallChanged(self.call, state))


class CallGroup:
    """Calls that arrive together. They start as soon as the gate lets them."""

    def __init__(
        self,
        session: "Session",
        calls: Sequence[ToolCall],
        tools: Mapping[str, Tool[Any]],
        gate: Gate,
        guarded: bool = True,
    ) -> None:
        """Only a command that the user typed is not `guarded` by hooks and permissions."""
        self.session = session
        self.gate = gate
        self.guarded = guarded
        self.hurried = asyncio.Event()
        self._tools = tools
        self.runs = [CallRun(self, call) for call in calls]

    def find(self, name: str) -> Tool[Any]:
        if name not in self._tools:
            raise ToolError(f'There is no tool "{name}". The tools are: {", ".join(self._tools)}.')
        return self._tools[name]

    def stop(self) -> None:
        """Takes effect before any call can take another step."""
        for run in self.runs:
            run.stop(INTERRUPTED)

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
