"""Files that the user attaches to a message."""

import os
from pathlib import Path

from axtui.errors import Invalid
from axtui.messages import Image, Text
from axtui.tools.base import ToolError
from axtui.tools.images import load_image
from axtui.tools.textfile import TextFile, open_regular, shown

MAX_TEXT_BYTES = 256_000


def load_attachment(path: Path) -> Text | Image:
    name = os.fsencode(path).decode(errors="replace")
    try:
        with open_regular(path) as file:
            if image := load_image(file, name):
                return image
            data = file.read(MAX_TEXT_BYTES + 1)
        if len(data) > MAX_TEXT_BYTES:
            raise Invalid(f"{name} is over {MAX_TEXT_BYTES // 1000} KB. Name it in your message for the model to read.")
        text = shown(TextFile.decode(data, path).text)
    except OSError as error:
        raise Invalid(f"Cannot attach {name}: {error.strerror}.") from error
    except (ToolError, ValueError) as error:
        raise Invalid(f"Cannot attach it: {error}") from error
    return Text(text=f"The user attached {name}:\n\n{text}", synthetic=True, name=name)
