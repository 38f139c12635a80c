"""Frees what no open client and no session needs, in every project."""

import fcntl
import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from axtui.worktree.storage import Base, Manifest, Storage, owner_only, snapshots_dir
from axtui.worktree.values import Unavailable

INTERVAL_SECONDS = 24 * 3600
IDLE_SECONDS = 30 * 24 * 3600
"""Then a project that nothing needs also loses what makes its next snapshot quick."""


def is_due(data_folder: Path) -> bool:
    """True at most once a day, whichever client asks."""
    mark = snapshots_dir(data_folder) / "reclaimed"
    if not mark.parent.exists() or (mark.exists() and mark.stat().st_mtime > time.time() - INTERVAL_SECONDS):
        return False
    mark.touch(0o600)
    return True


def owners(data_folder: Path) -> set[str]:
    """The sessions that keep something."""
    return {kept.name.partition(".")[0] for kept in snapshots_dir(data_folder).glob("*/kept/*")}


def reclaim(data_folder: Path, gone: Collection[str]) -> None:
    """`gone` are the sessions that need nothing any more. A project that is being scanned waits for another day."""
    for folder in snapshots_dir(data_folder).glob("*/"):
        with suppress(OSError), open(folder / "lock", "ab", opener=owner_only) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _reclaim_project(Storage(folder), gone)


def _reclaim_project(storage: Storage, gone: Collection[str]) -> None:
    folder = storage.folder
    idle = (folder / "lists").stat().st_mtime < time.time() - IDLE_SECONDS
    needed: set[str] = set()
    for claim in [*folder.glob("kept/*"), *folder.glob("live/*")]:
        if claim.name.partition(".")[0] not in gone if claim.parent.name == "kept" else _is_held(claim):
            needed.update(claim.read_text().split())
        else:
            claim.unlink()
    if idle and not needed:
        shutil.rmtree(folder)
        return
    needed |= _reached(storage, {name.removeprefix("lists/") for name in needed if name.startswith("lists/")})
    for kind in "lists", "blobs":
        for file in (folder / kind).iterdir():
            if f"{kind}/{file.name}" not in needed:
                file.unlink()


def _is_held(lease: Path) -> bool:
    with open(lease, "rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def _reached(storage: Storage, manifests: set[str]) -> set[str]:
    """All that these manifests, and the last scan, refer to."""
    memory = storage.memory()
    bases, reached = {memory.base}, {f"blobs/{known.entry.id}" for known in memory.known.values()}
    for name in manifests:
        with suppress(Unavailable):
            manifest = storage.load(name, Manifest)
            bases.add(manifest.base)
            reached.update(f"blobs/{entry.id}" for entry in manifest.overlay.values() if entry)
    for name in filter(None, bases):
        with suppress(Unavailable):
            base = storage.load(name, Base)
            reached.update((f"lists/{name}", f"lists/{base.stamps}"))
            reached.update(f"blobs/{entry.id}" for entry in base.files.values())
    return reached
