"""One folder's snapshots, for async code."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from threading import Event, Lock
from typing import TypeVar

from axtui.errors import NotFound
from axtui.paths import data_dir
from axtui.worktree import storage as limits
from axtui.worktree.contents import contents, write_out
from axtui.worktree.manifests import Manifests
from axtui.worktree.reading import Content, read_file
from axtui.worktree.repository import Repository, algorithm_of
from axtui.worktree.revisions import files_at
from axtui.worktree.scanner import Scanner
from axtui.worktree.storage import Storage
from axtui.worktree.values import Change, Entry, FileDiff, Snapshot, SnapshotError, Unavailable

T = TypeVar("T")


class Worktree:
    """Creating one touches nothing. Each method works on a thread, and fails with `SnapshotError`.

    A snapshot's files can be read until `close`, and after that if `keep` has named it.
    """

    def __init__(self, root: Path, data_folder: Path | None = None) -> None:
        self.root = root.resolve()
        self._storage = Storage.of_project(self.root, data_folder or data_dir())
        self._manifests = Manifests(self._storage)
        self._scanner = Scanner(self.root, self._storage, self._manifests)
        self._lock = Lock()

    async def _run(self, work: Callable[[], T]) -> T:
        def guarded() -> T:
            try:
                with self._lock, self._storage.in_use():
                    return work()
            except OSError as error:
                where = f": {os.fsdecode(error.filename)}" if isinstance(error.filename, str | bytes) else ""
                raise SnapshotError(f"{error.strerror}{where}") from error

        return await asyncio.to_thread(guarded)

    async def snapshot(self) -> Snapshot:
        """The tracked and untracked files as they are now, less the ignored ones."""
        stop = Event()
        try:
            return await self._run(lambda: self._scanner.scan(stop))
        finally:
            stop.set()

    @property
    def written(self) -> Mapping[bytes, int]:
        """Times that tell, between two snapshots, which files were written even if their content is the same."""
        return self._scanner.written

    async def changes(self, old: Snapshot, new: Snapshot) -> list[Change]:
        """Sorted by path. A renamed file is one deleted and one added."""
        return [] if old.digest == new.digest else await self._run(lambda: self._manifests.changes(old, new))

    async def diffs(self, changes: Sequence[Change]) -> list[FileDiff]:
        from axtui.worktree.comparing import diffs

        return await self._run(lambda: diffs(self.root, self._storage, changes))

    async def paths(self, snapshot: Snapshot) -> list[str]:
        return await self._run(lambda: sorted(map(os.fsdecode, self._manifests.files(snapshot))))

    async def entry(self, snapshot: Snapshot, path: str) -> Entry | None:
        return await self._run(lambda: self._manifests.lookup(snapshot)(os.fsencode(path)))

    async def read(self, snapshot: Snapshot, path: str) -> bytes | None:
        """The bytes, or a link's target. None if the snapshot has no such file; `Unavailable` if it wasn't stored."""
        if (entry := await self.entry(snapshot, path)) is None:
            return None
        if (data := (await self.contents([(path, entry)]))[0]) is None:
            raise Unavailable(f"The content of {path} was not stored.")
        return data

    async def contents(self, files: Sequence[tuple[str, Entry]]) -> list[bytes | None]:
        """Many files at the cost of one. None for each whose content was not stored."""
        return await self._run(lambda: [data for _, data in contents(self.root, self._storage, files)])

    async def digest(self, snapshot: Snapshot, globs: Sequence[str] = (), without: Iterable[str] = ()) -> str:
        """Of the files that match a glob (all, if there is none), less the paths in `without`."""
        left_out = [os.fsencode(path) for path in without]
        return await self._run(lambda: self._manifests.digest(snapshot, tuple(globs), left_out))

    async def is_repository(self) -> bool:
        return await self._run(self._scanner.repository) is not None

    def _repository(self) -> Repository:
        if repository := self._scanner.repository():
            return repository
        raise NotFound(f"{self.root} is not in a git repository.")

    async def resolve(self, revision: str) -> str:
        """The commit's full id. Raises `NotFound`."""
        return await self._run(lambda: self._repository().resolve(revision))

    async def merge_base(self) -> tuple[str, str] | None:
        """The commit where HEAD left the default branch, and that branch's name."""
        return await self._run(lambda: found.merge_base() if (found := self._scanner.repository()) else None)

    async def revision(self, revision: str, like: Snapshot | None = None) -> Snapshot:
        """A commit as it would be checked out here, line endings included. `like` is a snapshot just taken."""
        commit, now = await self.resolve(revision), like or await self.snapshot()

        def view() -> Snapshot:
            working = self._manifests.files(now)
            files = files_at(self._repository(), commit, working, self._storage)
            return self._manifests.amend(now, {**dict.fromkeys(working), **files}, commit)

        return await self._run(view)

    async def empty(self) -> Snapshot:
        """No files: the base of a repository that has no commit."""
        return await self._run(lambda: self._manifests.save(None, {}, None))

    async def is_clean(self, snapshot: Snapshot | None = None) -> bool:
        """Whether the files are those of HEAD, with none untracked."""
        now = snapshot or await self.snapshot()
        return now.digest == (await (self.revision(now.head, now) if now.head else self.empty())).digest

    @asynccontextmanager
    async def materialised(self, snapshot: Snapshot) -> AsyncIterator[Path]:
        """A temporary folder with the snapshot's files. Raises `Unavailable` unless it can have them all."""
        folder = Path(tempfile.mkdtemp(prefix="axtui-")).resolve()

        def fill() -> list[str]:
            files = [(os.fsdecode(path), entry) for path, entry in self._manifests.files(snapshot).items()]
            return write_out(folder, contents(self.root, self._storage, files))

        def remove() -> None:
            with self._lock:  # a cancelled `fill` may still be writing
                shutil.rmtree(folder, ignore_errors=True)

        try:
            if missing := await self._run(fill):
                raise Unavailable(f"The content of {', '.join(missing[:5])} was not stored.")
            yield folder
        finally:
            await asyncio.to_thread(remove)

    def peek(self, path: str) -> Content | None:
        """One file as it is now, ignored or not. Blocks while it reads, and stores nothing."""
        return read_file(os.fsencode(self.root / path), algorithm_of(self.root))

    async def store(self, peeked: Sequence[Content]) -> None:
        def put() -> None:
            for entry, data in peeked:
                if data is not None:
                    self._storage.put_blob(entry.id, data)
                    self._storage.lease(f"blobs/{entry.id}")

        await self._run(put)

    async def secure(self, files: Sequence[tuple[str, Entry]]) -> set[Entry]:
        """Copies to storage what only the repository or the folder has. Returns the entries that are not there."""

        def copy() -> set[Entry]:
            absent = [(path, entry) for path, entry in files if not self._storage.has_blob(entry.id)]
            small = [(path, entry) for path, entry in absent if entry.size <= limits.MAX_FILE_BYTES]
            for (_, entry), data in contents(self.root, self._storage, small):
                if data is not None:
                    self._storage.put_blob(entry.id, data)
                    self._storage.lease(f"blobs/{entry.id}")
            return {entry for _, entry in absent if not self._storage.has_blob(entry.id)}

        return await self._run(copy)

    async def keep(self, session_id: str, purpose: str, needed: Iterable[Snapshot | Entry]) -> None:
        """Names all that a session needs for one purpose, in place of what it named before."""
        names = [f"lists/{each.manifest}" if isinstance(each, Snapshot) else f"blobs/{each.id}" for each in needed]
        await self._run(lambda: self._storage.keep(session_id, purpose, names))

    def close(self) -> None:
        self._storage.close()
