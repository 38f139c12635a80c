"""The tool that shows a file, a picture or a folder."""

import asyncio
import io
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Annotated, BinaryIO

from msgspec import Meta

from axtui.errors import Invalid
from axtui.files import decode
from axtui.permissions.access import Access, ReadPath
from axtui.tools.base import Arguments, Context, Output, Tool, ToolError, counted
from axtui.tools.images import load_image
from axtui.tools.textfile import MAX_FILE_BYTES, SNIFF_BYTES, Encoding, digest, open_regular, shown
from axtui.tools.workspace import Workspace

MAX_LINES = 2_000
MAX_LINE_CHARACTERS = 2_000
MAX_CHARACTERS = 50_000


class ReadArguments(Arguments):
    file_path: str
    offset: Annotated[int, Meta(ge=0, description="The first line, counted from 1.")] | None = None
    limit: Annotated[int, Meta(ge=0, description=f"How many lines. At most {MAX_LINES}.")] | None = None


class Read(Tool[ReadArguments]):
    name = "read"
    description = "Read a text file with line numbers, view an image or a notebook, or list a folder."
    arguments = ReadArguments
    read_only = True

    def accesses(self, arguments: ReadArguments, context: Context) -> Sequence[Access]:
        return [ReadPath(context.resolve(arguments.file_path))]

    async def run(self, arguments: ReadArguments, context: Context) -> Output:
        path, workspace = context.resolve(arguments.file_path), context.workspace
        first, limit = min(arguments.offset or 1, 2**62), min(arguments.limit or MAX_LINES, MAX_LINES)
        try:
            output, seen = await asyncio.to_thread(_read, path, workspace.label(path), first, limit)
        except FileNotFoundError as error:
            raise ToolError(f"{arguments.file_path} does not exist.{_similar(path, workspace)}") from error
        except (Invalid, UnicodeDecodeError) as error:
            raise ToolError(str(error)) from error
        if seen:
            workspace.seen[path] = seen
        return output


def _read(path: Path, name: str, first: int, limit: int) -> tuple[Output, bytes | None]:
    if path.is_dir():
        with os.scandir(path) as entries:
            names = sorted(entry.name + ("/" if os.path.isdir(entry) else "") for entry in entries)
        return _page("directory", map(shown, names), first, limit), None
    with open_regular(path) as file:
        if image := load_image(file, name):
            data = {"kind": "image", "text": "", "truncated": False}
            return Output(f"{name} is the attached image.", image.media_type, images=[image], data=data), None
        if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
            return _page("text", _lines(file, path), first, limit), None
        content = file.read(MAX_FILE_BYTES) or b""
    kind, source = "text", content
    if path.suffix.lower() == ".ipynb":
        from axtui.tools.notebook import render

        with suppress(ToolError):  # What is not a notebook is shown as it is.
            kind, source = "notebook", render(decode(content), name).encode(errors="replace")
    return _page(kind, _lines(io.BytesIO(source), path), first, limit), digest(content)


def _lines(file: BinaryIO, path: Path) -> Iterator[str]:
    """Holds little more of a line than will be shown."""
    encoding = Encoding.of(file.read(SNIFF_BYTES), path)
    file.seek(len(encoding.mark))
    with io.TextIOWrapper(file, encoding.codec, encoding.errors, newline="\n") as text:
        while line := text.readline(MAX_LINE_CHARACTERS + 2):
            rest = line
            while rest and not rest.endswith("\n"):
                rest = text.readline(1 << 16)
            yield line


def _page(kind: str, lines: Iterator[str], first: int, limit: int) -> Output:
    page: list[str] = []
    size, more, cut = 0, False, False
    for line in islice(lines, first - 1, None):
        line = shown(line).removesuffix("\n")
        if len(line) > MAX_LINE_CHARACTERS:
            line, cut = f"{line[:MAX_LINE_CHARACTERS]}…", True
        size += len(line) + 1
        if more := len(page) == limit or size > MAX_CHARACTERS:
            break
        page.append(line)
    if not page and first > 1:
        raise ToolError(f"Offset {first} is past the end. Use a smaller one.")
    text = "\n".join(page)
    rows = [f"{number}\t{line}" for number, line in enumerate(page, first)] if kind == "text" else [*page]
    if cut:
        rows.append(f"[Lines that end in … are cut at {MAX_LINE_CHARACTERS:,} characters. Use bash for the rest.]")
    if more:
        rows.append(f"[There is more. Continue with offset {first + len(page)}.]")
    summary = counted(len(page), "entry", "entries") if kind == "directory" else counted(len(page), "line")
    return Output("\n".join(rows) or "[Empty.]", summary, data={"kind": kind, "text": text, "truncated": more or cut})


def _similar(path: Path, workspace: Workspace) -> str:
    from difflib import get_close_matches

    if not path.parent.is_dir() or not workspace.readable("read", path.parent):
        return ""
    names = get_close_matches(path.name, os.listdir(path.parent)[:1000], cutoff=0.7)
    return f" Similar: {', '.join(workspace.label(path.parent / name) for name in names)}." if names else ""
