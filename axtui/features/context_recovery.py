"""The `context_recover` tool: this session's own history, compacted parts included, by keyword or id."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Annotated, Any

import msgspec

from axtui.errors import NotFound
from axtui.messages import Message, Part, Text, ToolCall, ToolResult
from axtui.permissions.access import Access, UseTool
from axtui.runtime.features import Feature
from axtui.runtime.session import Session
from axtui.store.message_log import MessageLog
from axtui.tools.base import Arguments, Context, Output, Tool, ToolError, counted

PARTS_A_PAGE = 100
SCANNED_CHARACTERS = 16_000
EXCERPT_CHARACTERS = 1200
MOST_RESULTS = 20
CAVEAT = (
    f"A page covers {PARTS_A_PAGE} parts and the first {SCANNED_CHARACTERS:,} characters of each, "
    "so a miss proves nothing about the rest. Pass `before` to look further back."
)
_CREDENTIAL = (
    r"(?i)((?:key|token|secret|passw(?:or)?d|passphrase|credentials?|authorization)"
    r"""[\w-]{0,40}\\?["']?[ \t]*[:=][ \t]*)"""
    r"""(?:\\"[^"]*"|"[^"]*"|'[^']*'|(?:(?:bearer|basic) )?[^\s,;]+)|(://[^\s:/@]+:)[^\s@/]+(?=@)"""
)


class RecoverArguments(Arguments):
    query: Annotated[str, msgspec.Meta(description="A keyword, matched literally and in any case")] | None = None
    message_id: str | None = msgspec.field(default=None, name="messageID")
    part_id: str | None = msgspec.field(default=None, name="partID")
    limit: Annotated[int, msgspec.Meta(ge=1)] | None = None
    before: Annotated[str, msgspec.Meta(description="From an earlier result, to page back")] | None = None


def _recoverable(part: Part) -> str:
    """Nothing for reasoning, axtui's own text, or this tool's echoes of the history."""
    if isinstance(part, Text):
        return "" if part.synthetic else part.text
    if isinstance(part, ToolCall | ToolResult) and part.name != RecoverTool.name:
        return part.arguments if isinstance(part, ToolCall) else part.output
    return ""


class RecoverTool(Tool[RecoverArguments]):
    name = "context_recover"
    description = (
        "Finds exact text from earlier in this session, also from before a compaction. Give a keyword or an id."
    )
    arguments = RecoverArguments
    read_only = True

    def __init__(self, log: MessageLog) -> None:
        self._log = log

    def accesses(self, arguments: RecoverArguments, context: Context) -> Sequence[Access]:
        return [UseTool(asks=False, changes=False)]

    async def run(self, arguments: RecoverArguments, context: Context) -> Output:
        if not (arguments.query or arguments.message_id or arguments.part_id):
            raise ToolError("Give a query, a messageID or a partID.")
        try:
            page = list(islice(self._parts(arguments), PARTS_A_PAGE + 1))
        except NotFound as error:
            raise ToolError(str(error)) from error
        matches: list[dict[str, Any]] = []
        scanned = 0
        while scanned < min(len(page), PARTS_A_PAGE) and len(matches) < min(arguments.limit or 5, MOST_RESULTS):
            matches += self._match(*page[scanned], arguments.query or "")
            scanned += 1
        before = "/".join(each.id for each in page[scanned - 1]) if scanned < len(page) else None
        result = {"matches": matches, "scannedParts": scanned, "before": before, "note": CAVEAT}
        return Output(msgspec.json.encode(result).decode(), counted(len(matches), "match", "matches"), data=result)

    def _parts(self, arguments: RecoverArguments) -> Iterator[tuple[Message, Part]]:
        """Newest first."""
        cursor_message, _, cursor_part = (arguments.before or "").partition("/")
        messages: Iterator[Message] = self._log.backwards(cursor_message or None)
        if arguments.message_id:
            messages = iter([self._log.get(arguments.message_id)])
        elif arguments.part_id:
            messages = iter([self._log.holding(arguments.part_id)])
        elif cursor_part:
            messages = chain([self._log.get(cursor_message)], messages)
        for message in messages:
            parts = message.parts if message.role != "note" else []
            if message.id == cursor_message:
                parts = parts[: next((index for index, part in enumerate(parts) if part.id == cursor_part), 0)]
            for part in reversed(parts):
                if _recoverable(part) and arguments.part_id in (None, "", part.id):
                    yield message, part

    @staticmethod
    def _match(message: Message, part: Part, query: str) -> list[dict[str, Any]]:
        # Redacted before it is searched, so that a query cannot probe a secret either.
        whole = _recoverable(part)
        text = re.sub(_CREDENTIAL, lambda found: f"{found[1] or found[2]}[redacted]", whole[:SCANNED_CHARACTERS])
        if not (found := re.search(re.escape(query), text, re.IGNORECASE)):
            return []
        start = max(0, found.start() - EXCERPT_CHARACTERS // 3)
        excerpt = text[start : start + EXCERPT_CHARACTERS]
        truncated = len(excerpt) < len(text) or len(whole) > SCANNED_CHARACTERS
        ids = {"messageID": message.id, "partID": part.id}
        return [ids | {"role": message.role, "excerpt": excerpt, "truncated": truncated}]


class ContextRecovery(Feature):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._tool = RecoverTool(session.history.log)

    def tools(self) -> Sequence[Tool[Any]]:
        return [self._tool] if self.session.settings.experimental.context_recovery else []
