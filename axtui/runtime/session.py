"""A session, and what any client may ask of it."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from axtui.config.datafile import did_you_mean
from axtui.config.settings import PermissionMode, Settings
from axtui.errors import Invalid
from axtui.events import Event, Listener, Notice, QueueChanged, Receipt, StatusChanged
from axtui.ids import new_id
from axtui.runtime.approvals import Approvals
from axtui.runtime.commands import Command, kind_of, split_command
from axtui.runtime.compaction import Compaction
from axtui.runtime.features import Feature
from axtui.runtime.gate import Gate
from axtui.runtime.history import History
from axtui.runtime.live import Live
from axtui.runtime.model import SessionModel
from axtui.runtime.profiles import in_profile
from axtui.runtime.queue import Queue
from axtui.runtime.steering import NOT_ACTIVE, Steering
from axtui.runtime.turns import Turns
from axtui.store.database import StoreError
from axtui.store.queue_rows import Kind, Row
from axtui.store.sessions import Draft, SessionInfo
from axtui.tools.attachments import load_attachment
from axtui.tools.base import Tool
from axtui.tools.builtin import builtin_tools
from axtui.tools.sandbox import Sandbox
from axtui.tools.workspace import Workspace

if TYPE_CHECKING:
    from axtui.runtime.runtime import Runtime

F = TypeVar("F", bound=Feature)


class Session:
    def __init__(self, runtime: "Runtime", session_id: str) -> None:
        self.runtime = runtime
        self.id = session_id
        self.database = runtime.database
        self.directory = runtime.directory
        self.folder = runtime.sessions.folder(session_id)
        self.live = Live()
        self._listeners: list[Listener] = [self.live.hear]
        self.model = SessionModel(self)
        self.policy = runtime.new_policy(self.folder / "logs")
        self.workspace = Workspace(
            self.directory, self.folder / "logs", runtime.key_variables, lambda *asked: self.policy.readable(*asked)
        )
        self.sandbox = Sandbox(self.directory, self.database.folder, lambda: runtime.settings)
        self.workspace.jobs.sandbox = self.sandbox
        self.builtin_tools = {tool.name: tool for tool in builtin_tools()}
        self.gate = Gate()
        self.history = History(self.database, session_id, self.emit)
        self.approvals = Approvals(self.emit)
        self.queue = Queue(self.database, session_id, self._queue_changed)
        guard = partial(self._veto, correction=True)
        self.steering = Steering(self.database, session_id, self.history, self.queue, self.emit, guard)
        self.turns = Turns(self)
        self.compaction = Compaction(self)
        self.autonomous = not runtime.attended
        """Whether the model works on by itself: without a screen, or under a contract."""
        self._lock = runtime.sessions.lock(session_id)
        try:
            self._recover()
            self.features = [make(self) for make in runtime.features]
            self.apply_settings()
        except BaseException:
            os.close(self._lock)
            raise

    def apply_settings(self) -> None:
        for feature in self.features:
            feature.apply_settings()
        self.emit(StatusChanged())

    def _recover(self) -> None:
        with self.database.transaction():
            self.history.close_open_calls()
            self.queue.recover()
            self.steering.close("restart")

    async def aclose(self) -> None:
        try:
            await self.turns.aclose()
            for feature in self.features:
                await feature.aclose()
        finally:
            await self.workspace.aclose()
            await self.model.disconnect()
            try:
                with suppress(StoreError):  # only tidying, which must not cut the rest of the closing short
                    if self.runtime.sessions.is_empty(self.id):
                        self.runtime.sessions.delete(self.id)
            finally:
                os.close(self._lock)

    # State.

    @property
    def info(self) -> SessionInfo:
        return self.runtime.sessions.get(self.id)

    @property
    def settings(self) -> Settings:
        return self.model.settings

    @property
    def busy(self) -> bool:
        return self.turns.current is not None

    @property
    def waiting_for(self) -> str | None:
        """What the pending corrections are waiting for, if there are any."""
        generation = self.turns.generation
        return generation.waiting_for if generation and self.steering.pending else None

    def tools(self) -> dict[str, Tool[Any]]:
        """Those that the next request offers."""
        tools = [*self.builtin_tools.values(), *(tool for feature in self.features for tool in feature.tools())]
        wanted = (tool for tool in tools if in_profile(tool.name, self.settings.tool_profile))
        return {tool.name: tool for tool in wanted if not any(feature.withholds(tool) for feature in self.features)}

    def commands(self) -> dict[str, Command]:
        """A client's own command wins over one of the same name."""
        offered = {command.name: command for feature in reversed(self.features) for command in feature.commands()}
        return offered | self.runtime.commands

    def feature(self, kind: type[F]) -> F:
        return next(feature for feature in self.features if isinstance(feature, kind))

    def command(self, name: str) -> Command:
        commands = self.commands()
        if name not in commands:
            hint = did_you_mean(f"/{name}", [f"/{known}" for known in commands])
            raise Invalid(f"There is no command /{name}{hint}. To send this as text, put a space before it.")
        return commands[name]

    # Events.

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Returns the way to stop listening."""
        self._listeners = [*self._listeners, listener]

        def unsubscribe() -> None:
            self._listeners = [other for other in self._listeners if other is not listener]

        return unsubscribe

    def emit(self, event: Event) -> None:
        for listener in self._listeners:
            listener(event)

    # Commands.

    async def submit(
        self, text: str, attachments: Sequence[str] = (), *, from_draft: bool = False, as_prompt: bool = False
    ) -> Row | None:
        """What Enter does: runs the line now, or returns the row in which it waits.

        With `from_draft`, the stored draft is cleared in the transaction that stores the text.
        With `as_prompt`, a leading slash or ! means nothing special.
        """
        kind = self._check(text, attachments, "followup" if as_prompt else None)
        if kind == "command":
            name, argument = split_command(text)
            if (command := self.command(name)).immediate:
                if answer := await command.run(self, argument):
                    self.emit(Notice(answer))
                return None
        await self.admit(text, kind)
        with self.database.transaction():
            if from_draft:
                self.save_draft(Draft())
            if self.busy:
                return self.queue.add(kind, text, attachments)
            self.turns.begin(kind, text, attachments)
        return None

    async def enqueue(self, text: str, attachments: Sequence[str] = (), kind: Kind | None = None) -> Row:
        """Saves a row, which runs at once if nothing is ahead of it."""
        kind = self._check(text, attachments, kind)
        await self.admit(text, kind)
        return self.queue.add(kind, text, attachments)

    async def edit_row(self, row_id: str, text: str, kind: Kind | None = None) -> Row:
        kind = self._check(text, (), kind)
        await self.admit(text, kind)
        return self.queue.edit(row_id, kind, text)

    async def steer_draft(self, text: str) -> Receipt | Row:
        """Steers what the user typed while the session was busy. If it misses the generation, it heads the queue."""
        clear_draft = partial(self.save_draft, Draft())
        if generation := self.steering.generation:
            receipt = await self.steering.steer(generation, new_id("draft"), text, clear_draft)
            if receipt.status != "rejected":
                return receipt
            if receipt.reason != NOT_ACTIVE:
                raise Invalid(f"Not steered: {receipt.reason}")
        else:
            await self.admit(text)
        with self.database.transaction():
            clear_draft()
            return self.queue.add_missed_draft(text, "queued" if self.turns.last_outcome == "finished" else "paused")

    def hurry(self) -> bool:
        """Whether there was a correction to hurry."""
        if not (self.turns.generation and self.steering.pending):
            return False
        self.turns.generation.hurry()
        return True

    async def interrupt(self) -> bool:
        return await self.turns.interrupt()

    def set_permission_mode(self, mode: PermissionMode) -> None:
        self.policy.mode = mode
        self.emit(StatusChanged())

    def rename(self, title: str) -> None:
        self.runtime.sessions.rename(self.id, title)

    def draft(self) -> Draft:
        return self.runtime.sessions.draft(self.id)

    def save_draft(self, draft: Draft) -> None:
        self.runtime.sessions.save_draft(self.id, draft)

    def _check(self, text: str, attachments: Sequence[str], kind: Kind | None = None) -> Kind:
        kind = kind or kind_of(text)
        if not (text.removeprefix("!") if kind == "shell" else text).strip():
            raise Invalid("There is no command after the !." if kind == "shell" else "There is no text to send.")
        if attachments and kind != "followup":
            raise Invalid("Attachments go with a message, not with a command.")
        if kind == "command":
            self.command(split_command(text)[0])
        for path in attachments:
            load_attachment(self.directory / path)
        return kind

    async def admit(self, text: str, kind: Kind = "followup") -> None:
        """Every prompt passes here once, before it is stored."""
        if kind == "followup" and (veto := await self._veto(text, correction=False)):
            raise Invalid(f"Not sent: {veto}")

    async def _veto(self, text: str, correction: bool) -> str | None:
        for feature in self.features:
            if reason := await feature.admit(text, correction):
                return reason
        return None

    def _queue_changed(self) -> None:
        self.emit(QueueChanged())
        self.turns.advance()
