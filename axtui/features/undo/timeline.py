"""Undo and redo for any client: make a plan, show it if it `needs_confirmation`, then apply it.

Files move before the conversation does. If the process dies between the two, the same undo finds
those files in place and goes on.
"""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from axtui.errors import Conflict, Invalid
from axtui.features.undo.plan import FOREIGN, OUTSIDE, Plan, Result, listed
from axtui.features.undo.records import Undone, joined
from axtui.features.undo.restoring import make_moves, save_copies, sort_into
from axtui.features.undo.tracking import Tracker
from axtui.messages import Image, Message, Text
from axtui.runtime.tasks import settled, spawn
from axtui.store.records import Records
from axtui.store.sessions import Draft
from axtui.worktree import FileDiff, SnapshotError, Unavailable

if TYPE_CHECKING:
    from axtui.runtime.session import Session


class Timeline:
    def __init__(self, session: "Session", tracker: Tracker, reminders: Records[str]) -> None:
        self._session = session
        self._tracker = tracker
        self._reminders = reminders
        self._undone = Records(session.database, session.id, "undo.undone", Undone)
        self.applying = asyncio.Lock()

    async def plan_undo(self) -> Plan:
        await self._at_rest()
        if (prompt := next(self._session.history.log.backwards(kind="typed"), None)) is None:
            raise Invalid("There is nothing to undo.")
        plan, works = Plan("undo", prompt.id, prompt.text), self._tracker.works_of(prompt.id)
        runs = joined(works)
        await asyncio.to_thread(sort_into, plan, self._tracker.worktree, [run[-1].reversed() for run in runs.values()])
        for work in works:
            plan.left += [(path, OUTSIDE) for path in work.outside] + [(path, FOREIGN) for path in work.foreign]
            plan.remarks += work.remarks
            plan.ran_commands |= work.ran_commands
        if prompt.forked:
            plan.remarks.append("This turn was copied by a fork, without snapshots, so only its conversation goes.")
        await self._contents(plan)
        return plan

    async def plan_redo(self) -> Plan:
        await self._at_rest()
        undone = next(iter(self._undone.newest(1)), None)
        if undone is None or undone.after != self._latest():
            raise Invalid("There is nothing to redo.")
        plan = Plan("redo", undone.prompt, undone.text)
        await asyncio.to_thread(sort_into, plan, self._tracker.worktree, undone.files)
        await self._contents(plan)
        return plan

    async def apply(self, plan: Plan) -> Result:
        """Runs to its end even if it is cancelled."""
        task = spawn(self._apply(plan))
        await settled([task])
        return task.result()

    async def _apply(self, plan: Plan) -> Result:
        session, worktree = self._session, self._tracker.worktree
        async with self.applying:
            session.queue.pause_all()
            current = await (self.plan_undo() if plan.kind == "undo" else self.plan_redo())
            if current != plan:
                raise Conflict(
                    f"Something has changed since that was shown, so nothing was done. Try /{plan.kind} again."
                )
            contents = await self._contents(current)
            # So that the way back exists, even if storage was cleared since the turn.
            await worktree.secure([(move.path, move.old) for move in current.moves if move.old])
            try:
                saved_in = await asyncio.to_thread(save_copies, worktree.root, current.moves, session.folder / "undone")
            except OSError as error:
                raise SnapshotError(f"Nothing was changed, because no copy could be saved first: {error}") from error
            await asyncio.to_thread(make_moves, current, worktree, contents)
            result = Result(current, saved_in)
            with session.database.transaction():
                (self._take_back if plan.kind == "undo" else self._bring_back)(result)
            session.model.set_context(session.compaction.used())
            return result

    def _take_back(self, result: Result) -> None:
        session, plan = self._session, result.plan
        prompt, draft = session.history.log.get(plan.prompt), session.draft()
        reverted = session.history.revert_from(plan.prompt)
        files = [move.reversed() for move in (*plan.moves, *plan.in_place)]
        self._undone.put(plan.prompt, Undone(plan.prompt, plan.text, reverted, files, self._latest()))
        self._reminders.put(plan.prompt, result.reminder())
        session.queue.drop_answered()
        session.queue.pause_all()
        attachments = dict.fromkeys([*self._attachments(prompt), *draft.attachments])
        session.save_draft(Draft("\n\n".join(filter(None, [plan.text, draft.text])), list(attachments)))

    def _bring_back(self, result: Result) -> None:
        session, plan = self._session, result.plan
        session.history.restore(self._undone.newest(1)[0].reverted)
        self._undone.delete(plan.prompt)
        self._reminders.delete(plan.prompt)
        draft, returned = session.draft(), self._attachments(session.history.log.get(plan.prompt))
        if draft.text in ("", plan.text) or draft.text.startswith(f"{plan.text}\n\n"):
            attachments = [path for path in draft.attachments if path not in returned]
            session.save_draft(Draft(draft.text[len(plan.text) + 2 :], attachments))

    def _attachments(self, prompt: Message) -> list[str]:
        names = [part.name for part in prompt.parts if isinstance(part, Text | Image) and part.name]
        return [str(path) for name in names if (path := self._session.directory / name).is_file()]

    def undone_prompts(self) -> list[str]:
        return [undone.text for undone in self._undone.all() if undone.text]

    def end_redo(self) -> None:
        prompts = {undone.prompt for undone in self._undone.all()}
        with self._session.database.transaction():
            self._undone.clear()
            self._reminders.clear()
            works = [work for work in self._tracker.works.all() if work.prompt in prompts]
            for work in works:
                self._tracker.works.delete(work.generation)
        self._tracker.later(partial(self._tracker.release, works))

    async def diffs(self) -> list[FileDiff]:
        """What the turns that stand have changed. A file comes twice if someone else edited it in between."""
        await self._tracker.caught_up()
        undone = {each.prompt for each in self._undone.all()}
        runs = joined(work for work in self._tracker.works.all() if work.prompt not in undone)
        return await self._tracker.worktree.diffs([change.as_change() for run in runs.values() for change in run])

    async def _at_rest(self) -> None:
        await self._tracker.caught_up()
        if self._session.turns.generation:
            raise Conflict("The model is still working. Let it finish, or interrupt it first.")

    def _latest(self) -> list[str]:
        log = self._session.history.log
        latest = next(log.backwards(kind="typed"), None), next(log.backwards(kind="summary"), None)
        return [message.id for message in latest if message]

    async def _contents(self, plan: Plan) -> dict[bytes, bytes]:
        """What the moves will write. Fails unless storage has all of it."""
        moves = [(move, move.new) for move in plan.moves if move.new]
        found = await self._tracker.worktree.contents([(move.path, entry) for move, entry in moves]) if moves else []
        contents = {move.raw_path: data for (move, _), data in zip(moves, found, strict=True) if data is not None}
        if missing := [move.label for move, _ in moves if move.raw_path not in contents]:
            raise Unavailable(f"Nothing was changed: the snapshot of {listed(missing)} is missing.")
        return contents
