"""A folder's AGENTS.md joins the result of the first call that touches the folder.

What counts as given is whatever the model can still see. So it is given again after a compaction or an undo has
dropped it, or once the file has changed, and not after a resume.
"""

import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from axtui.errors import AxtuiError
from axtui.events import Notice
from axtui.messages import ToolCall, ToolResult
from axtui.permissions.access import ReadPath, RunCommand, WritePath
from axtui.runtime.prompt import (
    FOLDER_INSTRUCTIONS,
    MAX_INSTRUCTION_CHARACTERS,
    instruction_file,
    project_folders,
    read_instructions,
)
from axtui.tools.base import Context, Tool

if TYPE_CHECKING:
    from axtui.runtime.session import Session

_OTHERS_CODE = frozenset({".git", "node_modules", "site-packages"})


class NestedInstructions:
    def __init__(self, session: "Session") -> None:
        self._session = session
        self.in_this_step: set[str] = set()
        """Given to results that may not be in the history yet."""
        self._unreadable: set[Path] = set()

    def add_to(self, result: ToolResult, call: ToolCall, tool: Tool[Any]) -> None:
        session, added = self._session, []
        in_prompt, full = project_folders(session.directory), len(result.output) + MAX_INSTRUCTION_CHARACTERS
        for folder in self._folders(call, tool, in_prompt[0]):
            if len(result.output) > full:  # one command can touch every package of a large repository
                break
            path = None if folder in in_prompt else instruction_file(folder, in_prompt[0])
            if not path or not (text := self._read(path)):
                continue
            name = session.workspace.label(path)
            ending = f"[End of {name}, version {zlib.crc32(text.encode(errors='replace')):08x}]"
            if not self._given(ending):
                self.in_this_step.add(ending)
                result.output += f"{FOLDER_INSTRUCTIONS}{os.path.dirname(name)}/]\n{text}\n{ending}"
                added.append(name)
        if added:
            result.data = {**(result.data or {}), "instructions": added}
            result.summary = " · ".join(filter(None, [result.summary, f"loaded {', '.join(added)}"]))

    def _read(self, path: Path) -> str:
        if not self._session.workspace.readable("read", path.resolve(), Path(path.anchor)):
            return ""
        try:
            return read_instructions(path)
        except OSError as error:
            if path not in self._unreadable:
                self._unreadable.add(path)
                self._session.emit(Notice(f"Skipped {path}: {error.strerror}.", "warning"))
            return ""

    def _given(self, ending: str) -> bool:
        parts = (part for message in self._session.history.context() for part in message.parts)
        return ending in self.in_this_step or any(
            (part.children or "instructions" in (part.data or {})) and ending in part.output
            for part in parts
            if isinstance(part, ToolResult)
        )

    def _folders(self, call: ToolCall, tool: Tool[Any], repository: Path) -> list[Path]:
        """Each touched path and the folders above it, outermost first."""
        folders: set[Path] = set()
        with suppress(AxtuiError, OSError):  # the call itself may have changed where its paths lead
            for path in self._touched(call, tool):
                folder = repository
                for part in path.relative_to(repository).parts if path.is_relative_to(repository) else ():
                    if part in _OTHERS_CODE:
                        break
                    folders.add(folder := folder / part)
        return sorted(folders)

    def _touched(self, call: ToolCall, tool: Tool[Any]) -> Iterator[Path]:
        for access in tool.accesses(tool.parse(call.arguments), Context(self._session.workspace)):
            if isinstance(access, ReadPath | WritePath):
                yield access.path
            elif isinstance(access, RunCommand):
                from axtui.permissions.operands import operands
                from axtui.permissions.shell import parse

                script = parse(access.command, self._session.directory)
                yield from (operand.path for operand in operands(script) if operand)
                yield from (Path(os.path.realpath(each)) for command in script.commands for each in command.folders)
