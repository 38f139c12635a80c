"""A session as Markdown or JSON."""

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from axtui.errors import Conflict
from axtui.messages import Image, Message, Reasoning, Text, ToolCall
from axtui.store.database import Database
from axtui.store.message_log import MessageLog
from axtui.store.queue_rows import QueueRows
from axtui.store.sessions import Sessions

if TYPE_CHECKING:
    from axtui.runtime.session import Session

Format = Literal["markdown", "json"]
_USER_HEADINGS = {"typed": "You", "correction": "You (correction)", "shell": "You (shell)", "summary": "Summary"}


def export(database: Database, session_id: str, format: Format) -> str:
    info, messages = Sessions(database).get(session_id), MessageLog(database, session_id).since()
    if format == "json":
        rows = QueueRows(database, session_id)
        whole = {"session": info, "messages": messages, "queue": rows.line() + rows.history()}
        return msgspec.json.format(database.pack(whole)).decode() + "\n"
    began = time.strftime("%Y-%m-%d %H:%M", time.localtime(info.created / 1000))
    blocks = [f"# {info.title or info.id}", f"Session {info.id} in {info.directory}, begun {began}."]
    text = "\n\n".join([*blocks, *(block for message in messages for block in _blocks(message))]) + "\n"
    return msgspec.json.decode(database.pack(text), type=str)


def export_to_file(session: "Session", target: str) -> Path:
    """`target` is a path, a format's name, or empty. An existing file is never replaced."""
    if target in ("", "md", "markdown", "json"):
        target = f"axtui-{time.strftime('%Y%m%d-%H%M%S')}.{'json' if target == 'json' else 'md'}"
    path = session.directory / Path(target).expanduser()
    text = export(session.database, session.id, "json" if path.suffix.lower() == ".json" else "markdown")
    try:
        with open(path, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(text)
    except FileExistsError as error:
        raise Conflict(f"{path} exists. Choose another name.") from error
    return path


def _blocks(message: Message) -> Iterator[str]:
    if message.role == "user":
        yield f"## {_USER_HEADINGS.get(message.origin, 'axtui')}"
    elif message.role == "assistant":
        yield f"## {message.model or 'Model'}"
    for part in message.parts:
        if isinstance(part, Text):
            if message.role == "note" or message.origin == "synthetic":
                yield _quoted(part.text)
            elif not part.synthetic or message.origin == "summary":
                yield part.text
            elif part.name:
                yield f"Attached: {part.name}"
        elif isinstance(part, Reasoning):
            yield from [_quoted(f"Thinking: {part.text}")] if part.text else []
        elif isinstance(part, Image):
            yield f"Attached: {part.name or 'an image'}"
        elif isinstance(part, ToolCall):
            yield f"Call `{part.name}`:\n\n{_fenced(part.arguments, 'json')}"
        else:
            shown = _fenced(part.diff, "diff") if part.diff else _fenced(part.output)
            yield f"Result of `{part.name}` ({part.status}):\n\n{shown}"
    if message.stop in ("cut", "interrupted", "error", "length"):
        yield f"(The answer ended early: {message.stop}.)"


def _quoted(text: str) -> str:
    return "> " + text.strip().replace("\n", "\n> ")


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
