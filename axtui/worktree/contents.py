"""The bytes of a snapshot's files, from wherever they still are."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from axtui.worktree import storage as limits
from axtui.worktree.reading import read_file
from axtui.worktree.repository import Repository
from axtui.worktree.storage import Storage
from axtui.worktree.values import Entry, algorithm_behind, is_blob

BATCH_BYTES = 32 * 2**20

File = tuple[str, Entry]


def contents(root: Path, storage: Storage, files: Iterable[File]) -> Iterator[tuple[File, bytes | None]]:
    """Each file with its bytes, or None where they are nowhere. A batch at a time, to bound memory."""
    batch: list[File] = []
    size = 0
    for file in files:
        batch.append(file)
        if (size := size + file[1].size) >= BATCH_BYTES:
            yield from _fetch(root, storage, batch)
            batch, size = [], 0
    yield from _fetch(root, storage, batch)


def _fetch(root: Path, storage: Storage, files: list[File]) -> Iterator[tuple[File, bytes | None]]:
    found: dict[str, bytes] = {}
    by_folder: dict[str, set[str]] = {}
    for path, entry in files:
        if (data := storage.blob(entry.id)) is not None:
            found[entry.id] = data
        else:
            by_folder.setdefault(os.path.dirname(path), set()).add(entry.id)
    by_top: dict[Path, tuple[Repository, set[str]]] = {}
    for folder, blobs in by_folder.items():
        around = Repository.around(root / folder)
        while around:  # a file may be older than the nested repository that it now lies in
            by_top.setdefault(around.top, (Repository(around.top, around.top, around.git_dir), set()))[1].update(blobs)
            around = Repository.around(around.top.parent) if root in around.top.parents else None
    for repository, blobs in by_top.values():
        if missing := blobs - found.keys():
            found |= {blob: data for blob, data in repository.blobs(missing).items() if is_blob(data, blob)}
    for path, entry in files:
        yield (path, entry), found[entry.id] if entry.id in found else _still_on_disk(root / path, entry)


def _still_on_disk(path: Path, entry: Entry) -> bytes | None:
    read = read_file(os.fsencode(path), algorithm_behind(entry.id))
    if read is None or read[0].id != entry.id:
        return None
    return path.read_bytes() if entry.size > limits.MAX_FILE_BYTES else read[1]


def write_out(folder: Path, files: Iterable[tuple[File, bytes | None]]) -> list[str]:
    """Fills an empty folder. Returns the paths that it had to leave out."""
    missing, links = [], []
    for (path, entry), data in files:
        if data is None or {"..", ".git", ""} & set(path.lower().split("/")):  # a forged tree can hold such names
            missing.append(path)
            continue
        target = folder / path
        target.parent.mkdir(parents=True, exist_ok=True)
        if entry.is_link:
            links.append((target, data))
        else:
            target.write_bytes(data)
            target.chmod(entry.mode & 0o777)
    for target, data in links:  # last, so that nothing is written through one
        target.symlink_to(os.fsdecode(data))
    return missing
