"""Changes as unified diffs."""

from collections.abc import Sequence
from pathlib import Path

from axtui.files import decode
from axtui.tools.diffs import unified
from axtui.worktree.contents import contents
from axtui.worktree.storage import Storage
from axtui.worktree.values import Change, Entry, FileDiff

MAX_DIFFED_BYTES = 2 * 2**20


def _kind(entry: Entry) -> str:
    return "link" if entry.is_link else "executable" if entry.is_executable else "plain file"


def diffs(root: Path, storage: Storage, changes: Sequence[Change]) -> list[FileDiff]:
    def is_large(change: Change) -> bool:
        return any(entry and entry.size > MAX_DIFFED_BYTES for entry in (change.old, change.new))

    wanted = [(each.path, entry) for each in changes if not is_large(each) for entry in (each.old, each.new) if entry]
    fetched = (data for _, data in contents(root, storage, wanted))
    return [
        FileDiff(change, remark="too large to show")
        if is_large(change)
        else _diff(change, next(fetched) if change.old else b"", next(fetched) if change.new else b"")
        for change in changes
    ]


def _diff(change: Change, old: bytes | None, new: bytes | None) -> FileDiff:
    if old is None or new is None:
        return FileDiff(change, remark="content not stored")
    before, after = decode(old), decode(new)
    if "\0" in before or "\0" in after:
        return FileDiff(change, remark="binary")
    remark = ""
    if change.old and change.new and change.old.mode != change.new.mode:
        remark = f"{_kind(change.old)} became {_kind(change.new)}"
    if before == after:
        return FileDiff(change, remark=remark or ("empty" if old == new else "only the encoding differs"))
    name = change.label
    diff = unified(name, before if change.old else None, after)
    text = diff.text if change.new else diff.text.replace(f"\n+++ b/{name.lstrip('/')}\n", "\n+++ /dev/null\n", 1)
    return FileDiff(change, text, diff.added, diff.removed, remark)
