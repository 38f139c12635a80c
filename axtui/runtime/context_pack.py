"""A short restatement of the task, the files touched and the failing checks, for long autonomous runs."""

from collections.abc import Sequence

from axtui.messages import Message, ToolResult
from axtui.runtime.estimates import clipped, text_tokens
from axtui.store.message_log import MessageLog

MAX_TOKENS = 2048
_TASK_TOKENS, _FILE_TOKENS, _CHECK_TOKENS = 800, 600, 500


class ContextPack:
    """Follows one generation."""

    def __init__(self, log: MessageLog) -> None:
        self._task = next((message.text for message in log.backwards(kind="typed")), "")
        self._files: dict[str, None] = {}

    def notice(self, message: Message) -> None:
        for part in message.parts:
            if isinstance(part, ToolResult) and part.status == "ok" and part.diff:
                header = next((line for line in part.diff[:2000].split("\n") if line.startswith("+++ ")), None)
                if header:
                    self._files[header.removeprefix("+++ ").removeprefix("b/")] = None

    def text(self, failing_checks: Sequence[str]) -> str:
        sections = [
            ("Task", self._task, _TASK_TOKENS),
            ("Files changed with the edit tools", "\n".join(self._files), _FILE_TOKENS),
            ("Failing checks", "\n".join(failing_checks), _CHECK_TOKENS),
        ]
        body = "\n\n".join(f"{title}:\n{clipped(text, tokens)}" for title, text, tokens in sections if text)
        opening, closing = "<context-pack>\nWhere this run stands. It is not a new request.\n\n", "\n</context-pack>"
        return opening + clipped(body, MAX_TOKENS - text_tokens(opening + closing) - 50) + closing
