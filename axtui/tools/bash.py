"""The tools that run shell commands and look after those in the background."""

import asyncio
from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from axtui.permissions.access import Access, RunCommand, UseTool
from axtui.tools.base import Arguments, Context, Output, Tool, ToolError
from axtui.tools.jobs import Job

DEFAULT_TIMEOUT_MS = 120_000
MAX_TIMEOUT_MS = 86_400_000
MAX_WAIT_MS = 600_000
SHOW_SECONDS = 0.05


class BashArguments(Arguments):
    command: str
    timeout: Annotated[int, Meta(ge=0, description=f"In milliseconds. Default {DEFAULT_TIMEOUT_MS}.")] | None = None
    background: Annotated[bool, Meta(description="Return at once with a job id, as for a server.")] | None = None


class Bash(Tool[BashArguments]):
    name = "bash"
    description = (
        "Run a command in a new bash in the project folder, with no terminal and no input. "
        "Long output is cut to its head and tail. For files, prefer read, glob, grep, edit and write."
    )
    arguments = BashArguments

    def accesses(self, arguments: BashArguments, context: Context) -> Sequence[Access]:
        if not arguments.command.strip() or "\0" in arguments.command:
            raise ToolError("The command is empty or holds a NUL character.")
        return [RunCommand(arguments.command)]

    async def run(self, arguments: BashArguments, context: Context) -> Output:
        jobs = context.workspace.jobs
        timeout = min(arguments.timeout or DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS)
        job = jobs.start(arguments.command, takes_input=bool(arguments.background))
        if arguments.background:
            jobs.to_background(job)
            if arguments.timeout:
                timer = asyncio.get_running_loop().call_later(timeout / 1000, job.end, "timed_out")
                job.process.exited.add_done_callback(lambda _: timer.cancel())
            return _report(job, f"Started as {job.id}. Use bash_output, bash_input and bash_kill with that id.")
        try:
            await _follow(job, context, timeout)
        except asyncio.CancelledError:
            job.end()
            raise
        if job.state != "running":
            return _report(job, "" if job.state == "exited" and not job.process.exit_code else _status(job))
        if context.hurried.is_set():
            jobs.to_background(job)
            return _report(job, f"The user did not wait. Still running as {job.id}; use bash_output or bash_kill.")
        await job.end("timed_out")
        return _report(job, f"Timed out after {timeout:,} ms. Give a longer timeout, or use background.")


class OutputArguments(Arguments):
    id: str
    wait: Annotated[int, Meta(ge=0, description="Milliseconds to wait for the job to end.")] | None = None


class BashOutput(Tool[OutputArguments]):
    name = "bash_output"
    description = "Get a background job's state and what it printed since you last looked."
    arguments = OutputArguments
    read_only = True

    def accesses(self, arguments: OutputArguments, context: Context) -> Sequence[Access]:
        return [UseTool(_find(arguments.id, context).command, asks=False, changes=False)]

    async def run(self, arguments: OutputArguments, context: Context) -> Output:
        job = _find(arguments.id, context)
        if arguments.wait:
            await _follow(job, context, min(arguments.wait, MAX_WAIT_MS))
        return _report(job, _status(job))


class InputArguments(Arguments):
    id: str
    text: str
    close: Annotated[bool, Meta(description="Close the input afterwards.")] | None = None


class BashInput(Tool[InputArguments]):
    name = "bash_input"
    description = "Send lines to the standard input of a background job. Read its answer with bash_output."
    arguments = InputArguments

    def accesses(self, arguments: InputArguments, context: Context) -> Sequence[Access]:
        # Whatever reads the text may be a shell.
        return [RunCommand(arguments.text), UseTool(_find(arguments.id, context).command)]

    async def run(self, arguments: InputArguments, context: Context) -> Output:
        job, text = _find(arguments.id, context), arguments.text
        if job.state != "running":
            raise ToolError(f"{job.id} has ended. {_status(job)}")
        if not job.process.takes_input:
            raise ToolError(f"The input of {job.id} is closed. Only a job started with background has one.")
        # Whole lines only, so that a command cannot be put together from pieces that were judged apart.
        if not text.endswith("\n") and (text or not arguments.close):
            text += "\n"
        job.process.send(text.encode(), last=bool(arguments.close))
        return Output(f"Sent to {job.id}.", "sent", data={"id": job.id})


class KillArguments(Arguments):
    id: str


class BashKill(Tool[KillArguments]):
    name = "bash_kill"
    description = "End a background job and everything that it started."
    arguments = KillArguments

    def accesses(self, arguments: KillArguments, context: Context) -> Sequence[Access]:
        return [UseTool(_find(arguments.id, context).command, asks=False)]

    async def run(self, arguments: KillArguments, context: Context) -> Output:
        job = _find(arguments.id, context)
        await job.end()
        output = _report(job, _status(job))
        output.failed = False
        return output


def _find(job_id: str, context: Context) -> Job:
    if job := context.workspace.jobs.get(job_id):
        return job
    known = ", ".join(job.id for job in context.workspace.jobs.listing()) or "none"
    raise ToolError(f"There is no job {job_id!r}. Background jobs: {known}.")


async def _follow(job: Job, context: Context, milliseconds: int) -> None:
    """Shows the output until the job exits, the user hurries or the time is up."""

    async def show() -> None:
        while await job.news.wait():
            job.news.clear()
            if job.state == "running":
                context.show(job.output.last_lines())
            await asyncio.sleep(SHOW_SECONDS)

    showing, hurried = asyncio.create_task(show()), asyncio.create_task(context.hurried.wait())
    try:
        ends = (job.process.exited, hurried)
        await asyncio.wait(ends, timeout=milliseconds / 1000, return_when=asyncio.FIRST_COMPLETED)
    finally:
        showing.cancel()
        hurried.cancel()


def _status(job: Job) -> str:
    endings = {"running": "Still running.", "killed": "Killed.", "timed_out": "Timed out."}
    return endings.get(job.state, f"Exit code {job.process.exit_code}.")


def _report(job: Job, note: str) -> Output:
    running, code = job.state == "running", job.process.exit_code
    printed = job.output.take(final=not running).rstrip("\n")
    summaries = {"running": f"running as {job.id}", "exited": f"exit {code}"}
    data = {"state": job.state, "exit_code": code, "id": job.id or None}
    return Output(
        "\n".join(filter(None, (printed, note and f"[{note}]"))) or "[No output.]",
        summaries.get(job.state, job.state.replace("_", " ")),
        failed=not running and (job.state != "exited" or code != 0),
        data={key: value for key, value in data.items() if value is not None},
    )
