"""Finds the skills and commands. It looks each time it is asked, and reads only the files that have changed."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from axtui.errors import Invalid
from axtui.features.skills.entry import LINK_LEAVES, Entry, leaves_repository, read_entry
from axtui.features.skills.places import Place

SKILL_FILE = "SKILL.md"
MAX_DEPTH = 4
MAX_PER_PLACE = 1000
"""Of folders, and of files."""


class Problem(NamedTuple):
    path: Path
    reason: str

    def __str__(self) -> str:
        return f"Skipped {os.fsencode(self.path).decode(errors='replace')}: {self.reason}."


class Found(NamedTuple):
    entries: list[Entry]
    """Commands, then skills, each by name. Of two of a kind with one name, the nearer."""
    problems: list[Problem]

    @property
    def skills(self) -> dict[str, Entry]:
        return {entry.name: entry for entry in self.entries if entry.place.kind == "skill"}


class Catalogue:
    def __init__(self) -> None:
        self._read: dict[tuple[object, ...], Entry | Problem] = {}

    def scan(self, places: Sequence[Place]) -> Found:
        earlier, self._read = self._read, {}
        entries: dict[tuple[str, str], Entry] = {}
        problems = []
        for place in places:
            for each in _files(place):
                if isinstance(each, Problem):
                    problems.append(each)
                    continue
                key = (each, place, *_stamp(each))
                self._read[key] = read = earlier.get(key) or _read(Path(each), place)
                if isinstance(read, Problem):
                    problems.append(read)
                elif (first := entries.setdefault((place.kind, read.name), read)).place == place and first != read:
                    problems.append(Problem(read.path, f"the name {read.name} is taken by {first.path}"))
        return Found([entries[key] for key in sorted(entries)], problems)


def _stamp(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns


def _read(path: Path, place: Place) -> Entry | Problem:
    try:
        return read_entry(path, place)
    except Invalid as error:
        return Problem(path, str(error))


def _files(place: Place) -> Iterator[str | Problem]:
    """What is beside a SKILL.md belongs to that skill, and is not searched."""
    waiting, seen, count = deque([(str(place.folder), 0, True)]), set[tuple[int, ...]](), 0
    while waiting:
        folder, depth, linked = waiting.popleft()
        if linked and leaves_repository(folder, place):
            yield Problem(Path(folder), LINK_LEAVES)
            continue
        if (stamp := _stamp(folder)) in seen:
            continue
        seen.add(stamp)
        try:
            with os.scandir(folder) as listing:
                items = sorted((item for item in listing if _may_count(item.name)), key=lambda item: item.name)
        except OSError as error:
            yield Problem(Path(folder), f"it cannot be read: {error.strerror}")
            continue
        if place.kind == "skill":
            files = [item.path for item in items if item.name.lower() == SKILL_FILE.lower()][:1]
        else:
            files = [item.path for item in items if _is_command(item.name.lower())]
        yield from files[: MAX_PER_PLACE - count]
        count += len(files)
        if depth < MAX_DEPTH and not (files and depth and place.kind == "skill"):
            waiting += ((item.path, depth + 1, item.is_symlink()) for item in items if os.path.isdir(item))
        if count > MAX_PER_PLACE or (waiting and len(seen) > MAX_PER_PLACE):
            yield Problem(place.folder, f"only its first {MAX_PER_PLACE:,} {place.kind}s or folders are read")
            return


def _may_count(name: str) -> bool:
    return not name.startswith(".") and name != "node_modules"


def _is_command(name: str) -> bool:
    return name.endswith(".md") and name != "readme.md"
