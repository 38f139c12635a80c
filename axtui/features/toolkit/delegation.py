"""One call of `task`: a subagent tied to its parent from the prompt to the report.

- Its approvals and questions also show in the parent, and its tokens count there.
- It runs its commands among the parent's, so they end with the parent's interrupt and show in its `/jobs`.
- An interrupt stops it at once. So does a hurry, but a command goes to the background and a write is finished.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import get_args

import msgspec

from axtui import events
from axtui.config.settings import PermissionMode
from axtui.features.toolkit.questions import Questions
from axtui.features.toolkit.subagents import Subagents
from axtui.messages import Message, ToolCall, Usage
from axtui.runtime.dispatch import HURRIED, CallRun, Stopped
from axtui.runtime.estimates import clipped
from axtui.runtime.session import Session
from axtui.tools.base import Output, counted

REPORT_TOKENS = 12_000
SHOWN_CALLS = 3
_STRICTEST_FIRST = get_args(PermissionMode)


def _words_for(call: ToolCall) -> str:
    with suppress(msgspec.DecodeError, ValueError, RecursionError):
        for value in msgspec.json.decode(call.arguments, type=dict).values():
            if isinstance(value, str):
                return f"{call.name} {' '.join(value[:200].split())}"
    return call.name


class Delegation:
    def __init__(self, parent: Session, child: Session, title: str, read_only: bool, run: CallRun) -> None:
        self.title, self.read_only = title, read_only
        self.state = "failed"
        self.calls = 0
        self._parent, self._child, self._run = parent, child, run
        self._ties = ExitStack()
        self._parent_mode = parent.policy.mode
        self._counted = child.model.spend.tokens
        self._open_calls: set[str] = set()
        self._recent: deque[str] = deque(maxlen=SHOWN_CALLS)
        self._refusals = 0
        self._said_by_user: list[str] = []
        self._answer = ""
        self._ending = events.TurnEnded("finished")
        self._stopped_because: str | None = None
        self._hurried = False

    async def carry_out(self, prompt: str) -> Output:
        child = self._child
        # One that is continued may still be open, with a shell line of the user's and an earlier model.
        await child.turns.idle()
        await child.model.disconnect()
        with self._ties:
            self._tie()
            child.turns.begin("followup", prompt)
            self._ties.callback(child.subscribe(self._heard_child))
            self._run.delegate = self
            await child.turns.idle()
        return self._report()

    def stop(self, because: str) -> None:
        self._stopped_because, self._hurried = self._stopped_because or because, False
        self._child.turns.stop()

    def hurry(self) -> None:
        self._stopped_because, self._hurried = self._stopped_because or HURRIED, True
        if self._open_calls and (generation := self._child.turns.generation):
            generation.hurry()
        else:
            self._child.turns.stop(keep_commands=True)

    def untie(self) -> None:
        self._ties.close()

    def _tie(self) -> None:
        parent, child = self._parent, self._child
        child.model.inherit(parent.model)
        child.autonomous = parent.autonomous
        child.approvals.relay_to(parent.approvals, self.title)
        child.feature(Questions).inbox.relay_to(parent.feature(Questions).inbox, self.title)
        self._ties.enter_context(self._working_for_parent())
        self._ties.callback(parent.subscribe(self._heard_parent))
        self._ties.callback(self._count_tokens)

    @contextmanager
    def _working_for_parent(self) -> Iterator[None]:
        child, lent, own = self._child, self._parent.workspace, self._child.workspace
        kept = own.jobs, own.scratch
        own.jobs, own.scratch = lent.jobs, lent.scratch
        child.policy = child.runtime.new_policy(lent.scratch)
        self._follow_mode()
        child.feature(Subagents).working_for = self
        try:
            yield
        finally:
            own.jobs, own.scratch = kept
            child.feature(Subagents).working_for = None
            child.emit(events.StatusChanged())

    def _heard_parent(self, event: events.Event) -> None:
        if isinstance(event, events.StatusChanged) and self._parent.policy.mode != self._parent_mode:
            self._follow_mode()

    def _follow_mode(self) -> None:
        self._parent_mode = self._parent.policy.mode
        self._child.set_permission_mode(self._parent_mode)

    def _heard_child(self, event: events.Event) -> None:
        match event:
            case events.StatusChanged():
                self._cap_mode()
            case events.CallChanged(call=call) if call.call_id not in self._open_calls:
                self._open_calls.add(call.call_id)
                self.calls += 1
                self._recent.append(_words_for(call))
                self._run.show("\n".join(self._recent))
            case events.CallFinished():
                self._open_calls.discard(event.call.call_id)
                self._refusals += event.result.status == "refused"
                if self._hurried and not self._open_calls:
                    self._child.turns.stop(keep_commands=True)
            case events.MessageAdded(message=message) if message.role == "assistant":
                self._answer = message.text.strip() or self._answer
                self._count_tokens()
            case events.MessageAdded(message=Message(role="user", origin="typed" | "correction") as message):
                self._said_by_user.append(message.text)
            case events.TurnEnded():
                self._ending = event

    def _cap_mode(self) -> None:
        most, child = self._parent.policy.mode, self._child
        if _STRICTEST_FIRST.index(child.policy.mode) > _STRICTEST_FIRST.index(most):
            child.set_permission_mode(most)
            child.emit(events.Notice(f"A subagent has no more permission than its session, which is in {most} mode."))

    def _count_tokens(self) -> None:
        before, self._counted = self._counted, self._child.model.spend.tokens
        if self._counted != before:
            pairs = zip(msgspec.structs.astuple(self._counted), msgspec.structs.astuple(before), strict=True)
            self._parent.model.count(Usage(*(now - then for now, then in pairs)))
            self._parent.emit(events.StatusChanged())

    def _report(self) -> Output:
        outcome, notes = self._ending.outcome, []
        self.state = {"finished": "finished", "interrupted": "stopped", "error": "failed"}[outcome]
        if outcome == "interrupted":
            notes.append(f"It was stopped before it finished: {self._stopped_because or 'the user stopped it'}.")
        elif outcome == "error":
            notes.append(f"It failed: {self._ending.error}")
        running = [job.id for job in self._parent.workspace.jobs.listing() if job.state == "running"]
        if running and not (self.read_only or self._run.stopped_because):
            notes.append(f"Running in the background: {', '.join(running)}.")
        notes += [f'The user also told it: "{clipped(text, 500)}".' for text in self._said_by_user]
        notes += [f"Refused calls: {self._refusals}."] * bool(self._refusals)
        notes.append(f"To continue it, give taskID {self._child.id}.")
        text = f"{clipped(self._answer, REPORT_TOKENS) or 'The subagent gave no report.'}\n\n[{' '.join(notes)}]"
        summary = ("" if outcome == "finished" else f"{self.state} · ") + counted(self.calls, "call")
        data = {"sessionID": self._child.id}
        return (Stopped if outcome == "interrupted" else Output)(text, summary, outcome == "error", data=data)
