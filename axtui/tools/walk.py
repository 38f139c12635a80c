"""Walks and searches a tree with rgapi, and makes up for what that leaves undone.

Its results come in no order, it stops at the first entry that it may not open, and it silently drops a file
in which a matching line is not UTF-8.
"""

import asyncio
import os
import re
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from importlib import import_module
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

from msgspec import Struct, field

from axtui.tools.base import ToolError
from axtui.tools.textfile import MAX_FILE_BYTES, SNIFF_BYTES, Encoding, shown

T = TypeVar("T")

MAX_SHUT_FOLDERS = 100
SPARE_STATES = 1_000_000


class Survey(Struct, frozen=True):
    """The files that rgapi cannot search."""

    unreadable: list[str] = field(default_factory=list)
    not_utf8: list[str] = field(default_factory=list)


class Walk:
    """Names are relative to `base`. Covers dot files, and leaves out .git and what ignore files list."""

    def __init__(self, rgapi: Any, target: Path, pattern: str) -> None:
        self.rgapi = rgapi
        self.target = target
        self.base = target if target.is_dir() else target.parent
        self.shut: list[str] = []
        """Folders that could not be opened."""
        self._prefix = os.path.join(self.base, "")
        pattern = pattern.removeprefix("./") + ("**" if pattern.endswith("/") else "")
        excluded = pattern.startswith("!")
        self._include = None if excluded else pattern or None
        self._exclude = [".git", pattern[1:]] if excluded else [".git"]

    @classmethod
    async def of(cls, target: Path, pattern: str = "") -> "Walk":
        if ".git" in target.parts:
            raise ToolError("Search does not enter .git. Use git, or read a file there by name.")
        if not target.exists():
            raise ToolError(f"{target} does not exist.")
        return cls(await asyncio.to_thread(import_module, "rgapi"), target, pattern)

    def _options(self, before: str | None = None, skipped: list[str] | None = None) -> dict[str, Any]:
        later = [_not_before(before)] if before else []
        return {
            "root": self.target,
            "hidden": True,
            "include": self._include,
            "exclude": self._exclude,
            "skip_dir_re": "|".join([*later, *map(_exactly, self.shut)]) or None,
            "skip_path_re": "|".join([*later, *map(_exactly, skipped or ())]) or None,
        }

    async def _past_shut_folders(self, attempt: Callable[[], Awaitable[T]]) -> T:
        while True:
            skipped = set(self.shut)  # A walk beside this one may meet the same folder first.
            try:
                return await attempt()
            except ValueError as error:
                place = re.match(f"{re.escape(self._prefix)}(.+?): .*os error", str(error))
                if not place or place[1] in skipped or len(skipped) >= MAX_SHUT_FOLDERS:
                    raise ToolError(f"The search failed: {error}") from error
                if place[1] not in self.shut:
                    self.shut.append(place[1])

    async def _names(self, before: str | None = None) -> AsyncGenerator[tuple[str], None]:
        async with aclosing(self.rgapi.fda_iter(**self._options(before))) as paths:
            async for path in paths:
                yield (str(path).removeprefix(self._prefix),)

    async def files(self) -> list[str]:
        """All of them, in no order."""

        def collect() -> list[str]:
            return [str(path).removeprefix(self._prefix) for path in self.rgapi.fd(**self._options())]

        return await self._past_shut_folders(lambda: asyncio.to_thread(collect))

    async def first_files(self, count: int) -> list[str]:
        return [name for (name,) in await self._past_shut_folders(lambda: _first(count, self._names))]

    async def first_matches(
        self, count: int, pattern: str, survey: Survey, admits: Callable[[str], bool]
    ) -> list[tuple[str, Any]]:
        """Each with its file's name, from the files that `admits` accepts."""

        def search_decoded(name: str) -> Any:
            with open(self.base / name, "rb") as file:
                text = shown(file.read(MAX_FILE_BYTES).decode(errors="surrogateescape"))
            return self.rgapi.search_text(matcher, text)[:count]

        async def rows(before: str | None) -> AsyncGenerator[tuple[str, Any], None]:
            options = self._options(before, [*survey.unreadable, *survey.not_utf8])
            async with aclosing(self.rgapi.rga_iter(pattern, **options)) as found:
                async for row in found:
                    if admits(row.path):
                        yield row.path, row
            for name in survey.not_utf8:
                if not before or name < before:
                    for row in await asyncio.to_thread(search_decoded, name):
                        if admits(name):
                            yield name, row

        try:
            matcher = self.rgapi.compile(pattern)
        except ValueError as error:
            raise ToolError(f"Bad pattern: {error}. It matches within one line; escape ( [ and the like.") from error
        return await self._past_shut_folders(lambda: _first(count, rows))

    async def survey(self, searchable: set[int]) -> Survey:
        """Reads each file whose present state is not yet among the `searchable`, and adds it if it belongs."""
        names, survey = await self.files(), Survey()
        if len(searchable) > 2 * len(names) + SPARE_STATES:
            searchable.clear()
        for start in range(0, len(names), 2000):  # In parts, so that cancelling stops the work.
            await asyncio.to_thread(self._sort_out, names[start : start + 2000], searchable, survey)
        survey.unreadable.sort()
        survey.not_utf8.sort()
        return survey

    def _sort_out(self, names: list[str], searchable: set[int], survey: Survey) -> None:
        for name in names:
            try:
                status = os.lstat(self._prefix + name)
                if (state := hash((status.st_ino, status.st_ctime_ns, status.st_size))) not in searchable:
                    self._decode(name)
                    searchable.add(state)
            except UnicodeDecodeError:
                survey.not_utf8.append(name)
            except PermissionError:
                survey.unreadable.append(name)
            except OSError:
                continue

    def _decode(self, name: str) -> None:
        # The search follows no link either.
        descriptor = os.open(self._prefix + name, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        try:
            data = os.read(descriptor, 8 * SNIFF_BYTES)
            if len(data) == 8 * SNIFF_BYTES and b"\0" not in data:
                data += os.read(descriptor, MAX_FILE_BYTES - len(data))
        finally:
            os.close(descriptor)
        if not data.isascii() and b"\0" not in data and len(data) < MAX_FILE_BYTES:
            data.decode(Encoding.of(data, self.base).codec)


Row = TypeVar("Row", bound=tuple[Any, ...])


async def _first(count: int, source: Callable[[str | None], AsyncGenerator[Row, None]]) -> list[Row]:
    """The first rows by name, without going through all of them. One name's rows must come in order.

    Whenever too many have come, the walk starts again for just the names that can still be among the first.
    """
    kept: list[Row] = []
    before = None
    while True:
        async with aclosing(source(before)) as rows:
            async for row in rows:
                if before is None or row[0] < before:
                    kept.append(row)
                    if len(kept) > 3 * count:
                        break
            else:
                return sorted(kept, key=itemgetter(0))[:count]
        kept = sorted(kept, key=itemgetter(0))[:count]
        before = kept[-1][0]
        kept = [row for row in kept if row[0] == before]


def _literal(text: str) -> str:
    return "".join(f"\\x{{{ord(character):x}}}" for character in shown(text))


def _exactly(name: str) -> str:
    return rf"\A{_literal(name)}\z"


def _not_before(name: str) -> str:
    """A pattern for names that sort at or after this one. To stay small, it may miss some."""
    start = name[:120]
    if not start.isascii():
        start = start[: next(at for at, character in enumerate(start) if not character.isascii())]
    choices = [f"{_literal(start[:at])}[^\\x00-{_literal(start[at])}]" for at in range(len(start))]
    return rf"\A(?:{'|'.join([*choices, _literal(name)])})"
