"""The tools that find files by name and by content."""

import asyncio
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from axtui.permissions.access import Access, ReadPath
from axtui.tools.base import Arguments, Context, Output, Tool, ToolError, counted
from axtui.tools.walk import Survey, Walk

MAX_PATHS = 200
MAX_MATCHES = 100
MAX_LINE_CHARACTERS = 300

Folder = Annotated[str, Meta(description="Where to look. Default: the project folder.")]


class GlobArguments(Arguments):
    pattern: Annotated[str, Meta(description="Such as src/**/*.{ts,tsx}. Without a slash it matches at any depth.")]
    path: Folder | None = None


class Glob(Tool[GlobArguments]):
    name = "glob"
    description = "Find files by name. Skips what .gitignore lists."
    arguments = GlobArguments
    read_only = True

    def accesses(self, arguments: GlobArguments, context: Context) -> Sequence[Access]:
        return [ReadPath(_anchored(arguments, context)[0])]

    async def run(self, arguments: GlobArguments, context: Context) -> Output:
        walk = await Walk.of(*_anchored(arguments, context))
        names = await walk.first_files(MAX_PATHS + 1)
        paths = [context.workspace.label(walk.base / name) for name in names[:MAX_PATHS]]
        return _listing(paths or ["No files match."], "paths", paths, len(names) > MAX_PATHS, len(walk.shut))


class GrepArguments(Arguments):
    pattern: Annotated[str, Meta(description="A regular expression. (?i) ignores case.")]
    path: Folder | None = None
    include: Annotated[str, Meta(description="Only files that match this glob, such as *.py.")] | None = None


class Grep(Tool[GrepArguments]):
    name = "grep"
    description = "Find lines in files. Skips binary files and what .gitignore lists."
    arguments = GrepArguments
    read_only = True

    def __init__(self) -> None:
        self._searchable: set[int] = set()
        self._last_survey = Survey()

    def accesses(self, arguments: GrepArguments, context: Context) -> Sequence[Access]:
        return [ReadPath(context.resolve(arguments.path or "."))]

    async def run(self, arguments: GrepArguments, context: Context) -> Output:
        target, workspace = context.resolve(arguments.path or "."), context.workspace
        walk = await Walk.of(target, arguments.include or "")
        approved = () if workspace.readable(self.name, target) else (target,)
        withheld: set[str] = set()

        @cache
        def admits(name: str) -> bool:
            path = walk.base / name
            if path != target and not workspace.readable(self.name, path, *approved):
                withheld.add(name)
            return name not in withheld

        rows, survey = await self._search(walk, arguments, admits)
        matches = [
            {"path": workspace.label(walk.base / name), "line": row.line_number, "text": _excerpt(row)}
            for name, row in rows[:MAX_MATCHES]
        ]
        lines = ["{path}:{line}:{text}".format(**match) for match in matches] or ["No matches."]
        truncated = len(rows) > MAX_MATCHES
        if count := sum(not truncated or name < rows[-1][0] for name in withheld):
            lines.append(f"[Withheld: {counted(count, 'file')} with matches that you may not read without approval.]")
        return _listing(lines, "matches", matches, truncated, len(walk.shut) + len(survey.unreadable))

    async def _search(
        self, walk: Walk, arguments: GrepArguments, admits: Callable[[str], bool]
    ) -> tuple[list[tuple[str, Any]], Survey]:
        """Searches beside the survey, on the guess that it will come out as the last one did."""
        guess, surveying = self._last_survey, asyncio.ensure_future(walk.survey(self._searchable))
        search = partial(walk.first_matches, MAX_MATCHES + 1, arguments.pattern, admits=admits)
        try:
            rows = None
            with suppress(ToolError, OSError):
                rows = await search(survey=guess)
            survey = self._last_survey = await surveying
        finally:
            surveying.cancel()
        return await search(survey=survey) if rows is None or survey != guess else rows, survey


async def project_files(root: Path) -> list[str]:
    """Every file that search covers, relative to `root` and in no order."""
    return await (await Walk.of(root)).files()


def _anchored(arguments: GlobArguments, context: Context) -> tuple[Path, str]:
    """A pattern that starts elsewhere (`/`, `~/`, `../`) moves the search there, where the policy sees it."""
    folder, pattern = arguments.path or ".", arguments.pattern
    if pattern.startswith(("/", "~/", "../")) and (fixed := re.match(r"(?:[^*?\[{/]*/)+", pattern)):
        folder, pattern = os.path.join(folder, os.path.expanduser(fixed[0])), pattern[fixed.end() :]
    return context.resolve(folder), pattern


def _excerpt(row: Any) -> str:
    """Of a long line, the part around its first match."""
    line: str = row.line
    if len(line) <= MAX_LINE_CHARACTERS:
        return line
    found = len(line.encode()[: row.matches[0][0]].decode(errors="ignore")) if row.matches else 0
    start = max(0, found - MAX_LINE_CHARACTERS // 3)
    end = start + MAX_LINE_CHARACTERS
    return ("…" if start else "") + line[start:end] + ("…" if end < len(line) else "")


def _listing(lines: list[str], key: str, items: Sequence[object], truncated: bool, shut: int) -> Output:
    notes = [f"[These are the first {len(items)}. Narrow the pattern or the path for the rest.]"] if truncated else []
    if shut:
        notes.append(f"[Skipped {counted(shut, 'entry', 'entries')} that could not be opened.]")
    summary = counted(len(items), "file") if key == "paths" else counted(len(items), "match", "matches")
    summary = f"first {summary}" if truncated else summary
    return Output("\n".join([*lines, *notes]), summary, data={key: items, "truncated": truncated})
