"""Putting files back. All of this blocks, so it runs on a thread."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from axtui.features.undo.plan import BLOCKED, EDITED_SINCE, TOO_LARGE, Plan
from axtui.features.undo.records import FileChange
from axtui.files import write_atomically
from axtui.worktree import Entry, Worktree

KEPT_COPIES = 20


def _behind_link(path: Path) -> bool:
    return os.path.realpath(path.parent) != str(path.parent)


def _now(worktree: Worktree, move: FileChange) -> Entry | None:
    content = None if _behind_link(worktree.root / move.path) else worktree.peek(move.path)
    return content[0] if content else None


def sort_into(plan: Plan, worktree: Worktree, wanted: Sequence[FileChange]) -> None:
    """Only a file that is still as the turn, or the undo, left it may be changed."""
    for move in wanted:
        if (now := _now(worktree, move)) == move.new:
            plan.in_place.append(move)
        elif now != move.old:
            plan.left.append((move.label, EDITED_SINCE))
        elif not move.stored:
            plan.left.append((move.label, TOO_LARGE))
        else:
            plan.moves.append(move)


def save_copies(root: Path, moves: Sequence[FileChange], copies: Path) -> Path | None:
    """Copies what the moves will overwrite to a new numbered folder in `copies`."""
    if not (present := [move.path for move in moves if move.old]):
        return None
    copies.mkdir(0o700, exist_ok=True)
    numbers = sorted(int(each.name) for each in copies.iterdir() if each.name.isdecimal())
    folder = copies / str(max(numbers, default=0) + 1)
    folder.mkdir(0o700)
    for path in present:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(root / path, folder / path, follow_symlinks=False)
    for number in numbers[: -KEPT_COPIES + 1]:
        shutil.rmtree(copies / str(number), ignore_errors=True)
    return folder


def make_moves(plan: Plan, worktree: Worktree, contents: dict[bytes, bytes]) -> None:
    """Those that fail go from the plan's `moves` to its `left`."""
    made = []
    # Deletions first, because a file may take the place of a folder, or a folder that of a file.
    for move in sorted(plan.moves, key=lambda move: move.new is not None):
        try:
            reason = _move(worktree, move, contents.get(move.raw_path, b""))
        except (FileExistsError, NotADirectoryError, IsADirectoryError):
            reason = BLOCKED
        except OSError as error:
            reason = (error.strerror or str(error)).lower()
        if reason:
            plan.left.append((move.label, reason))
        else:
            made.append(move)
    plan.moves = sorted(made, key=lambda move: move.raw_path)


def _move(worktree: Worktree, move: FileChange, data: bytes) -> str | None:
    """The reason why not, if there is one."""
    path = worktree.root / move.path
    if _behind_link(path):
        return BLOCKED
    if _now(worktree, move) != move.old:
        return EDITED_SINCE
    if move.new is None:
        path.unlink()
        with suppress(OSError):  # at the first folder that holds something else
            for folder in Path(move.path).parents[:-1]:
                (worktree.root / folder).rmdir()
        return None
    if move.old is None and os.path.lexists(path):
        path.rmdir()  # fails on anything but an empty folder
    elif move.old and (move.old.is_link or move.new.is_link):
        path.unlink()
    path.parent.mkdir(parents=True, exist_ok=True)
    if move.new.is_link:
        path.symlink_to(os.fsdecode(data))
        return None
    if path.exists() and path.stat().st_nlink > 1:
        path.write_bytes(data)  # a new file would leave the other links behind
    else:
        write_atomically(path, data)
    mode = path.stat().st_mode & 0o7777
    if bool(mode & 0o100) != move.new.is_executable:
        path.chmod(mode | 0o100 | (mode & 0o044) >> 2 if move.new.is_executable else mode & ~0o111)
    return None
