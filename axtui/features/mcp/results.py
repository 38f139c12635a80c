"""What a server returned, as bounded text and images."""

import base64
import io
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from axtui.errors import Invalid
from axtui.messages import Image
from axtui.tools.base import Output, counted
from axtui.tools.capture import Capture
from axtui.tools.images import load_image

if TYPE_CHECKING:
    from mcp import types

MOST_IMAGES = 8


def as_output(result: "types.CallToolResult", scratch: Path) -> Output:
    """Long text is cut as a command's output is, and kept whole in a log."""
    images: list[Image] = []
    texts = [_as_text(block, images) for block in result.content]
    if result.structured_content is not None and not any(block.type == "text" for block in result.content):
        texts.append(msgspec.json.encode(result.structured_content).decode())
    whole = "\n".join(texts)
    capture = Capture(scratch)
    capture.add(whole.encode(errors="replace"))
    summary = counted(len(images), "image") if images else counted(len(whole.splitlines()), "line")
    return Output(capture.take() or "[No output.]", "" if result.is_error else summary, result.is_error, images=images)


def _as_text(block: "types.ContentBlock", images: list[Image]) -> str:
    if block.type == "text":
        return block.text
    if block.type == "resource_link":
        return f"[Resource {block.name}: {block.uri}] {block.description or ''}".strip()
    if block.type != "resource":
        return _media(block.mime_type, block.data, images)
    resource = block.resource
    content = resource.text if hasattr(resource, "text") else _media(resource.mime_type, resource.blob, images)
    return f"[Resource {resource.uri}]\n{content}"


def _media(media_type: str | None, data: str, images: list[Image]) -> str:
    if len(images) == MOST_IMAGES:
        return f"[Left out: a result holds {MOST_IMAGES} images at most.]"
    try:
        image = load_image(io.BytesIO(base64.b64decode(data)), f"Image {len(images) + 1}")
    except (Invalid, ValueError) as error:
        return f"[Left out: {error}]"
    if not image:
        return f"[Left out: content of type {media_type or 'unknown'}, which the model cannot take.]"
    images.append(image)
    return f"[{image.name}]"
