"""The operations on sessions. Every rule is the runtime's; the docstrings go into the OpenAPI document."""

from collections.abc import Sequence
from typing import Annotated

from annotated_types import Interval, Len
from msgspec import Struct, field, structs

from axtui.errors import Conflict, Invalid
from axtui.events import Approval, Outcome, Question, Receipt
from axtui.features.toolkit.questions import Questions
from axtui.features.verification.feature import Verification
from axtui.messages import Message
from axtui.runtime.approvals import Choice
from axtui.server.operation import operation
from axtui.server.project import Project
from axtui.store.message_log import PAGE, MessageLog
from axtui.store.queue_rows import Row
from axtui.store.sessions import SessionInfo
from axtui.verify.verdict import Verdict

Count = Annotated[int, Interval(ge=1, le=1_000_000)]


class SessionState(SessionInfo, rename={"on_screen": "onScreen"}):
    """All after `updated` is about this process: a session that another one holds looks idle."""

    on_screen: bool = False
    busy: bool = False
    generation: str | None = None
    outcome: Outcome | None = None
    approvals: list[Approval] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)


class Prompted(Struct):
    """The generation that began, or the row in which the prompt waits."""

    generation: str | None
    item: Row | None


class SteeringState(Struct):
    generation: str | None
    receipts: list[Receipt]


def _state(project: Project, info: SessionInfo) -> SessionState:
    state = SessionState(*structs.astuple(info))
    if session := project.runtime.open_sessions.get(info.id):
        state.on_screen = session is project.runtime.on_screen
        state.busy, state.generation = session.busy, session.steering.generation
        state.outcome = None if session.busy else session.turns.last_outcome
        state.approvals, state.questions = session.approvals.pending, session.feature(Questions).pending
    return state


@operation("POST", "/session")
async def create(project: Project, title: str = "") -> SessionState:
    """Starts a session."""
    session = project.runtime.new_session()
    if title:
        session.rename(title)
    return _state(project, session.info)


@operation("GET", "/session")
async def list_sessions(project: Project, *, limit: Count | None = None) -> list[SessionState]:
    """The project's sessions, newest first. Those open here are listed whatever the limit."""
    runtime = project.runtime
    infos = {info.id: info for info in runtime.sessions.recent(runtime.directory, limit or -1)}
    infos |= {key: session.info for key, session in runtime.open_sessions.items() if key not in infos}
    return [_state(project, info) for info in sorted(infos.values(), key=lambda info: -info.updated)]


@operation("GET", "/session/{sessionID}")
async def get(project: Project, session_id: str) -> SessionState:
    """A session's state, with what it is waiting to be told."""
    return _state(project, project.runtime.stored(session_id))


@operation("GET", "/session/{sessionID}/wait")
async def wait(project: Project, session_id: str) -> SessionState:
    """The session's state, as soon as it is idle or needs an answer."""
    if session := project.if_open(session_id):
        with project.feed.reader(session_id) as reader:
            questions = session.feature(Questions)
            while session.busy and not (session.approvals.pending or questions.pending) and await reader.take():
                pass
    return _state(project, project.runtime.stored(session_id))


@operation("POST", "/session/{sessionID}/prompt")
async def prompt(project: Project, session_id: str, text: str, *, attachments: Sequence[str] = ()) -> Prompted:
    """Sends a message and returns at once. If the session is busy, the message joins the queue."""
    session = project.runtime.session(session_id)
    row = await session.submit(text, attachments, as_prompt=True)
    return Prompted(None if row else session.steering.generation, row)


@operation("POST", "/session/{sessionID}/abort")
async def abort(project: Project, session_id: str) -> bool:
    """Interrupts the turn and pauses the queue. False if nothing was running."""
    return await project.runtime.session(session_id).interrupt()


@operation("POST", "/session/{sessionID}/close")
async def close(project: Project, session_id: str) -> None:
    """Interrupts the session and frees it for other processes."""
    if session := project.if_open(session_id):
        if session is project.runtime.on_screen:
            raise Conflict("This session is on screen. Close it there.")
        await project.runtime.close_session(session)


@operation("GET", "/session/{sessionID}/message")
async def messages(
    project: Project,
    session_id: str,
    *,
    limit: Count | None = None,
    before: str | None = None,
    since: str | None = None,
) -> list[Message]:
    """Stored messages, oldest first: all, those from `since` on, or the last `limit` that come before `before`."""
    log = MessageLog(project.runtime.database, project.runtime.stored(session_id).id)
    if since and (limit or before):
        raise Invalid("since goes without limit and before.")
    return log.page(before, limit or PAGE) if limit or before else log.since(since)


@operation("GET", "/session/{sessionID}/verdict")
async def verdict(project: Project, session_id: str) -> Verdict:
    """The verdict on the working tree as it is now. It runs no check."""
    return await project.runtime.session(session_id).feature(Verification).verdict()


@operation("GET", "/session/{sessionID}/steering")
async def steering(project: Project, session_id: str) -> SteeringState:
    """The active generation, and the receipts that this process still keeps."""
    session = project.if_open(session_id)
    return SteeringState(session.steering.generation, session.steering.receipts) if session else SteeringState(None, [])


@operation("POST", "/session/{sessionID}/steering")
async def steer(
    project: Project,
    session_id: str,
    *,
    expected_generation: Annotated[str, Len(max_length=200)],
    client_id: Annotated[str, Len(max_length=200)],
    text: str,
) -> Receipt:
    """Corrects a running generation, as if typed. A retry returns the same receipt."""
    return await project.runtime.session(session_id).steering.steer(expected_generation, client_id, text)


@operation("POST", "/session/{sessionID}/hurry")
async def hurry(project: Project, session_id: str) -> bool:
    """Ends the wait of pending corrections. False if there are none."""
    return project.runtime.session(session_id).hurry()


@operation("POST", "/session/{sessionID}/approval/{approvalID}")
async def answer_approval(
    project: Project, session_id: str, approval_id: str, choice: Choice, *, reason: str = ""
) -> None:
    """Allows or refuses a call that asks. The model is told the reason for a refusal."""
    project.runtime.session(session_id).approvals.answer(approval_id, choice, reason)


@operation("POST", "/session/{sessionID}/question/{questionID}")
async def answer_question(project: Project, session_id: str, question_id: str, text: str) -> None:
    """Answers the model's question, with one of its options or any other text."""
    project.runtime.session(session_id).feature(Questions).answer(question_id, text)
