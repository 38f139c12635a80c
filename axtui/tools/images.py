"""The picture formats that models accept."""

import base64
import re
from typing import BinaryIO

from axtui.errors import Invalid
from axtui.messages import Image

MAX_IMAGE_BYTES = 3_750_000
"""5 MB as base64, the lowest limit among providers. A refused image would fail every later request too."""

_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}


def load_image(file: BinaryIO, name: str) -> Image | None:
    """Goes by the content, whatever the name says. Leaves any other file at its start."""
    start = file.read(12)
    file.seek(0)
    for media_type, signature in _SIGNATURES.items():
        if re.match(signature, start):
            data = file.read(MAX_IMAGE_BYTES + 1)
            if len(data) > MAX_IMAGE_BYTES:
                raise Invalid(f"{name} is over the {MAX_IMAGE_BYTES / 1e6} MB that models accept. Scale it down.")
            return Image(media_type=media_type, base64=base64.b64encode(data).decode(), name=name)
    return None
