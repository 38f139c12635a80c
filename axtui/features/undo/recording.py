"""Works out which changes were one generation's own.

Edit tools are watched file by file. What other tools changed is the difference between two snapshots,
less the files that were last written while no tool was running.
"""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

from axtui.features.undo.activity import Activity
from axtui.features.undo.records import FileChange, Work
from axtui.worktree import Change, Entry, Snapshot, SnapshotError, Worktree
from axtui.worktree.reading import Content
from axtui.worktree.values import label_of

MAX_NAMED = 200


class Recording:
    def __init__(self, work: Work, worktree: Worktree, activity: Activity) -> None:
        self.work = work
        self.activity = activity
        self.after: Snapshot | None = None
        """The folder as the generation leaves it, if someone has looked already."""
        self._worktree = worktree
        self._unstored: list[Content] = []
        self._commanded_first: set[bytes] = set()
        """Edited files that a command had changed before their first edit."""
        self._about_to_edit: dict[str, tuple[Entry | None, bool]] = {}

    def call_starts(self, edited: Sequence[Path]) -> None:
        """`edited` is empty for any tool but an edit tool."""
        self.work.ran_commands |= not edited
        for path in edited:
            if path.is_relative_to(self._worktree.root):
                name = str(path.relative_to(self._worktree.root))
                self._about_to_edit[name] = self._peek(name), self._last_changed_by_tool(name)
        self.activity.start()

    def call_ended(self, edited: Sequence[Path], succeeded: bool) -> None:
        outside = [label_of(path) for path in edited if not path.is_relative_to(self._worktree.root)]
        self.work.outside += [path for path in outside if succeeded and path not in self.work.outside]
        edits, self._about_to_edit = self._about_to_edit, {}
        for name, (old, by_command) in edits.items():
            path, new = os.fsencode(name), self._peek(name)
            if new == old:
                continue
            earlier = self.work.files.get(path)
            if earlier and (earlier.new == old or by_command):
                earlier.by_command |= earlier.new != old
                earlier.new = new
                continue
            # Also where the user edited the file since the last edit: undo then goes back to the user's version.
            self.work.files[path] = FileChange(path, old, new)
            if by_command:
                self._commanded_first.add(path)
            else:
                self._commanded_first.discard(path)

    def _peek(self, name: str) -> Entry | None:
        content = self._worktree.peek(name)
        if content:
            self._unstored.append(content)
        return content[0] if content else None

    def _last_changed_by_tool(self, name: str) -> bool:
        try:
            return self.activity.covers((self._worktree.root / name).lstat().st_ctime_ns)
        except OSError:  # nothing tells when a file was deleted
            return self.work.ran_commands

    async def store_edits(self) -> None:
        unstored, self._unstored = self._unstored, []
        if unstored:
            await self._worktree.store(unstored)

    async def finish(self, crashed: bool = False) -> None:
        work = self.work
        try:
            await self.store_edits()
            if work.ran_commands or crashed:
                await self._add_other_changes()
        except SnapshotError as error:
            work.remarks.append(unknown_changes(error))
        work.files = {path: change for path, change in work.files.items() if change.old != change.new}
        try:
            absent = await self._worktree.secure([side for change in work.files.values() for side in change.sides])
        except SnapshotError:  # undo will find them missing, and change nothing
            absent = set()
        for change in work.files.values():
            change.stored = not {change.old, change.new} & absent
        work.before, work.finished = None, True

    async def _add_other_changes(self) -> None:
        await asyncio.to_thread(self._follow_edited_files)
        await self.store_edits()
        if (before := self.work.before) is None:
            return
        after = self.after or await self._worktree.snapshot()
        for path in self._commanded_first:
            await self._start_from(before, after, self.work.files[path])
        await asyncio.to_thread(self._attribute, await self._worktree.changes(before, after))
        if before.head != after.head:
            old, new = (head[:7] if head else "no commit" for head in (before.head, after.head))
            self.work.remarks.append(f"HEAD moved from {old} to {new} in this turn. Commits and branches stay.")

    def _follow_edited_files(self) -> None:
        for change in self.work.files.values():
            if self._last_changed_by_tool(change.path) and (now := self._peek(change.path)) != change.new:
                change.new, change.by_command = now, True

    async def _start_from(self, before: Snapshot, after: Snapshot, change: FileChange) -> None:
        old = await self._worktree.entry(before, change.path)
        ignored = old is None and change.new is not None and await self._worktree.entry(after, change.path) is None
        if old != change.old and not ignored:
            change.old, change.by_command = old, True

    def _attribute(self, changes: list[Change]) -> None:
        work = self.work
        # Moving a folder leaves the times of its files as they were.
        moved = {(os.path.basename(change.path), change.old) for change in changes if change.new is None}
        for change in changes:
            if (path := os.fsencode(change.path)) in work.files:
                continue
            if change.new is None and self._is_file(change):
                continue  # it has only become ignored
            was_moved = change.old is None and (os.path.basename(change.path), change.new) in moved
            if change.new is None or was_moved or self._last_changed_by_tool(change.path):
                work.files[path] = FileChange(path, change.old, change.new, by_command=True)
            elif len(work.foreign) < MAX_NAMED:
                work.foreign.append(change.label)

    def _is_file(self, change: Change) -> bool:
        path = self._worktree.root / change.path
        return path.parent.resolve() == path.parent and (path.is_symlink() or path.is_file())


def unknown_changes(error: Exception) -> str:
    return f"What commands changed in this turn is unknown and can't be restored. {error}"
