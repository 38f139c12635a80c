"""Takes snapshots, in a time that follows what changed.

In a large folder the files that have come to rest form a base, whose stamps git checks against an
index of our own. Only the others, the overlay, are looked at from Python.
"""

import os
import stat
import time
from collections.abc import Collection
from pathlib import Path
from threading import Event

from axtui.worktree.git import GitFailed, records
from axtui.worktree.index import UNFILTERED, private_index, staged_files, stamp_of, stamps_in
from axtui.worktree.listing import list_paths, private_git
from axtui.worktree.manifests import Manifests
from axtui.worktree.reading import Statuses, check_running, read_file
from axtui.worktree.repository import Repository, algorithm_of, repository_at
from axtui.worktree.storage import Base, Known, Memory, Storage
from axtui.worktree.values import Entry, Snapshot, SnapshotError, Unavailable, mode_of, weight

MANY_FILES = 500
"""From here on it pays to start processes, to form a base or to ask the user's index."""
MAX_READ_BYTES = 4 * 2**30
MAX_COPIED_BYTES = 256 * 2**20
"""By one snapshot, smallest files first, so that a folder of data leaves room for the sources."""
REST_NS = 2_100_000_000
"""A younger file could change again and keep its stamp: git, and some file systems, count whole seconds."""
FINE_REST_NS = 100_000_000

Found = dict[bytes, os.stat_result]


def _at_rest(status: os.stat_result, now_ns: int) -> bool:
    return status.st_ctime_ns < now_ns - (FINE_REST_NS if status.st_ctime_ns % 10**9 else REST_NS)


