"""Background commands: `/jobs`, and telling the model when one has ended.

The news goes in at the next step boundary. It never starts a turn, and it is left out if the model has seen the end.
"""

from collections.abc import Awaitable, Sequence
from typing import TYPE_CHECKING

from axtui.errors import Invalid, NotFound
from axtui.events import Notice
from axtui.messages import ToolCall, ToolResult
from axtui.runtime.commands import Command
from axtui.runtime.features import Feature
from axtui.runtime.session import Session
from axtui.store.records import Records
from axtui.tools.jobs import Job

if TYPE_CHECKING:
    from axtui.runtime.generation import Generation

SUMMARY, USAGE = "List the background commands, or end one", "[kill ID]"
NO_JOBS = "No command has run in the background in this session."


def state_of(job: Job) -> str:
    return f"exit {job.process.exit_code}" if job.state == "exited" else job.state.replace("_", " ")


def _title(job: Job) -> str:
    command = " ".join(job.command[:400].split())
    return command if len(command) <= 100 else f"{command[:99]}…"


class JobNews(Feature):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._untold = Records(session.database, session.id, "job.ended", str)
        """Stored, so that a resumed model learns that its server ended with axtui."""
        self._may_have_news = True
        session.workspace.jobs.on_end = self._ended

    def commands(self) -> Sequence[Command]:
        return [Command("jobs", SUMMARY, self._command, USAGE, immediate=True)]

    async def after_call(self, call: ToolCall, result: ToolResult) -> None:
        data = result.data or {}
        if call.name in ("bash_output", "bash_kill") and data.get("state", "running") != "running":
            self._untold.delete(data["id"])

    async def before_step(self, generation: "Generation") -> None:
        if self._may_have_news and (news := self._untold.all()):
            with self.session.database.transaction():
                generation.tell_model("\n".join(news))
                self._untold.clear()
        self._may_have_news = False

    def kill(self, argument: str) -> Awaitable[None]:
        """Takes what follows /jobs."""
        verb, _, job_id = argument.partition(" ")
        if verb != "kill":
            raise Invalid("To end a background command, write /jobs kill ID.")
        if (job := self.session.workspace.jobs.get(job_id.strip())) is None:
            raise NotFound(f'There is no job "{job_id.strip()}". /jobs lists them.')
        return job.end()

    def _ended(self, job: Job) -> None:
        # Without its output, which must not reach the model in the user's role.
        news = f"Background command {job.id} has ended ({state_of(job)}): {_title(job)}"
        self._untold.put(job.id, news)
        self._may_have_news = True
        if not self.session.busy:
            self.session.emit(Notice(news, "info" if state_of(job) in ("exit 0", "killed") else "warning"))

    async def _command(self, session: Session, argument: str) -> str:
        if argument:
            await self.kill(argument)
        jobs = session.workspace.jobs.listing()
        return "\n".join(f"{job.id}  {state_of(job)}  {_title(job)}" for job in jobs) or NO_JOBS
