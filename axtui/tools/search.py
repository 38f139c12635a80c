"""The tools that find files by name and by content."""

import asyncio
import heapq
import os
import re
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

from msgspec import Meta

from axtui.permissions.access import Access, ReadPath
from axtui.tools.base import Arguments, Context, Output, Tool, ToolError, counted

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
        folder, pattern = _anchored(arguments, context)
        rgapi = await _library(folder)
        try:
            found = [str(path) async for path in rgapi.fda_iter(root=folder, **_walk(pattern))]
        except ValueError as error:
            raise ToolError(f"The search failed: {error}") from error
        paths = [context.workspace.label(Path(path)) for path in heapq.nsmallest(MAX_PATHS, found)]
        truncated = len(found) > len(paths)
        note = [f"[The first {len(paths)} of {len(found):,}. Narrow the pattern or the path.]"] if truncated else []
        text = "\n".join(paths + note) or "No files match."
        return Output(text, counted(len(found), "file"), data={"paths": paths, "truncated": truncated})


class GrepArguments(Arguments):
    pattern: Annotated[str, Meta(description="A regular expression. (?i) ignores case.")]
    path: Folder | None = None
    include: Annotated[str, Meta(description="Only files that match this glob, such as *.py.")] | None = None


class Grep(Tool[GrepArguments]):
    name = "grep"
    description = "Find lines in files. Skips binary files and what .gitignore lists."
    arguments = GrepArguments
    read_only = True

    def accesses(self, arguments: GrepArguments, context: Context) -> Sequence[Access]:
        return [ReadPath(context.resolve(arguments.path or "."))]

    async def run(self, arguments: GrepArguments, context: Context) -> Output:
        target, workspace = context.resolve(arguments.path or "."), context.workspace
        rgapi = await _library(target)
        try:
            rows = await rgapi.rga(arguments.pattern, target, **_walk(arguments.include))
        except ValueError as error:
            raise ToolError(f"The search failed: {error}") from error
        matches, withheld = [], set()
        for row in sorted(rows, key=lambda row: (row.path, row.line_number)):
            path = target / row.path if target.is_dir() else target
            if path != target and not workspace.readable(self.name, path):
                withheld.add(path)
            else:
                matches.append({"path": workspace.label(path), "line": row.line_number, "text": row.line[:300]})
        truncated, matches = len(matches) > MAX_MATCHES, matches[:MAX_MATCHES]
        text = "\n".join("{path}:{line}:{text}".format(**match) for match in matches) or "No matches."
        return Output(
            text, counted(len(matches), "match", "matches"), data={"matches": matches, "truncated": truncated}
        )


def _anchored(arguments: GlobArguments, context: Context) -> tuple[Path, str]:
    """A pattern that starts elsewhere (`/`, `~/`, `../`) moves the search there, where the policy sees it."""
    folder, pattern = arguments.path or ".", arguments.pattern
    if pattern.startswith(("/", "~/", "../")) and (fixed := re.match(r"(?:[^*?\[{/]*/)+", pattern)):
        folder, pattern = os.path.join(folder, os.path.expanduser(fixed[0])), pattern[fixed.end() :]
    return context.resolve(folder), pattern


def _walk(pattern: str | None) -> dict[str, Any]:
    pattern = (pattern or "").removeprefix("./")
    if pattern.startswith("!"):
        return {"hidden": True, "exclude": [".git", pattern[1:]]}
    return {"hidden": True, "exclude": ".git", "include": f"{pattern}**" if pattern.endswith("/") else pattern or None}


async def _library(target: Path) -> ModuleType:
    if ".git" in target.parts:
        raise ToolError("Search does not enter .git. Use git, or read a file there by name.")
    if not target.exists():
        raise ToolError(f"{target} does not exist.")
    return await asyncio.to_thread(import_module, "rgapi")