class Scanner:
    def __init__(self, root: Path, storage: Storage, manifests: Manifests) -> None:
        self._root, self._storage, self._manifests = root, storage, manifests
        self._prefix = os.fsencode(root) + b"/"
        self._located: tuple[Repository | None, Repository | None] = None, None
        self._compared: tuple[tuple[str | None, bytes], set[bytes], set[bytes]] | None = None
        self._since_ns = time.time_ns() - REST_NS
        self.written: dict[bytes, int] = {}
        """When each file was last written, as of the latest scan, for those written in this scanner's lifetime."""

    def repository(self) -> Repository | None:
        """None also for a folder that the repository around it ignores, where git would show no file."""
        around = Repository.around(self._root)
        if around != self._located[0]:
            self._located = around, None if around is None or around.ignores_folder() else around
        return self._located[1]

    def scan(self, stop: Event) -> Snapshot:
        if self._root in (Path.home().resolve(), *Path.home().resolve().parents):
            raise SnapshotError(f"{self._root} is too large for snapshots. Start in a project's folder.")
        try:
            return self._scan(self._storage.memory(), stop)
        except Unavailable:  # the base was cleared or damaged
            self._storage.remember(Memory())
            return self._scan(Memory(), stop)

    def _scan(self, memory: Memory, stop: Event) -> Snapshot:
        now_ns, repository, base = time.time_ns(), self.repository(), self._manifests.base(memory.base)
        found, gone, nested = self._survey(repository, memory.base, base)
        recent = {path: status.st_ctime_ns for path, status in found.items() if status.st_ctime_ns > self._since_ns}
        self.written = self.written | recent
        repositories = ({b"": repository} if repository else {}) | nested
        stamps = {path: stamp_of(status) for path, status in found.items()}
        entries = {path: known.entry for path, known in memory.known.items() if stamps.get(path) == known.stamp}
        entries |= self._identify({path: found[path] for path in found.keys() - entries.keys()}, repositories, stop)
        gone |= (found.keys() - entries.keys()) & base.files.keys()

        base_name = memory.base
        resting = {path for path in entries if found[path].st_ctime_ns < now_ns - REST_NS}
        if len(resting) + len(gone) >= MANY_FILES:
            stale = gone | entries.keys()
            base_name = self._rebase(base, stale, {path: Known(stamps[path], entries.pop(path)) for path in resting})
            gone = set()
        known = {path: Known(stamps[path], entry) for path, entry in entries.items() if _at_rest(found[path], now_ns)}
        if (learned := Memory(base_name, known)) != memory:
            self._storage.remember(learned)
        head = repository.head() if repository else None
        return self._manifests.save(base_name, {**dict.fromkeys(gone), **entries}, head)

    def _survey(
        self, repository: Repository | None, base_name: str | None, base: Base
    ) -> tuple[Found, set[bytes], dict[bytes, Repository]]:
        """The files that the base doesn't vouch for, those of the base that are gone, and the nested repositories."""
        listing, restamped = self._list_and_check(repository, base)
        if self._compared is None or self._compared[0] != (base_name, listing):
            listed = set(records(listing))
            self._compared = (base_name, listing), listed.difference(base.files), base.files.keys() - listed
        _, outside_base, unlisted = self._compared

        statuses, found, gone, nested = Statuses(self._prefix[:-1]), {}, unlisted | restamped, {}
        pending = list(outside_base | (restamped - unlisted))
        seen_folders = set()
        while pending:
            path = pending.pop().removesuffix(b"/")
            if (status := statuses.of(path)) is None:
                continue
            if mode_of(status.st_mode):
                found[path] = status
                gone.discard(path)
            elif stat.S_ISDIR(status.st_mode) and path not in seen_folders:
                seen_folders.add(path)
                folder = self._root / os.fsdecode(path)
                if inner := repository_at(folder):
                    nested[path + b"/"] = inner
                elif not os.listdir(folder):  # a submodule that is not checked out
                    continue
                paths = {b"%s/%s" % (path, each) for each in records(list_paths(folder, inner, self._storage))}
                vouched = (paths & base.files.keys()) - restamped
                gone -= vouched
                pending += paths - vouched
        return found, gone, nested

    def _list_and_check(self, repository: Repository | None, base: Base) -> tuple[bytes, set[bytes]]:
        """The folder's listing, and the files of the base whose stamps have changed."""
        if not base.files:
            return list_paths(self._root, repository, self._storage), set()
        index = self._storage.list_path(base.stamps)
        if not index.exists():  # git would take that for an empty index, and report no change
            raise Unavailable("The stamps are missing.")
        check = private_git(self._storage, self._root, "diff-files", "-z", "--name-only", index=index)
        try:
            listing = list_paths(self._root, repository, self._storage)
            try:
                return listing, set(records(check.output()))
            except GitFailed as error:
                raise Unavailable("The stamps are damaged.") from error
        finally:
            check.stop()

    def _identify(self, files: Found, repositories: dict[bytes, Repository], stop: Event) -> dict[bytes, Entry]:
        entries: dict[bytes, Entry] = {}
        algorithm = algorithm_of(self._root)
        if len(files) >= MANY_FILES:
            for prefix, repository in repositories.items():
                if repository.algorithm == algorithm:
                    entries |= _held_by(repository, prefix, files)
        unread = sorted((files[path].st_size, path) for path in files.keys() - entries.keys())
        if (total := sum(size for size, _ in unread)) > MAX_READ_BYTES:
            raise SnapshotError(
                f"A snapshot would have to read {total / 2**30:.0f} GB. Put large files such as "
                f"{unread[-1][1].decode(errors='replace')} in .gitignore."
            )
        copied = 0
        for size, path in unread:
            check_running(stop)
            if read := read_file(self._prefix + path, algorithm, stop):
                entries[path], data = read
                if data is not None and (copied := copied + size) <= MAX_COPIED_BYTES:
                    self._storage.put_blob(entries[path].id, data)
        return entries

    def _rebase(self, old: Base, stale: Collection[bytes], resting: dict[bytes, Known]) -> str:
        files = {path: entry for path, entry in old.files.items() if path not in stale}
        kept = stamps_in(self._storage.list_path(old.stamps).read_bytes()) if files else {}
        stamps = {path: kept[path] for path in files} | {path: known.stamp for path, known in resting.items()}
        files |= {path: known.entry for path, known in resting.items()}
        base = Base(files, f"{weight(files.items()):x}", self._storage.put_list(private_index(stamps)))
        return self._manifests.save_base(base)


def _held_by(repository: Repository, prefix: bytes, files: Found) -> dict[bytes, Entry]:
    """The files whose exact bytes the repository has, and which therefore need no reading."""
    blobs = {
        prefix + path: staged.blob
        for path, staged in staged_files(repository, UNFILTERED).items()
        if (status := files.get(prefix + path)) and staged.describes(status)
    }
    # Converting line endings or $Id$ changes the size, so an equal size means that nothing was converted.
    sizes = repository.blob_sizes(blobs.values())
    return {
        path: Entry(blob, mode, size)
        for path, blob in blobs.items()
        if (size := files[path].st_size) == sizes.get(blob) and (mode := mode_of(files[path].st_mode))
    }
