"""The commands of one session, for as long as anything that they started is alive."""

import asyncio
import itertools
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from axtui.tools.capture import Capture
from axtui.tools.process import Process, environment, shell_argv
from axtui.tools.sandbox import Sandbox, View
from axtui.tools.watchdog import Watchdog

KEPT_JOBS = 50
"""How many background jobs stay listed after they end."""

JobState = Literal["running", "exited", "killed", "timed_out"]


class Job(Struct, eq=False):
    """A shell command and its output."""

    command: str
    process: Process
    output: Capture
    news: asyncio.Event
    """Set by output and by the exit."""
    id: str = ""
    """Given when it goes to the background."""
    state: JobState = "running"

    def end(self, state: JobState = "killed") -> asyncio.Future[None]:
        if self.state == "running":
            self.state = state
        return self.process.end()


class Jobs:
    def __init__(self, root: Path, scratch: Path, hidden_variables: Collection[str] = ()) -> None:
        self.on_end: Callable[[Job], None] = lambda job: None
        """Called when a background job ends, for whatever reason."""
        self.sandbox: Sandbox | None = None
        """Isolates every program from now on, and is closed with the jobs."""
        self._root = root
        self._scratch = scratch
        self._hidden = hidden_variables
        self._started = 0
        self._ids = itertools.count(1)
        self._alive: dict[Process, int] = {}
        """Each with its place in the order of starting."""
        self._running: dict[Process, Job] = {}
        self._background: dict[str, Job] = {}
        self._watchdog = Watchdog()

    def spawn(
        self,
        argv: Sequence[str],
        on_output: Callable[[bytes], None],
        on_errors: Callable[[bytes], None] | None = None,
        *,
        takes_input: bool = False,
        folder: Path | None = None,
        variables: Mapping[str, str] | None = None,
        reads: Sequence[Path] = (),
    ) -> Process:
        """Runs any program with the environment and isolation of a command, to be ended with the commands around it.

        `reads` are files and folders that it must be able to read, even in the /tmp that a sandbox replaces.
        """
        folder = folder or self._root
        if self.sandbox:
            argv = self.sandbox.wrap(argv, View(folder, self._scratch, reads))
        variables = {**environment(self._hidden), **(variables or {})}
        process = Process(argv, folder, variables, on_output, on_errors, takes_input)
        self._alive[process] = self._started
        self._started += 1
        self._watchdog.watch(process.pid for process in self._alive)
        process.exited.add_done_callback(lambda _: self._forget_the_dead())
        return process

    def start(self, command: str, takes_input: bool = False) -> Job:
        output, news = Capture(self._scratch), asyncio.Event()

        def receive(chunk: bytes) -> None:
            output.add(chunk)
            news.set()

        process = self.spawn(shell_argv(command), receive, takes_input=takes_input)
        job = self._running[process] = Job(command, process, output, news)
        process.exited.add_done_callback(lambda _: self._on_exit(job))
        return job

    def to_background(self, job: Job) -> None:
        job.id = f"job_{next(self._ids)}"
        self._background[job.id] = job
        for old in [old for old in self._background.values() if old.state != "running"][:-KEPT_JOBS]:
            del self._background[old.id]

    def listing(self) -> list[Job]:
        """The background jobs, oldest first."""
        return list(self._background.values())

    def get(self, job_id: str) -> Job | None:
        return self._background.get(job_id)

    def mark(self) -> int:
        return self._started

    async def end_since(self, mark: int) -> None:
        """Ends every command that started after `mark` was taken, and whatever those left behind."""
        processes = [process for process, place in self._alive.items() if place >= mark]
        await asyncio.gather(*(self._running.get(process, process).end() for process in processes))
        self._forget_the_dead()

    async def aclose(self) -> None:
        await self.end_since(0)
        self._watchdog.close()
        if self.sandbox:
            await self.sandbox.aclose()

    def _on_exit(self, job: Job) -> None:
        del self._running[job.process]
        if job.state == "running":
            job.state = "exited"
        job.news.set()
        if job.id:
            self.on_end(job)

    def _forget_the_dead(self) -> None:
        self._alive = {process: place for process, place in self._alive.items() if process.alive}
        self._watchdog.watch(process.pid for process in self._alive)
