"""Files that a prompt names as @path, which are read for the model when its turn starts."""

import re
from collections.abc import Iterator
from contextlib import suppress

from axtui.errors import Invalid
from axtui.messages import Image, Text
from axtui.permissions.access import ReadPath
from axtui.permissions.policy import Policy
from axtui.tools.attachments import load_attachment
from axtui.tools.workspace import Workspace

MOST_FILES = 20
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_MENTION = re.compile(r'(?<![^\s(])@(?:"([^"\n]{1,500})"|(\S{1,500}))')


def as_mention(path: str) -> str:
    return f'@"{path}"' if " " in path else f"@{path}"


def mentioned_files(text: str, workspace: Workspace, policy: Policy) -> Iterator[Text | Image]:
    """A mention may come from pasted text, so one that the model would have to ask for is left to the model.

    So is one that names no file, or a file too large to attach.
    """
    names = (found[1] or found[2].rstrip(".,;:!?)") for found in _MENTION.finditer(text) if "\0" not in found[0])
    for name in list(dict.fromkeys(names))[:MOST_FILES]:
        with suppress(Invalid, OSError):
            path = workspace.resolve(name)
            action = policy.judge("read", [ReadPath(path)]).action
            if action == "allow" or (action == "ask" and path.suffix.lower() in IMAGE_SUFFIXES):
                yield load_attachment(path)
