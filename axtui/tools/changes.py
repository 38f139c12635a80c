"""A change to one file: prepared off the event loop, then made in one step that nothing can cut short."""

import asyncio
import os
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from axtui.files import write_atomically
from axtui.permissions.access import Access, WritePath
from axtui.tools.base import Arguments, Context, Output, Tool, ToolError
from axtui.tools.textfile import MAX_FILE_BYTES, TextFile, digest, open_regular, shown
from axtui.tools.workspace import Workspace


class FileArguments(Arguments):
    file_path: str


F = TypeVar("F", bound=FileArguments)


class Existing(Struct, frozen=True):
    file: TextFile
    known: bool
    """Whether this very content is what the model last read or wrote."""


class _Change(Struct, frozen=True):
    path: Path
    status: os.stat_result | None
    before: bytes
    after: bytes
    digest: bytes | None
    """Of `after`, if the model will know the whole of it."""
    output: Output


class FileChanger(Tool[F]):
    """A tool that gives a text file new content."""

    @abstractmethod
    def rewrite(self, arguments: F, existing: Existing | None) -> str:
        """The file's new text. Runs in a thread."""

    def accesses(self, arguments: F, context: Context) -> Sequence[Access]:
        return [WritePath(context.resolve(arguments.file_path))]

    async def preview(self, arguments: F, context: Context) -> str | None:
        path = context.resolve(arguments.file_path)
        try:
            return (await asyncio.to_thread(self._prepare, arguments, path, context.workspace)).output.diff
        except ToolError:
            # An error without an approval would let the model probe a file that it may not read.
            if context.workspace.readable(self.name, path):
                raise
            return None

    async def run(self, arguments: F, context: Context) -> Output:
        workspace = context.workspace
        change = await asyncio.to_thread(self._prepare, arguments, context.resolve(arguments.file_path), workspace)
        if _version(_status(change.path)) != _version(change.status):
            raise ToolError(f"{arguments.file_path} changed during this call, so it was left alone. Read it again.")
        if change.output.diff:
            _commit(change, workspace.scratch)
        if change.digest:
            workspace.seen[change.path] = change.digest
        return change.output

    def _prepare(self, arguments: F, path: Path, workspace: Workspace) -> _Change:
        from axtui.tools.diffs import unified

        name, before, existing = workspace.label(path), b"", None
        if status := _status(path):
            with open_regular(path) as source:
                if status.st_size > MAX_FILE_BYTES:
                    raise ToolError(f"{name} is over {MAX_FILE_BYTES >> 20} MB, too large to change with this tool.")
                before = source.read()
            if not status.st_mode & 0o222 or not os.access(path, os.W_OK):
                raise ToolError(f"{name} is read-only. Ask the user before you change its mode.")
            existing = Existing(TextFile.decode(before, path), workspace.seen.get(path) == digest(before))
        text = self.rewrite(arguments, existing)
        after = (existing.file if existing else TextFile()).encode(text)
        if existing and after == before:
            output = Output(f"{name} already has this content.", "unchanged", data={"path": name})
        else:
            diff = unified(name, shown(existing.file.text) if existing else None, shown(text))
            summary = f"+{diff.added:,} -{diff.removed:,}"
            data = {"path": name, "added": diff.added, "removed": diff.removed}
            verb = "Changed" if existing else "Created"
            output = Output(f"{verb} {name} ({summary} lines).", summary, diff=diff.text, data=data)
        return _Change(path, status, before, after, digest(after) if not existing or existing.known else None, output)


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None


def _version(status: os.stat_result | None) -> tuple[int, ...] | None:
    return status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _commit(change: _Change, scratch: Path) -> None:
    if change.status and not _replaceable(change.path, change.status):
        _write_in_place(change, scratch)
    else:
        write_atomically(change.path, change.after)


def _replaceable(path: Path, status: os.stat_result) -> bool:
    """Whether a new file can take this one's place without parting it from its links, owner or group."""
    folder = path.parent.stat()
    group = folder.st_gid if folder.st_mode & 0o2000 else os.getegid()
    same_owner = os.geteuid() == 0 or (status.st_uid, status.st_gid) == (os.geteuid(), group)
    return status.st_nlink == 1 and same_owner and os.access(path.parent, os.W_OK)


def _write_in_place(change: _Change, scratch: Path) -> None:
    """The old content stays in the session's folder if the process dies halfway."""
    scratch.mkdir(0o700, parents=True, exist_ok=True)
    copy = scratch / f"{change.path.name[:60]}.{os.urandom(4).hex()}.recover"
    write_atomically(copy, change.before, 0o600)
    try:
        _overwrite(change.path, change.after)
    except OSError as error:
        try:
            _overwrite(change.path, change.before)
        except OSError:
            raise ToolError(f"Writing {change.path} failed: {error.strerror}. Its old content is in {copy}.") from error
        copy.unlink()
        raise
    copy.unlink()


def _overwrite(path: Path, data: bytes) -> None:
    with open(path, "r+b") as file:
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())
