"""What the store holds about the files that each generation changed, and about what was undone."""

import os
from collections.abc import Iterable

from msgspec import Struct

from axtui.worktree import Change, Entry, Snapshot


class FileChange(Struct, omit_defaults=True):
    raw_path: bytes
    """Bytes, because a file's name need not be text."""
    old: Entry | None
    new: Entry | None
    by_command: bool = False
    """Not made by an edit tool alone."""
    stored: bool = True
    """False if either side was too large to keep."""

    @property
    def path(self) -> str:
        return os.fsdecode(self.raw_path)

    @property
    def label(self) -> str:
        return self.raw_path.decode(errors="replace")

    @property
    def sides(self) -> list[tuple[str, Entry]]:
        return [(self.path, entry) for entry in (self.old, self.new) if entry]

    def reversed(self) -> "FileChange":
        return FileChange(self.raw_path, self.new, self.old, self.by_command, self.stored)

    def as_change(self) -> Change:
        return Change(self.path, self.old, self.new)


class Work(Struct, omit_defaults=True):
    """One generation's changes. A turn has several after /retry."""

    generation: str
    prompt: str
    """The id of the turn's first message."""
    started_ns: int
    before: Snapshot | None = None
    """Dropped once `finished`."""
    finished: bool = False
    """Until then, `files` has only what the edit tools changed."""
    files: dict[bytes, FileChange] = {}
    ran_commands: bool = False
    outside: list[str] = []
    """Files that an edit tool changed outside the project."""
    foreign: list[str] = []
    """Files that changed while no tool was running."""
    remarks: list[str] = []


class Undone(Struct):
    prompt: str
    text: str
    reverted: int
    """What `History.restore` takes."""
    files: list[FileChange]
    """As the turn changed them, and only those that undo took back."""
    after: list[str]
    """The conversation's latest prompt and summary, which the turn must still follow to be redone."""


def joined(works: Iterable[Work]) -> dict[bytes, list[FileChange]]:
    """Each file's changes, oldest first. They are one change unless someone else edited the file in between."""
    runs: dict[bytes, list[FileChange]] = {}
    for work in works:
        for path, change in work.files.items():
            run = runs.setdefault(path, [])
            if run and run[-1].new == change.old:
                earlier = run.pop()
                by_command, stored = earlier.by_command or change.by_command, earlier.stored and change.stored
                change = FileChange(path, earlier.old, change.new, by_command, stored)
            if change.old != change.new:
                run.append(change)
    return {path: run for path, run in sorted(runs.items()) if run}
