"""Sizes in tokens, guessed from bytes where the server has not counted them."""

from axtui.messages import Image, Message, Part, ToolCall, ToolResult

BYTES_A_TOKEN = 3.5
IMAGE_TOKENS = 1600
_MESSAGE_TOKENS = 5


def text_tokens(text: str) -> int:
    return int((len(text) if text.isascii() else len(text.encode(errors="replace"))) / BYTES_A_TOKEN)


def message_tokens(message: Message) -> int:
    sent = (part for part in message.parts if message.role == "tool" or not isinstance(part, ToolResult))
    return _MESSAGE_TOKENS + sum(map(_part_tokens, sent))


def _part_tokens(part: Part) -> int:
    if isinstance(part, Image):
        return IMAGE_TOKENS
    if isinstance(part, ToolResult):
        return text_tokens(part.output) + IMAGE_TOKENS * len(part.images)
    return text_tokens(part.arguments if isinstance(part, ToolCall) else part.text)


def clipped(text: str, tokens: int) -> str:
    """The beginning and the end of `text`, within about that many tokens."""
    size = text_tokens(text)
    if size <= tokens:
        return text
    half = max(1, len(text) * tokens // size // 2 - 20)
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"
