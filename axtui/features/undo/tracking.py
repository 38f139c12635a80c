"""Follows each generation's tool calls, and takes its snapshots when they cost no waiting."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from axtui.errors import AxtuiError
from axtui.events import CallChanged, CallFinished, Event, Notice
from axtui.features.undo.activity import Activity
from axtui.features.undo.expiry import reclaim_if_due
from axtui.features.undo.recording import Recording, unknown_changes
from axtui.features.undo.records import Work
from axtui.messages import ToolCall
from axtui.permissions.access import WritePath
from axtui.runtime.dispatch import ParentTool
from axtui.runtime.faults import explain
from axtui.runtime.tasks import settled, spawn
from axtui.store.records import Records
from axtui.tools.base import Context, Tool
from axtui.tools.changes import FileChanger
from axtui.worktree import Snapshot, SnapshotError, Worktree

if TYPE_CHECKING:
    from axtui.runtime.session import Session


class Tracker:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self.worktree = Worktree(session.directory, session.database.folder)
        self.works = Records(session.database, session.id, "undo.work", Work)
        self.problem: str | None = None
        """Why this generation has no `before`, although it may have changed something."""
        self._recording: Recording | None = None
        self._stop_listening: Callable[[], None] = lambda: None
        self._edited: list[Path] | None = None
        """Set while a call that may change something runs."""
        self._earlier_jobs: set[str] = set()
        self._background: asyncio.Task[None] | None = None
        self._reclaiming: asyncio.Task[None] | None = None
        self._mark = session.folder / "activity"
        if any(not work.finished for work in self.works.newest(1)):
            self.later(self._finish_crashed)

    @property
    def before(self) -> Snapshot | None:
        """The folder before the current generation could change it. None if it could not yet, or see `problem`."""
        return self._recording.work.before if self._recording else None

    @property
    def acted(self) -> bool:
        """Whether the current generation has run a command, or edited a file."""
        work = self._recording and self._recording.work
        return bool(work and (work.ran_commands or work.files or work.outside or work.remarks))

    def ends_with(self, snapshot: Snapshot | None) -> None:
        """Spares the closing snapshot, if the generation takes no further step."""
        if self._recording:
            self._recording.after = snapshot

    async def before_call(self, caller: "Session", call: ToolCall, tool: Tool[Any], generation: str) -> None:
        """For a call that may change something, of the session or of a subagent. Those come one at a time."""
        if self._recording is None:
            await self.caught_up()
            await self._begin(generation)
        if not isinstance(tool, ParentTool):  # whose children come here themselves
            self._stop_listening = caller.subscribe(partial(self._heard, call, tool))

    async def _begin(self, generation: str) -> None:
        session = self._session
        prompt = next(session.history.log.backwards(kind="typed"), None)
        work = Work(generation, prompt.id if prompt else "", time.time_ns())
        try:
            work.before = await self.worktree.snapshot()
            await self.worktree.keep(session.id, generation, [work.before])
        except SnapshotError as error:
            self.problem = str(error)
            work.remarks.append(unknown_changes(error))
        self._earlier_jobs = {job.id for job in session.workspace.jobs.listing()}
        self._recording = Recording(work, self.worktree, Activity(self._mark))

    def _heard(self, call: ToolCall, tool: Tool[Any], event: Event) -> None:
        """Events, unlike the feature's hooks, come right before and after the tool runs, however it ends."""
        if not (isinstance(event, CallChanged | CallFinished) and self._recording and event.call is call):
            return
        recording = self._recording
        try:
            if isinstance(event, CallFinished):
                self._call_ended(recording, event.result.status == "ok")
            elif event.state == "exclusive":
                self._edited = self._paths_edited(call, tool)
                recording.call_starts(self._edited)
                self._save(recording.work)
        except OSError as error:
            recording.work.remarks.append(f"A change could not be recorded: {error}")

    def _paths_edited(self, call: ToolCall, tool: Tool[Any]) -> list[Path]:
        with suppress(AxtuiError):  # the tool is about to fail in the same way
            if isinstance(tool, FileChanger):
                accesses = tool.accesses(tool.parse(call.arguments), Context(self._session.workspace))
                return [access.path for access in accesses if isinstance(access, WritePath)]
        return []

    def _call_ended(self, recording: Recording, succeeded: bool) -> None:
        self._stop_listening()
        edited, self._edited = self._edited, None
        jobs = self._session.workspace.jobs.listing()
        if not any(job.state == "running" and job.id not in self._earlier_jobs for job in jobs):
            recording.activity.stop()
        if edited:
            recording.call_ended(edited, succeeded)
            self._save(recording.work)
            self.later(partial(self._store_edits, recording))

    def _save(self, work: Work) -> None:
        with suppress(AxtuiError):  # it only serves a crash, and the turn is about to report the store's fault
            self.works.put(work.generation, work)

    async def _store_edits(self, recording: Recording) -> None:
        with suppress(SnapshotError):  # undo will name those files
            await recording.store_edits()
            await self._keep(recording.work)

    async def _keep(self, work: Work) -> None:
        entries = [entry for change in work.files.values() for _, entry in change.sides]
        await self.worktree.keep(self._session.id, work.generation, [*entries, work.before] if work.before else entries)

    def generation_ended(self) -> None:
        recording, self._recording, self.problem = self._recording, None, None
        if recording:
            recording.activity.stop()
            self.later(partial(self._finish, recording))
            self._reclaiming = self._reclaiming or spawn(reclaim_if_due(self._session.runtime))

    async def _finish(self, recording: Recording, crashed: bool = False) -> None:
        work = recording.work
        await recording.finish(crashed)
        with suppress(SnapshotError):
            await self._keep(work)
        if work.files or work.outside or work.ran_commands or crashed:
            self.works.put(work.generation, work)
        else:
            self.works.delete(work.generation)

    async def _finish_crashed(self) -> None:
        (work,) = self.works.newest(1)
        work.remarks.append("axtui stopped during this turn, so the changes of that time may include your own.")
        # No snapshot holds a file that is ignored or outside the project.
        for copy in self._session.workspace.scratch.glob("*.recover"):
            work.remarks.append(f"A write was cut short. That file's old content is in {copy}")
        activity = Activity.after_crash(self._mark, work.started_ns)
        await self._finish(Recording(work, self.worktree, activity), crashed=True)

    def works_of(self, prompt: str) -> list[Work]:
        return [work for work in self.works.all() if work.prompt == prompt]

    async def release(self, works: list[Work]) -> None:
        """Lets their files be reclaimed."""
        for work in works:
            with suppress(SnapshotError):
                await self.worktree.keep(self._session.id, work.generation, [])

    def later(self, work: Callable[[], Awaitable[None]]) -> None:
        """In the background, after what is already there."""
        earlier = self._background

        async def in_order() -> None:
            if earlier:
                await asyncio.wait([earlier])
            try:
                await work()
            except Exception as error:
                self._session.emit(Notice(f"This turn's changes were not recorded: {explain(error)}", "warning"))

        self._background = spawn(in_order())

    async def caught_up(self) -> None:
        while self._background and not self._background.done():
            await asyncio.wait([self._background])

    async def aclose(self) -> None:
        await settled([task for task in (self._background, self._reclaiming) if task])
        self.worktree.close()
