"""One turn at a time: a prompt's generation, a slash command or a shell line.

- When a turn finishes, the head of the queue starts. The session never rests with a row that could run.
- An interrupt or an error rejects pending corrections and pauses the queue.
- An interrupt also ends the commands that the turn started.
"""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec import Struct, field

from axtui.errors import AxtuiError, Invalid
from axtui.events import Notice, Outcome, StatusChanged, TurnEnded
from axtui.ids import now_ms
from axtui.messages import Message, Part, Text, ToolCall, ToolResult
from axtui.runtime.commands import split_command
from axtui.runtime.dispatch import CallGroup
from axtui.runtime.faults import explain
from axtui.runtime.generation import Generation
from axtui.runtime.mentions import mentioned_files
from axtui.runtime.requests import reminders
from axtui.runtime.tasks import settled, spawn
from axtui.store.queue_rows import Kind, Row, Status
from axtui.tools.attachments import load_attachment

if TYPE_CHECKING:
    from axtui.runtime.session import Session

Work = Callable[[], Coroutine[Any, Any, None]]
TITLE_LENGTH = 80
_ROW_STATUS: dict[Outcome, Status] = {"finished": "completed", "interrupted": "cancelled", "error": "failed"}


class Turn(Struct):
    task: "asyncio.Task[None]"
    row: Row | None
    jobs_mark: int
    started: int = field(default_factory=now_ms)
    interrupted: bool = False
    keeps_commands: bool = False
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class Turns:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self._ending_jobs: set[asyncio.Task[None]] = set()
        self._closed = False
        self.current: Turn | None = None
        self.generation: Generation | None = None
        self.last_outcome: Outcome = "finished"
        self.last_duration: int | None = None

    def begin(self, kind: Kind, text: str, attachments: Sequence[str] = (), row: Row | None = None) -> None:
        """Only while idle. A prompt is stored, and open to corrections, before this returns."""
        session = self._session
        with session.database.transaction():
            # First of all callbacks, so that those of the queue find the session busy.
            session.database.after_commit(partial(self._launch, self._work(kind, text, row), row, kind == "followup"))
            is_new_prompt = kind == "followup" and not (row and row.payload.message_id)
            message_id = self._add_prompt(text, attachments, text) if is_new_prompt else None
            if row:
                session.queue.start(row.id, message_id)

    def advance(self) -> None:
        """Starts the head of the queue if it may run."""
        session = self._session
        if self.current or self._closed or not (row := session.queue.next_to_run()):
            return
        try:
            self.begin(row.kind, row.payload.text, row.payload.attachments, row)
        except AxtuiError as error:
            session.emit(Notice(str(error), "error"))
            self._tidy(row, "error", str(error))

    def stop(self, keep_commands: bool = False) -> None:
        """Takes effect before the turn can take another step."""
        if (turn := self.current) is None:
            return
        turn.keeps_commands = keep_commands
        if not turn.interrupted:
            turn.interrupted, self.last_outcome = True, "interrupted"
            turn.task.cancel()
            if self.generation:
                self.generation.stop_calls()
            self._session.steering.close("interrupted")

    async def interrupt(self) -> bool:
        """Whether there was anything to interrupt. Returns once the turn has wound down."""
        if (turn := self.current) is None:
            return False
        self.stop()
        await turn.ended.wait()
        return True

    async def idle(self) -> None:
        while self.current:
            await self.current.ended.wait()

    async def aclose(self) -> None:
        self._closed = True
        try:
            await self.interrupt()
        finally:
            await settled(self._ending_jobs)

    # What a command may do with its turn.

    async def ask(self, text: str, typed: str = "", title: str = "") -> None:
        """Runs a generation on this prompt. Only in the part of it that the user `typed` does @path name a file."""
        await self._session.admit(text)
        self._add_prompt(text, (), typed, title)
        await self._generate()

    async def ask_again(self) -> None:
        """Runs a generation on the conversation as it stands."""
        history = self._session.history
        if not history.context():
            raise Invalid("There is nothing to retry yet.")
        if history.context()[-1].role == "assistant":
            history.append(Message("user", [Text("Go on from where you stopped.", True)], origin="synthetic"))
        await self._generate()

    def _work(self, kind: Kind, text: str, row: Row | None) -> Work:
        if kind == "command":
            return partial(self._run_command, text)
        if kind == "shell":
            return partial(self._run_shell_line, text)
        return self.ask_again if row and row.payload.message_id else self._generate

    def _add_prompt(self, text: str, attachments: Sequence[str], typed: str, title: str = "") -> str:
        session = self._session
        parts: list[Part] = [Text(text), *(load_attachment(session.directory / path) for path in attachments)]
        parts += mentioned_files(typed, session.workspace, session.policy)
        if not session.settings.experimental.tail_reminders:
            parts += [Text(reminder, synthetic=True) for reminder in reminders(session)]
        message = Message("user", parts)
        with session.database.transaction():
            session.history.close_open_calls()
            session.history.append(message)
            session.queue.drop_answered()
            if not session.info.title:
                session.rename(" ".join((title or text)[:1000].split())[:TITLE_LENGTH])
        return message.id

    def _launch(self, work: Work, row: Row | None, steerable: bool) -> None:
        session = self._session
        self.last_outcome = "finished"
        self.current = Turn(spawn(work()), row, session.workspace.jobs.mark())
        self.current.task.add_done_callback(self._ended)
        if steerable:
            self.generation = Generation(session)
        session.emit(StatusChanged())

    async def _generate(self) -> None:
        session = self._session
        self.generation = generation = self.generation or Generation(session)
        session.emit(StatusChanged())
        try:
            await generation.run()
        except Exception:
            self.last_outcome = "error"
            session.steering.close("error")
            raise
        finally:
            self.generation = None
            for feature in session.features:
                feature.after_generation(generation)

    async def _run_command(self, text: str) -> None:
        name, argument = split_command(text)
        if answer := await self._session.command(name).run(self._session, argument):
            self._session.emit(Notice(answer))

    async def _run_shell_line(self, text: str) -> None:
        session, command = self._session, text.removeprefix("!").strip()
        call = ToolCall("bash", msgspec.json.encode({"command": command}).decode())

        def record(result: ToolResult) -> None:
            report = Text(f"I ran that shell command myself. Its output:\n{result.output}", synthetic=True)
            session.history.append(Message("user", [Text(text), result, report], origin="shell"))

        await CallGroup(session, [call], session.builtin_tools, session.gate, guarded=False).finish(record)

    def _ended(self, task: "asyncio.Task[None]") -> None:
        session, turn = self._session, self.current
        assert turn is not None
        failure = None if task.cancelled() else task.exception()
        error = explain(failure) if failure else None
        outcome: Outcome = "error" if failure else "interrupted" if turn.interrupted else "finished"
        self.last_outcome = outcome
        if turn.interrupted and not turn.keeps_commands:
            ending = spawn(session.workspace.jobs.end_since(turn.jobs_mark))
            self._ending_jobs.add(ending)
            ending.add_done_callback(self._ending_jobs.discard)
        # Still `current` while tidying, so that no row starts before the queue is paused.
        stored = self._tidy(turn.row, outcome, error, noted=True)
        self.current = self.generation = None
        self.last_duration = now_ms() - turn.started
        session.emit(TurnEnded(outcome, error))
        turn.ended.set()
        if stored:
            self.advance()
        session.emit(StatusChanged())

    def _tidy(self, row: Row | None, outcome: Outcome, error: str | None, noted: bool = False) -> bool:
        """Stores how a turn ended. If the store refuses, says so and returns False."""
        session = self._session
        try:
            with session.database.transaction():
                session.steering.close(outcome)
                if row:
                    session.queue.finish(row.id, _ROW_STATUS[outcome], error)
                if outcome != "finished":
                    session.queue.pause_all()
                if noted and error:
                    session.history.note(error, "error")
        except AxtuiError as store_error:
            session.emit(Notice(str(store_error), "error"))
            return False
        return True
