"""A commit's files as they would lie in this working tree, so that the two can be compared."""

import os
from contextlib import suppress

from axtui.worktree.contents import contents
from axtui.worktree.git import GitFailed, records
from axtui.worktree.index import staged_files
from axtui.worktree.repository import Repository, repository_at
from axtui.worktree.storage import Storage
from axtui.worktree.values import EXECUTABLE, FILE, LINK, Entry, algorithm_behind, blob_id

_SUBMODULE = 0o160000
_UNKNOWN = -1
_ATTRIBUTES = ("text", "eol", "filter", "ident", "working-tree-encoding")
_ABSENT = ("unspecified", "unset")

Files = dict[bytes, Entry]


def files_at(repository: Repository, commit: str, working: Files, storage: Storage) -> Files:
    files: Files = {}
    nested: Files = {}
    for record in records(repository.git("ls-tree", "-r", "-z", commit).output()):
        details, _, path = record.partition(b"\t")
        octal, _, blob = details.decode().split()
        if (mode := int(octal, 8)) != _SUBMODULE:
            mode = mode if mode == LINK else EXECUTABLE if mode & 0o100 else FILE
            same = working.get(path)
            files[path] = Entry(blob, mode, same.size if same and same.id == blob else _UNKNOWN)
        elif inner := repository_at(repository.folder / os.fsdecode(path)):
            prefix = path + b"/"
            below = {name.removeprefix(prefix): entry for name, entry in working.items() if name.startswith(prefix)}
            with suppress(GitFailed):  # it lacks that commit, so its files count as added
                nested |= {prefix + name: entry for name, entry in files_at(inner, blob, below, storage).items()}
    unsized = {path: entry for path, entry in files.items() if entry.size == _UNKNOWN}
    sizes = repository.blob_sizes({entry.id for entry in unsized.values()})
    # A partial clone doesn't know the size of what it has not fetched.
    files |= {path: Entry(entry.id, entry.mode, sizes.get(entry.id, 0)) for path, entry in unsized.items()}
    if files.keys() - working.keys() and repository.setting("core.sparseCheckout") == "true":
        for record in records(repository.git("ls-files", "-z", "-t").output()):
            if record.startswith(b"S ") and record[2:] not in working:
                files.pop(record[2:], None)
    both = [path for path, entry in files.items() if working.get(path, entry) != entry]
    if any(files[path].mode != working[path].mode for path in both) and repository.setting("core.fileMode") == "false":
        for path in both:
            if LINK not in (files[path].mode, working[path].mode):
                files[path] = Entry(files[path].id, working[path].mode, files[path].size)
    differing = [path for path in both if files[path].id != working[path].id and not files[path].is_link]
    if differing:
        files |= _converted(repository, {path: files[path] for path in differing}, working, storage)
    return files | nested


def _converted(repository: Repository, committed: Files, working: Files, storage: Storage) -> Files:
    """Entries for the files that git changes on checkout."""
    asked = b"".join(path + b"\0" for path in committed)
    fields = records(repository.git("check-attr", "-z", "--stdin", *_ATTRIBUTES).output(asked))
    values = [value.decode(errors="replace") for value in fields[2::3]]
    automatic = repository.setting("core.autocrlf") in ("true", "input")
    filtered, texts = [], []
    for number, path in enumerate(committed):
        text, eol, *filters = values[number * len(_ATTRIBUTES) : (number + 1) * len(_ATTRIBUTES)]
        if any(value not in _ABSENT for value in filters):
            filtered.append(path)
        elif text != "unset" and (automatic or text != "unspecified" or eol not in _ABSENT):
            texts.append(path)

    converted = {}
    # A filter must not run, so only the index can tell that it would give this file.
    staged = staged_files(repository) if filtered else {}
    for path in filtered:
        with suppress(KeyError, OSError):
            status = (repository.folder / os.fsdecode(path)).lstat()
            if staged[path].blob == committed[path].id and staged[path].describes(status):
                converted[path] = Entry(working[path].id, committed[path].mode, working[path].size)

    sides = (
        contents(repository.folder, storage, [(os.fsdecode(path), side[path]) for path in texts])
        for side in (committed, working)
    )
    for path, (_, old), (_, new) in zip(texts, *sides, strict=True):
        if old is not None and new is not None and b"\r\n" in new and b"\r" not in old and b"\0" not in old:
            data = new if new.replace(b"\r\n", b"\n") == old else old.replace(b"\n", b"\r\n")
            blob = blob_id(data, algorithm_behind(working[path].id))
            converted[path] = Entry(blob, committed[path].mode, len(data))
            storage.put_blob(blob, data)
    return converted
